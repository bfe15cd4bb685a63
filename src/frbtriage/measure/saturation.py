"""Bursts whose top a recorder or a published image has cut off: putting the top back."""

from dataclasses import replace

import numpy as np
from scipy.special import erfcx

from frbtriage.measure.quantities import fitted_burst
from frbtriage.measure.solve import Fit, settle
from frbtriage.prepare import Prepared

_ROUNDS = 8
_OVERSHOOT = 1.8  # each round alone goes only a little of the way
_SETTLED = 0.01  # the growth in S/N at which the top counts as restored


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
