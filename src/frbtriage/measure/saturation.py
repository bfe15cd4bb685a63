"""Bursts whose top a recorder or a published image has cut off: noticing that, and putting the top back."""

from dataclasses import replace

import numpy as np
from scipy.special import erfcx

from frbtriage.measure.quantities import fitted_burst
from frbtriage.measure.solve import Fit, settle
from frbtriage.prepare import Prepared

_ROUNDS = 8
_OVERSHOOT = 1.8  # each round alone goes only a little of the way
_SETTLED = 0.01  # the growth in S/N at which the top counts as restored


def clipped_samples(prepared: Prepared) -> np.ndarray | None:
    """The samples at their channel's ceiling, if channels reach theirs again and again during the burst."""
    top = prepared.data.max(axis=1, keepdims=True)
    level = (prepared.data == top) & (top > 0)
    rows = level[:, prepared.on].any(axis=1)
    level &= np.count_nonzero(level, axis=1)[:, None] > 1
    count = np.count_nonzero(level, axis=0)
    during = count[prepared.on]
    if not _exceeds(during.sum(), (count.sum() - during.sum()) / max(len(count) - len(during), 1) * len(during)):
        return None
    # Whole numbers tie too, but do not pile up: their highest value is rarer than the next.
    lit = prepared.data[rows]
    below = np.where(lit == top[rows], -np.inf, lit)
    ties, next_ties = (np.count_nonzero(part == part.max(axis=1, keepdims=True)) - len(lit) for part in (lit, below))
    return level if _exceeds(int(ties), int(next_ties)) else None


def _exceeds(count: float, chance: float) -> bool:
    return count >= chance + 3 + 3.5 * chance**0.5


def restored(fit: Fit, prepared: Prepared, clipped: np.ndarray) -> Fit:
    """Fit again and again, each time with the clipped samples at the values that the last fit expects of them."""
    bands, data = fit.pixels.bands, prepared.data.copy()
    weights = bands.members * prepared.weight
    weights = weights * (bands.power / np.maximum(weights**2 @ prepared.valid, 1e-30)).max(axis=1, keepdims=True)
    for _ in range(_ROUNDS):
        image = prepared.as_recorded(fitted_burst(fit, prepared))
        image *= (np.maximum(np.vecdot(data, image) + 3, 0) / (np.vecdot(image, image) + 3))[:, None]
        shortfall = prepared.data[clipped] - image[clipped]
        expected = image[clipped] + (2 / np.pi) ** 0.5 / erfcx(np.maximum(shortfall, -9) * 0.5**0.5)
        data[clipped] += _OVERSHOOT * (expected - data[clipped])
        sums = (weights @ data) * (bands.power > 0)
        before, fit = fit, settle(replace(bands, sums=sums), fit.params)
        if fit.snr < (1 + _SETTLED) * before.snr:
            break
    return fit
