"""Everything that decides what a training run makes."""

from dataclasses import dataclass, field

from frbtriage.simulate import Recipe

# The survey recipe's mix in training. It is the model's prior: between the sky's, where most bursts are I or II, and
# an even one, which would serve the rare types best.
SURVEY_MIX = ("I",) * 7 + ("II",) * 11 + ("III",) * 5 + ("IV",) * 4 + ("V",) * 4 + ("VI",) * 2 + ("none",) * 3


@dataclass(frozen=True)
class Settings:
    """`count` is the number of simulated bursts, of which `validation_share` is kept for validation and calibration."""

    architecture: str = "default"
    recipe: Recipe = field(default_factory=lambda: Recipe("survey", types=SURVEY_MIX))
    count: int = 480_000
    epochs: int = 14
    batch_size: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.08
    validation_share: float = 0.025
    patience: int | None = None
    seed: int = 0
