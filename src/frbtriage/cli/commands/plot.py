"""`frbtriage plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Model
from frbtriage.cli.reading import ONE_BURST, with_options
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.output import check_figure_name, refuse_overwrite, save_figure

if TYPE_CHECKING:
    from frbtriage.core.options import Options

_DPI = 200


@with_options(*ONE_BURST)
def plot(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A burst, in any format that classify reads.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.pdf", help="A PDF, SVG, PNG or JPG file.")],
    residual: Annotated[bool, typer.Option("--residual", help="Add the fitted model and the residual.")] = False,
    index: Annotated[
        int | None, typer.Option(min=0, help="Which burst of a simulated set or a candidate table, from 0.")
    ] = None,
    model: Model = None,
    *,
    options: "Options",
) -> None:
    """Draw a burst for a paper: waterfall, profile, spectrum, DM-time plane and polarisation."""
    check_figure_name(output)

    from matplotlib import rc_context

    from frbtriage.inputs import sources
    from frbtriage.pipeline import Pipeline
    from frbtriage.review.figure import burst_figure

    pipeline, found = Pipeline.load(model), sources([file], options)
    if not found:
        raise InputError(f"{file} holds no burst")
    if (index is None and len(found) > 1) or (index or 0) >= len(found):
        raise UsageError(f"{file} holds {len(found)} bursts: choose one with --index 0 to {len(found) - 1}")
    source = found[index or 0]
    refuse_overwrite(output, [file, source.path])
    waterfall = source.read()
    try:
        result = pipeline(waterfall, source.options, file=str(source.path))
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from error
    with rc_context({"pdf.fonttype": 42}):  # journals refuse Matplotlib's default, Type 3 fonts
        save_figure(burst_figure(result, model=residual), output, dpi=_DPI)


def register(app: typer.Typer) -> None:
    app.command()(plot)
