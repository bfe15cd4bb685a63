"""Fitting one level, as a function of time, to rows that each follow it with an offset and a gain of their own."""

import numpy as np

from frbtriage.core.noise import median

FEWEST_BANDS = 4


def known_median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, of what is not NaN, or else zero."""
    ordered, count = np.sort(values), np.isfinite(values).sum(axis=-1, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], axis=-1), axis=-1)
    return np.nan_to_num(middle.mean(axis=-1))


def fit_level(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The level at each time and each row's gain for it, by alternating least squares that clip what one row does.

    The level is NaN where too few rows have any weight.
    """
    weights = weights * (enough := np.count_nonzero(weights, axis=0) >= FEWEST_BANDS)
    if enough.sum() < 16:
        return None
    level, offsets = np.zeros(rows.shape[1]), np.zeros((len(rows), 1))
    for _ in range(3):
        level = known_median(np.where(weights > 0, rows - offsets, np.nan).T)
        offsets = known_median(np.where(weights > 0, rows - level, np.nan))[:, None]
    rows, gains = rows - offsets, np.ones(len(rows))
    for _ in range(3):
        left = (rows - gains[:, None] * level) * weights**0.5
        variance = np.maximum((np.minimum(left**2, 25)).sum(axis=1) / np.maximum((weights > 0).sum(axis=1), 1), 1)
        trust = weights / variance[:, None] / np.maximum(left**2 / (9 * variance[:, None]), 1)
        precision = gains**2 @ trust
        measured = gains @ (trust * rows) / np.maximum(precision, 1e-9)
        level = _denoised(measured, precision)
        totals = np.maximum(trust.sum(axis=1, keepdims=True), 1e-9)
        centred = level - (trust @ level)[:, None] / totals
        prior = 30  # gains are near one unless the level is strong enough to tell otherwise
        gains = ((trust * centred * rows).sum(axis=1) + prior) / ((trust * centred**2).sum(axis=1) + prior)
        rows = rows - (trust * (rows - gains[:, None] * level)).sum(axis=1, keepdims=True) / totals
    return np.where(enough, level - level[enough].mean(), np.nan), gains


def bridged(level: np.ndarray, band_mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cross each gap in a straight line, or in a step where the mean of the whole band jumps by just as much."""
    known = np.flatnonzero(np.isfinite(level))
    band_mean = band_mean - median((band_mean - level)[known])
    level = np.interp(np.arange(len(level)), known, level[known])
    for gap in np.flatnonzero(np.diff(known) > 8):
        inside = slice(known[gap], known[gap + 1] + 1)
        before, after = level[inside][[0, -1]]
        span = int(72 / max((after - before) ** 2 * weights[inside].min(), 1e-3)) + 2  # to see the jump at 6 sigma
        if 6 * span < inside.stop - inside.start:
            risen = np.convolve(band_mean[inside] - before, np.ones(span), "valid") / (span * (after - before))
            misfit = np.abs(risen[span:] - risen[:-span] - 1)
            at = (misfit + np.abs(risen[:-span]) / 2).argmin()  # a burst's flank jumps too, but from another level
            if misfit[at] < 0.4:
                level[inside] = np.where(np.arange(inside.stop - inside.start) < at + span, before, after)
    return level


def _denoised(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Smoothed as far as the noise calls for, so that a step stays sharp: a Wiener filter at each scale and place."""

    def windowed(series: np.ndarray, half: int) -> np.ndarray:
        total, at = np.concatenate([[0], series.cumsum()]), np.arange(len(series))
        return total[np.minimum(at + half + 1, len(series))] - total[np.maximum(at - half, 0)]

    smooth, half = np.zeros(len(values)), 1
    while half < len(values) // 2:
        means = windowed(weights * values, half) / np.maximum(windowed(weights, half), 1e-9)
        detail, known = values - means, weights > 1e-6
        power = detail**2 * weights / (2 / 3 if half == 1 else 0.2 / half)  # over what white noise gives
        local = windowed(power, 2 * half) / np.maximum(windowed(known, 2 * half), 1)
        usual = median(power[known]) / 0.455  # which a step does not raise
        gain = np.maximum(1 - 4 / np.maximum(local, 4), 1 - 1.5 / max(usual, 1.5))
        smooth += gain * detail * known
        values, half = means, 2 * half
    return smooth + values
