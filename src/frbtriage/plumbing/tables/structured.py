"""Tables whose format says where the columns are: ECSV, FITS, JSON and DataFrames."""

import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.cells import RawTable
from frbtriage.plumbing.tables.columns import Column, Match, require


def _gather(source: str, matches: list[Match], cells_at: Callable[[int], Any]) -> RawTable:
    columns = {}
    for found in matches:
        cells = pd.Series(cells_at(found.position)).reset_index(drop=True)
        if cells.dtype == object:  # lists and booleans become text, and are then refused as numbers
            cells = cells.map(lambda cell: cell if type(cell) in (str, float) else str(cell), na_action="ignore")
        columns[found.column.name] = cells
    frame = pd.DataFrame(columns)
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return RawTable(source, frame, matches)


def from_frame(frame: pd.DataFrame, columns: Sequence[Column], source: str) -> RawTable:
    """Pick `columns` from a DataFrame."""
    matches = require([str(name) for name in frame.columns], columns, source)
    return _gather(source, matches, lambda position: frame.iloc[:, position])


def _read_astropy(path: Path, columns: Sequence[Column], *, form: str) -> RawTable:
    from astropy.table import Table

    try:
        with warnings.catch_warnings(action="ignore"):
            # Given lines or an open file, Astropy cannot take the name for an address.
            if form == "fits":
                with path.open("rb") as file:
                    table = Table.read(file, format=form, character_as_bytes=False)
            else:
                table = Table.read(path.read_text(encoding="utf-8-sig").splitlines(), format=form)
            matches = require(table.colnames, columns, str(path))
            cells = {found.position: table[[table.colnames[found.position]]].to_pandas() for found in matches}
    except (InputError, UnicodeDecodeError):
        raise
    except Exception as error:  # Astropy raises all sorts on a damaged file
        raise InputError(f"{path}: cannot be read as a table in {form.split('.')[-1].upper()}: {error}") from error
    matches = [replace(found, unit=str(table.columns[found.position].unit or found.unit)) for found in matches]
    return _gather(str(path), matches, lambda position: cells[position].iloc[:, 0])


def _read_json(path: Path, columns: Sequence[Column], *, by_line: bool) -> RawTable:
    text = path.read_text(encoding="utf-8-sig")
    try:
        rows = json.loads(text) if not by_line else _json_lines(text, path)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}") from error
    if isinstance(rows, dict):
        lists = [value for value in rows.values() if isinstance(value, list)]
        nested = [value for value in lists if value and isinstance(value[0], dict)]
        if len(lists) == len(rows) and len({len(value) for value in lists}) == 1 and not nested:
            return from_frame(pd.DataFrame(rows, dtype=object), columns, str(path))
        rows = nested[0] if len(nested) == 1 else [rows]
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{path}: expected a list of rows, as in [{{"{columns[0].name}": ...}}, ...]')
    header = list({key: None for row in rows for key in row}) if rows else [column.name for column in columns]
    matches = require(header, columns, str(path))
    return _gather(str(path), matches, lambda at: pd.Series([row.get(header[at]) for row in rows], dtype=object))


def _json_lines(text: str, path: Path) -> list[Any]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number}: is not valid JSON: {error.msg}") from error
    return rows


READERS: dict[str, Callable[[Path, Sequence[Column]], RawTable]] = {
    ".ecsv": partial(_read_astropy, form="ascii.ecsv"),
    ".fits": partial(_read_astropy, form="fits"),
    ".fit": partial(_read_astropy, form="fits"),
    ".json": partial(_read_json, by_line=False),
    ".jsonl": partial(_read_json, by_line=True),
}
