"""Simulated bursts in a telescope's own noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from frbtriage.core.telescope import Telescope
from frbtriage.core.waterfall import Waterfall
from frbtriage.simulate import observe
from frbtriage.simulate.draws import pick
from frbtriage.simulate.recipe import Recipe, burst_name
from frbtriage.simulate.simulation import Simulation, transformed
from frbtriage.simulate.survey import draw_survey


@dataclass(frozen=True)
class Stretch:
    """Dedispersed noise in an npy file, shaped (frequency, time), with zero mean and NaN in masked channels."""

    path: Path
    telescope: Telescope


@dataclass(frozen=True)
class Injection:
    """Draws like its `recipe`, but puts `share` of the bursts into recorded noise, on that recording's axes.

    Sidelobe bursts are always wholly simulated, since a recording does not tell the telescope's geometry.
    """

    recipe: Recipe
    stretches: Sequence[Stretch]
    share: float = 1.0

    def draw(self, seed: int, number: int, *, stream: int = 0) -> Simulation:
        rng = np.random.default_rng([stream, seed, number, 1])
        type_name = self.recipe.types[number % len(self.recipe.types)]
        if type_name == "VI" or rng.random() >= self.share:
            return self.recipe.draw(seed, number, stream=stream)
        drawn = inject(rng, type_name, pick(rng, self.stretches))
        return replace(drawn, waterfall=replace(drawn.waterfall, name=burst_name(number)))


def inject(rng: np.random.Generator, type_name: str, stretch: Stretch) -> Simulation:
    """A survey burst at its matched-filter S/N in a random part of `stretch`. For `none`, that part alone."""
    recorded, telescope = np.load(stretch.path, mmap_mode="r"), stretch.telescope
    drawn = draw_survey(rng, type_name, telescope)
    while (n_samples := drawn.waterfall.data.shape[1]) > recorded.shape[1]:
        drawn = draw_survey(rng, type_name, telescope)
    start = rng.integers(recorded.shape[1] - n_samples + 1)
    noise = np.array(recorded[:, start : start + n_samples])
    freq_mhz = telescope.freq_mhz(len(noise))
    if drawn.burst is None:
        return replace(drawn, waterfall=Waterfall(noise, freq_mhz, telescope.dt_s), effects=("recorded_noise",))

    # The burst passes through the bandpass, which the noise traces wherever there is no interference.
    sigma = noise.std(axis=1)
    live, bandpass = sigma > 0, np.zeros(len(noise), np.float32)
    bandpass[live] = median_filter(sigma[live], max(len(noise) // 8, 3), mode="mirror")
    noise[~live] = np.nan
    modulation, effects = observe.draw_modulation(rng, telescope, freq_mhz)
    clean = drawn.burst.render(freq_mhz, telescope.dt_s, n_samples) * modulation[:, None]
    if (clean[live] ** 2).sum() < 0.1 * live.mean() * (clean**2).sum():  # the mask hides this burst
        return inject(rng, type_name, stretch)
    model = clean * bandpass[:, None]
    gain = observe.Background(noise, np.where(live, sigma, 1)).gain_for(model, drawn.snr)
    return replace(
        drawn,
        waterfall=Waterfall(noise + gain * model, freq_mhz, telescope.dt_s),
        burst=transformed(drawn.burst, gain=gain * float(np.median(bandpass[live]))),
        effects=(*effects, "recorded_noise"),
    )
