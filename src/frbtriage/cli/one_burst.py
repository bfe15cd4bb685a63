"""The one burst that `plot` or `explain` draws."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.output import refuse_overwrite

if TYPE_CHECKING:
    from frbtriage.core.options import Options
    from frbtriage.core.waterfall import Waterfall
    from frbtriage.pipeline import Pipeline
    from frbtriage.result import Result

File = Annotated[Path, typer.Argument(metavar="FILE", help="A burst, in any format that classify reads.")]
Index = Annotated[int | None, typer.Option(min=0, help="Which burst of a simulated set or a candidate table, from 0.")]


def classify_one(
    file: Path, index: int | None, options: "Options", pipeline: "Pipeline", output: Path
) -> tuple["Waterfall", "Result"]:
    from frbtriage.inputs import sources

    found = sources([file], options)
    if not found:
        raise InputError(f"{file} holds no burst")
    if (index is None and len(found) > 1) or (index or 0) >= len(found):
        raise UsageError(f"{file} holds {len(found)} bursts: choose one with --index 0 to {len(found) - 1}")
    source = found[index or 0]
    refuse_overwrite(output, [file, *source.files])
    waterfall = source.read()
    try:
        return waterfall, pipeline(waterfall, source.options, file=str(source.path))
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from error
