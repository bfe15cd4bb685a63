"""The S/N of one boxcar in a time series whose baseline and noise are not to be trusted."""

import numpy as np

from frbtriage.core.noise import beyond_chance, clipped_variance

_FEW_WIDTHS = 5  # with only this much off the pulse, wander cannot be ruled out, and S/N counts half


def boxcar_snr(profile: np.ndarray, counts: np.ndarray, on: slice) -> float:
    """Of a sum of `counts` channels at each time, above its baseline and in the noise that it shows at this width."""
    width, n_on = on.stop - on.start, counts[on].sum()
    sums, sizes = (np.convolve(one, np.ones(width), "valid") for one in (profile, counts))
    if not n_on:
        return 0.0
    # Every boxcar of this width, in units of the pulse's white noise, counted from the pulse's own.
    boxcars = np.where(sizes > n_on / 2, sums * n_on**0.5 / np.maximum(sizes, 1), np.nan)
    height, offsets = boxcars[on.start], np.arange(len(boxcars)) - on.start
    boxcars[np.abs(offsets) <= 1.5 * width] = np.nan
    if not (n_off := np.isfinite(boxcars).sum() / width):
        return 0.0
    wander = _wander(boxcars, width)
    doubt = 1 + (_FEW_WIDTHS / n_off) ** 2
    return float((height - _level(boxcars, offsets / max(width, 3), wander)) / (wander * doubt))


def _wander(boxcars: np.ndarray, width: int) -> float:
    """By how much more than white noise the boxcars stand out from their neighbours, beyond chance."""
    lag = 2 * width
    bumps = boxcars[lag:-lag] - (boxcars[: -2 * lag] + boxcars[2 * lag :]) / 2
    if len(bumps := bumps[np.isfinite(bumps)]) < width:
        return 1.0
    freedom = 0.6 * len(bumps) / width
    return float(1 + beyond_chance((clipped_variance(bumps) / 1.5 - 1) * freedom, freedom) / freedom) ** 0.5


def _level(boxcars: np.ndarray, widths: np.ndarray, wander: float) -> float:
    """The baseline under a pulse, from the boxcars so many `widths` from it: the higher side's if there is a step."""
    known = np.isfinite(boxcars)
    sides = [side for side in (known & (np.abs(widths - middle) < 4) for middle in (-4.5, 4.5)) if side.any()]
    if not sides:
        return float(np.median(boxcars[known]))
    levels = [np.median(boxcars[side]) for side in sides]
    if np.ptp(levels) < 2 * wander:
        return float(np.mean(levels))
    # A slope shows on both sides, and a step on neither.
    slopes = [np.polyfit(widths[side], boxcars[side], 1)[0] if side.sum() > 1 else 0 for side in sides]
    slope = min(slopes, key=abs) if slopes[0] * slopes[1] > 0 else 0
    return float(max(np.median(boxcars[side] - slope * widths[side]) for side in sides))
