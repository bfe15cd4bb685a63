"""The burst model on the fit's grid, with its derivatives.

The parameters are one vector: four that all components share, then five for each. Times are in samples, and refer to
the pivot frequency. A spectrum is exp(tilt x + curvature x^2), where x is `Bands.position`.
"""

from typing import NamedTuple

import numpy as np

from frbtriage.core.burst import cumulative_pulse, cumulative_smeared_pulse
from frbtriage.measure.grid import Bands, Pixels

SWEEP, TAIL, TAIL_INDEX, SMEAR = range(4)  # the smearing is a variance
N_SHARED = 4
FLUENCE, TILT, CURVATURE, ARRIVAL, VARIANCE = range(5)
N_OWN = 5


def parts(params: np.ndarray) -> np.ndarray:
    """A view of the components' own parameters, shaped (..., component, parameter)."""
    return params[..., N_SHARED:].reshape(*params.shape[:-1], -1, N_OWN)


def joined(shared: np.ndarray, own: np.ndarray) -> np.ndarray:
    return np.concatenate([shared[:N_SHARED], own.ravel()])


def node_spectra(bands: Bands, params: np.ndarray) -> np.ndarray:
    """Each component's spectrum at every node, scaled so that the bands, which leave masks out, average one."""
    own = parts(params)
    log_shape = bands.position * (own[:, TILT, None] + own[:, CURVATURE, None] * bands.position)
    shape = np.exp(np.maximum(log_shape - log_shape.max(axis=1, keepdims=True), -60))
    return shape / (shape @ bands.averages).mean(axis=1, keepdims=True)


class Timing(NamedTuple):
    """The pulses' centres and unsmeared sigmas, shaped (component, band), and each band's scattering and smearing."""

    centre: np.ndarray
    sigma: np.ndarray
    tail: np.ndarray
    smear: np.ndarray  # the variance of the boxcar


def timing(bands: Bands, params: np.ndarray) -> Timing:
    sweep, own = params[SWEEP], parts(params)
    blur = bands.spread[0] + sweep * (bands.spread[1] + sweep * bands.spread[2])
    return Timing(
        own[:, ARRIVAL, None] + (bands.offset + sweep * bands.slope),
        np.sqrt(own[:, VARIANCE, None] + blur),
        params[TAIL] * np.exp(params[TAIL_INDEX] * bands.log_ratio),
        params[SMEAR] * np.exp(-6 * bands.log_ratio),
    )


class Model:
    """The model for one parameter vector.

    Attributes:
        images: Each component as it shows in `pixels.data`, shaped (component, band, pixel), before the baseline goes.
    """

    def __init__(self, pixels: Pixels, params: np.ndarray) -> None:
        self.pixels, self.params = pixels, params
        centre, sigma, self._tail, smear = timing(pixels.bands, params)
        delay, tail = pixels.edges - centre[..., None], self._tail[:, None]
        if pixels.boxy:
            self._pulse = cumulative_smeared_pulse(delay, sigma[..., None], tail, np.sqrt(12 * smear)[:, None])
        else:
            self._pulse = cumulative_pulse(delay, np.sqrt(sigma**2 + smear)[..., None], tail)
        self._nodes = node_spectra(pixels.bands, params)
        self._spectra = self._nodes @ pixels.bands.averages
        self._shares = (self._pulse[0, ..., 1:] - self._pulse[0, ..., :-1]) * pixels.response
        self.images = self._shares * (self._spectra * parts(params)[:, FLUENCE, None])[..., None]

    def jacobian(self) -> np.ndarray:
        """The derivatives of the summed `images`, shaped (parameter, band, pixel)."""
        bands, params = self.pixels.bands, self.params
        fluence = parts(params)[:, FLUENCE, None]
        jacobian = np.empty((len(params), *self.pixels.data.shape))
        own = jacobian[N_SHARED:].reshape(-1, N_OWN, *self.pixels.data.shape)

        own[:, FLUENCE] = self._shares * self._spectra[..., None]
        weighted = self._nodes
        for name in (TILT, CURVATURE):
            weighted = weighted * bands.position
            change = weighted @ bands.averages
            change -= self._spectra * change.mean(axis=1, keepdims=True)
            own[:, name] = self._shares * (fluence * change)[..., None]

        moves = self._pulse[1:, ..., 1:] - self._pulse[1:, ..., :-1]
        moves *= (fluence * self._spectra)[..., None] * self.pixels.response
        own[:, ARRIVAL], own[:, VARIANCE] = moves[0], moves[1]
        later, wider, longer, *boxier = moves.sum(axis=1)
        blur_rate = bands.spread[1] + 2 * params[SWEEP] * bands.spread[2]
        jacobian[SWEEP] = later * bands.slope[:, None] + wider * blur_rate[:, None]
        jacobian[TAIL] = longer * np.exp(params[TAIL_INDEX] * bands.log_ratio)[:, None]
        jacobian[TAIL_INDEX] = longer * (self._tail * bands.log_ratio)[:, None]
        jacobian[SMEAR] = (boxier[0] if boxier else wider) * np.exp(-6 * bands.log_ratio)[:, None]
        return jacobian
