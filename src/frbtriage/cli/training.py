"""Options of the commands that train."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.recipes import PANEL, make_recipe
from frbtriage.plumbing.errors import UsageError

if TYPE_CHECKING:
    from frbtriage.simulate import Recipe

_PAPER = "The paper's networks"

Quick = Annotated[bool, typer.Option("--quick", help="A small trial, in under half a minute.")]
Count = Annotated[int | None, typer.Option(min=20, max=10**8, help="Simulated bursts, over all types.")]
Epochs = Annotated[int | None, typer.Option(min=1, max=10**4, help="The most passes over them.")]
Patience = Annotated[int | None, typer.Option(min=1, help="Stop after so many epochs without a better validation.")]
RecipeName = Annotated[
    str | None,
    typer.Option(
        metavar="survey|paper",
        help="The real sky and receivers, or the paper's.",
        show_default="paper for the paper's networks",
        rich_help_panel=PANEL,
    ),
]
Types = Annotated[
    str | None,
    typer.Option(
        metavar="I,II,...",
        help="Only these types.",
        show_default="all; I to V for the paper's networks",
        rich_help_panel=PANEL,
    ),
]
InputSize = Annotated[
    str | None,
    typer.Option(
        metavar="CHANNELSxSAMPLES",
        help="Average the image down to this size. Sides are 32, 64, 128 or, as in the paper, 256.",
        show_default="32x128",
        rich_help_panel=_PAPER,
    ),
]
TimeSeries = Annotated[
    bool, typer.Option("--time-series", help="Give the dense layers the pulse profile too.", rich_help_panel=_PAPER)
]
Tuned = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Use what frbtriage tune found best.", rich_help_panel=_PAPER)
]


def recipe_for(
    architecture: str, name: str | None, telescope: str | None, types: str | None, snr_shares: str | None
) -> "Recipe":
    """The paper's networks learn its recipe and its five types, unless told otherwise."""
    from frbtriage.training.settings import usual_for

    usual = usual_for(architecture)
    return make_recipe(name or ("survey" if telescope else usual.recipe), telescope, types or usual.types, snr_shares)


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})(?: *[x,] *(\d{1,9}))?", text.strip().lower())):
        raise UsageError(f"expected an input size such as 256 or 32x128, found {text!r}")
    return int(match[1]), int(match[2] or match[1])


def command_of(context: typer.Context) -> str:
    """The command that repeats this run. A card is passed on, so paths in it are cut to their names."""
    words = ["frbtriage", str(context.info_name)]
    for parameter in context.command.params:
        value, flag = context.params[str(parameter.name)], parameter.opts[0]
        if value is None or value == parameter.default:
            continue
        if value is True:
            words.append(flag)
            continue
        parts = [Path(str(part)).name or "." for part in (value if isinstance(value, list | tuple) else [value])]
        if parameter.multiple:
            words += [word for part in parts for word in (flag, part)]
        else:
            words += [flag] * flag.startswith("-") + parts
    return shlex.join(words)
