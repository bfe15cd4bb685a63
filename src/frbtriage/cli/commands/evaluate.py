"""`frbtriage evaluate`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Jobs, Model, Seed
from frbtriage.cli.reading import READING, with_options
from frbtriage.cli.recipes import Noise, RecipeName, SnrShares, TelescopeName, make_recipe, parse_types
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.folders import whole_folder
from frbtriage.plumbing.scratch import scratch_folder

if TYPE_CHECKING:
    from frbtriage.core.options import Options


@with_options(READING)
def evaluate(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH...]", help="Files, folders or sets.")] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="LABELS.csv", help="A report's verdicts, or names and types.")
    ] = None,
    twins: Annotated[str | None, typer.Option(metavar="CATALOG", help="Score twins of this catalogue.")] = None,
    draws: Annotated[int, typer.Option(min=1, max=1000, help="Twins of each burst.")] = 5,
    simulate: Annotated[int | None, typer.Option(min=1, max=10**6, metavar="N", help="Score N fresh bursts.")] = None,
    model: Model = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Also write each answer, and the plots.")
    ] = None,
    types: Annotated[
        str | None, typer.Option(metavar="I,II,...", help="Score these types alone, and let the model pick no other.")
    ] = None,
    burst: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose confidence matrix to draw.", show_default="the first")
    ] = None,
    fit: Annotated[bool, typer.Option(help="Decide with the fit, as classify does. Without, it is far faster.")] = True,
    recipe: RecipeName = "survey",
    telescope: TelescopeName = None,
    noise: Noise = None,
    snr_shares: SnrShares = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    *,
    options: "Options",
) -> None:
    """Score a model on labelled files, on simulations or on twins of a catalogue."""
    if sum(map(bool, (paths or (labels and not twins and not simulate), twins, simulate))) != 1:
        raise UsageError("give one of PATH... or --labels, --twins CATALOG and --simulate N")
    if not simulate and (noise or telescope or snr_shares or recipe != "survey"):
        raise UsageError("--recipe, --telescope, --noise and --snr-shares go with --simulate N")
    if noise and recipe != "survey":
        raise UsageError("the paper recipe has white noise; noise recordings go with --recipe survey")

    import numpy as np

    from frbtriage.evaluation import cases
    from frbtriage.evaluation.answers import answer, place_of
    from frbtriage.evaluation.noise import cut_stretches
    from frbtriage.evaluation.scores import score, score_rows
    from frbtriage.morphology.classifier import load_classifier
    from frbtriage.morphology.labels import read_labels, read_verdicts
    from frbtriage.plumbing.tables import write_table
    from frbtriage.simulate.injection import Injection

    classifier, subset = load_classifier(model), parse_types(types)
    classes = classifier.among(subset)
    with scratch_folder() as scratch:
        if simulate:
            source = make_recipe(recipe, telescope, types, snr_shares)
            source = replace(source, types=tuple(name for name in source.types if name in classes))
            stretches = cut_stretches(noise, scratch, seed=seed, jobs=jobs) if noise else []
            if stretches and "VI" not in subset:  # those cannot be injected
                source = replace(source, types=tuple(name for name in source.types if name != "VI"))
            chosen = cases.simulated_cases(Injection(source, stretches) if stretches else source, simulate, seed)
        elif twins:
            chosen = cases.twin_cases(twins, read_labels(labels) if labels else {}, draws, seed)
        else:
            chosen = cases.file_cases(paths or [], labels, options)
        kind, *others = {case.kind for case in chosen}
        if others:
            raise UsageError("simulated sets and other files are scored apart; give one kind at a time")
        answers = answer(chosen, model, types=subset, fit=fit, jobs=jobs)

    for failure in answers.failures:
        print(f"Not scored: {failure}", file=sys.stderr)
    if skipped := answers.unlabelled:
        among = f" among {', '.join(subset)}" if subset else ""
        print(f"Not scored: {len(skipped)} with no label{among}, such as {skipped[0]}", file=sys.stderr)
    if not answers.answered:
        raise InputError("no burst could be scored")
    scored = len({one.name for one in answers.answered})
    if labels and scored < (n_labels := len(read_verdicts(labels) or read_labels(labels))):
        print(f"Scored {scored} bursts, of {n_labels} with a label", file=sys.stderr)
    if seen := [one.name for one in answers.answered if one.trained_on]:
        print(
            f"The model was trained on {len(seen)} of these {scored} bursts, such as {seen[0]}: the scores flatter it",
            file=sys.stderr,
        )

    probabilities = np.array([one.prediction.probabilities for one in answers.answered])
    scores = score([one.label for one in answers.answered], probabilities, [one.name for one in answers.answered])
    write_table(score_rows(scores, kind), None)
    if output:
        from frbtriage.evaluation.folder import write_evaluation

        shown = place_of(answers.answered, burst) if burst else 0
        with whole_folder(
            output, "evaluation", inputs=[*(paths or []), *(Path(one) for one in (labels, twins) if one)]
        ) as folder:
            write_evaluation(folder, answers.answered, scores, kind, classifier.card, classes, shown)
    if answers.failures:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
