"""What to simulate, and the draw of any one burst from a seed and its number."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.telescope import Telescope
from frbtriage.morphology.types import TYPES, in_order
from frbtriage.plumbing.errors import UsageError
from frbtriage.simulate.paper import SNR_LEVELS, draw_paper
from frbtriage.simulate.simulation import Simulation
from frbtriage.simulate.survey import draw_survey


@dataclass(frozen=True)
class Recipe:
    """A source of simulated bursts.

    Attributes:
        name: `survey` or `paper`.
        telescope: For `survey`; None draws a telescope for each burst.
        types: Burst number n has type `types[n % len(types)]`. Empty means every type that the recipe has, once.
        snr_shares: For `paper`, the proportions of S/N 15, 25, 35, 50 and 100.
    """

    name: str = "survey"
    telescope: Telescope | None = None
    types: tuple[str, ...] = ()
    snr_shares: tuple[float, ...] = (1, 1, 1, 1, 1)

    def __post_init__(self) -> None:
        if self.name not in ("survey", "paper"):
            raise UsageError(f"expected the recipe survey or paper, found {self.name!r}")
        if self.name == "paper" and self.telescope is not None:
            raise UsageError("the paper recipe has its own band and sampling; leave out the telescope")
        if len(self.snr_shares) != len(SNR_LEVELS) or not (min(self.snr_shares) >= 0 < sum(self.snr_shares) < np.inf):
            raise UsageError(f"expected a share for each S/N of {SNR_LEVELS}, found {self.snr_shares}")
        lacking = "none" if self.name == "paper" else None
        if self.telescope is not None and (self.telescope.sidelobe_elements is None or self.telescope.channels < 32):
            lacking = "VI"
        if lacking in self.types:
            needs = "the survey recipe" if lacking == "none" else "a telescope with a [sidelobe] table and 32 channels"
            raise UsageError(f"type {lacking} needs {needs}")
        object.__setattr__(self, "types", self.types or tuple(name for name in TYPES if name != lacking))

    @property
    def classes(self) -> tuple[str, ...]:
        return in_order(self.types)

    def draw(self, seed: int, number: int, *, stream: int = 0) -> Simulation:
        """Burst `number` of the set with this seed. Training has streams of its own, so it never sees a test set."""
        rng = np.random.default_rng([stream, seed, number])
        type_name = self.types[number % len(self.types)]
        if self.name == "paper":
            level = np.searchsorted(np.cumsum(self.snr_shares), rng.random() * sum(self.snr_shares), side="right")
            drawn = draw_paper(rng, type_name, SNR_LEVELS[level])
        else:
            drawn = draw_survey(rng, type_name, self.telescope)
        return replace(drawn, waterfall=replace(drawn.waterfall, name=burst_name(number)))


def burst_name(number: int) -> str:
    return f"sim{number:06d}"
