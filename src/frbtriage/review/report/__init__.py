"""One HTML page that holds a ranking and every burst's pictures, and needs no network."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from frbtriage import __version__
from frbtriage.morphology.types import DESCRIPTIONS
from frbtriage.plumbing.output import Kind, opening, whole_file

if TYPE_CHECKING:
    from frbtriage.core.rows import Outcome

_OPENING = '<!doctype html>\n<html lang="en" data-made-by="frbtriage">'
REPORT = Kind("a report", lambda path: opening(path).startswith(_OPENING))


def write_report(outcomes: Iterable["Outcome"], path: Path, *, note: str = "") -> None:
    """Write the page, one burst at a time. `note` stands beside its title."""
    from jinja2 import Environment, FileSystemLoader

    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    bursts = (
        ({name: value for name, value in one.row.items() if value is not None and name != "embedding"}, one.picture)
        for one in outcomes
    )
    page = environment.get_template("page.html").generate(
        bursts=bursts, types=DESCRIPTIONS, note=note, version=__version__
    )
    with whole_file(path, REPORT) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)
