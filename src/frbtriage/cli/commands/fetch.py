"""`frbtriage fetch`: download CHIME/FRB waterfalls, and the lists of known sources."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.progress import track

_SOURCES = "sources"


def register(app: typer.Typer) -> None:
    app.command()(fetch)


def fetch(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME...", help="TNS names, chime1, chime2, tables with a column of names, or sources."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The folder to fill.", show_default="the cache"),
    ] = None,
    catalogue: Annotated[
        str | None,
        typer.Option(
            "--catalog",
            "--catalogue",
            metavar="chime1|chime2",
            help="Whose waterfalls to take.",
            show_default="Catalog 1 where it has the burst",
        ),
    ] = None,
) -> None:
    """Download CHIME/FRB waterfalls, check them and print their paths. Run it again to resume.

    `fetch sources` caches the public lists of pulsars and FRBs, with which bursts are then matched offline.
    """
    if _SOURCES in names and output is not None:
        raise UsageError("the known sources go into the cache, which FRBTRIAGE_CACHE moves; leave out --output")
    if waterfalls := [name for name in names if name != _SOURCES]:
        _fetch_waterfalls(waterfalls, output, catalogue)
    if _SOURCES in names:
        from frbtriage.catalogues.known import fetch_sources

        print(*fetch_sources(), sep="\n")


def _fetch_waterfalls(names: list[str], output: Path | None, catalogue: str | None) -> None:
    from frbtriage.inputs import fetch as library
    from frbtriage.inputs.transfer import Unreachable

    bursts, failed = library.wanted(names, catalogue), 0
    for burst in track(bursts, "Fetching", len(bursts)):
        try:
            print(library.fetch(burst, output), flush=True)
        except Unreachable:
            raise
        except InputError as error:
            print(f"frbtriage: {error}", file=sys.stderr)
            failed += 1
    if failed:
        raise InputError(f"{failed} of {len(bursts)} waterfalls could not be fetched")
