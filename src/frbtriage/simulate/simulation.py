"""A simulated waterfall with the truth behind it."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.burst import Burst
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.types import TYPES


@dataclass(frozen=True, eq=False)
class Simulation:
    """One draw.

    Attributes:
        burst: The true parameters, with fluences in the waterfall's units; None for type `none`.
        snr: The S/N as the recipe defines it: matched filter for `survey` and twins, T90 for `paper`.
        chances: The chance of each label in TYPES. `type` is the likeliest.
        narrow_chance: The chance that the whole spectrum counts as narrow.
        effects: What was added besides white noise, such as `scintillation` or `rfi`.
    """

    waterfall: Waterfall
    burst: Burst | None
    snr: float
    chances: np.ndarray
    narrow_chance: float = 0.0
    effects: tuple[str, ...] = ()

    @property
    def type(self) -> str:
        return TYPES[int(self.chances.argmax())]


def certainly(type_name: str) -> np.ndarray:
    """The `chances` of a burst whose type is not in doubt."""
    return np.eye(len(TYPES))[TYPES.index(type_name)]


def transformed(burst: Burst, *, gain: float = 1.0, delay_s: float = 0.0) -> Burst:
    """The same burst, brighter and later."""
    parts = (replace(p, fluence=p.fluence * gain, arrival_s=p.arrival_s + delay_s) for p in burst.components)
    return replace(burst, components=tuple(parts))
