"""Bursts of kinds that the survey recipe never draws, for testing the anomaly score. No model is trained on them.

Shapes that are not Gaussian are built from many small components. Times are in samples until the burst is assembled,
and places in the band run from 0 to 1 in log frequency.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.burst import Burst
from frbtriage.core.telescope import Telescope
from frbtriage.simulate import sky
from frbtriage.simulate.draws import log_uniform, pick
from frbtriage.simulate.simulation import Simulation
from frbtriage.simulate.survey import draw_telescope, observe_burst, place_in_window

Spectrum = tuple[float, float]  # slope and curvature


@dataclass(frozen=True)
class _Shape:
    """Rows of arrival, width, fluence, spectral slope and curvature; the tail is in samples at the band's middle."""

    rows: list[tuple[float, float, float, float, float]]
    tail: float = 0.0
    tail_index: float = -4.0


def _spectrum(rng: np.random.Generator) -> Spectrum:
    return sky.draw_spectrum(rng, like_chime=rng.random() < 0.5)


def _band(centre: float, sigma: float) -> Spectrum:
    return centre / sigma**2, -0.5 / sigma**2


def _profile(rng: np.random.Generator, heights: np.ndarray, length: float) -> _Shape:
    step, spectrum = length / len(heights), _spectrum(rng)
    return _Shape([(n * step, 0.55 * step, height, *spectrum) for n, height in enumerate(heights)])


def _track(places: np.ndarray, length: float, sigma: float) -> _Shape:
    step = length / len(places)
    return _Shape([(n * step, max(0.7 * step, 0.5), 1, *_band(place, sigma)) for n, place in enumerate(places)])


def _periodic_train(rng: np.random.Generator) -> _Shape:
    width, spectrum = log_uniform(rng, 0.4, 2.5), _spectrum(rng)
    period = max(width * rng.uniform(4, 12), 3.5)
    rows = [
        (period * (n + rng.normal(0, 0.02)), width * rng.lognormal(0, 0.1), rng.lognormal(0, 0.3), *spectrum)
        for n in range(rng.integers(5, 13))
    ]
    return _Shape(rows, pick(rng, (0, 0.5)) * width)


def _upward_drift(rng: np.random.Generator) -> _Shape:
    count, sigma, width = int(rng.integers(2, 6)), rng.uniform(0.05, 0.15), log_uniform(rng, 0.6, 3)
    rise = min(sigma * rng.uniform(1, 2.5) * (count - 1) ** 0.7 + sigma, 0.75)
    places = rng.uniform(0.1, 0.9 - rise) + np.linspace(0, rise, count)
    arrivals = np.cumsum(width * rng.uniform(3, 7, count))
    return _Shape(
        [
            (arrival, width * rng.lognormal(0, 0.2), rng.lognormal(0, 0.3), *_band(place, sigma))
            for arrival, place in zip(arrivals, places, strict=True)
        ]
    )


def _lensed_echo(rng: np.random.Generator) -> _Shape:
    width, spectrum, tail = log_uniform(rng, 0.4, 3), _spectrum(rng), pick(rng, (0, 1)) * log_uniform(rng, 0.3, 2)
    delay = 4 * (width + tail) + log_uniform(rng, 5, 18)
    return _Shape([(0, width, 1, *spectrum), (delay, width, rng.uniform(0.3, 0.9), *spectrum)], tail)


def _very_long(rng: np.random.Generator) -> _Shape:
    return _Shape([(0, log_uniform(rng, 25, 150), 1, *_spectrum(rng))])


def _reversed_tail(rng: np.random.Generator) -> _Shape:
    return _profile(rng, np.exp(np.linspace(-4, 0, 40)), log_uniform(rng, 16, 80))


def _flat_top(rng: np.random.Generator) -> _Shape:
    return _profile(rng, np.ones(40), log_uniform(rng, 15, 80))


def _wiggle(rng: np.random.Generator) -> _Shape:
    phase = 2 * np.pi * (rng.random() + np.linspace(0, rng.uniform(1, 2.5), 50))
    return _track(0.5 + rng.uniform(0.15, 0.35) * np.sin(phase), log_uniform(rng, 20, 80), rng.uniform(0.04, 0.09))


def _shot_forest(rng: np.random.Generator) -> _Shape:
    length, spectrum = log_uniform(rng, 40, 150), _spectrum(rng)
    return _Shape([(at, 0.4, rng.lognormal(0, 0.4), *spectrum) for at in np.sort(rng.uniform(0, length, 20))])


