"""The one reader and the one writer of users' tables. Only reading imports pandas."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.columns import Column
from frbtriage.plumbing.tables.write import check_table_name, table_kind, write_table

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Column", "check_table_name", "read_table", "table_kind", "where", "write_table"]


def read_table(source: "str | PathLike[str] | pd.DataFrame", columns: Sequence[Column]) -> "pd.DataFrame":
    """Read `columns` from a CSV, TSV, ECSV, FITS or JSON table, or from a DataFrame.

    The result has the columns that were found, under their `Column.name`. Text is stripped, and empty where
    missing; numbers are floats in `Column.unit`, and NaN where missing. The index is the line of the file (the row,
    where the format has no lines), which `where` turns into words. `attrs["headers"]` gives the spelling that each
    column was found under, and `attrs["notes"]` tells of rows that were commented out.
    """
    import pandas as pd

    from frbtriage.plumbing.tables import cells, delimited, structured

    if isinstance(source, pd.DataFrame):
        return cells.convert(structured.from_frame(source, columns, "the table"))
    path = Path(source)
    if path.is_dir() or not path.exists():
        raise InputError(f"{path}: {'is a folder; give a table' if path.is_dir() else 'no such file'}")
    read = structured.READERS.get(path.suffix.lower(), delimited.read)
    try:
        return cells.convert(read(path, columns))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV in UTF-8, or as ECSV, FITS or JSON") from error


def where(table: "pd.DataFrame", position: int) -> str:
    """Name the row at `position` of a table from `read_table`, as in "bursts.csv, line 7"."""
    return f"{table.attrs['source']}, {table.index.name} {table.index[position]}"
