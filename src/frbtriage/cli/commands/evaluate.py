"""`frbtriage evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from frbtriage.cli.options import Jobs, Model, Seed
from frbtriage.cli.reading import Band, Dm, Dt, Polarisation, Time
from frbtriage.cli.recipes import RecipeName, SnrShares, TelescopeName, Types, make_recipe
from frbtriage.errors import InputError, UsageError
from frbtriage.output import whole_folder


def evaluate(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH...]", help="Files, folders or sets.")] = None,
    labels: Annotated[Path | None, typer.Option(metavar="LABELS.csv", help="A table of name and type.")] = None,
    twins: Annotated[str | None, typer.Option(metavar="CATALOG", help="Score twins of this catalogue.")] = None,
    draws: Annotated[int, typer.Option(min=1, max=1000, help="Twins of each burst.")] = 5,
    simulate: Annotated[int | None, typer.Option(min=1, max=10**6, metavar="N", help="Score N fresh bursts.")] = None,
    model: Model = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Also write each answer, and the plots.")
    ] = None,
    recipe: RecipeName = "survey",
    telescope: TelescopeName = None,
    types: Types = None,
    snr_shares: SnrShares = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    dm: Dm = None,
    time_s: Time = None,
    band_mhz: Band = None,
    dt_s: Dt = None,
    polarisation: Polarisation = None,
) -> None:
    """Score a model on labelled files, on simulations or on twins of a catalogue."""
    if sum(map(bool, (paths, twins, simulate))) != 1:
        raise UsageError("give one of PATH..., --twins CATALOG and --simulate N")

    import numpy as np

    from frbtriage.evaluation import cases
    from frbtriage.evaluation.answers import answer
    from frbtriage.evaluation.folder import score_rows, write_evaluation
    from frbtriage.evaluation.scores import score
    from frbtriage.io import sources
    from frbtriage.morphology.labels import read_labels
    from frbtriage.tables import write_table

    known = read_labels(labels) if labels else {}
    if simulate:
        chosen = cases.simulated_cases(make_recipe(recipe, telescope, types, snr_shares), simulate, seed)
    elif twins:
        chosen = cases.twin_cases(twins, known, draws, seed)
    else:
        found = sources(paths or [], dm=dm, time_s=time_s, band_mhz=band_mhz, dt_s=dt_s, polarisation=polarisation)
        chosen = cases.file_cases([one for one in found if not labels or one.path.resolve() != labels.resolve()], known)
    kinds = {case.kind for case in chosen}
    if len(kinds) > 1:
        raise UsageError("simulated sets and other files are scored apart; give one kind at a time")
    if cases.FILES in kinds and not labels and all(one.error is None for one in found):
        raise UsageError("files need --labels LABELS.csv, a table with the columns name and type")

    answers = answer(chosen, model, jobs=jobs)
    for failure in answers.failures:
        print(f"Not scored: {failure}", file=sys.stderr)
    if answers.unlabelled:
        print(f"Not scored: {len(answers.unlabelled)} with no label, such as {answers.unlabelled[0]}", file=sys.stderr)
    if not answers.answered:
        raise InputError("no burst could be scored")
    if known and (scored := len({one.name for one in answers.answered})) < len(known):
        print(f"Scored {scored} bursts, of {len(known)} with a label", file=sys.stderr)

    probabilities = np.array([one.prediction.probabilities for one in answers.answered])
    scores = score([one.label for one in answers.answered], probabilities, [one.name for one in answers.answered])
    kind = kinds.pop()
    if output:
        with whole_folder(output, inputs=[*(paths or []), *map(Path, filter(None, (labels, twins)))]) as folder:
            write_evaluation(folder, answers.answered, scores, kind)
    write_table(score_rows(scores, kind), None)
    if answers.failures:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
