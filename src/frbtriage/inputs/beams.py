"""Telling which of several recordings is of a beam."""

import re
from functools import lru_cache
from pathlib import Path

from frbtriage.inputs.timelines import Pool, RawFiles
from frbtriage.plumbing.tables import is_missing

Beam = int | str

_SURE = re.compile(r"(?i)(?:beam|cfbf|(?<![a-z])bm)[_-]?(\d{1,5})(?!\d)|beam[_-]?(?!s)([a-z])(?![a-z\d])")
_LIKELY = re.compile(r"(?i)(?:^|[_-])[bm](\d{1,3})(?![\d+])|(?:^|_)(\d\d?)$")


@lru_cache(4096)
def beam_key(label: str | None) -> Beam | None:
    """What a beam's labels share: 7 for 07, B7 and cfbf00007, and "a" for A and beam_a."""
    if label is None or is_missing(label):
        return None
    found = re.fullmatch(r"\D*(\d{1,9})(\.0)?", label)
    return int(found[1]) if found else re.sub(r"^beam[ _-]?", "", label.casefold())


def beam_in_name(*names: str, sure: bool = True) -> Beam | None:
    """The beam in the first name that has one. Unless `sure`, endings such as _b03 and _03 count too."""
    for spelling in (_SURE,) if sure else (_SURE, _LIKELY):
        if found := next(filter(None, map(spelling.search, names)), None):
            return beam_key(found[found.lastindex or 1])
    return None


def beam_by_name(file: Path, raw: RawFiles) -> str | None:
    """The beam in a raw file's name, where its header has none, or a 0 that the other files do not show to be meant."""
    if (named := beam_in_name(file.stem, file.parent.name)) is None:
        return None
    in_header = beam_key(raw.timeline(file).observation.beam)
    if in_header == 0 and any(map(_has_later_beams, (raw.given_in(None), raw.beside(file.parent)))):
        return None
    return None if in_header else str(named)


@lru_cache(16)
def _has_later_beams(pool: Pool) -> bool:
    return any(beam_key(one.observation.beam) for one in pool)


@lru_cache(16)
def numberings(pool: Pool) -> list[list[Beam | None]]:
    """Each one's beam: by the headers where those differ, and else by the names. Many writers leave `ibeam` at 0.

    Where both tell the beams apart, but differently, there are two answers.
    """
    headers = [beam_key(one.observation.beam) for one in pool]
    named, likely = (
        [beam_in_name(one.path.stem, one.path.parent.name, sure=sure) for one in pool] for sure in (True, False)
    )
    if _differ(headers):
        return [headers, named] if _differ(named) and None not in named else [headers]
    if _differ(likely):
        return [likely]
    return [[header or None if name is None else name for header, name in zip(headers, named, strict=True)]]


def _differ(beams: list[Beam | None]) -> bool:
    return len(set(beams) - {None}) > 1
