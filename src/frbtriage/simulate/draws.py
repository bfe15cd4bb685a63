"""Random numbers in the shapes that the priors need."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def from_quantiles(rng: np.random.Generator, quantiles: Mapping[float, float]) -> float:
    """A draw from the distribution with these values at these cumulative probabilities, linear in between."""
    return float(np.interp(rng.random(), list(quantiles), list(quantiles.values())))


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


def white_noise(rng: np.random.Generator, n_rows: int, length: int) -> np.ndarray:
    """Unit Gaussian noise with an even number of rows. Box and Muller's method is thrice as fast as NumPy's own."""
    radius, angle = noise = rng.random((2, n_rows // 2, length), np.float32)
    scale = np.sqrt(-2 * np.log(1 - radius))
    angle *= 2 * np.pi
    np.multiply(np.cos(angle), scale, out=radius)
    np.multiply(np.sin(angle), scale, out=angle)
    return noise.reshape(n_rows, length)


def smooth_noise(rng: np.random.Generator, n_rows: int, length: int, scale: float) -> np.ndarray:
    """Rows of unit Gaussian noise that stays correlated over about `scale` steps."""
    padded = length + min(int(4 * scale), 4 * length) + 1
    gain = np.exp(-((np.pi * scale * np.fft.rfftfreq(padded)) ** 2))
    gain /= np.sqrt((2 * gain @ gain - 1) / padded)
    return np.fft.irfft(np.fft.rfft(rng.standard_normal((n_rows, padded))) * gain, padded)[:, :length]
