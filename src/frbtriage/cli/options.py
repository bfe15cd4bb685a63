"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Jobs = Annotated[int | None, typer.Option(min=1, help="Processes to use.", show_default="all cores")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
Model = Annotated[Path | None, typer.Option(metavar="DIR", help="A model folder.", show_default="the shipped model")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")]
