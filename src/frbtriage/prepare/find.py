"""Finding a burst in time and sub-band, in data of zero mean and unit noise."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

N_CELLS = 32
_EDGE_SNR = 4.8  # what counts as part of the burst
_NEIGHBOUR_SNR = 6.5  # what counts as a component of it, some way off


@dataclass(frozen=True)
class Box:
    """The rectangle of channels and samples with the highest S/N."""

    channels: slice
    start: int
    width: int
    snr: float


@lru_cache(maxsize=64)
def _sub_bands(n_channels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Overlapping sub-bands from a sixteenth of the band to all of it: their members, limits and trial penalties."""
    cells = [(0, N_CELLS), (0, 22), (10, N_CELLS)]
    for size in (16, 8, 4, 2):
        cells += [(low, low + size) for low in range(0, N_CELLS - size + 1, max(size // 2, 2))]
    limits = np.rint(np.array(cells) * n_channels / N_CELLS).astype(int)
    limits = limits[limits[:, 1] - limits[:, 0] >= 2]
    channel = np.arange(n_channels)
    members = (channel >= limits[:, :1]) & (channel < limits[:, 1:])
    # Narrow sub-bands are many, and interference lives in them: they must be brighter to win.
    favour = ((limits[:, 1] - limits[:, 0]) / n_channels) ** 0.09
    return members.astype(np.float32), limits, favour.astype(np.float32)


def sub_band_series(data: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The time series of every sub-band, each with unit noise. `weight` is zero for masked channels."""
    members = _sub_bands(len(data))[0] * weight.astype(np.float32)
    power = np.einsum("ij,ij->i", members, members)
    return (members / np.sqrt(np.maximum(power, 1.5))[:, None]) @ data


def _halved(series: np.ndarray) -> np.ndarray:
    even = series.shape[1] // 2 * 2
    return (series[:, 0:even:2] + series[:, 1:even:2]) * np.float32(0.5**0.5)


def _noise_excess(series: np.ndarray) -> np.ndarray:
    """By how much each series wanders more than white noise, judged by its lower half, where no burst is."""
    length = series.shape[1]
    ordered = np.sort(series, axis=1)
    spread = (ordered[:, length // 2 - 1] - ordered[:, length // 12]) / np.float32(1.383)
    return np.maximum(spread * np.float32(1 - 1.5 / length**0.5), 1)


def brightest_box(series: np.ndarray, n_channels: int) -> Box:
    """Search `sub_band_series` with boxcars of 1, 2, 3, 4, 6, 8, 12 ... samples, up to half the window."""
    _, limits, favour = _sub_bands(n_channels)
    best_score, best = -np.inf, Box(slice(0, n_channels), 0, 1, 0.0)
    step, excess = 1, np.ones(len(series), np.float32)
    while series.shape[1] >= 4:
        if series.shape[1] >= 16:
            excess = np.maximum(excess, _noise_excess(series))
        pairs = series[:, :-1] + series[:, 1:]
        trials = [(1, series)] if step == 1 else []
        trials += [(2, pairs)] + ([(3, pairs[:, :-1] + series[:, 2:])] if series.shape[1] >= 6 else [])
        for length, sums in trials:
            snr = sums.max(axis=1) / (excess * length**0.5)
            band = int((snr * favour).argmax())
            if snr[band] * favour[band] > best_score:
                best_score = snr[band] * favour[band]
                best = Box(
                    slice(*limits[band].tolist()), int(sums[band].argmax()) * step, length * step, float(snr[band])
                )
        series, step = _halved(series), 2 * step
    return best


def on_pulse(series: np.ndarray, box: Box, n_channels: int) -> tuple[np.ndarray, slice]:
    """Every sample that holds emission, and the stretch that belongs to the burst in `box`.

    Emission is claimed from narrow to wide, so that a wide boxcar counts only what the narrow ones left over.
    """
    favour = _sub_bands(n_channels)[2]
    n_samples = series.shape[1]
    strength = np.zeros(n_samples, np.float32)
    strength[box.start : box.start + box.width] = np.inf
    rest, step = series * favour[:, None] * (strength == 0), 1
    while rest.shape[1] >= 4 and step <= max(4 * box.width, 8):
        if rest.shape[1] >= 32:
            rest /= _noise_excess(rest)[:, None]
        snr = np.maximum((rest[:, :-1] + rest[:, 1:]).max(axis=0) * 0.5**0.5, 0)
        level = np.maximum(np.append(snr, 0), np.append(0, snr))
        if step == 1:
            level = np.maximum(level, rest.max(axis=0))
        level[level < _EDGE_SNR * 0.9] = 0
        claimed = strength[: len(level) * step]
        np.maximum(claimed, np.repeat(level, step), out=claimed)
        rest, step = _halved(rest * (level == 0)), 2 * step

    on = strength > 0
    starts, stops = np.flatnonzero(np.diff(on, prepend=False, append=False)).reshape(-1, 2).T
    peaks = np.maximum.reduceat(strength, starts)
    main = int(peaks.argmax())
    start, stop = int(starts[main]), int(stops[main])
    for run in sorted(range(len(starts)), key=lambda run: abs(run - main)):
        reach = max(100, 24 * box.width) if peaks[run] > _NEIGHBOUR_SNR else max(6, 2 * box.width)
        if max(starts[run] - stop, start - stops[run]) <= reach:
            start, stop = min(start, int(starts[run])), max(stop, int(stops[run]))
    return on, slice(start, stop)
