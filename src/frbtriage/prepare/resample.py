"""Changing the time and frequency grid while keeping unit noise."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=64)
def _overlaps(n_from: int, n_to: int) -> np.ndarray:
    """The share of each old channel that lies in each new one, or of each new one where those are narrower."""
    edges, old = np.linspace(0, n_from, n_to + 1)[:, None], np.arange(n_from)
    overlap = np.maximum(np.minimum(edges[1:], old + 1) - np.maximum(edges[:-1], old), 0)
    return (overlap / min(n_from / n_to, 1)).astype(np.float32)


def regroup_channels(data: np.ndarray, weight: np.ndarray, n_channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Data and weights on `n_channels` channels over the same band. Masked channels add nothing and get nothing."""
    if n_channels == len(data):
        return data, weight
    overlaps = _overlaps(len(data), n_channels)
    shares = overlaps * weight
    noise = np.sqrt(np.vecdot(shares, shares))
    shares /= np.maximum(noise, 1e-6)[:, None]
    return shares @ data, shares @ weight / max(len(data) / n_channels, 1) ** 0.5


def cut_window(data: np.ndarray, start: int, n_samples: int, scale: int) -> np.ndarray:
    """`n_samples` sums of `scale` samples each from `start` on, with zeros where the data end."""
    window = np.zeros((len(data), n_samples * scale), np.float32)
    first, last = max(start, 0), min(start + n_samples * scale, data.shape[1])
    window[:, first - start : last - start] = data[:, first:last]
    if scale == 1:
        return window
    return (window.reshape(-1, scale) @ np.full(scale, scale**-0.5, np.float32)).reshape(len(data), n_samples)


def halved(series: np.ndarray) -> np.ndarray:
    """Each row at half the time resolution."""
    even = series.shape[1] // 2 * 2
    return (series[:, 0:even:2] + series[:, 1:even:2]) * np.float32(0.5**0.5)
