"""Everything that decides what a training run makes."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from frbtriage.morphology.card import Card
from frbtriage.morphology.designs import Design, design_of
from frbtriage.morphology.inputs import INPUT_SIZE
from frbtriage.morphology.paper_input import SIZES
from frbtriage.plumbing.errors import UsageError
from frbtriage.simulate import Recipe

# The survey recipe's mix in training. It is the model's prior: between the sky's, where most bursts are I or II, and
# an even one, which would serve the rare types best.
SURVEY_MIX = ("I",) * 12 + ("II",) * 21 + ("III",) * 9 + ("IV",) * 6 + ("V",) * 5 + ("VI",) * 2 + ("none",) * 15
_ODD_SHARE = 0.2
_MOST_FITTED = 6000


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the shipped model. `usual_settings` gives those for other purposes.

    Attributes:
        count: Simulated bursts, of which `validation_share` is kept for validation and calibration.
        patience: Stop after so many epochs without a better validation score.
        keep_by: The epoch to keep has the best validation `loss`, which respects soft labels, or `accuracy`.
        odd_share: The share of the examples that are random shapes, for the head that tells oddness.
        image_shape, dense, dropout, time_series: The input (channels, samples) and layers of the paper's networks.
        tuned: For a network, by its name in `networks`, the settings that differ from these.
        start_from: The model folder to fine-tune.
        noise, backgrounds: Recordings without bursts, and files with a burst whose off-pulse samples serve. A
            `noise_share` of the bursts is injected into these.
        profiles: An npz file of real pulse profiles.
        ordinary: Real bursts on which the anomaly is calibrated.
    """

    architecture: str = "default"
    recipe: Recipe = field(default_factory=lambda: Recipe("survey", types=SURVEY_MIX))
    count: int = 240_000
    epochs: int = 12
    batch_size: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.08
    validation_share: float = 0.025
    patience: int | None = None
    keep_by: str = "loss"
    odd_share: float = _ODD_SHARE
    seed: int = 0
    image_shape: tuple[int, int] | None = None
    dense: tuple[int, int] = (64, 16)
    dropout: tuple[float, float] = (0.15, 0.15)
    time_series: bool = False
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)
    start_from: Path | None = None
    noise: tuple[Path, ...] = ()
    backgrounds: tuple[Path, ...] = ()
    noise_share: float = 0.7
    profiles: Path | None = None
    ordinary: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        design_of(self.architecture)
        if len(self.recipe.classes) < 2:
            raise UsageError(f"a classifier needs two types or more, found only {self.recipe.classes[0]}")
        if self.count < (least := max(10 * len(self.recipe.classes), len(self.recipe.types))):
            raise UsageError(f"expected a count of at least {least} for these types, found {self.count}")
        if not 0 < self.learning_rate <= 1:
            raise UsageError(f"expected a learning rate above 0 and up to 1, found {self.learning_rate:g}")
        if self.image_shape is not None and (len(self.image_shape) != 2 or not set(self.image_shape) <= set(SIZES)):
            raise UsageError(f"expected an input size with sides among {SIZES}, found {self.image_shape}")
        if (self.noise or self.backgrounds or self.profiles) and self.recipe.name != "survey":
            raise UsageError("the paper recipe has Gaussians in white noise; real data go with --recipe survey")
        if self.start_from is not None and {self.architecture, Card.load(self.start_from).architecture} != {"default"}:
            raise UsageError("only the default architecture can be fine-tuned")

    @property
    def design(self) -> Design:
        return design_of(self.architecture)

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.image_shape or (INPUT_SIZE,)

    @property
    def networks(self) -> dict[str, tuple[str, ...]]:
        return self.design.networks(self.recipe.classes)

    @property
    def n_fitted(self) -> int:
        """How many further bursts are fitted to learn the decision, and again for the anomaly reference."""
        return min(self.count // 40, _MOST_FITTED) if self.odd_share else 0

    @property
    def files(self) -> list[Path]:
        """All that the run reads, besides labelled bursts."""
        return [*self.noise, *self.backgrounds, *self.ordinary, *filter(None, [self.profiles, self.start_from])]

    def of_network(self, name: str) -> "Settings":
        return replace(self, **self.tuned.get(name, {}))


class Usual(NamedTuple):
    """How an architecture is trained unless told otherwise: its recipe and types, and its changes to `Settings`."""

    recipe: str
    types: str | None
    full: dict[str, Any]
    quick: dict[str, Any]

    @property
    def takes_image(self) -> bool:
        """Whether the input size, the time series and the paper's Table 2 apply."""
        return "image_shape" in self.full


_PAPER = {"count": 25_000, "batch_size": 32, "learning_rate": 5e-4, "weight_decay": 0.0, "validation_share": 0.1}
_PAPER_DESIGN = _PAPER | {"image_shape": (32, 128), "keep_by": "accuracy", "odd_share": 0.0}
_QUICK_PAPER = {"count": 1200, "epochs": 6, "learning_rate": 1e-3, "image_shape": (32, 64)}
_MULTICLASS = {"epochs": 16, "patience": 5, "dense": (128, 16), "dropout": (0.3, 0.2)}
_USUAL = {
    "default": Usual("survey", None, {}, {"count": 2400, "epochs": 3, "batch_size": 64}),
    "pairwise": Usual("paper", "I,II,III,IV,V", _PAPER_DESIGN | {"epochs": 12, "patience": 4}, _QUICK_PAPER),
    "multiclass": Usual("paper", "I,II,III,IV,V", _PAPER_DESIGN | _MULTICLASS, _QUICK_PAPER),
}
_FINE_TUNE = {"count": 40_000, "epochs": 3, "learning_rate": 6e-4}


def usual_for(architecture: str) -> Usual:
    return _USUAL[design_of(architecture).name]


def usual_settings(architecture: str, recipe: Recipe, *, quick: bool = False, **changes: Any) -> Settings:
    """The settings that suit an architecture, a fine-tune or a quick trial, with those `changes` that are not None."""
    changes, usual = {name: value for name, value in changes.items() if value is not None}, usual_for(architecture)
    if not usual.takes_image and (changes.get("image_shape") or changes.get("time_series")):
        raise UsageError("--input-size and --time-series go with --architecture pairwise or multiclass")
    chosen = usual.full | (usual.quick if quick else {})
    if "start_from" in changes:
        chosen |= _FINE_TUNE | (usual.quick if quick else {})
    if recipe.name != "survey":
        chosen["odd_share"] = 0.0
    elif usual.recipe == "survey":
        recipe = replace(recipe, types=tuple(name for name in SURVEY_MIX if name in recipe.types))
    return Settings(architecture, recipe, **chosen | changes)
