"""Tables in text, as programs, people and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.cells import RawTable, decimal_mark
from frbtriage.plumbing.tables.columns import Column, Match, match, require

MAX_LINES_ABOVE_HEADER = 500
MAX_LINE_CHARACTERS = 100_000
_SEPARATORS = ",;\t| "
_ROWS_AT_ONCE = 20_000
_HAS_VALUE = re.compile(r"[<+-]?\.?\d|FRB")
_TOTAL = re.compile(r"(Total|TOTAL)[,;\t]")
_RULE = re.compile(r"[-=:+|,;\s]*")


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    line: int  # of the header, from 1


def _split(lines: Iterator[str], separator: str) -> list[str]:
    """The cells of the next record, which takes several lines where a quoted cell holds line breaks."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])


def _is_blank(line: str) -> bool:
    return not line.strip(' \t\r\n,;|"\N{NO-BREAK SPACE}')


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not line.startswith("#N/A")


def _find_header(top: list[str], columns: Sequence[Column]) -> _Layout:
    """The line and separator that give most of the wanted columns. A title or a comment may give a few."""
    filled = [(number, line) for number, line in enumerate(top, 1) if not _is_blank(line)]
    best_rank, best = (-1, False, False, False, 0), _Layout(",", [], 0)
    for (number, line), (_, following) in zip(filled, [*filled[1:], (0, "")], strict=False):
        for separator in [separator for separator in _SEPARATORS if separator in line or separator == ","]:
            header = _split(iter([line.removeprefix("#")]), separator)
            lines_up = len(header) == len(_split(iter([following]), separator))
            rank = (len(match(header, columns)), not _is_comment(line), lines_up, separator != " ", len(header))
            if rank > best_rank:
                best_rank, best = rank, _Layout(separator, header, number)
        if all(best_rank[:3]) and number > best.line + 20:
            break
    named = max((at + 1 for at, cell in enumerate(best.header) if cell.strip()), default=0)
    return replace(best, header=best.header[:named])


def _lines(file: io.TextIOBase, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"{path}: a line has over {MAX_LINE_CHARACTERS:,} characters; expected a table")
        if "\0" in line:
            raise InputError(f"{path}: holds binary data; save it as CSV in UTF-8, or as ECSV, FITS or JSON")
        yield line


def _rows(
    lines: Iterator[tuple[int, str]], layout: _Layout, path: Path, commented: list[int]
) -> Iterator[tuple[int, str]]:
    """Yield each row's line number and text, having checked that its cells line up with the header.

    pandas cannot do this part: it pads short rows, drops the ends of long ones, and loses count of the lines.
    """
    separator, width = layout.separator, len(layout.header)
    first_header = layout.header[0] or separator
    for number, line in lines:
        usual = line[0].isalnum() and not line.startswith((first_header, "Total", "TOTAL"))
        if usual and separator != " " and line.count(separator) == width - 1 and '"' not in line:
            yield number, line if line.endswith("\n") else line + "\n"
        elif _is_comment(line) or _TOTAL.match(line):
            if line.count(separator) >= width - 1:
                commented.append(number)
        elif not _is_blank(line) and not ("--" in line and _RULE.fullmatch(line)):
            cells = _split(chain([line], (more for _, more in lines), _unclosed_quote(path, number)), separator)
            if len(cells) < width or any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{path}, line {number}: has {len(cells)} cells where the header has {width}, in "
                    f"{line.strip()[:60]!r}; give every column a cell, and quote a cell that holds {separator!r}"
                )
            if cells[:width] != layout.header:  # joined files repeat their header
                yield number, separator.join('"' + cell.replace('"', '""') + '"' for cell in cells[:width]) + "\n"


def _unclosed_quote(path: Path, number: int) -> Iterator[str]:
    """Stands after the last line, where only a quoted cell that never ends can reach it."""
    raise InputError(f"{path}, line {number}: a quotation mark opens here and never closes")
    yield


def _units_row(below: list[str], layout: _Layout, matches: list[Match]) -> list[str] | None:
    """The units, where they stand under the header: in brackets, beside empty text cells, or over VizieR's dashes."""
    cells = [cell.strip() for cell in _split(iter(below), layout.separator)]
    if len(cells) < len(layout.header) or any(_HAS_VALUE.match(cell) for cell in cells):
        return None
    texts = [cells[found.position].strip("-") for found in matches if found.column.kind == "text"]
    ruled = len(below) > 1 and "--" in below[1] and _RULE.fullmatch(below[1])
    bracketed = all(cell[:1] + cell[-1:] in ("", "()", "[]") for cell in cells)
    if bracketed or ((ruled or texts) and not any(texts)):
        return [cell.strip("()[]-") for cell in cells]
    return None


def _parse(rows: Sequence[tuple[int, str]], layout: _Layout, matches: list[Match], decimal: str) -> pd.DataFrame:
    numbers, texts = zip(*rows, strict=True)
    text_at = {found.position for found in matches if found.column.kind == "text"}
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
    layout = _find_header(top, columns)
    if not layout.header:
        raise InputError(f"{path}: is empty; expected a table with a header")
    matches = require(layout.header, columns, str(path))
    start = layout.line
    if units := _units_row(top[start : start + 2], layout, matches):
        matches = [replace(found, unit=units[found.position] or found.unit) for found in matches]
        start += 1
    commented: list[int] = []
    rows = _rows(enumerate(chain(top[start:], lines), start + 1), layout, path, commented)
    parts: list[pd.DataFrame] = []
    decimal = "."
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        if not parts:
            numeric = [found.position for found in matches if found.column.kind != "text"]
            sample = csv.reader((text for _, text in batch[:300]), delimiter=layout.separator)
            decimal = decimal_mark((row[at] for row in sample for at in numeric), layout.separator)
        parts.append(_parse(batch, layout, matches, "." if decimal == layout.separator else decimal))
    empty = pd.DataFrame(columns=[found.column.name for found in matches], index=pd.Index([], name="line"))
    notes = [
        f"rows left out for starting with # or Total: {len(commented)}, the first on line {n}" for n in commented[:1]
    ]
    return RawTable(str(path), pd.concat(parts or [empty]), matches, decimal, tuple(notes))


def read(path: Path, columns: Sequence[Column]) -> RawTable:
    """Read a table whose cells are parted by commas, semicolons, tabs, bars or spaces."""
    with path.open(encoding="utf-8-sig") as file:
        try:
            return _read(_lines(file, path), path, columns)
        except (csv.Error, pd.errors.ParserError, OverflowError) as error:
            raise InputError(f"{path}: cannot be read as a table ({error}); look for a stray quotation mark") from error
