"""`frbtriage simulate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from frbtriage.cli.options import Jobs, Scheduler, Seed
from frbtriage.cli.recipes import RecipeName, SnrShares, TelescopeName, Types, make_recipe


def simulate(
    count: Annotated[int, typer.Option(min=1, max=10_000_000, help="Bursts in all, shared evenly among the types.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.h5", help="The file to write.")],
    recipe: RecipeName = "survey",
    telescope: TelescopeName = None,
    types: Types = None,
    snr_shares: SnrShares = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate bursts into an HDF5 file, with their true parameters."""
    from frbtriage.simulate.store import write_set

    write_set(
        output, make_recipe(recipe, telescope, types, snr_shares), count, seed=seed, jobs=jobs, scheduler=scheduler
    )
    print(f"Wrote {count} bursts to {output}", file=sys.stderr)


def register(app: typer.Typer) -> None:
    app.command()(simulate)
