"""Tables in text, as programs, people and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

import pandas as pd

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.cells import RawTable
from frbtriage.plumbing.tables.columns import Column, Match, require
from frbtriage.plumbing.tables.layout import Layout, find_layout, is_blank, split
from frbtriage.plumbing.tables.values import SPREADSHEET_ERROR, decimal_mark, is_number

MAX_LINES_ABOVE_HEADER = 500
MAX_LINE_CHARACTERS = 100_000
_ROWS_AT_ONCE = 20_000
_COMMENT = re.compile(r"#([\s#]|FRB)")


def _lines(file: io.TextIOBase, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"{path}: a line has over {MAX_LINE_CHARACTERS:,} characters; expected a table")
        if "\0" in line:
            raise InputError(f"{path}: holds binary data; save it as CSV in UTF-8, or as ECSV, FITS or JSON")
        yield line


class _Rows:
    """Each row's line number and text, checked to line up with the header.

    pandas cannot do this part: it pads short rows, drops the ends of long ones, and loses count of the lines.
    """

    def __init__(self, lines: Iterator[str], layout: Layout, matches: list[Match], path: Path) -> None:
        self._lines = pairwise(enumerate(chain(lines, [""]), layout.first_row + 1))
        self._layout, self._path = layout, path
        self._wanted = {found.position for found in matches}
        self._numeric = {found.position for found in matches if found.column.kind != "text"}
        self._named = layout.n_named
        self.commented: list[int] = []
        self.bad: dict[int, str] = {}

    def __iter__(self) -> Iterator[tuple[int, str]]:
        separator, header = self._layout.separator, self._layout.header
        n_separators, unusual = len(header) - 1, (header[0] or separator, "Total", "TOTAL")
        for (number, line), (_, following) in self._lines:
            usual = line[0].isalnum() and not line.startswith(unusual) and separator != " "
            if usual and line.count(separator) == n_separators and '"' not in line:
                yield number, line if line.endswith("\n") else line + "\n"
            elif not is_blank(line) and (cells := self._cells(number, line, following)):
                yield number, separator.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"

    def _cells(self, number: int, line: str, following: str) -> list[str] | None:
        """The cells of a line that needs a closer look; None if it is no row."""
        separator, header = self._layout.separator, self._layout.header
        cells = split([line], separator) if line.startswith("#") else self._record(number, line, following)
        lines_up = len(cells) >= self._named and not any(cell.strip() for cell in cells[len(header) :])
        if [cell.strip("# ") for cell in cells[: self._named]] == [cell.strip() for cell in header[: self._named]]:
            return None  # joined files repeat their header
        if self._is_aside(line, cells, lines_up):
            self.commented += [number] * (len(cells) >= self._named)
            return None
        if not lines_up:
            self.bad[number] = (
                f"has {len(cells)} cells where the header has {self._named}, in {line.strip()[:60]!r}; "
                f"give every column a cell, and quote a cell that holds {separator!r}"
            )
            cells = ["" if at in self._numeric else cell for at, cell in enumerate(cells)]
        return (cells + [""] * len(header))[: len(header)]

    def _is_aside(self, line: str, cells: list[str], lines_up: bool) -> bool:
        """Whether this is a comment or a spreadsheet's totals. A row whose name is `#1` or `Total` is neither."""
        if line.startswith("#") and not SPREADSHEET_ERROR.match(line):
            return not lines_up or 0 in self._numeric or bool(_COMMENT.match(line))
        is_total = line.startswith(("Total", "TOTAL")) and cells[0].strip().lower() == "total"
        return is_total and len(cells) > 1 and all(is_number(cell) or not cell.strip() for cell in cells[1:])

    def _record(self, number: int, line: str, following: str) -> list[str]:
        separator, width = self._layout.separator, len(self._layout.header)
        plain = line.rstrip("\n").split(separator)
        # A ditto mark in a column of remarks must not swallow the rows below it.
        is_stray = line.count('"') % 2 and len(plain) == width and not any('"' in plain[at] for at in self._wanted)
        if is_stray and (not following or following.count(separator) >= width - 1):
            return plain
        return split(chain([line], (more for (_, more), _ in self._lines), self._unclosed(number)), separator)

    def _unclosed(self, number: int) -> Iterator[str]:
        """Stands after the last line, where only a quoted cell that never ends can reach it."""
        raise InputError(f"{self._path}, line {number}: a quotation mark opens here and never closes")
        yield


def _parse(rows: Sequence[tuple[int, str]], layout: Layout, matches: list[Match], decimal: str) -> pd.DataFrame:
    numbers, texts = zip(*rows, strict=True)
    text_at = {found.position for found in matches if found.column.kind in ("text", "mjd")}
    cells = pd.read_csv(
        io.BytesIO("".join(texts).encode()),
        sep=layout.separator,
        header=None,
        usecols=sorted({found.position for found in matches}),
        dtype=dict.fromkeys(text_at, object),
        keep_default_na=False,
        na_values={found.position: ["", "nan", "NaN"] for found in matches if found.position not in text_at},
        decimal=decimal,
        skip_blank_lines=False,
        low_memory=False,
    )
    cells.index = pd.Index(numbers, name="line")
    # pandas takes a column of "True" for booleans, which would pass for numbers when the parts are joined.
    cells = cells.astype({at: str for at in cells if cells[at].dtype == bool})
    return pd.DataFrame({found.column.name: cells[found.position] for found in matches})


def _read(lines: Iterator[str], path: Path, columns: Sequence[Column]) -> RawTable:
    top = list(islice(lines, MAX_LINES_ABOVE_HEADER))
    layout = find_layout(top, columns)
    if not layout.n_named:
        raise InputError(f"{path}: is empty; expected a table with a header")
    matches = require(layout.header, columns, str(path), layout.units)
    rows = _Rows(chain(top[layout.first_row :], lines), layout, matches, path)
    parts: list[pd.DataFrame] = []
    decimal, remaining = ".", iter(rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        if not parts:
            numeric = [found.position for found in matches if found.column.kind != "text"]
            sample = csv.reader((text for _, text in batch[:300]), delimiter=layout.separator)
            decimal = decimal_mark((row[at] for row in sample for at in numeric), layout.separator)
        parts.append(_parse(batch, layout, matches, "." if decimal == layout.separator else decimal))
    empty = pd.DataFrame(columns=[found.column.name for found in matches], index=pd.Index([], name="line"))
    left_out = f"rows left out as comments or totals: {len(rows.commented)}, the first on line "
    notes = tuple(f"{left_out}{number}" for number in rows.commented[:1])
    return RawTable(str(path), pd.concat(parts or [empty]), matches, layout.header, decimal, notes, rows.bad)


def read(path: Path, columns: Sequence[Column]) -> RawTable:
    """Read a table whose cells are parted by commas, semicolons, tabs, bars or spaces."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            return _read(_lines(file, path), path, columns)
        except (csv.Error, pd.errors.ParserError, OverflowError) as error:
            raise InputError(f"{path}: cannot be read as a table ({error}); look for a stray quotation mark") from error
