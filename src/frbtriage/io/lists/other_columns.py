"""The columns of a table that go by no known name. One may name the data or give the time, and must not be missed."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from frbtriage.io.lists.names import DATA_SUFFIXES, are_siblings
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, read_table

if TYPE_CHECKING:
    import pandas as pd

Cells = dict[str, list[str]]  # by header

_CELLS_JUDGED = 100
_LIKE_TIME = re.compile(
    r"(?i)time(?!.?(res|samp))|mjd|toa|arriv|sec(ond)?s?\b|utc|epoch|(?<![a-z])(t|at)(?![a-z])"
    r"|(samp(le)?|bin|peak|start|spectrum)[\W_]*(index|id|no|num)"
)
_NO_TIME = re.compile(
    r"(?i)(?<![a-z])(id|index|no|n|num|number|unnamed|label|class|rank|score|prob\w*|p|width|boxcar|dm|z|flux|fluence"
    r"|freq\w*|mhz|bandwidth|rm|gl|gb|err\w*|snr|members|priority|tsamp|notes?|comments?)(?![a-z])|time.?(res|samp)"
)
_FIGURES = re.compile(r"[+.]?\d|.*\d:\d\d")
_FILE_HEADER = re.compile(r"(?i)(?<!pro)file(?!:|.?(size|type|format))|path|filterbank")
_OTHER_FILE = re.compile(r"(?i)png|jpe?g|gif|pdf|plot|image|picture|mask|log|conf|out")
_DATA_NAME = re.compile(rf"(?i).+({'|'.join(map(re.escape, DATA_SUFFIXES))})(\.gz)?")


def read_others(path: Path, table: "pd.DataFrame", known: Sequence[Column]) -> Cells:
    """The columns that `table` left unread, and its names, which may be those of files."""
    others = {"name": table["name"].tolist()} if "name" in table else {}
    if headers := [header for header in table.attrs["unread"] if re.search(r"\w", header)]:
        wanted = [Column(f"other {at}", (header,), required=False) for at, header in enumerate(headers)]
        again = read_table(path, [*known, *wanted], strict=False)
        others |= {column.aliases[0]: again[column.name].tolist() for column in wanted if column.name in again}
    return others


def naming_files(others: Cells, path: Path) -> str | None:
    """The header of the column that names data files: by their suffix, its own name, or the files nearby."""
    sample = {header: set(cells[:_CELLS_JUDGED]) - {""} for header, cells in others.items()}
    stems = {file.stem for file in path.parent.iterdir() if file.suffix.lower() in DATA_SUFFIXES} if others else set()

    def by_suffix(header: str) -> bool:
        return any(map(_DATA_NAME.fullmatch, sample[header]))

    def by_header(header: str) -> bool:
        suffixes = " ".join(cell.rpartition(".")[2] for cell in sample[header] if "." in cell)
        return bool(sample[header] and _FILE_HEADER.search(header) and not _OTHER_FILE.search(f"{header} {suffixes}"))

    def by_stem(header: str) -> bool:
        """Bursts are often named in a series of their own, and plain numbers are like any numbered file."""
        words = [cell for cell in sample[header] if header != "name" and re.search(r"[^\W\d_]{2}", cell)]
        return any(word in stems or any(are_siblings(word, stem) for stem in stems) for word in words[:3])

    for sign in (by_suffix, by_header, by_stem):
        if len(found := list(filter(sign, others))) > 1:
            raise InputError(f"{path}: both {found[0]!r} and {found[1]!r} name files; call the one to read file")
        if found:
            return found[0]
    return None


def maybe_time(others: Cells) -> str | None:
    """The header of a column that may give the time."""
    for header, every in others.items():
        cells = every[:_CELLS_JUDGED]
        if _LIKE_TIME.search(header) or (header.lower() == "index" and not _counts_rows(cells, len(every))):
            return header
        if header != "name" and not _NO_TIME.search(header) and any(map(_FIGURES.match, cells)):
            return header
    return None


def _counts_rows(cells: list[str], n_rows: int) -> bool:
    return all(cell.isdecimal() and len(cell) < 10 and int(cell) <= n_rows for cell in cells)
