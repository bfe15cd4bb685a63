"""Options of the commands that read bursts from files."""

from pathlib import Path
from typing import Annotated

import typer

_PANEL = "Reading"

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Files, folders or tables of candidates (CSV, .cand, .singlepulse)."),
]
Dm = Annotated[
    float | None,
    typer.Option("--dm", metavar="DM", help="Dedisperse raw data at this DM, in pc cm^-3.", rich_help_panel=_PANEL),
]
Time = Annotated[
    float | None,
    typer.Option(
        "--time",
        metavar="SECONDS",
        help="When the burst reaches the top of the band, from the start of the raw file.",
        show_default="the brightest burst",
        rich_help_panel=_PANEL,
    ),
]
Band = Annotated[
    tuple[float, float] | None,
    typer.Option(
        "--band",
        metavar="FIRST_MHZ LAST_MHZ",
        help="Centre frequencies of the first and the last row of an array without axes.",
        rich_help_panel=_PANEL,
    ),
]
Dt = Annotated[
    float | None,
    typer.Option("--dt", metavar="SECONDS", help="Sampling time of an array without axes.", rich_help_panel=_PANEL),
]
Polarisation = Annotated[
    str | None,
    typer.Option(
        "--polarisation",
        metavar="IQUV|AABB",
        help="What the file's products are: total intensity is the first (IQUV) or the sum of the first two (AABB).",
        show_default="from the file",
        rich_help_panel=_PANEL,
    ),
]
