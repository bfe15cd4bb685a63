"""`frbtriage plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.one_burst import File, Index, classify_one
from frbtriage.cli.options import Model
from frbtriage.cli.reading import ONE_BURST, with_options
from frbtriage.plumbing.output import check_figure_name, save_figure

if TYPE_CHECKING:
    from frbtriage.core.options import Options

_DPI = 200


@with_options(*ONE_BURST)
def plot(
    file: File,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.pdf", help="A PDF, SVG, PNG or JPG file.")],
    residual: Annotated[bool, typer.Option("--residual", help="Add the fitted model and the residual.")] = False,
    index: Index = None,
    model: Model = None,
    *,
    options: "Options",
) -> None:
    """Draw a burst for a paper: waterfall, profile, spectrum, DM-time plane and polarisation."""
    check_figure_name(output)

    from matplotlib import rc_context

    from frbtriage.pipeline import Pipeline
    from frbtriage.review.figure import burst_figure

    _, result = classify_one(file, index, options, Pipeline.load(model), output)
    with rc_context({"pdf.fonttype": 42}):  # journals refuse Matplotlib's default, Type 3 fonts
        save_figure(burst_figure(result, model=residual), output, dpi=_DPI)


def register(app: typer.Typer) -> None:
    app.command()(plot)
