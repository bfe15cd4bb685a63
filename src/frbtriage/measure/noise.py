"""The noise at the burst's own time scale, from the samples beside it."""

import numpy as np

from frbtriage.core.noise import median
from frbtriage.measure import model
from frbtriage.measure.grid import Bands

_WANDERING = (1.1, 1.6)  # the excess at which bands may wander together, and at which they surely do


def noise_levels(bands: Bands, sums: np.ndarray) -> np.ndarray:
    """Each band's variance in `sums` away from the burst, against white noise. Chance departures are left out."""
    power, off, length = bands.power, bands.off, bands.noise_length
    length = max(min(length, int(off.sum()) // 12), 1)
    kept = np.flatnonzero(off)
    kept = kept[: len(kept) // length * length]
    blocks, variance = (
        part[:, kept].reshape(len(sums), len(kept) // length, length).sum(axis=2) for part in (sums, power)
    )
    count = np.count_nonzero(variance, axis=1) - 1
    known = count >= 5
    if not known.any():
        return np.ones(len(sums))
    count = np.maximum(count, 1)
    blocks -= variance * (blocks.sum(axis=1) / np.maximum(variance.sum(axis=1), 1e-9))[:, None]
    level = (blocks**2 / np.maximum(variance, 1e-9)).sum(axis=1) / count
    typical = float(np.sort((level / (1 - 2 / (9 * count)) ** 3)[known])[np.count_nonzero(known) // 2])
    typical = typical if typical > 1 + 2 / count[known].sum() ** 0.5 else 1.0
    return np.where(known & (level > typical * (1 + 2.5 * np.sqrt(2 / count))), level, typical)


def excess_noise(bands: Bands, params: np.ndarray) -> np.ndarray:
    """The off-pulse variance at each component's width and band, over that of the bands taken one by one.

    It is more than 1 where the bands wander together, or wander more at that width than at the burst's. Wander that is
    slower than the off-pulse samples can measure is taken to grow with the width.
    """
    widths, excess = model.boxcar_widths(params), np.ones(len(model.parts(params)))
    if bands.prepared.noise is None:
        return excess
    for part, spectrum in enumerate(model.node_spectra(bands, params) @ bands.averages):
        lit = np.flatnonzero(spectrum >= 0.3 * spectrum.max())
        if lit.size and np.isfinite(widths[part]):
            excess[part] = max(bands.noise_factor(widths[part], lit[0], lit[-1]) ** 2 / median(bands.levels[lit]), 1)
    measured = max(bands.prepared.noise.widest, bands.noise_length)
    return excess * np.maximum(widths / measured, 1) ** np.interp(excess, _WANDERING, (0, 1))
