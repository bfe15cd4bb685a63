"""`frbtriage reference`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Jobs, Model, OutputFolder, Scheduler, Seed
from frbtriage.cli.reading import READING, with_options
from frbtriage.plumbing.errors import UsageError

if TYPE_CHECKING:
    from frbtriage.core.options import Options

_SIMULATIONS = 6000


@with_options(READING)
def reference(
    output: OutputFolder,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Your ordinary bursts, 100 or more.", show_default="simulations"),
    ] = None,
    model: Model = None,
    count: Annotated[
        int | None, typer.Option(help="Bursts to simulate, without a PATH.", show_default=str(_SIMULATIONS))
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    *,
    options: "Options",
) -> None:
    """Rebuild the ordinary bursts against which anomaly is scored. Use the folder with classify --model."""
    from frbtriage.batch.own_files import is_own_output
    from frbtriage.inputs import Source, sources
    from frbtriage.training.reference import write_reference

    bursts: list[Source] | int = _SIMULATIONS if count is None else count
    if paths:
        if count is not None:
            raise UsageError("--count is for simulations; leave it out when giving your own bursts")
        bursts = sources(paths, options, skip=is_own_output)
    used, failures = write_reference(output, bursts, model=model, seed=seed, jobs=jobs, scheduler=scheduler)
    for message in failures:
        print(f"frbtriage: {message}", file=sys.stderr)
    print(f"Wrote a reference of {used} bursts to {output}", file=sys.stderr)
    if failures:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(reference)
