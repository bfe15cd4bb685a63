"""Options that `classify` and `watch` share."""

from pathlib import Path
from typing import Annotated

import typer

Fit = Annotated[
    bool,
    typer.Option("--fit/--no-fit", help="Measure each burst. Without the fit there is no p_repeater or anomaly."),
]
AmongTypes = Annotated[
    str | None, typer.Option("--types", metavar="I,II,...", help="Choose among these types only.", show_default="all")
]
WeightsFile = Annotated[
    Path | None, typer.Option("--weights", metavar="FILE.toml", help="Your own weights for the priority.")
]
KnownTables = Annotated[
    list[Path] | None,
    typer.Option("--known", metavar="TABLE", help="Known sources: names, positions and DMs. May be repeated."),
]

ALERTS = "Alerts"
MinPriority = Annotated[
    float, typer.Option(min=0, max=1, help="Bursts above this priority get an alert.", rich_help_panel=ALERTS)
]
VOEventFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write a VOEvent file for each alert.", rich_help_panel=ALERTS)
]
VOEventStream = Annotated[
    str | None,
    typer.Option(metavar="IVO://...", help="Your own stream; without it the role is test.", rich_help_panel=ALERTS),
]
