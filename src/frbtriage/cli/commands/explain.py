"""`frbtriage explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Model, Seed
from frbtriage.cli.reading import READING, with_options
from frbtriage.cli.recipes import parse_types
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.output import check_figure_name, refuse_overwrite, save_figure

if TYPE_CHECKING:
    from frbtriage.core.options import Options


@with_options(READING)
def explain(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A burst, in any format that classify reads.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.png", help="A PNG, PDF, SVG or JPG file.")],
    model: Model = None,
    types: Annotated[str | None, typer.Option(metavar="I,II,...", help="Choose only among these types.")] = None,
    evaluations: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="Runs of the model.", show_default="up to 3000")
    ] = None,
    index: Annotated[
        int | None, typer.Option(min=0, help="Which burst of a simulated set or a candidate table, from 0.")
    ] = None,
    seed: Seed = 0,
    *,
    options: "Options",
) -> None:
    """Draw which parts of a burst speak for and against each type, as SHAP maps."""
    check_figure_name(output)

    from frbtriage.inputs import sources
    from frbtriage.morphology.classifier import load_classifier
    from frbtriage.morphology.explain import explain
    from frbtriage.morphology.pictures import explanation_figure
    from frbtriage.prepare import prepare

    classifier = load_classifier(model)
    classes = classifier.among(parse_types(types))
    found = sources([file], options)
    if not found:
        raise InputError(f"{file} holds no burst")
    if (index is None and len(found) > 1) or (index or 0) >= len(found):
        raise UsageError(f"{file} holds {len(found)} bursts: choose one with --index 0 to {len(found) - 1}")
    source = found[index or 0]
    refuse_overwrite(output, [file, source.path])
    waterfall = source.read()
    try:
        prepared = prepare(waterfall)
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from error
    explanation = explain(classifier, waterfall, prepared, types=classes, evaluations=evaluations, seed=seed)
    save_figure(explanation_figure(explanation, waterfall.name), output)


def register(app: typer.Typer) -> None:
    app.command()(explain)
