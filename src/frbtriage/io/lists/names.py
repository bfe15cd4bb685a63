"""What the names of lists and of data files say."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from frbtriage.io.lists.line import CandidateList
from frbtriage.plumbing.tables.values import parse_mjd

DATA_SUFFIXES = (".fil", ".fits", ".sf", ".h5", ".hdf5", ".npy", ".npz", ".ar", ".rf", ".dada", ".raw")
_SEARCH_SUFFIX = re.compile(r"(?i)\.(cands?|singlepulse|spccl)(?:(?<=spccl)\.log)?$")
_HEIMDALL_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(\d\d)[:_-](\d\d)[:_-](\d\d)(?:_(\d+|all))?")
_PART = re.compile(r"\d+|[A-Z]?[a-z]+|[A-Z]+")


def search_suffix(path: Path) -> str:
    """The suffix that a search gives its lists, without its dot; empty for any other file."""
    return found[1].lower() if (found := _SEARCH_SUFFIX.search(path.name)) else ""


def is_search_name(path: Path) -> bool:
    return bool(search_suffix(path))


def by_name(path: Path) -> CandidateList:
    """What a list's name alone says. PRESTO adds the DM to a stem; Heimdall gives its first sample's UTC and beam."""
    stem = re.sub(r"_DM[\d.]+$", "", _SEARCH_SUFFIX.sub("", path.name) if is_search_name(path) else path.stem)
    if named := _HEIMDALL_NAME.fullmatch(stem):
        with suppress(ValueError):
            mjd, beam = parse_mjd("{}T{}:{}:{}".format(*named.groups())), named[5] if named[5] != "all" else None
            return CandidateList(path, [], data_stem=stem, mjd=mjd, beam=beam, first_beam=1)
    return CandidateList(path, [], data_stem=stem)


@lru_cache(4096)
def parts(name: str) -> tuple[str, ...]:
    """The words and numbers of a name: obsB_01 has obs, b and 1."""
    return tuple(part.lstrip("0").lower() or "0" for part in _PART.findall(name))


def are_siblings(one: str, other: str, *, by_start: bool = False) -> bool:
    """Whether these name two of a series, as obs1 and obs2 or obsA and obsB do. `by_start`, so do obs1 and obs2_all."""
    first, second = parts(one), parts(other)
    if len(first) != len(second) and not by_start:
        return False
    unlike = [(at, x, y) for at, (x, y) in enumerate(zip(first, second, strict=False)) if x != y]
    return bool(unlike) and all((x + y).isdigit() or (at and len(x + y) == 2) for at, x, y in unlike)
