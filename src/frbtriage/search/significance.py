"""The S/N of one boxcar in a time series whose baseline and noise are not to be trusted."""

import numpy as np

from frbtriage.core.noise import beyond_chance, clipped_variance

_FEW_WIDTHS = 3  # with only this much off the pulse, wander cannot be ruled out, and S/N counts half


def boxcar_snr(profile: np.ndarray, counts: np.ndarray, on: slice) -> float:
    """Of a sum of `counts` channels at each time, above its baseline and in the noise that it shows at this width."""
    width, n_on = on.stop - on.start, counts[on].sum()
    sums, sizes = (np.convolve(one, np.ones(width), "valid") for one in (profile, counts))
    if not n_on:
        return 0.0
    # Every boxcar of this width, in units of the pulse's white noise, counted from the pulse's own.
    boxcars = np.where(sizes > n_on / 2, sums * n_on**0.5 / np.maximum(sizes, 1), np.nan)
    height, offsets = boxcars[on.start], np.arange(len(boxcars)) - on.start
    all_boxcars = boxcars.copy()
    boxcars[np.abs(offsets) <= 1.5 * width] = np.nan
    if not (n_off := np.isfinite(boxcars).sum() / width):
        return 0.0
    wander = _wander(boxcars, width)
    if width > 2:  # few wide boxcars fit, and wander only grows with the width
        narrow = width // 3
        sums, sizes = (np.convolve(one, np.ones(narrow), "valid") for one in (profile, counts))
        short = np.where(sizes > n_on / 2 * narrow / width, sums / np.maximum(sizes, 1) ** 0.5, np.nan)
        short[max(on.start - width, 0) : on.stop + width] = np.nan
        wander = max(wander, _wander(short, narrow))
    doubt = 1 + (_FEW_WIDTHS / n_off) ** 2
    snr = (height - _level(boxcars, offsets / max(width, 3), wander)) / wander
    if wander > 1.2:
        snr = max(snr, _above_neighbours(all_boxcars, on.start, width))
    return float(snr / doubt)


def _above_neighbours(boxcars: np.ndarray, at: int, width: int) -> float:
    """The S/N over the boxcars just beside it. It is lower in white noise, but slow wander does not touch it."""
    lag = width + (width + 3) // 4
    if not 2 * lag <= at < len(boxcars) - 2 * lag:
        return 0.0
    bumps = boxcars[lag:-lag] - (boxcars[: -2 * lag] + boxcars[2 * lag :]) / 2
    bump, least = bumps[at - lag], boxcars[at] - max(boxcars[at - lag], boxcars[at + lag])
    bumps[max(at - 2 * lag - width, 0) : at + width] = np.nan
    if not np.isfinite(bump) or len(bumps := bumps[np.isfinite(bumps)]) < 12 * width:
        return 0.0
    # A step has no height on one side, and the top of a swell has four times as much at twice the distance.
    swell = np.fmax(boxcars[at] - (boxcars[at - 2 * lag] + boxcars[at + 2 * lag]) / 2 - bump, 0) / 3
    return min(bump - swell, 1.5 * least) / max(float(clipped_variance(bumps)), 1.5) ** 0.5


def _wander(boxcars: np.ndarray, width: int) -> float:
    """By how much more than white noise the boxcars stand out from their neighbours, beyond chance."""
    lag = 2 * width
    bumps = boxcars[lag:-lag] - (boxcars[: -2 * lag] + boxcars[2 * lag :]) / 2
    if len(bumps := bumps[np.isfinite(bumps)]) < width:
        return 1.0
    freedom = 0.6 * len(bumps) / width
    return float(1 + beyond_chance((clipped_variance(bumps) / 1.5 - 1) * freedom, freedom) / freedom) ** 0.5


def _middle(values: np.ndarray) -> float:
    """`np.median`, several times as fast for so few."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _level(boxcars: np.ndarray, widths: np.ndarray, wander: float) -> float:
    """The baseline under a pulse, from the boxcars so many `widths` from it: the higher side's if there is a step."""
    known = np.isfinite(boxcars)
    sides = [side for side in (known & (np.abs(widths - middle) < 4) for middle in (-4.5, 4.5)) if side.any()]
    if not sides:
        return _middle(boxcars[known])
    levels = [_middle(boxcars[side]) for side in sides]
    if max(levels) - min(levels) < 2 * wander:
        return sum(levels) / len(levels)
    # A slope shows on both sides, and a step on neither.
    slopes = [np.polyfit(widths[side], boxcars[side], 1)[0] if side.sum() > 1 else 0 for side in sides]
    slope = min(slopes, key=abs) if slopes[0] * slopes[1] > 0 else 0
    return max(_middle(boxcars[side] - slope * widths[side]) for side in sides)
