"""Measuring noise beside bursts and RFI, and telling an excess from its scatter."""

import numpy as np


def robust_sigma(values: np.ndarray) -> np.ndarray:
    """The standard deviation along the last axis, from the quartiles, which outliers hardly move."""
    ordered, length = np.sort(values), values.shape[-1]
    return (ordered[..., length * 3 // 4] - ordered[..., length // 4]) / 1.349


def beyond_chance(excess: float, freedom: float) -> float:
    """The part of a chi-square's excess over its degrees of freedom that counts: half of it at two sigma."""
    return max(excess, 0) * excess**2 / (excess**2 + 8 * freedom)
