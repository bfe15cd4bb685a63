"""Writing rows as a table, and knowing our own outputs again."""

import re
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path

from frbtriage.core.columns import COLUMNS, NESTED, columns
from frbtriage.core.rows import Row
from frbtriage.inputs import files_in
from frbtriage.plumbing.tables import table_kind, write_table

RESULTS = table_kind("a table of results", COLUMNS)
REPORT_OPENING = '<!doctype html>\n<html lang="en" data-made-by="frbtriage">'
_OPENINGS = re.compile(
    "|".join(
        (
            "\ufeff?" + "[,\t;]".join(COLUMNS[:5]),
            r'(\[\s*)?\{"file": .*, "name": .*, "status": ',
            r'\{"format_version": \d+, "id": ',
            re.escape(REPORT_OPENING),
        )
    )
)


def write_results(rows: Iterable[Row], output: Path | None, *, fit: bool) -> None:
    """Write rows as they come. Only JSON has room for each component's values."""
    if output is not None and output.suffix.lower() in (".json", ".jsonl"):
        write_table(rows, output, columns=columns(fit=fit), kind=RESULTS)
    else:
        write_table(
            map(_flat, rows), output, columns=[name for name in columns(fit=fit) if name not in NESTED], kind=RESULTS
        )


def _flat(row: Row) -> Row:
    numbers = row["embedding"]
    return row | {"embedding": numbers and f"[{' '.join(f'{number:g}' for number in numbers)}]"}


def input_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and those in the folders named that we did not write ourselves."""
    found = (filterfalse(is_own_output, files_in(path)) if path.is_dir() else [path] for path in paths)
    return [file for files in found for file in files]


def is_own_output(path: Path) -> bool:
    """Whether the file is a table of results, a log or a report, which a folder of bursts may well hold too."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return False
        with path.open("rb") as file:
            return bool(_OPENINGS.match(file.read(4096).decode(errors="replace")))
    except OSError:
        return False
