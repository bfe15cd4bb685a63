"""Interference that a pipeline's masks leave behind. Functions that return nothing add to unit noise, in place."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from frbtriage.prepare.refine import sweep_shape
from frbtriage.simulate.draws import log_uniform, smooth_noise


def _some_channels(rng: np.random.Generator, n_channels: int, share: float) -> slice:
    count = 1 + int(rng.random() ** 2 * share * n_channels)
    start = int(rng.integers(n_channels - count + 1))
    return slice(start, start + count)


def high_passed(data: np.ndarray, time_constant: float) -> np.ndarray:
    """What a receiver's high-pass filter makes of each row: a dip follows every pulse."""
    keep = np.exp(-1 / time_constant)
    return (data - lfilter([0, 1 - keep], [1, -keep], data, axis=1)).astype(np.float32)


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


def speckle(rng: np.random.Generator, data: np.ndarray) -> None:
    """Many single-channel spikes in part of the band, as from radar, or from a quantiser with too few levels."""
    part = data[_some_channels(rng, len(data), 0.6)]
    for row, start in (rng.random((int(log_uniform(rng, 2, 60)), 2)) * part.shape).astype(int):
        part[row, start : start + int(log_uniform(rng, 1, 7))] += log_uniform(rng, 3, 30)


def wandering_baseline(rng: np.random.Generator, data: np.ndarray, freq_mhz: np.ndarray, strength: float) -> None:
    """Gain drifts and steps that all or part of the band shares, swept backwards where the data were dedispersed.

    `strength` is against the noise of the sum over the channels that share it.
    """
    n_channels, n_samples = data.shape
    delays = np.zeros(n_channels, int)
    if rng.random() < 0.6:
        delays = (sweep_shape(freq_mhz) * n_samples * log_uniform(rng, 0.02, 12)).astype(int)
    length = n_samples + int(delays[0])
    if rng.random() < 0.5:
        steps = rng.random(length) < log_uniform(rng, 1, 16) / n_samples
        level = rng.standard_normal(length + 1)[np.cumsum(steps)]
    else:
        level = smooth_noise(rng, 1, length, log_uniform(rng, 0.015, 0.5) * n_samples)[0]
    across = 1 + rng.uniform(0, 1) * smooth_noise(rng, 1, n_channels, n_channels / 5)[0]
    rows = slice(None) if rng.random() < 0.5 else _some_channels(rng, n_channels, 0.4)
    if rows.start is not None and rng.random() < 0.4:
        rows = slice(0, rows.stop - rows.start)
    across = (across[rows] * strength / len(across[rows]) ** 0.5).astype(np.float32)
    data[rows] += across[:, None] * sliding_window_view(level.astype(np.float32), n_samples)[delays[rows]]


def cut_short(rng: np.random.Generator, data: np.ndarray, freq_mhz: np.ndarray) -> None:
    """Mask what the dispersion sweep carries past the end of a recording."""
    n_samples = data.shape[1]
    ends = n_samples * (rng.uniform(0.9, 1.3) - sweep_shape(freq_mhz) * log_uniform(rng, 0.2, 6))
    if np.count_nonzero(ends > n_samples / 2) >= len(data) / 4:
        data[np.arange(n_samples) >= ends[:, None]] = np.nan
