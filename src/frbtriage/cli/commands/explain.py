"""`frbtriage explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.one_burst import File, Index, classify_one
from frbtriage.cli.options import Model, Seed
from frbtriage.cli.reading import ONE_BURST, with_options
from frbtriage.cli.recipes import parse_types
from frbtriage.plumbing.output import check_figure_name, save_figure

if TYPE_CHECKING:
    from frbtriage.core.options import Options


@with_options(*ONE_BURST)
def explain(
    file: File,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.png", help="A PNG, PDF, SVG or JPG file.")],
    model: Model = None,
    types: Annotated[str | None, typer.Option(metavar="I,II,...", help="Choose only among these types.")] = None,
    evaluations: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="Runs of the model.", show_default="up to 3000")
    ] = None,
    index: Index = None,
    seed: Seed = 0,
    *,
    options: "Options",
) -> None:
    """Draw which parts of a burst speak for and against each type, as SHAP maps."""
    check_figure_name(output)

    from frbtriage.morphology.explain import explain
    from frbtriage.morphology.pictures import explanation_figure
    from frbtriage.pipeline import Pipeline

    pipeline = Pipeline.load(model, types=parse_types(types))
    waterfall, result = classify_one(file, index, options, pipeline, output)
    classifier = pipeline.classifier()
    classes = classifier.among(pipeline.types)
    explanation = explain(classifier, waterfall, result.prepared, types=classes, evaluations=evaluations, seed=seed)
    save_figure(explanation_figure(explanation, f"{waterfall.name}, classified as {result.type}"), output)


def register(app: typer.Typer) -> None:
    app.command()(explain)
