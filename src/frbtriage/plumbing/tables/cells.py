"""Giving the columns of a table their kinds and units, and noting the cells that have neither."""

import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from frbtriage.plumbing.angles import parse_dec, parse_ra
from frbtriage.plumbing.output import as_text
from frbtriage.plumbing.tables.bad_rows import WHOLE_ROW, mark
from frbtriage.plumbing.tables.columns import Match
from frbtriage.plumbing.tables.values import MISSING_NUMBER, MJD_RANGE, is_missing, is_number, parse_mjd, parse_number

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_RANGES = {"ra": (0, 360), "dec": (-90, 90), "mjd": MJD_RANGE}
_HOURS = re.compile(r"h|hr?s|hr|hours?|hourangle|h+:?m+:?s+(\.s+)?", re.IGNORECASE)
_DEGREES = re.compile(r"|°|deg(rees?)?\.?|d+:?m+:?s+(\.s+)?|(j2000(\.0)?|icrs|fk5)(,? ?deg)?", re.IGNORECASE)
_WITH_UNIT = re.compile(r"\s*(<?[-+\d.,]{1,30}) ?\(?((?![eE])[^\W\d_][\w/^ -]{0,15}?)\)?\s*")
_UNIT_SPELLINGS = (
    (r"\bcc\b", "cm3"),
    (r"(?<=\d)pc", " pc"),
    (r"(?i)\b([mu]?s)ec(ond)?s?\b", r"\1"),
    (r"(?i)\b(hrs?|hours)\b", "h"),
    (r"(?i)^([gk])hz$", lambda found: {"g": "GHz", "k": "kHz"}[found[1].lower()]),
    (r"[{}$]|\\[,;]", ""),
)


@dataclass(frozen=True)
class RawTable:
    """The wanted columns as a format's reader found them, under their `Column.name`.

    `bad_rows` says, by line, why a row could not be split into cells.
    """

    source: str
    cells: pd.DataFrame
    matches: list[Match]
    header: list[str]
    decimal: str = "."
    notes: tuple[str, ...] = ()
    bad_rows: Mapping[int, str] = field(default_factory=dict)


