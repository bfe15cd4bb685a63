"""`frbtriage population`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from frbtriage.cli.options import Jobs, Model, OutputFolder
from frbtriage.cli.recipes import RecipeName, TelescopeName, make_recipe
from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.folders import whole_folder


def population(
    results: Annotated[Path, typer.Argument(metavar="RESULTS.csv", help="What classify or watch wrote.")],
    output: OutputFolder,
    catalog: Annotated[
        str | None,
        typer.Option(
            "--catalog",
            metavar="CATALOG",
            help="Says which names are repeaters: a file, chime1 or chime2.",
            show_default="the results' own column, or chime2 if it is on this machine",
        ),
    ] = None,
    confusion: Annotated[
        Path | None,
        typer.Option(metavar="ANSWERS.csv", help="Correct by what evaluate wrote.", show_default="fresh simulations"),
    ] = None,
    simulate: Annotated[
        int, typer.Option(min=60, max=10**6, metavar="N", help="Simulations for the confusion matrix.")
    ] = 1800,
    hours: Annotated[
        float | None,
        typer.Option(min=1e-6, max=1e7, help="Time on source, for the rate.", show_default="the recordings' length"),
    ] = None,
    model: Model = None,
    recipe: RecipeName = "survey",
    telescope: TelescopeName = None,
    jobs: Jobs = None,
) -> None:
    """Give a set of results' type fractions, parameter distributions and clusters, and each source's campaign."""
    from frbtriage.catalogues.chime import PUBLISHED
    from frbtriage.morphology.classifier import load_classifier
    from frbtriage.pipeline import model_name
    from frbtriage.plumbing.download import find_local
    from frbtriage.plumbing.tables import write_table
    from frbtriage.population.confusion import FIRST_MODEL, Trials
    from frbtriage.population.folder import write_population
    from frbtriage.population.sample import read_sample

    sample = read_sample(results, catalog)
    named = sample.bursts["name"].str.contains("FRB", case=False).any()
    if named and not (catalog or sample.bursts["repetition"].any()) and (local := find_local(PUBLISHED["chime2"].name)):
        print(f"Looking up repeaters in {local}", file=sys.stderr)
        sample = read_sample(results, local)

    with whole_folder(
        output, "population", inputs=[Path(path) for path in (results, catalog, confusion) if path]
    ) as folder:
        if confusion:
            trials = Trials.read(confusion)
        elif sample.model in ("", at_hand := model_name(load_classifier(model))):
            source = make_recipe(recipe, telescope, None, None)
            source = replace(source, types=tuple(name for name in source.types if name in sample.types))
            trials = Trials.simulate(source, simulate, model, sample.types, jobs=jobs)
        elif sample.model == FIRST_MODEL:
            print(
                "Correcting by the stored answers of release 0.1.0's model to its default simulations", file=sys.stderr
            )
            trials = Trials.of_first_model()
        else:
            raise UsageError(
                f"{results} comes from the model {sample.model}, and the one at hand is {at_hand}; "
                "give that model's folder with --model or its answers with --confusion, or classify the bursts again"
            )
        fractions, remarks = write_population(folder, sample, trials, hours=hours)
    write_table(fractions, None)
    counted = f"{len(sample.bursts)} bursts, leaving out {sample.left_out} rows that failed, or hold RFI or nothing"
    counted += f" and {sample.duplicates} duplicates" * bool(sample.duplicates)
    print(*sample.notes, *remarks, f"{counted}; wrote {output}", sep="\n", file=sys.stderr)


def register(app: typer.Typer) -> None:
    app.command()(population)
