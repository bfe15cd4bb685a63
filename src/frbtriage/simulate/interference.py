"""Interference that a pipeline's masks leave behind. Each function adds to unit noise, in place."""

import numpy as np

from frbtriage.prepare.refine import sweep_shape
from frbtriage.simulate.draws import log_uniform, smooth_noise


def _some_channels(rng: np.random.Generator, n_channels: int, share: float) -> slice:
    count = 1 + int(rng.random() ** 2 * share * n_channels)
    start = int(rng.integers(n_channels - count + 1))
    return slice(start, start + count)


def wandering_channels(rng: np.random.Generator, data: np.ndarray) -> None:
    """Transmitters whose power varies, slowly or fast."""
    for level in smooth_noise(rng, int(rng.integers(1, 7)), data.shape[1], log_uniform(rng, 0.5, 40)):
        data[_some_channels(rng, len(data), 0.04)] += log_uniform(rng, 0.3, 5) * level


def blips(rng: np.random.Generator, data: np.ndarray) -> None:
    """Short narrow-band flashes, alone or repeating."""
    for _ in range(rng.integers(1, 5)):
        rows, length = _some_channels(rng, len(data), 0.018), int(log_uniform(rng, 1, 12))
        period = int(rng.integers(length + 4, 80)) if rng.random() < 0.4 else data.shape[1]
        lit = (np.arange(data.shape[1]) + rng.integers(period)) % period < length
        data[rows] += log_uniform(rng, 2, 20) / length**0.3 * lit


def streak(rng: np.random.Generator, data: np.ndarray, freq_mhz: np.ndarray) -> None:
    """An undispersed flash, which dedispersion has swept backwards far beyond the window."""
    n_samples = data.shape[1]
    shape = sweep_shape(freq_mhz)
    sweep = max(n_samples, 150) * log_uniform(rng, 1.5, 20)
    arrival = rng.uniform(0, n_samples) - sweep * (shape - shape[rng.integers(len(shape))])
    width = np.maximum(np.abs(np.gradient(arrival)) / 2, log_uniform(rng, 0.6, 4))
    data += (
        log_uniform(rng, 0.7, 6)
        / width[:, None] ** 0.5
        * (np.abs(np.arange(n_samples) - arrival[:, None]) < width[:, None])
    )


def wandering_baseline(rng: np.random.Generator, data: np.ndarray, strength: float) -> None:
    """Gain drifts and steps that much of the band shares. `strength` is against the noise of the band's sum."""
    n_channels, n_samples = data.shape
    if rng.random() < 0.35:
        level = 2.0 * (np.arange(n_samples) > rng.uniform(0.1, 0.9) * n_samples)
    else:
        level = smooth_noise(rng, 1, n_samples, log_uniform(rng, 0.02, 0.5) * n_samples)[0]
    across = 1 + rng.uniform(0, 1) * smooth_noise(rng, 1, n_channels, n_channels / 5)[0]
    data += (strength / n_channels**0.5 * across).astype(np.float32)[:, None] * level.astype(np.float32)
