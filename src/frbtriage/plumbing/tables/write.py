"""Writing a table in the format that its name asks for."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.output import Kind, as_text, whole_file
from frbtriage.plumbing.tables.own import table_kind

if TYPE_CHECKING:
    import pandas as pd

ASTROPY_FORMATS = {
    ".ecsv": "ecsv",
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".votable": "votable",
    ".xml": "votable",
    ".tex": "latex",
}
_FORMATS = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "jsonl", **ASTROPY_FORMATS}
SUFFIXES = ".csv, .tsv, .json, .jsonl, .ecsv, .fits, .vot or .tex"
_ROWS_AT_ONCE = 20_000


def _format(output: Path | None) -> str:
    if output is None or (not output.suffix and output.exists() and not output.is_dir() and _is_stream(output)):
        return "csv"
    if output.suffix.lower() not in _FORMATS:
        raise UsageError(f"{output}{' is a folder;' if output.is_dir() else ':'} tables are written as {SUFFIXES}")
    return _FORMATS[output.suffix.lower()]


def _is_stream(output: Path) -> bool:
    return not output.is_file() or output.parts[1:2] == ("dev",)


def check_table_name(output: Path | None) -> None:
    """Refuse a name that tells no format that is written. Call this before any long work."""
    _format(output)


def _digits_of(name: str, digits: int | None) -> int | None:
    """Dates, times and positions are never rounded: seven figures of an MJD are a quarter of an hour."""
    return None if name.startswith("mjd") or name in ("time_s", "ra_deg", "dec_deg") else digits


def _plain(value: Any, digits: int | None) -> Any:
    """The value as JSON knows it."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float):
        return None if not math.isfinite(value) else value if digits is None else float(f"{value:.{digits}g}")
    return value


def _plain_rows(rows: Any, columns: Sequence[str], digits: int | None) -> Iterator[list[Any]]:
    if hasattr(rows, "iloc"):
        rows = (row for batch in _batches(rows) for row in batch.to_dict("records"))
    figures = [(name, _digits_of(name, digits)) for name in columns]
    return ([None if (cell := row.get(name)) is None else _plain(cell, kept) for name, kept in figures] for row in rows)


def _batches(frame: "pd.DataFrame") -> Iterator["pd.DataFrame"]:
    return (frame.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(frame), _ROWS_AT_ONCE))


def _cell(value: Any) -> str:
    return "" if value is None else str(value) if isinstance(value, int | float) else as_text(str(value))


def _column_cells(column: "pd.Series", digits: int | None) -> list[str]:
    """As `_cell` for each value, but several times as fast."""
    if column.dtype == float:
        text = ("%r\n" if digits is None else f"%.{digits}g\n") * len(column) % tuple(column.tolist())
        return text.replace("nan", "").replace("-inf", "").replace("inf", "").split("\n")[:-1]
    codes, distinct = column.factorize()
    cells = [*(_cell(_plain(value, digits)) for value in distinct.tolist()), ""]  # a missing value has the code -1
    return [cells[code] for code in codes.tolist()]


def _write_delimited(file: TextIO, rows: Any, columns: Sequence[str], digits: int | None, separator: str) -> None:
    cells: Iterable[Sequence[str]] = (
        ["" if cell is None else _cell(cell) for cell in row] for row in _plain_rows(rows, columns, digits)
    )
    if hasattr(rows, "iloc"):
        cells = chain.from_iterable(
            zip(*(_column_cells(batch[name], _digits_of(name, digits)) for name in columns), strict=True)
            for batch in _batches(rows)
        )
    usual = csv.writer(file, delimiter=separator, lineterminator="\n")
    quoted = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
    usual.writerow(map(as_text, columns))
    for row in cells:
        # Bare, such a row would read back as a comment or as totals, or break in two.
        (quoted if row[0].startswith(("#", "Total", "TOTAL")) or "\r" in "".join(row) else usual).writerow(row)


def _write_text(file: TextIO, rows: Any, columns: Sequence[str], digits: int | None, form: str) -> None:
    if form in ("csv", "tsv"):
        _write_delimited(file, rows, columns, digits, "," if form == "csv" else "\t")
        return
    objects = (json.dumps(dict(zip(columns, row, strict=True))) for row in _plain_rows(rows, columns, digits))
    if form == "jsonl":
        file.writelines(f"{text}\n" for text in objects)
    else:
        file.writelines(chain("[", (f"{',' if at else ''}\n{text}" for at, text in enumerate(objects)), "\n]\n"))


def write_table(
    rows: "pd.DataFrame | Iterable[Mapping[str, Any]]",
    output: Path | None,
    *,
    columns: Sequence[str] | None = None,
    digits: int | None = None,
    units: Mapping[str, str] | None = None,
    kind: Kind | None = None,
) -> None:
    """Write `rows` to `output`, whole or not at all, in the format that its suffix names; None is standard output.

    CSV, TSV and JSON are written as the rows come. `columns` defaults to those of the first row, and `digits`
    rounds floats to so many significant figures. None and NaN become an empty cell, or null. `units`, by column and
    as Astropy spells them, go into ECSV, FITS, VOTable and LaTeX. An earlier file is replaced only if it is of this
    `kind`, by default a table with these columns.
    """
    form = _format(output)
    if columns is None and hasattr(rows, "iloc"):
        columns = list(rows)  # type: ignore[arg-type]
    elif columns is None:
        rows = iter(rows)
        first = next(rows, None)
        columns, rows = ([], []) if first is None else (list(first), chain([first], rows))
    if output is None:
        _write_text(sys.stdout, rows, columns, digits, form)
        return
    with whole_file(output, kind or table_kind("such a table", columns)) as scratch:
        if form not in ASTROPY_FORMATS.values():
            with scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                _write_text(file, rows, columns, digits, form)
            return
        from frbtriage.plumbing.tables import astropy_formats

        values = list(_plain_rows(rows, columns, digits))
        cells = {name: [row[at] for row in values] for at, name in enumerate(columns)}
        astropy_formats.write(scratch, cells, units or {}, form)
