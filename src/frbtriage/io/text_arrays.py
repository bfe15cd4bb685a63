"""A (frequency, time) array as text, one channel a line, as NumPy, pandas or a spreadsheet saves it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from frbtriage.core.options import Options
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall, check_shape
from frbtriage.io.arrays import with_given_axes
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.values import SPREADSHEET_ERROR

MIN_COLUMNS = 16  # the longest list of candidates that is all numbers, Heimdall's, has 14
MAX_BYTES = 2**29
_MAX_LINE = 2**25
_MAX_TITLE_LINES = 100
# A line of as many names, of which one is the DM, heads a list.
_DM_COLUMN = re.compile(rf"^(?=.*\bdm\b(?! *[=:\d]))(?:[^\w\n]*+\w++){{{MIN_COLUMNS}}}", re.IGNORECASE | re.MULTILINE)
_MISSING = {"", "--", "NA", "na", "N/A", "n/a", "null", "None"}
_NUMBER = re.compile(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def is_text_array(path: Path) -> bool:
    """Whether a text file holds a waterfall, and so is no list of candidates."""
    try:
        with _opened(path) as file:
            if _DM_COLUMN.search(file.read(2**16)):
                return False
            file.seek(0)
            return sum(len(row) >= MIN_COLUMNS for _, row in islice(_rows(file), 3)) > 1
    except (InputError, OSError):
        return False


def read(path: Path, options: Options) -> Waterfall:
    """Read the numbers, less a first row and column that label them. An empty cell is masked."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"too large: {size} bytes of text, where the limit is {MAX_BYTES}; save it with numpy.save")
    rows: dict[int, np.ndarray] = {}
    empty: set[int] = set()
    with _opened(path) as file:
        for line_number, cells in _rows(file):
            if len(rows) == len(empty) and _is_axis(_numbers(cells[1:], line_number)):
                rows, empty = {}, set()
                continue
            row = _numbers(cells, line_number).astype(np.float32)
            if len(row) != (length := len(next(iter(rows.values()), row))):
                raise InputError(f"line {line_number} has {len(row)} values, but the first channel has {length}")
            rows[line_number] = row
            empty.update([] if any(cells) else [line_number])
            check_shape(max(len(rows), MIN_SAMPLES), len(row))
    if len(rows) == len(empty):
        raise InputError("unknown format: found text, but no rows of numbers")
    filled = [row for line_number, row in rows.items() if line_number not in empty]
    if _is_axis(np.array([row[0] for row in filled])):
        data = np.array([row[1:] for row in filled], np.float32)
    elif outer := empty & {min(rows), max(rows)}:
        raise InputError(f"line {min(outer)} has only empty cells: write nan in it for a masked channel, or delete it")
    else:
        data = np.array(list(rows.values()), np.float32)
    return with_given_axes(data[:, :-1] if np.isnan(data[:, -1]).all() else data, options)  # a separator ends each line


def _opened(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _is_axis(values: np.ndarray) -> bool:
    """Whether the values rise or fall in nearly even steps, as times, frequencies and counts do but noise never."""
    steps = np.diff(values)
    return len(steps) >= 3 and steps.mean() != 0 and bool(np.all(np.abs(steps / steps.mean() - 1) < 0.5))


def _rows(file: TextIO) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each line, less comments, blank lines and any title."""
    separator, has_begun = None, False
    for line_number, whole in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), 1):
        if len(whole) == _MAX_LINE:
            raise InputError(f"too large: line {line_number} is longer than {_MAX_LINE} characters")
        line = SPREADSHEET_ERROR.sub("nan", whole).partition("#")[0].rstrip("\r\n").replace('"', "")
        if not line.strip():
            continue
        if not has_begun:
            separator = _separator(line)
        line = line.replace("\N{MINUS SIGN}", "-")
        cells = [cell.strip() for cell in (line if separator == "," else line.replace(",", ".")).split(separator)]
        if has_begun or (len(cells) >= MIN_SAMPLES and _mostly_numbers(cells)):
            has_begun = has_begun or any(cells)
            yield line_number, cells
        elif line_number > _MAX_TITLE_LINES:
            return


def _numbers(cells: list[str], line_number: int) -> np.ndarray:
    try:
        return np.array(["nan" if cell in _MISSING else cell for cell in cells], float)
    except ValueError as error:
        raise InputError(f"line {line_number}: {str(error)[:80]}") from None


def _mostly_numbers(cells: list[str]) -> bool:
    """A channel with a bad cell must not pass for a title."""
    return sum(cell in _MISSING or _NUMBER.fullmatch(cell) is not None for cell in cells) > 0.9 * len(cells) and (
        any(map(_NUMBER.fullmatch, cells)) or not any(cells)
    )


def _separator(line: str) -> str | None:
    """None is for spaces. A comma is a decimal mark where something else parts the numbers."""
    if ";" in line or "\t" in line:
        return ";" if ";" in line else "\t"
    return "," if "," in line and not re.search(r"\d +[-+\d]", line) else None
