"""Twelve kinds of odd burst for a blind test. They played no part in designing or training the anomaly score.

Each kind is a function of `x`, a column from 0 to 1 up the band, and `t`, a row in which the burst spans about 0 to 1.
`channel` is the width of a channel in `x`, so that no detail is drawn finer than the telescope resolves.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from frbtriage import Waterfall
from frbtriage.simulate import observe, survey
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise

Rng, Array = np.random.Generator, np.ndarray
_MAX_SAMPLES = 900


def _bell(offset: Array, sigma: Array | float) -> Array:
    return np.exp(-0.5 * np.minimum((offset / sigma) ** 2, 100))


def _broad(rng: Rng, x: Array) -> Array:
    return _bell(x - rng.uniform(0.35, 0.65), log_uniform(rng, 0.3, 1))


def _dark_lane(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A broad burst cut by a drifting lane of absorption, like a solar burst in absorption."""
    lane = rng.uniform(0.4, 0.6) + pick(rng, (-1, 1)) * log_uniform(rng, 0.45, 1.2) * (t - 0.5)
    depth = rng.uniform(3, 8) * _bell(x - lane, rng.uniform(0.045, 0.085))
    return _broad(rng, x) * np.exp(-(np.abs(2 * t - 1) ** rng.uniform(3, 6)) - depth)


