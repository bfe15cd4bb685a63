"""Turning the cells of a table into text and numbers, strictly."""

import math
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import as_text
from frbtriage.plumbing.tables.columns import Match

MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---", "..."})
MISSING_NUMBER = -9999  # as CHIME/FRB writes it
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_SURELY_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class RawTable:
    """The wanted columns as a format's reader found them, under their `Column.name`."""

    source: str
    cells: pd.DataFrame
    matches: list[Match]
    decimal: str = "."
    notes: tuple[str, ...] = ()


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Tell from a sample of cells whether a table writes its fractions after a point or a comma."""
    numbers = [cell for cell in map(str.strip, cells) if _NUMBER.fullmatch(cell.lower())]
    sure = [cell for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell)]
    commas, points = (sum(mark in cell for cell in sure) for mark in ",.")
    if commas or points:
        return "," if commas > points else "."
    return "," if separator == ";" and any("," in cell for cell in numbers) else "."


def parse_number(cell: str, decimal: str = ".") -> float:
    """Read one cell, NaN if it is missing. Raise a ValueError that says what was expected."""
    text = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if text in MISSING:
        return math.nan
    if grouped := _SURELY_THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    if not _NUMBER.fullmatch(text):
        raise ValueError("expected a plain number such as 1234.5, or an empty cell")
    if not grouped and decimal not in text and _MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError("that could be a fraction or thousands; write decimal points, and no thousands separators")
    number = float(text.replace(",", "."))
    if math.isinf(number):
        raise ValueError("expected a finite number")
    return number


def _parse(cell: str, kind: str, decimal: str) -> tuple[float, bool]:
    text = cell.strip()
    if kind == "flag" and text.lower() in _FLAGS:
        return _FLAGS[text.lower()], False
    if kind == "limit" and text.startswith(("<", "\N{LESS-THAN OR EQUAL TO}")):
        number = parse_number(text[1:].removeprefix("="), decimal)
        if math.isnan(number):
            raise ValueError("expected a number after the limit sign")
        return number, True
    return parse_number(text, decimal), False


def _numbers(raw: RawTable, found: Match) -> tuple[np.ndarray, np.ndarray]:
    cells = raw.cells[found.column.name]
    if cells.dtype.kind in "fiu":
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        if not np.isinf(values).any():
            return values, np.zeros(len(values), bool)
    # A column may come partly parsed. Those numbers must not be read again under the file's decimal mark.
    codes, distinct = pd.factorize(cells)
    parsed = []
    for code, cell in enumerate(distinct.tolist()):
        try:
            parsed.append(_parse(str(cell), found.column.kind, raw.decimal if isinstance(cell, str) else "."))
        except ValueError as error:
            place = f"{raw.source}, {cells.index.name} {cells.index[np.argmax(codes == code)]}"
            raise InputError(f"{place}: {found.header} is {str(cell)[:60]!r}; {error}") from None
    table = np.array([*parsed, (math.nan, False)])
    return table[codes, 0], table[codes, 1] > 0


def _unit_factor(source: str, found: Match) -> float:
    wanted = found.column.unit
    if not wanted or found.unit.casefold() in ("", wanted.casefold()):
        return 1.0
    if (found.unit, wanted) == ("s", "ms"):  # CHIME's own tables need not wait for Astropy to load
        return 1e3
    from astropy import units

    try:
        with warnings.catch_warnings(action="ignore"):
            return float(units.Unit(found.unit.replace("cc", "cm3")).to(wanted))
    except (ValueError, TypeError, ArithmeticError):
        raise InputError(f"{source}: column {found.header!r} is in {found.unit!r}; expected {wanted}") from None


def _text(cells: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    stripped = [str(cell).strip() for cell in distinct.tolist()]
    # Undo the apostrophe that `write_table` puts before what a spreadsheet would take for a formula.
    texts = [cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell for cell in stripped]
    return np.array([*texts, ""], dtype=object)[codes]  # a missing cell has the code -1


def convert(raw: RawTable) -> pd.DataFrame:
    """Give each column its kind and unit."""
    columns = {}
    for found in raw.matches:
        name = found.column.name
        if found.column.kind == "text":
            columns[name] = _text(raw.cells[name])
            continue
        values, is_limit = _numbers(raw, found)
        with np.errstate(over="ignore"):
            columns[name] = np.where(values == MISSING_NUMBER, np.nan, values * _unit_factor(raw.source, found))
        if found.column.kind == "limit":
            columns[f"{name}_is_limit"] = is_limit
    table = pd.DataFrame(columns, index=raw.cells.index, copy=False)
    headers = {found.column.name: found.spelling for found in raw.matches}
    table.attrs = {"source": raw.source, "headers": headers, "notes": list(raw.notes)}
    return table
