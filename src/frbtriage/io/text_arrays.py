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

MIN_COLUMNS = 16  # the longest list of candidates that is all numbers, Heimdall's, has 14
MAX_BYTES = 2**29
_MAX_LINE = 2**25
_MAX_TITLE_LINES = 100
_MISSING = {"", "--", "NA", "N/A", "#N/A"}


def is_text_array(path: Path) -> bool:
    """Whether a text file holds a waterfall, and so is no list of candidates."""
    try:
        with _opened(path) as file:
            return sum(len(row) >= MIN_COLUMNS for _, row in islice(_rows(file), 3)) > 1
    except (InputError, OSError):
        return False


def read(path: Path, options: Options) -> Waterfall:
    """Read the numbers, less a first row and column that label them."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"too large: {size} bytes of text, where the limit is {MAX_BYTES}; save it with numpy.save")
    rows: list[np.ndarray] = []
    with _opened(path) as file:
        for line_number, row in _rows(file):
            if not rows and (_is_axis(row) or _is_axis(row[1:])):
                continue
            if rows and len(row) != len(rows[0]):
                raise InputError(f"line {line_number} has {len(row)} values, but the first channel has {len(rows[0])}")
            rows.append(row)
            check_shape(max(len(rows), MIN_SAMPLES), len(row))
    if not rows:
        raise InputError("unknown format: found text, but no rows of numbers")
    data = np.array(rows)
    return with_given_axes((data[:, 1:] if _is_axis(data[:, 0]) else data).astype(np.float32), options)


def _opened(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _is_axis(values: np.ndarray) -> bool:
    """Whether the values rise or fall in nearly even steps, as times, frequencies and counts do but noise never."""
    steps = np.diff(values)
    return len(steps) >= 3 and steps.mean() != 0 and bool(np.all(np.abs(steps / steps.mean() - 1) < 0.5))


def _rows(file: TextIO) -> Iterator[tuple[int, np.ndarray]]:
    """Each line of numbers, with its number. Comments, blank lines and any title before the first are passed over."""
    separator, has_begun = None, False
    for line_number, whole in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), 1):
        if len(whole) == _MAX_LINE:
            raise InputError(f"too large: line {line_number} is longer than {_MAX_LINE} characters")
        line = (
            re.split(r"#(?!N/A)", whole, maxsplit=1)[0].rstrip("\r\n").replace('"', "").replace("\N{MINUS SIGN}", "-")
        )
        if not line.strip():
            continue
        if not has_begun:
            separator = _separator(line)
        cells = [cell.strip() for cell in (line if separator == "," else line.replace(",", ".")).split(separator)]
        try:
            row = np.array(["nan" if cell in _MISSING else cell for cell in cells], float)
        except ValueError as error:
            if has_begun:
                raise InputError(f"line {line_number}: {str(error)[:80]}") from None
            row = np.empty(0)
        # A line of empty cells is a masked channel, once the channels have begun.
        if has_begun or (len(row) >= MIN_SAMPLES and sum(map(bool, cells)) > len(cells) / 2):
            has_begun = True
            yield line_number, row
        elif line_number > _MAX_TITLE_LINES:
            return


def _separator(line: str) -> str | None:
    """None is for spaces. A comma is a decimal mark where something else parts the numbers."""
    if ";" in line or "\t" in line:
        return ";" if ";" in line else "\t"
    return "," if "," in line and not re.search(r"\d +[-+\d]", line) else None
