"""The one reader and the one writer of users' tables. Only reading imports pandas."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables.bad_rows import list_bad_rows, mark, problems, refuse_bad_rows, where
from frbtriage.plumbing.tables.columns import Column
from frbtriage.plumbing.tables.own import table_kind
from frbtriage.plumbing.tables.values import is_missing
from frbtriage.plumbing.tables.write import check_table_name, write_table

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Column",
    "check_table_name",
    "is_missing",
    "list_bad_rows",
    "mark",
    "problems",
    "read_table",
    "refuse_bad_rows",
    "table_kind",
    "where",
    "write_table",
]


def read_table(
    source: "str | PathLike[str] | pd.DataFrame", columns: Sequence[Column], *, strict: bool = True
) -> "pd.DataFrame":
    """Read `columns` from a CSV, TSV, ECSV, FITS, VOTable, LaTeX or JSON table, or from a DataFrame.

    The result has the columns that were found, under their `Column.name`. Text is stripped, and empty where
    missing; numbers are floats in `Column.unit`, and NaN where missing. The index is the line of the file (the row,
    where the format has no lines), which `where` turns into words. `attrs["headers"]` gives the spelling that each
    column was found under, `attrs["unread"]` the other headers, and `attrs["notes"]` tells of rows commented out.

    Bad cells and rows raise one error that lists them. Unless `strict`, they count as missing instead, and
    `problems` says what is wrong with each row.
    """
    import pandas as pd

    from frbtriage.plumbing.tables import cells, delimited, structured

    if isinstance(source, pd.DataFrame):
        raw = structured.from_frame(source, columns, "the table")
    else:
        path = Path(source)
        if path.is_dir() or not path.exists():
            raise InputError(f"{path}: {'is a folder; give a table' if path.is_dir() else 'no such file'}")
        raw = structured.READERS.get(path.suffix.lower(), delimited.read)(path, columns)
    table = cells.convert(raw)
    if strict:
        refuse_bad_rows(table)
    return table
