"""Measures of noise that a pulse or a spike of RFI does not move. Each works along the last axis unless told."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def median(values: np.ndarray) -> np.ndarray:
    """The middle value, or the upper of the middle two. Sorting is several times as fast as `np.median`."""
    return np.sort(values)[..., values.shape[-1] // 2]


def robust_sigma(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The standard deviation of Gaussian noise, from the quartiles."""
    ordered, length = np.sort(values, axis=axis), values.shape[axis]
    return (ordered.take(length * 3 // 4, axis=axis) - ordered.take(length // 4, axis=axis)) / 1.349


def lower_sigma(values: np.ndarray) -> np.ndarray:
    """The standard deviation of Gaussian noise from the lower half of the values, where no pulse is.

    It is less its own error, so that unit noise seldom reads above one. It needs four values or more.
    """
    length = values.shape[-1]
    ordered = values.copy()
    ordered.sort()
    return (ordered[..., length // 2 - 1] - ordered[..., length // 12]) * ((1 - 1.5 / length**0.5) / 1.383)


def clipped_variance(values: np.ndarray) -> np.ndarray:
    """The variance about zero, in which nothing counts for more than 3.5 sigma. It scatters less than quartiles do."""
    squares = values * values
    return np.minimum(squares, 3.5**2 / 0.455 * median(squares)[..., None]).mean(axis=-1)


def block_sums(values: np.ndarray, block: int) -> np.ndarray:
    """Sums of `block` values, scaled so that white noise keeps its size. What is left over at the end is dropped."""
    n_blocks = values.shape[-1] // block
    whole = values[..., : n_blocks * block].reshape(-1, block)
    return (whole @ np.full(block, block**-0.5, np.float32)).reshape(*values.shape[:-1], n_blocks)


def running_median(series: np.ndarray, length: int, block: int = 8) -> np.ndarray:
    """The level over about `length` samples, in steps of `block`. It follows a step and ignores a pulse."""
    means, half = block_sums(series, block) * block**-0.5, length // (2 * block)
    padded = means[..., _reflected(means.shape[-1], half)]
    if half == 2:  # a few passes over whole rows are ten times as fast as sorting every five values
        a, b, c, d, e = (padded[..., start : padded.shape[-1] - 4 + start] for start in range(5))
        low, high = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
        middle = np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e))
    else:
        middle = median(sliding_window_view(padded, 2 * half + 1, axis=-1))
    return middle.repeat(block, axis=-1)[..., : series.shape[-1]]


@lru_cache(maxsize=256)
def _reflected(length: int, half: int) -> np.ndarray:
    return np.pad(np.arange(length), (half, half + 1), mode="reflect")


def beyond_chance(excess: float, freedom: float) -> float:
    """The part of a chi-square's excess over its degrees of freedom that counts: half of it at two sigma."""
    return max(excess, 0) * excess**2 / (excess**2 + 8 * freedom)


def chance_variance(freedom: float, sigmas: float) -> float:
    """The variance that unit noise shows, with so many degrees of freedom, as seldom as `sigmas` (Wilson-Hilferty)."""
    scatter = 2 / (9 * freedom)
    return (1 - scatter + sigmas * scatter**0.5) ** 3