def _scattered_patches(rng: np.random.Generator) -> _Shape:
    places = rng.permutation(np.linspace(0.12, 0.88, rng.integers(4, 8)))
    gap = log_uniform(rng, 4, 15)
    return _Shape([(gap * (n + 0.5 * rng.random()), 0.25 * gap, 1, *_band(at, 0.05)) for n, at in enumerate(places)])


def _dip_after(rng: np.random.Generator) -> _Shape:
    width, spectrum = log_uniform(rng, 0.8, 4), _spectrum(rng)
    return _Shape([(0, width, 1, *spectrum), (width * rng.uniform(2.5, 6), width, -rng.uniform(0.4, 0.8), *spectrum)])


def _rising_chirp(rng: np.random.Generator) -> _Shape:
    rise = rng.uniform(0.3, 0.7)
    places = rng.uniform(0.1, 0.9 - rise) + np.linspace(0, rise, 40)
    return _track(places, log_uniform(rng, 10, 80), rng.uniform(0.04, 0.12))


def _crossing(rng: np.random.Generator) -> _Shape:
    places, length, sigma = np.linspace(0.1, 0.9, 30), log_uniform(rng, 15, 70), rng.uniform(0.04, 0.08)
    return _Shape(_track(places, length, sigma).rows + _track(places[::-1], length, sigma).rows)


def _arch(rng: np.random.Generator) -> _Shape:
    places = 0.5 + pick(rng, (-1, 1)) * rng.uniform(0.2, 0.35) * (2 * np.linspace(-1, 1, 40) ** 2 - 1)
    return _track(places, log_uniform(rng, 15, 70), rng.uniform(0.05, 0.1))


def _sideways_arch(rng: np.random.Generator) -> _Shape:
    width = log_uniform(rng, 0.6, 2.5)
    depth = pick(rng, (-4, 4)) * width * rng.uniform(5, 15)
    return _Shape([(depth * (at - 0.5) ** 2, width, 1, *_band(at, 0.03)) for at in np.linspace(0.02, 0.98, 30)])


def _spike_on_plateau(rng: np.random.Generator) -> _Shape:
    width, spectrum = log_uniform(rng, 8, 25), _spectrum(rng)
    spike = (width * rng.uniform(-0.7, 0.7), 0.5, rng.uniform(0.7, 1.5) * (0.6 / width) ** 0.5, *spectrum)
    return _Shape([(0, width, 1, *spectrum), spike])


def _quickening_train(rng: np.random.Generator) -> _Shape:
    gaps = log_uniform(rng, 15, 40) * rng.uniform(0.7, 0.85) ** np.arange(rng.integers(6, 10))
    spectrum = _spectrum(rng)
    return _Shape([(at, 0.7, rng.lognormal(0, 0.2), *spectrum) for at in np.cumsum(gaps + 2)])


def _inverted_scattering(rng: np.random.Generator) -> _Shape:
    return _Shape([(0, log_uniform(rng, 0.5, 1.5), 1, 0, 0)], log_uniform(rng, 3, 12), rng.uniform(3, 5))


def _stacked_bands(rng: np.random.Generator) -> _Shape:
    width, sigma = log_uniform(rng, 1.5, 6), rng.uniform(0.03, 0.06)
    low, high = _band(rng.uniform(0.1, 0.3), sigma), _band(rng.uniform(0.65, 0.9), sigma)
    return _Shape([(0, width, 1, *low), (0, width, rng.uniform(0.6, 1.5), *high)])


def _ring(rng: np.random.Generator) -> _Shape:
    length, height, angle = log_uniform(rng, 8, 35), rng.uniform(0.2, 0.38), np.linspace(0, 2 * np.pi, 40, False)
    return _Shape([(length * np.cos(a), 0.13 * length, 1, *_band(0.5 + height * np.sin(a), 0.04)) for a in angle])


def _slanted_fringes(rng: np.random.Generator) -> _Shape:
    period, slant = log_uniform(rng, 6, 15), pick(rng, (-1, 1)) * rng.uniform(2, 5)
    cells = [(period * (n + slant * at), at) for at in np.linspace(0.03, 0.97, 24) for n in range(-6, 10)]
    return _Shape([(time, 0.15 * period, 1, *_band(at, 0.025)) for time, at in cells if 0 <= time <= 3 * period])


def _afterglow(rng: np.random.Generator) -> _Shape:
    width, length = log_uniform(rng, 0.6, 2), log_uniform(rng, 25, 100)
    glow = _track(np.full(25, rng.uniform(0.2, 0.8)), length, rng.uniform(0.03, 0.06)).rows
    flash = 25 * rng.uniform(0.7, 1.5) * (30 * width / length) ** 0.5
    return _Shape([(0, width, flash, 0, 0), *glow])


