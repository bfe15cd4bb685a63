"""`frbtriage tune`."""

from typing import Annotated

import typer

from frbtriage.cli import training
from frbtriage.cli.options import Jobs, OutputFolder, Seed
from frbtriage.cli.recipes import Noise, SnrShares, TelescopeName
from frbtriage.plumbing.errors import require_extra


def tune(
    context: typer.Context,
    output: OutputFolder,
    architecture: Annotated[
        str, typer.Option(metavar="pairwise|multiclass", help="Each pair gets a search of its own.")
    ] = "multiclass",
    trials: Annotated[
        int | None, typer.Option(min=1, max=10**4, help="Trials for each network, in all.", show_default="100")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Runs averaged in each trial.")] = 2,
    quick: training.Quick = False,
    count: training.Count = None,
    epochs: training.Epochs = None,
    patience: training.Patience = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    recipe: training.RecipeName = None,
    telescope: TelescopeName = None,
    noise: Noise = None,
    types: training.Types = None,
    snr_shares: SnrShares = None,
    input_size: training.InputSize = None,
    time_series: training.TimeSeries = False,
) -> None:
    """Search the paper's hyperparameters at random. Run it again to resume, or several times at once to share."""
    require_extra("train", "torch", "optuna")

    from frbtriage.plumbing.tables import write_table
    from frbtriage.training.settings import usual_settings

    settings = usual_settings(
        architecture,
        training.recipe_for(architecture, recipe, telescope, types, snr_shares),
        quick=quick,
        count=count or (700 if quick else None),
        epochs=epochs or (5 if quick else None),
        patience=patience,
        seed=seed,
        image_shape=training.parse_size(input_size),
        time_series=time_series,
        noise=tuple(noise or ()),
    )

    from frbtriage.training.tune import tune

    trials, command = trials or (2 if quick else 100), training.command_of(context)
    if best := tune(settings, output, trials=trials, repeats=repeats, jobs=jobs, command=command):
        write_table(best, None)


def register(app: typer.Typer) -> None:
    app.command()(tune)
