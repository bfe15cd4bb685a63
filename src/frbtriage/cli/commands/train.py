"""`frbtriage train`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli import training
from frbtriage.cli.options import Jobs, OutputFolder, Seed
from frbtriage.cli.reading import READING, with_options
from frbtriage.cli.recipes import Noise, SnrShares, TelescopeName
from frbtriage.plumbing.errors import require_extra

if TYPE_CHECKING:
    from frbtriage.core.options import Options

_OWN = "Your own data"


@with_options(READING)
def train(
    context: typer.Context,
    output: OutputFolder,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH...]", help="Labelled bursts to mix in: files or folders.")
    ] = None,
    architecture: Annotated[
        str, typer.Option(metavar="default|pairwise|multiclass", help="Ours, or one of the Frabjous paper's.")
    ] = "default",
    quick: training.Quick = False,
    count: training.Count = None,
    epochs: training.Epochs = None,
    patience: training.Patience = None,
    batch_size: Annotated[int | None, typer.Option(min=2, max=4096, help="Bursts in each step.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="The highest learning rate.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="LABELS.csv", help="A report's verdicts, or the name and type of each PATH.", rich_help_panel=_OWN
        ),
    ] = None,
    backgrounds: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Inject bursts into the off-pulse samples of these.", rich_help_panel=_OWN),
    ] = None,
    noise_share: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="The share injected into real noise.", show_default="0.7", rich_help_panel=_OWN
        ),
    ] = None,
    profiles: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npz", help="Profiles of real single pulses, as shapes.", rich_help_panel=_OWN),
    ] = None,
    ordinary: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Calibrate anomaly on these real bursts, 20 or more.", rich_help_panel=_OWN),
    ] = None,
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="Start from the shipped model's weights.", rich_help_panel=_OWN)
    ] = False,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Fine-tune this model instead.", rich_help_panel=_OWN)
    ] = None,
    recipe: training.RecipeName = None,
    telescope: TelescopeName = None,
    noise: Noise = None,
    types: training.Types = None,
    snr_shares: SnrShares = None,
    input_size: training.InputSize = None,
    time_series: training.TimeSeries = False,
    tuned: training.Tuned = None,
    *,
    options: "Options",
) -> None:
    """Train a morphology model. If the run is interrupted, the same command resumes it."""
    require_extra("train", "torch", "onnx")

    from frbtriage.evaluation.cases import file_cases
    from frbtriage.morphology.card import SHIPPED_MODEL
    from frbtriage.training.search_space import with_tuned
    from frbtriage.training.settings import usual_settings

    settings = usual_settings(
        architecture,
        training.recipe_for(architecture, recipe, telescope, types, snr_shares),
        quick=quick,
        count=count,
        epochs=epochs,
        patience=patience,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        image_shape=training.parse_size(input_size),
        time_series=time_series,
        start_from=model or (SHIPPED_MODEL if fine_tune else None),
        noise=tuple(noise or ()),
        backgrounds=tuple(backgrounds or ()),
        noise_share=noise_share,
        profiles=profiles,
        ordinary=tuple(ordinary or ()),
    )
    if tuned:
        settings = with_tuned(settings, tuned)
    cases = file_cases(paths or [], labels, options) if paths or labels else []

    from frbtriage.training import run

    inputs = [*(paths or []), *filter(None, [labels])]
    card = run.train(settings, output, labelled=cases, inputs=inputs, jobs=jobs, command=training.command_of(context))
    simulation_s, training_s = card.training["simulation_s"], card.training["training_s"]
    print(
        f"Wrote {output}: {card.parameters:,} parameters. Simulating took {simulation_s:.0f} s "
        f"({simulation_s / max(simulation_s + training_s, 0.1):.0%}) and training {training_s:.0f} s.",
        file=sys.stderr,
    )
    if card.training["labelled"]["failed"]:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(train)
