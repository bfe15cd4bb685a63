"""Simulated bursts in a telescope's own noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from frbtriage.core.telescope import Telescope
from frbtriage.simulate.draws import white_noise
from frbtriage.simulate.profiles import Profile, read_profiles
from frbtriage.simulate.recipe import Recipe, burst_name
from frbtriage.simulate.simulation import Simulation
from frbtriage.simulate.survey import draw_survey, longest_window


@dataclass(frozen=True)
class Stretch:
    """Dedispersed noise in an npy file, shaped (frequency, time): zero mean, a flat bandpass, NaN in masked channels.

    One that is not `off_pulse` comes from a recording without bursts, and may hold the RFI that a search would report.
    `marks` are those of the candidate that it was cut from.
    """

    path: Path
    telescope: Telescope
    n_samples: int
    off_pulse: bool = False
    marks: tuple[str, ...] = ()

    def varied(self, rng: np.random.Generator) -> np.ndarray:
        """Part of the noise, turned round and partly renewed, so that a network cannot learn it by heart.

        The samples beside a burst are fewer than its whole window had, so they are repeated at both ends.
        """
        longest = longest_window(self.telescope.channels)
        start = rng.integers(max(self.n_samples - longest, 0) + 1)
        noise = np.load(self.path, mmap_mode="r")[:, start : start + longest]
        if self.off_pulse:
            more = min((longest - noise.shape[1]) // 2, noise.shape[1])
            noise = np.pad(noise, ((0, 0), (more, more)), "wrap")
        if rng.random() < 0.5:
            noise = noise[::-1, ::-1]
        if self.off_pulse or rng.random() < 0.3:
            noise = noise[:, :: rng.choice([1, -1])] * rng.choice([1, -1])
        fresh = white_noise(rng, len(noise) + len(noise) % 2, noise.shape[1])[: len(noise)]
        return np.asarray(noise + fresh * rng.uniform(0, 0.5) * np.nanmin(noise.std(axis=1)), np.float32)


@dataclass(frozen=True)
class Injection:
    """Draws like its `recipe`, but puts `share` of the bursts into recorded noise, on that recording's axes.

    Sidelobe bursts are always wholly simulated, since a recording does not tell the telescope's geometry.

    Attributes:
        profiles: An npz file of real pulse profiles, from which some pulses take their shape.
        vary: Use `Stretch.varied`, as training does.
    """

    recipe: Recipe
    stretches: Sequence[Stretch]
    share: float = 1.0
    profiles: Path | None = None
    vary: bool = False

    @cached_property
    def _chances(self) -> np.ndarray:
        """A receiver's chance grows as the cube root of its recorded samples, so that none crowds the others out."""
        lengths = np.array([stretch.n_samples for stretch in self.stretches], float)
        bands = np.round(8 * np.log([stretch.telescope.band_mhz for stretch in self.stretches]))
        receiver = np.unique(bands, axis=0, return_inverse=True)[1].ravel()
        chances = lengths / np.bincount(receiver, lengths)[receiver] ** (2 / 3)
        return chances / chances.sum()

    def stretch(self, rng: np.random.Generator, *, rfi: bool = False) -> Stretch | None:
        """The stretch for one draw, or None for simulated noise. With `rfi`, recordings without bursts are favoured."""
        if not self.stretches or rng.random() >= self.share:
            return None
        if rfi and rng.random() < 0.5 and (whole := [one for one in self.stretches if not one.off_pulse]):
            receivers = sorted({one.telescope.band_mhz for one in whole})
            band_mhz = receivers[rng.integers(len(receivers))]
            own = [one for one in whole if one.telescope.band_mhz == band_mhz]
            return own[rng.integers(len(own))]
        return self.stretches[rng.choice(len(self.stretches), p=self._chances)]

    def draw(self, seed: int, number: int, *, stream: int = 0) -> Simulation:
        rng = np.random.default_rng([stream, seed, number, 1])
        type_name = self.recipe.types[number % len(self.recipe.types)]
        profiles: Sequence[Profile] = read_profiles(self.profiles) if self.profiles else ()
        if type_name == "VI" or not (stretch := self.stretch(rng, rfi=type_name == "none")):
            drawn = draw_survey(rng, type_name, self.recipe.telescope, profiles=profiles)
        else:
            noise = stretch.varied(rng) if self.vary else np.load(stretch.path)
            drawn = draw_survey(rng, type_name, stretch.telescope, noise=noise, profiles=profiles)
        return replace(drawn, waterfall=replace(drawn.waterfall, name=burst_name(number)))
