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
