"""Writing a table as CSV, TSV, JSON or JSON lines."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.output import Kind, as_text, opening, whole_file

if TYPE_CHECKING:
    import pandas as pd

_OTHER_FORMATS = {".ecsv", ".fits", ".fit", ".xlsx", ".xls", ".parquet", ".h5", ".hdf5", ".npz", ".html", ".gz"}
_NEEDS_QUOTES = re.compile(r'[,\t"\r\n]|^#')
_ROWS_AT_ONCE = 20_000


def check_table_name(output: Path | None) -> None:
    """Refuse a name that promises a format which is not written. Call this before any long work."""
    if output is not None and output.suffix.lower() in _OTHER_FORMATS:
        raise UsageError(f"{output}: tables are written as .csv, .tsv, .json or .jsonl")


def table_kind(name: str, columns: Sequence[str]) -> Kind:
    """Tables that start with the first of `columns` and have no others: one with a user's added notes is theirs."""

    def recognises(path: Path) -> bool:
        top = opening(path, 2**17).removeprefix("[").lstrip().partition("\n")[0].rstrip(",\r")
        if top == "]":  # JSON without rows
            return True
        try:
            header = list(json.loads(top)) if top.startswith("{") else re.split("[,\t]", top)
        except ValueError:
            return False
        return header[:3] == list(columns[:3]) and set(header) <= set(columns)

    return Kind(name, recognises)


def _plain(value: Any, digits: int | None) -> Any:
    """The value as JSON knows it."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float):
        return None if not math.isfinite(value) else value if digits is None else float(f"{value:.{digits}g}")
    return value


def _cell(value: Any, digits: int | None) -> str:
    if type(value) is not str:
        value = _plain(value, digits)
        if value is None or isinstance(value, int | float):
            return "" if value is None else str(value)
    text = as_text(str(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _column_cells(column: "pd.Series", digits: int | None) -> list[str]:
    """As `_cell` for each value, but several times as fast."""
    if column.dtype == float and digits is not None:
        text = (f"%.{digits}g\n" * len(column)) % tuple(column.tolist())
        return text.replace("nan", "").replace("-inf", "").replace("inf", "").split("\n")[:-1]
    codes, distinct = column.factorize()
    cells = [*(_cell(value, digits) for value in distinct.tolist()), ""]  # a missing value has the code -1
    return [cells[code] for code in codes.tolist()]


def _write(file: TextIO, rows: Any, columns: Sequence[str], suffix: str, digits: int | None) -> None:
    batches: Iterator[Any] | None = None
    if hasattr(rows, "iloc"):
        frame = rows[list(columns)]
        batches = (frame.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(frame), _ROWS_AT_ONCE))
        rows = (row for batch in batches for row in batch.to_dict("records"))

    if suffix in (".json", ".jsonl"):
        objects = (json.dumps({name: _plain(row.get(name), digits) for name in columns}) for row in rows)
        if suffix == ".jsonl":
            file.writelines(f"{text}\n" for text in objects)
        else:
            file.writelines(chain("[", (f"{',' if at else ''}\n{text}" for at, text in enumerate(objects)), "\n]\n"))
        return
    separator = "\t" if suffix == ".tsv" else ","
    file.write(separator.join(_cell(name, None) for name in columns) + "\n")
    if batches is None:
        file.writelines(separator.join(_cell(row.get(name), digits) for name in columns) + "\n" for row in rows)
        return
    for batch in batches:
        cells = [_column_cells(batch[name], digits) for name in columns]
        file.write("\n".join(map(separator.join, zip(*cells, strict=True))) + "\n")


def write_table(
    rows: "pd.DataFrame | Iterable[Mapping[str, Any]]",
    output: Path | None,
    *,
    columns: Sequence[str] | None = None,
    digits: int | None = None,
    kind: Kind | None = None,
) -> None:
    """Write `rows` to `output`, whole or not at all, in the format that its suffix names; None is standard output.

    Rows from a generator are written as they come. `columns` defaults to those of the first row, and `digits`
    rounds floats to so many significant figures. None and NaN become an empty cell, or null. An earlier file is
    replaced only if it is of this `kind`, by default a table with these columns.
    """
    check_table_name(output)
    if columns is None and hasattr(rows, "iloc"):
        columns = list(rows)  # type: ignore[arg-type]
    elif columns is None:
        rows = iter(rows)
        first = next(rows, None)
        columns, rows = ([], []) if first is None else (list(first), chain([first], rows))
    if output is None:
        _write(sys.stdout, rows, columns, ".csv", digits)
        return
    kind = kind or table_kind("such a table", columns)
    with whole_file(output, kind) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
        _write(file, rows, columns, output.suffix.lower(), digits)
