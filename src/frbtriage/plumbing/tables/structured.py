"""Tables whose format says where the columns are: Astropy's formats, JSON and DataFrames."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.cells import RawTable
from frbtriage.plumbing.tables.columns import Column, require
from frbtriage.plumbing.tables.write import ASTROPY_FORMATS


def _gather(
    source: str, header: list[str], columns: Sequence[Column], cells_at: Callable[[int], Any], units: Sequence[str] = ()
) -> RawTable:
    matches, found_cells = require(header, columns, source, units), {}
    for found in matches:
        cells = pd.Series(cells_at(found.position)).reset_index(drop=True)
        if cells.dtype == object:  # lists and booleans become text, and are then refused as numbers
            cells = cells.map(lambda cell: cell if type(cell) in (str, float) else str(cell), na_action="ignore")
        found_cells[found.column.name] = cells
    frame = pd.DataFrame(found_cells)
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return RawTable(source, frame, matches, header)


def from_frame(frame: pd.DataFrame, columns: Sequence[Column], source: str) -> RawTable:
    """Pick `columns` from a DataFrame."""
    return _gather(source, [str(name) for name in frame.columns], columns, lambda position: frame.iloc[:, position])


def _read_astropy(path: Path, columns: Sequence[Column], *, form: str) -> RawTable:
    from frbtriage.plumbing.tables import astropy_formats

    try:
        with warnings.catch_warnings(action="ignore"):
            table = astropy_formats.read(path, form)
            names, units = table.colnames, [str(getattr(column, "unit", None) or "") for column in table.itercols()]
            return _gather(str(path), names, columns, lambda at: table[[names[at]]].to_pandas().iloc[:, 0], units)
    except InputError:
        raise
    except Exception as error:  # Astropy raises all sorts on a damaged file
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: cannot be read as a table in {form.upper()}: {cause}") from error


def _from_rows(path: Path, rows: Any, columns: Sequence[Column]) -> RawTable:
    if not isinstance(rows, list) or not all(isinstance(row, Mapping) for row in rows):
        raise InputError(f'{path}: expected a list of rows, as in [{{"{columns[0].name}": ...}}, ...]')
    header = list({key: None for row in rows for key in row}) or [column.name for column in columns]
    return _gather(
        str(path), header, columns, lambda at: pd.Series([row.get(header[at]) for row in rows], dtype=object)
    )


def _read_json(path: Path, columns: Sequence[Column]) -> RawTable:
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
        frame = pd.DataFrame(stored, dtype=object) if isinstance(stored, dict) else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON of a list of rows or an object of columns: {error}") from error
    return _from_rows(path, stored, columns) if frame is None else from_frame(frame, columns, str(path))


def _read_json_lines(path: Path, columns: Sequence[Column]) -> RawTable:
    rows, bad = {}, {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    rows[number] = json.loads(line)
            except (ValueError, RecursionError) as error:
                rows[number], bad[number] = {}, f"is not valid JSON: {getattr(error, 'msg', 'too deep or too long')}"
    raw = _from_rows(path, list(rows.values()), columns)
    return replace(raw, cells=raw.cells.set_axis(pd.Index(list(rows), name="line")), bad_rows=bad)


READERS: dict[str, Callable[[Path, Sequence[Column]], RawTable]] = {
    **{suffix: partial(_read_astropy, form=form) for suffix, form in ASTROPY_FORMATS.items()},
    ".json": _read_json,
    ".jsonl": _read_json_lines,
}