def _unit_factor(found: Match) -> float:
    """What a plain number in the column is to be multiplied by."""
    kind, stated = found.column.kind, found.unit.strip('"')
    wanted = "deg" if kind in ("ra", "dec") else found.column.unit
    if kind == "mjd" and re.search(r"(?i)\b(tdb|tt|tai|bary\w*|local)\b", stated):
        raise ValueError(f"column {found.header!r} is in {stated!r}; expected UTC")
    if kind == "ra" and _HOURS.fullmatch(stated):
        return 15.0
    if not wanted or stated.casefold() in ("", wanted.casefold()) or (wanted == "deg" and _DEGREES.fullmatch(stated)):
        return 1.0
    if (stated, wanted) == ("s", "ms"):  # CHIME's own tables need not wait for Astropy to load
        return 1e3
    from astropy import units

    text = stated
    for pattern, replacement in _UNIT_SPELLINGS:
        text = re.sub(pattern, replacement, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(units.Unit(text).to(wanted))
    except (ValueError, TypeError, ArithmeticError):
        raise ValueError(f"column {found.header!r} is in {stated!r}; expected {wanted}") from None


def _without_unit(cell: str, found: Match, factor: float) -> tuple[str, float]:
    """A cell such as "349.2 pc/cc" has a unit of its own. Any other stays as it is, with its column's factor."""
    if found.column.unit and (own := _WITH_UNIT.fullmatch(cell)):
        with suppress(ValueError):
            return own[1], _unit_factor(replace(found, unit=own[2]))
    return cell, factor


def _parse(cell: str, kind: str, decimal: str, factor: float) -> tuple[float, bool]:
    """A cell's value, and whether it is a limit."""
    text = cell.strip()
    if kind == "flag" and text.lower() in _FLAGS:
        return _FLAGS[text.lower()], False
    if kind == "limit" and text.startswith(("<", "\N{LESS-THAN OR EQUAL TO}")) and not is_missing(text):
        number = parse_number(text[1:].removeprefix("="), decimal)
        if math.isnan(number):
            raise ValueError("expected a number after the limit sign")
        return number * factor, True
    if kind == "mjd":
        return parse_mjd(text, decimal), False
    if kind not in ("ra", "dec"):
        return parse_number(text, decimal) * factor, False
    if not (is_number(text) or is_missing(text)):
        return (parse_ra if kind == "ra" else parse_dec)(text.removeprefix("'").replace(",", ".")), False
    degrees, (low, high) = parse_number(text, decimal) * factor, _RANGES[kind]
    if degrees < low or degrees > high:
        raise ValueError(f"expected {low} to {high} degrees")
    return degrees, False


def _add_numbers(table: pd.DataFrame, raw: RawTable, found: Match) -> None:
    name, kind = found.column.name, found.column.kind
    cells, values, is_limit = raw.cells[name], np.full(len(table), np.nan), np.zeros(len(table), bool)
    try:
        factor = _unit_factor(found)
    except ValueError as error:
        reason = str(error)
        mark(table, name, np.ones(len(table)), lambda _: reason)
    else:
        left = np.ones(len(table), bool)
        if cells.dtype.kind in "fiu":
            stored = cells.to_numpy(dtype=float, na_value=np.nan)
            with np.errstate(over="ignore"):
                values = np.where(stored == MISSING_NUMBER, np.nan, stored * factor)
            low, high = _RANGES.get(kind, (-1e308, 1e308))
            left = (values < low) | (values > high)
        if left.any():
            reasons = np.full(len(table), "", dtype=object)
            values[left], is_limit[left], reasons[left] = _parse_all(cells[left], found, raw.decimal, factor)
            mark(table, name, reasons != "", reasons.__getitem__)
    table[name] = values
    if kind == "limit":
        table[f"{name}_is_limit"] = is_limit


def _parse_all(cells: pd.Series, found: Match, decimal: str, factor: float) -> tuple[np.ndarray, ...]:
    """The cells' values, whether they are limits, and what is wrong with them."""
    codes, distinct = pd.factorize(cells)
    parsed: list[tuple[float, bool, str]] = []
    for cell in distinct.tolist():
        try:
            # A column may come partly parsed. Those numbers must not be read again under the file's decimal mark.
            text, own_factor = _without_unit(str(cell), found, factor)
            parsed.append((*_parse(text, found.column.kind, decimal if type(cell) is str else ".", own_factor), ""))
        except ValueError as error:
            parsed.append((math.nan, False, f"{found.header} is {str(cell)[:60]!r}; {error}"))
    parsed.append((math.nan, False, ""))  # a missing cell has the code -1
    kinds = (float, bool, object)
    return tuple(np.array(part, kind)[codes] for part, kind in zip(zip(*parsed, strict=True), kinds, strict=True))


def _add_text(table: pd.DataFrame, raw: RawTable, found: Match) -> None:
    codes, distinct = pd.factorize(raw.cells[found.column.name])
    stripped = [str(cell).strip() for cell in distinct.tolist()]
    # Undo the apostrophe that `write_table` puts before what a spreadsheet would take for a formula.
    texts = [cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell for cell in stripped]
    table[found.column.name] = cells = np.array([*texts, ""], dtype=object)[codes]
    garbled = np.array([*("\N{REPLACEMENT CHARACTER}" in text for text in texts), False])[codes]
    reason = "{} is {!r}, which is not UTF-8 text; save the table in UTF-8"
    mark(table, found.column.name, garbled, lambda at: reason.format(found.header, cells[at][:60]))


def convert(raw: RawTable) -> pd.DataFrame:
    """Give each column its kind and unit."""
    table = pd.DataFrame(index=raw.cells.index)
    mark(table, WHOLE_ROW, table.index.isin(raw.bad_rows), lambda at: raw.bad_rows[table.index[at]])
    for found in raw.matches:
        (_add_text if found.column.kind == "text" else _add_numbers)(table, raw, found)
        if found.twin is not None:
            reason = f"two columns, {found.header!r} and {found.twin!r}, give {found.column.name}; keep one"
            mark(table, found.column.name, np.ones(len(table)), ([reason] * len(table)).__getitem__)
    read = {found.position for found in raw.matches}
    table.attrs = {
        "source": raw.source,
        "headers": {found.column.name: found.spelling for found in raw.matches},
        "unread": tuple(cell.strip() for at, cell in enumerate(raw.header) if at not in read and cell.strip()),
        "notes": list(raw.notes),
    }
    return table
