"""One HTML page on which a night is reviewed. It holds every row and picture, and needs no network."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from frbtriage import __version__
from frbtriage.core.columns import COLUMNS, NESTED
from frbtriage.core.rows import Outcome, Row, is_burst
from frbtriage.plumbing.output import Kind, opening, whole_file
from frbtriage.review.report.glossary import glossary
from frbtriage.triage.standing import rfi_sign

REPORT_OPENING = '<!doctype html>\n<html lang="en" data-made-by="frbtriage">'
REPORT = Kind("a report", lambda path: opening(path).startswith(REPORT_OPENING))

_BULKY = frozenset((*NESTED, "embedding"))  # like the picture, parsed only when needed


def write_report(outcomes: Iterable[Outcome], path: Path, *, note: str = "") -> None:
    """Write the page, one row at a time. `note` stands beside its title."""
    from jinja2 import Environment, FileSystemLoader

    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("page.html").generate(
        contents=_Contents(outcomes), glossary=glossary(), note=note, version=__version__
    )
    with whole_file(path, REPORT) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


class _Contents:
    """The rows as the page holds them, and what is known once they have all gone by."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self._outcomes = outcomes
        self._digest = hashlib.sha256()
        self._columns: set[str] = set()

    def __iter__(self) -> Iterator[tuple[Row, Row]]:
        """Each row's values for the list, and the rest."""
        for outcome in self._outcomes:
            row = outcome.row
            self._columns.update(row)
            # Two nights may share every name and so every id, but not their S/N as well.
            self._digest.update(ascii([row.get("id"), row.get("snr"), row.get("mjd")]).encode())
            filled = {name: value for name, value in row.items() if value is not None}
            bulky = {name: filled.pop(name) for name in sorted(_BULKY & filled.keys())}
            yield filled | {"kind": kind_of(row)}, bulky | {"picture": outcome.picture}

    def summary(self) -> dict[str, Any]:
        """The name under which the browser keeps this report's verdicts, and the columns of its CSV."""
        flat = [name for name in COLUMNS if name in self._columns and name not in NESTED]
        return {"digest": self._digest.hexdigest()[:16], "columns": flat}


def kind_of(row: Row) -> str:
    """How the report counts and folds a row: `burst`, `rfi`, `none`, `duplicate` or `failed`."""
    if row["status"] != "ok":
        return "failed"
    if row.get("duplicate_of"):
        return "duplicate"
    return "rfi" if rfi_sign(row) else "burst" if is_burst(row) else "none"
