"""A Gaussian that is worth its parameters."""

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.model import ARRIVAL, TAIL, VARIANCE
from frbtriage.measure.noise import excess_noise
from frbtriage.measure.solve import Fit, pixels_for, settle

_GAIN_CHI2 = 26.0  # what a further component must explain: six parameters, tried at many places
_GAIN_SHARE = 0.002  # and this share of its neighbours' power, since no bright pulse is exactly Gaussian
_FAR_GAIN_CHI2 = 38.0
_MIN_POWER = 4.5**2
_COVERED = 0.45  # the summed cosines between a Gaussian's image and the others'


def needed_gain(fit: Fit, params: np.ndarray, part: int = -1) -> float:
    """What one component of `params` must explain, beside those of `fit`."""
    bands, own, arrival = fit.pixels.bands, model.parts(fit.params), model.parts(params)[part, ARRIVAL]
    close = np.abs(own[:, ARRIVAL] - arrival) < 3 * np.sqrt(own[:, VARIANCE]) + 4 * fit.params[TAIL] + 2
    neighbours = fit.component_power.sum(axis=1) @ np.where(close, 1, 0.05)
    within = close.any() or bands.on.start - 8 < arrival + bands.offset.mean() < bands.on.stop + 8
    (excess,) = excess_noise(bands, model.joined(params, model.parts(params)[part]))
    return (_GAIN_CHI2 if within else _FAR_GAIN_CHI2) * excess + _GAIN_SHARE * neighbours


def chi2_gain(richer: Fit, poorer: np.ndarray) -> float:
    """How much better `richer` describes the data than the parameters `poorer`, with the same scintillation."""
    bands = richer.pixels.bands
    pixels = pixels_for(model.Pulses(bands, np.append(richer.params, model.parts(poorer))))
    first, second = Fit(pixels, richer.pulses), Fit(pixels, model.Pulses(bands, poorer))
    scint_variance = np.maximum(first.scint_variance, second.scint_variance)
    chi2 = [
        fit.shape_chi2 + float(((fit.found - fit.expected) ** 2 / (1 + scint_variance)).sum())
        for fit in (first, second)
    ]
    return chi2[1] - chi2[0]


def _doubtful(fit: Fit, power: np.ndarray) -> list[int]:
    """The Gaussians that later ones may have made needless: the faintest, and the one that the others cover most."""
    if len(power) < 3:
        return []
    images = fit.model.images.reshape(len(power), -1)
    unit = images / (np.linalg.norm(images, axis=1, keepdims=True) + 1e-30)
    covered = (unit @ unit.T).sum(axis=1) - 1
    doubts = ((power.argmin(), power.min() < 4 * _GAIN_CHI2), (covered.argmax(), covered.max() > _COVERED))
    return list({int(part): None for part, doubted in doubts if doubted})


def pruned(fit: Fit) -> Fit | None:
    """The fit with one Gaussian fewer, if one is too faint or no longer needed."""
    bands, power = fit.pixels.bands.released(), fit.component_power.sum(axis=1) / fit.excess_noise
    if power.min() < _MIN_POWER:
        return settle(bands, model.without(fit.params, int(power.argmin())))
    for part in _doubtful(fit, power):
        poorer = settle(bands, model.without(fit.params, part))
        if chi2_gain(fit, poorer.params) < needed_gain(poorer, fit.params, part):
            return poorer
    return None
