"""Everything that decides what a training run makes."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from frbtriage.morphology.card import ARCHITECTURES, Card
from frbtriage.morphology.inputs import INPUT_SIZE
from frbtriage.morphology.pairwise import pair_name, pairs_of
from frbtriage.morphology.paper_input import SIZES
from frbtriage.plumbing.errors import UsageError
from frbtriage.simulate import Recipe

# The survey recipe's mix in training. It is the model's prior: between the sky's, where most bursts are I or II, and
# an even one, which would serve the rare types best.
SURVEY_MIX = ("I",) * 7 + ("II",) * 12 + ("III",) * 5 + ("IV",) * 4 + ("V",) * 3 + ("VI",) * 2 + ("none",) * 3


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the shipped model's main run. `usual_settings` gives those for other purposes.

    Attributes:
        count: Simulated bursts, of which `validation_share` is kept for validation and calibration.
        patience: Stop after so many epochs without a better validation score.
        image_shape, dense, dropout, time_series: The input (channels, samples) and layers of the paper's networks.
        tuned: For a network, by its name in `networks`, the settings that differ from these.
        start_from: The model folder to fine-tune.
        noise: Recordings without bursts, into which `noise_share` of the bursts are injected.
    """

    architecture: str = "default"
    recipe: Recipe = field(default_factory=lambda: Recipe("survey", types=SURVEY_MIX))
    count: int = 400_000
    epochs: int = 16
    batch_size: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.08
    validation_share: float = 0.025
    patience: int | None = None
    seed: int = 0
    image_shape: tuple[int, int] = (32, 128)
    dense: tuple[int, int] = (64, 16)
    dropout: tuple[float, float] = (0.15, 0.15)
    time_series: bool = False
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)
    start_from: Path | None = None
    noise: tuple[Path, ...] = ()
    noise_share: float = 0.7

    def __post_init__(self) -> None:
        if self.architecture not in ARCHITECTURES:
            raise UsageError(f"expected an architecture among {', '.join(ARCHITECTURES)}, found {self.architecture!r}")
        if len(self.recipe.classes) < 2:
            raise UsageError(f"a classifier needs two types or more, found only {self.recipe.classes[0]}")
        if self.count < (least := max(10 * len(self.recipe.classes), 2 * len(self.recipe.types))):
            raise UsageError(f"expected a count of at least {least} for these types, found {self.count}")
        if not 0 < self.learning_rate <= 1:
            raise UsageError(f"expected a learning rate above 0 and up to 1, found {self.learning_rate:g}")
        if len(self.image_shape) != 2 or not set(self.image_shape) <= set(SIZES):
            raise UsageError(f"expected an input size with sides among {SIZES}, found {self.image_shape}")
        if self.noise and self.recipe.name != "survey":
            raise UsageError("the paper recipe has white noise; noise recordings go with --recipe survey")
        if self.start_from is not None and {self.architecture, Card.load(self.start_from).architecture} != {"default"}:
            raise UsageError("only the default architecture can be fine-tuned")

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (INPUT_SIZE,) if self.architecture == "default" else self.image_shape

    @property
    def networks(self) -> dict[str, tuple[str, ...]]:
        """The name of each network to be trained, and the types that it tells apart."""
        if self.architecture == "pairwise":
            return {pair_name(pair): pair for pair in pairs_of(self.recipe.classes)}
        return {self.architecture: self.recipe.classes}

    def of_network(self, name: str) -> "Settings":
        return replace(self, **self.tuned.get(name, {}))


_PAPER = {"count": 25_000, "batch_size": 32, "learning_rate": 5e-4, "weight_decay": 0.0, "validation_share": 0.1}
_USUAL: dict[str, dict[str, Any]] = {
    "default": {},
    "pairwise": _PAPER | {"epochs": 12, "patience": 4},
    "multiclass": _PAPER | {"epochs": 16, "patience": 5, "dense": (128, 16), "dropout": (0.3, 0.2)},
}
_FINE_TUNE = {"count": 40_000, "epochs": 3, "learning_rate": 6e-4}
_QUICK_DEFAULT = {"count": 2400, "epochs": 3, "batch_size": 64}
_QUICK_PAPER = {"count": 1200, "epochs": 6, "learning_rate": 1e-3, "image_shape": (32, 64)}


def usual_settings(architecture: str, recipe: Recipe, *, quick: bool = False, **changes: Any) -> Settings:
    """The settings that suit an architecture, a fine-tune or a quick trial, with those `changes` that are not None."""
    changes = {name: value for name, value in changes.items() if value is not None}
    chosen: dict[str, Any] = _USUAL.get(architecture, {}) | (_FINE_TUNE if "start_from" in changes else {})
    if quick:
        chosen |= _QUICK_DEFAULT if architecture == "default" else _QUICK_PAPER
    if architecture == "default" and recipe.name == "survey":
        recipe = replace(recipe, types=tuple(name for name in SURVEY_MIX if name in recipe.types))
    return Settings(architecture, recipe, **chosen | changes)