def _herringbone(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """Ribs that run up and down in frequency from a backbone, as in solar type II bursts."""
    away = np.abs(x - rng.uniform(0.35, 0.65) - rng.uniform(-0.25, 0.1) * (t - 0.5))
    count, lean, reach = rng.integers(3, 8), rng.uniform(0.3, 0.9), rng.uniform(0.18, 0.35)
    starts = 0.75 * (np.arange(count) + rng.uniform(0, 0.4, count)) / count
    ribs = sum(rng.lognormal(0, 0.25) * _bell(t - at - lean * away, 0.09 / count) for at in starts)
    backbone = _bell(away, max(0.02, 0.5 * channel)) * np.exp(-(((t - 0.37) / 0.42) ** 6))
    return ribs * _bell(away, reach) + rng.uniform(0.3, 0.9) * backbone


def _fork(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """One pulse that splits into two or three images beyond a plasma lens's bright caustic."""
    beyond = pick(rng, (-1, 1)) * (x - 0.5) + rng.uniform(0, 0.25)
    spread, width = (np.maximum(beyond, 0) / beyond.max()) ** rng.uniform(0.6, 1.5), rng.uniform(0.025, 0.06)
    early = rng.uniform(0.25, 0.75)
    delays = (-early, 1 - early, 0.5 - early)[: pick(rng, (2, 2, 3))]
    images = np.mean([_bell(t - early - delay * spread, width) for delay in delays], axis=0)
    return images * _broad(rng, x) * (1 + rng.uniform(0, 1) * _bell(beyond, 0.05) + spread**0.3)


def _corrugated(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A broadband pulse whose arrival time swings to and fro with frequency."""
    turns = rng.uniform(2, min(6, 0.18 / channel)) * x ** rng.uniform(0.8, 1.3) + rng.random()
    swing = np.sin(2 * np.pi * turns) * (1 + rng.uniform(-0.8, 0.8) * (x - 0.5))
    return _broad(rng, x) * _bell(t - 0.5 - 0.3 * swing, rng.uniform(0.05, 0.13))


def _resonance(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """Anomalous dispersion: the delay runs away, with opposite signs, on the two sides of a line in the band."""
    detuning = (x - rng.uniform(0.3, 0.7)) / max(log_uniform(rng, 0.03, 0.1), channel)
    delay = pick(rng, (-1, 1)) * detuning / (1 + detuning**2)
    passed = 1 - rng.uniform(0.3, 1) * _bell(detuning, 0.5)
    return _broad(rng, x) * passed * _bell(t - 0.5 - delay, rng.uniform(0.025, 0.07))


def _hourglass(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A pulse that is sharp at one frequency and widens evenly above and below it."""
    away = np.abs(x - rng.uniform(0.35, 0.65))
    waist = rng.uniform(0.015, 0.04)
    width = waist + 0.5 * (away / away.max()) ** rng.uniform(0.9, 1.5)
    return _bell(((t - 0.5) / width) ** 2, 1) * (waist / width) ** rng.uniform(0, 0.3)


def _wedge(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A filled triangle: the band opens from one frequency until the burst stops dead, or closes onto it."""
    age = t if rng.random() < 0.6 else 1 - t
    away = x - rng.uniform(0.35, 0.65) - rng.uniform(-0.15, 0.15) * age
    half = 0.5 * channel + 0.01 + rng.uniform(0.25, 0.5) * np.clip(age, 0, 1) ** rng.uniform(0.8, 1.8)
    return _bell((away / half) ** 3, 1) * half ** -rng.uniform(0, 0.4) * ((age > 0) & (age < 1))


def _ringdown(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A sudden flare whose decay oscillates, at a rate that changes across the band, as after a starquake."""
    age = np.maximum(t, 0)
    rate = rng.uniform(4, 9) * (1 + pick(rng, (-1, 1)) * rng.uniform(0.15, 0.7) * (x - 0.5))
    ringing = 1 + rng.uniform(0.7, 1) * np.cos(2 * np.pi * rate * age)
    return _broad(rng, x) * ringing * np.exp(-age / rng.uniform(0.3, 0.5)) * _bell(age**3, 0.8) * (t > 0)


def _grain_cloud(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A swarm of dozens of brief, narrowband grains, like solar decimetric spikes."""
    count, height = rng.integers(20, 70), rng.uniform(0.2, 0.45)
    places = rng.uniform(0.05 + height, 0.95 - height) + height * rng.uniform(-1, 1, count)
    spectra = _bell(x - places, max(log_uniform(rng, 0.008, 0.025), 0.4 * channel)) * rng.lognormal(0, 0.4, count)
    return spectra @ _bell(t - rng.beta(1.5, 1.5, (count, 1)), log_uniform(rng, 0.01, 0.022))


def _striae(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """A sharp front from which narrow bands linger, each for its own time, as in solar type IIIb bursts."""
    count = rng.integers(4, int(min(13, 0.33 / channel)) + 1)
    places = (np.arange(count) + rng.uniform(0.3, 0.7, count)) / count
    age, lives = t - rng.uniform(0, 0.15) * (1 - x), rng.permutation(np.geomspace(0.15, 0.65, count))
    trails = sum(_bell(x - at, 0.14 / count) * _bell(age, life) for at, life in zip(places, lives, strict=True))
    return _broad(rng, x) * (trails * (age > 0) + rng.uniform(0.4, 1.2) * _bell(age, 0.025))


def _zipper(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """Two to four pulses with interlocking spectra: each is bright where the one before it is dark."""
    count, steepness = pick(rng, (2, 2, 3, 4)), rng.uniform(3, 8)
    teeth = smooth_noise(rng, 1, len(x), 0.1 * len(x)).T * 0.15 + rng.uniform(2.5, min(9, 0.22 / channel)) * x
    comb, width = np.tanh(steepness * np.sin(2 * np.pi * (teeth + rng.random()))), rng.uniform(0.15, 0.3) / count
    return _broad(rng, x) * sum((1 + (-1) ** n * comb) * _bell(t - (n + 0.5) / count, width) for n in range(count))


def _bridge(rng: Rng, x: Array, t: Array, channel: float) -> Array:
    """Two broadband pulses joined by one to three narrow bands that shine only between them."""
    count, width = pick(rng, (1, 1, 2, 3)), log_uniform(rng, 0.02, 0.07)
    places = 0.1 + 0.8 * (np.arange(count) + rng.uniform(0.25, 0.75, count)) / count
    sigma, tilt = max(log_uniform(rng, 0.03, 0.07) / count**0.5, 0.5 * channel), rng.uniform(-0.25, 0.25)
    rungs = sum(_bell(x - at - tilt * (t - 0.5), sigma) for at in places) * ((t > 0) & (t < 1))
    posts = _bell(t, width) + rng.uniform(0.6, 1.5) * _bell(t - 1, width)
    return _broad(rng, x) * np.maximum(posts, rng.uniform(0.6, 1.3) * rungs)


# Each kind's image, and the range of its length in samples.
_DRAWS: dict[str, tuple[Callable[[Rng, Array, Array, float], Array], float, float]] = {
    "dark lane": (_dark_lane, 14, 70),
    "herringbone": (_herringbone, 40, 140),
    "fork": (_fork, 14, 90),
    "corrugated": (_corrugated, 10, 60),
    "resonance": (_resonance, 14, 90),
    "hourglass": (_hourglass, 16, 80),
    "wedge": (_wedge, 12, 80),
    "ringdown": (_ringdown, 40, 140),
    "grain cloud": (_grain_cloud, 30, 140),
    "striae": (_striae, 18, 110),
    "zipper": (_zipper, 10, 60),
    "bridge": (_bridge, 14, 100),
}
KINDS: tuple[str, ...] = tuple(_DRAWS)


def _image(rng: Rng, kind: str, n_channels: int) -> Array:
    """The noise-free burst, averaged over each channel and sample from a finer grid, and cut to its extent."""
    draw, shortest, longest = _DRAWS[kind]
    length, fine = log_uniform(rng, shortest, longest), -(-256 // n_channels)
    x = (np.arange(fine * n_channels)[:, None] + 0.5) / (fine * n_channels)
    t = (np.arange(3 * int(2.6 * length))[None, :] + rng.random()) / (3 * length) - 0.8
    image = draw(rng, x, t, 1 / n_channels).reshape(n_channels, fine, -1, 3).mean(axis=(1, 3))
    lit = np.flatnonzero(image.max(axis=0) > 0.02 * image.max())
    return image[:, lit[0] : lit[-1] + 1]


def draw_unseen(rng: np.random.Generator, kind: str, snr: float) -> Waterfall:
    """One odd burst at a matched-filter S/N, from a random telescope, with its noise, masks and interference."""
    telescope = survey.draw_telescope(rng)
    telescope = replace(telescope, dt_s=min(telescope.dt_s, 1e-3))  # or its parts would be separate bursts
    freq_mhz = telescope.freq_mhz(min(telescope.channels, 256))
    burst = _image(rng, kind, len(freq_mhz))
    n_samples = min(int(burst.shape[1] * rng.uniform(2, 5)), _MAX_SAMPLES)
    spare = n_samples - burst.shape[1]
    lead = rng.integers(1, spare)
    image = np.pad(burst, ((0, 0), (lead, spare - lead)))
    image *= observe.draw_modulation(rng, telescope, freq_mhz)[0][:, None]
    background = observe.draw_background(rng, telescope, freq_mhz, n_samples)
    data = image * background.gain_for(image, snr) + background.noise
    return Waterfall(data.astype(np.float32), freq_mhz, telescope.dt_s)
