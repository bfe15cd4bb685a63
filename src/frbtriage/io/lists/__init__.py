"""Lists of candidates, as their files state them. `frbtriage.inputs` finds each line's data."""

import re
from pathlib import Path

from frbtriage.io.lists.line import CandidateList, Line
from frbtriage.io.lists.names import by_name, is_search_name
from frbtriage.io.lists.searches import read_search
from frbtriage.io.lists.table import read_candidate_table
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import opening

__all__ = [
    "CandidateList",
    "Line",
    "by_name",
    "has_header",
    "is_fits_table",
    "is_list",
    "is_search_name",
    "is_your_table",
    "read_list",
]


def read_list(path: Path) -> CandidateList:
    """The list in a search's output or in a table, told apart by their content."""
    try:
        return read_search(path) or read_candidate_table(path)
    except InputError as error:
        if is_search_name(path) or re.search(r"(?i)dm|file|time|mjd|\0", opening(path)):
            raise
        raise InputError(f"{path}: unknown format: text, but not a table of candidates (file, DM, time)") from error


def is_list(path: Path) -> bool:
    """Whether a text file that goes by no search's name is meant as a list: by its header, or else by its lines."""
    try:
        return has_header(path) or any(_is_candidate(line) for line in read_list(path).lines)
    except InputError:
        return False


def _is_candidate(line: Line) -> bool:
    return line.error is None and (line.time_s, line.mjd, line.file) != (None, None, None)


def is_fits_table(path: Path) -> bool:
    """Whether a FITS file holds a plain table, and so is not PSRFITS."""
    top = opening(path, 2**15)
    return top.startswith("SIMPLE  =") and "TTYPE1" in top and not re.search(r"PSRFITS *'|OBS_MODE=|'SUBINT", top)


def is_your_table(path: Path) -> bool:
    """Whether this is the table from which `your_candmaker.py` cuts candidates."""
    return {"file", "stime", "dm", "width"} <= set(opening(path, 256).partition("\n")[0].strip().split(","))


def has_header(path: Path) -> bool:
    """Whether a text file starts with the names of columns, a DM's and a time's or file's among them."""
    first = opening(path, 4096).lstrip().partition("\n")[0]
    is_list = re.search(r"(?i)\bdm\b", first) and re.search(r"(?i)time|mjd|toa|tcand|utc|file(?!:)|path|name", first)
    return bool(is_list) and not re.search(r"(?<!\w)\d", first)
