"""Options of the commands that simulate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.plumbing.errors import InputError, UsageError

if TYPE_CHECKING:
    from frbtriage.simulate import Recipe

PANEL = "Simulation"

RecipeName = Annotated[
    str,
    typer.Option(metavar="survey|paper", help="The real sky and receivers, or the paper's.", rich_help_panel=PANEL),
]
TelescopeName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE.toml",
        help="A preset (chime, askap, meerkat, dsa110, fast, parkes) or your own.",
        show_default="CHIME and random ones",
        rich_help_panel=PANEL,
    ),
]
Types = Annotated[
    str | None, typer.Option(metavar="I,II,...", help="Only these types.", show_default="all", rich_help_panel=PANEL)
]
SnrShares = Annotated[
    str | None,
    typer.Option(
        metavar="A,B,C,D,E",
        help="Proportions of S/N 15, 25, 35, 50 and 100 in the paper recipe.",
        show_default="equal",
        rich_help_panel=PANEL,
    ),
]
Noise = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PATH",
        help="Inject the bursts into this recording without bursts, or a folder of them. May be repeated.",
        rich_help_panel=PANEL,
    ),
]


def parse_types(text: str | None) -> tuple[str, ...]:
    from frbtriage.morphology.types import in_order

    try:
        return in_order((text or "").replace(",", " ").split())
    except InputError as error:
        raise UsageError(f"--types: {error}") from error


def make_recipe(name: str, telescope: str | None, types: str | None, snr_shares: str | None) -> "Recipe":
    from frbtriage.simulate import Recipe, load_telescope

    if snr_shares is not None and name != "paper":
        raise UsageError("--snr-shares goes with --recipe paper")
    try:
        shares = tuple(map(float, snr_shares.split(","))) if snr_shares else Recipe.snr_shares
    except ValueError as error:
        raise UsageError(f"--snr-shares takes five numbers with commas between, found {snr_shares!r}") from error
    return Recipe(name, load_telescope(telescope) if telescope else None, parse_types(types), shares)