def _harmonic_lines(rng: np.random.Generator) -> _Shape:
    length, fall = log_uniform(rng, 15, 60), np.linspace(0, rng.uniform(0.03, 0.15), 20)
    return _Shape([row for start in (0.25, 0.58, 0.9) for row in _track(start - fall, length, 0.025).rows])


def _alternating_bands(rng: np.random.Generator) -> _Shape:
    places, width = (rng.uniform(0.15, 0.35), rng.uniform(0.65, 0.85)), log_uniform(rng, 0.7, 3)
    arrivals = np.cumsum(width * rng.uniform(4, 10, rng.integers(3, 7)))
    return _Shape([(at, width, rng.lognormal(0, 0.2), *_band(places[n % 2], 0.08)) for n, at in enumerate(arrivals)])


def _two_dispersions(rng: np.random.Generator) -> _Shape:
    width, sweep = log_uniform(rng, 0.6, 2), log_uniform(rng, 15, 70)
    places = np.linspace(0.01, 0.99, 40)
    straight = [(0, width, 1, *_band(at, 0.02)) for at in places]
    return _Shape([*straight, *((6 * width + sweep * (4**-at - 0.25), width, 1, *_band(at, 0.02)) for at in places)])


def _two_sided_tail(rng: np.random.Generator) -> _Shape:
    return _profile(rng, 1 / (1 + np.abs(np.arange(-30, 31))), log_uniform(rng, 40, 160))


_DRAWS: dict[str, Callable[[np.random.Generator], _Shape]] = {
    "periodic train": _periodic_train,
    "upward drift": _upward_drift,
    "lensed echo": _lensed_echo,
    "very long": _very_long,
    "reversed tail": _reversed_tail,
    "flat top": _flat_top,
    "wiggle": _wiggle,
    "shot forest": _shot_forest,
    "scattered patches": _scattered_patches,
    "dip after": _dip_after,
    "rising chirp": _rising_chirp,
    "crossing": _crossing,
    "arch": _arch,
    "sideways arch": _sideways_arch,
    "spike on plateau": _spike_on_plateau,
    "quickening train": _quickening_train,
    "inverted scattering": _inverted_scattering,
    "stacked bands": _stacked_bands,
    "ring": _ring,
    "slanted fringes": _slanted_fringes,
    "afterglow": _afterglow,
    "harmonic lines": _harmonic_lines,
    "alternating bands": _alternating_bands,
    "two dispersions": _two_dispersions,
    "two-sided tail": _two_sided_tail,
}
KINDS = tuple(_DRAWS)
# A receiver's dip and a plain pulse that is no Gaussian are ordinary, so these are odd only where they are extreme.
PLAIN_KINDS = ("flat top", "dip after", "two-sided tail")


def _assembled(shape: _Shape, telescope: Telescope) -> Burst:
    low, high = telescope.band_mhz
    parts = tuple(
        sky.component(arrival, width, fluence, (slope, curvature), telescope)
        for arrival, width, fluence, slope, curvature in shape.rows
    )
    scattering_s = shape.tail * telescope.dt_s * (2 * low / (low + high)) ** shape.tail_index
    return Burst(parts, low, scattering_s=scattering_s, scattering_index=shape.tail_index)


def draw_oddity(rng: np.random.Generator, kind: str, snr: float, telescope: Telescope | None = None) -> Simulation:
    """One odd burst, recorded as the survey recipe records ordinary ones. Its `type` means nothing."""
    if telescope is None:
        telescope = draw_telescope(rng)
    if kind == "very long":  # a burst is not long for being finely sampled
        telescope = replace(telescope, dt_s=max(telescope.dt_s, 1e-3))
    else:  # nor are its parts separate bursts for being coarsely sampled
        telescope = replace(telescope, dt_s=min(telescope.dt_s, 1e-3))
    freq_mhz = telescope.freq_mhz(min(telescope.channels, 256))
    burst = _assembled(_DRAWS[kind](rng), telescope)
    burst, n_samples = place_in_window(rng, burst, freq_mhz, telescope.dt_s)
    n_samples += int(3 * burst.scattering_s / telescope.dt_s * (freq_mhz[-1] / freq_mhz[0]) ** burst.scattering_index)
    while True:
        drawn = observe_burst(rng, burst, snr, telescope, freq_mhz, n_samples)
        if kind != "lensed echo" or "rough_profile" not in drawn.effects:  # which would alter one image alone
            return drawn
