"""Telling which of several recordings is of a beam."""

import re
from functools import lru_cache

from frbtriage.inputs.raw_files import Pool

_SURE = re.compile(r"(?i)(?:beam|cfbf|(?<![a-z])bm)[_-]?(\d{1,5})(?!\d)")
_LIKELY = re.compile(r"(?i)(?:^|[_-])[bm](\d{1,3})(?![\d+])|(?:^|_)(\d\d?)$")


@lru_cache(4096)
def beam_number(label: str | None) -> int | None:
    return int(found[1]) if label and (found := re.fullmatch(r"\D*(\d{1,9})(\.0)?", label)) else None


def beam_in_name(*names: str, sure: bool = True) -> int | None:
    """The beam in the first name that has one. Unless `sure`, endings such as _b03 and _03 count too."""
    for spelling in (_SURE,) if sure else (_SURE, _LIKELY):
        if found := next(filter(None, map(spelling.search, names)), None):
            return int(found[found.lastindex or 1])
    return None


@lru_cache(16)
def beams_of(pool: Pool) -> list[int | None]:
    """Each one's beam: by the headers where those differ, and else by the names. Many writers leave `ibeam` at 0."""
    headers = [beam_number(one.observation.beam) for one in pool]
    likely = [beam_in_name(one.path.stem, one.path.parent.name, sure=False) for one in pool]
    for beams in (headers, likely):
        if len(set(beams) - {None}) > 1:
            return beams
    named = [beam_in_name(one.path.stem, one.path.parent.name) for one in pool]
    return [header or None if name is None else name for header, name in zip(headers, named, strict=True)]
