"""The burst model on the fit's grid, with its derivatives.

The parameters are one vector: four that all components share, then six for each. Times are in samples, and refer to
the pivot frequency. A spectrum is exp(tilt x + curvature x^2), where x is `Bands.position`. A slope is the delay
for a fall in frequency as large as the pivot, and turns about the component's own mean frequency.
"""

from typing import NamedTuple

import numpy as np

from frbtriage.core.burst import cumulative_pulse, cumulative_smeared_pulse
from frbtriage.measure.grid import Bands, Pixels

SWEEP, TAIL, TAIL_INDEX, SMEAR = range(4)  # the smearing is a variance
N_SHARED = 4
FLUENCE, TILT, CURVATURE, ARRIVAL, VARIANCE, SLOPE = range(6)
N_OWN = 6


def parts(params: np.ndarray) -> np.ndarray:
    """A view of the components' own parameters, shaped (..., component, parameter)."""
    return params[..., N_SHARED:].reshape(*params.shape[:-1], -1, N_OWN)


def joined(shared: np.ndarray, own: np.ndarray) -> np.ndarray:
    return np.concatenate([shared[:N_SHARED], own.ravel()])


def without(params: np.ndarray, dropped: int | np.ndarray) -> np.ndarray:
    return joined(params, np.delete(parts(params), dropped, axis=0))


def boxcar_widths(params: np.ndarray) -> np.ndarray:
    """The width of the boxcar that matches each component."""
    return 2.8 * np.sqrt(parts(params)[:, VARIANCE] + params[SMEAR] + 0.12) + params[TAIL]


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
    fall: np.ndarray  # how far each band lies below the component's mean frequency
    tilted: np.ndarray  # the sweep that the DM and the slope amount to within each band


def mean_height(bands: Bands, spectra: np.ndarray) -> np.ndarray:
    """Each component's mean `Bands.height`, from its spectrum over the bands."""
    return spectra @ bands.height / len(bands.height)


def timing(bands: Bands, params: np.ndarray, spectra: np.ndarray) -> Timing:
    sweep, own = params[SWEEP], parts(params)
    fall, slope = mean_height(bands, spectra)[:, None] - bands.height, own[:, SLOPE, None]
    tilted = sweep + slope * bands.sweep_per_slope
    blur = bands.spread[0] + tilted * (bands.spread[1] + tilted * bands.spread[2])
    return Timing(
        own[:, ARRIVAL, None] + (bands.offset + sweep * bands.delay) + slope * fall,
        np.sqrt(own[:, VARIANCE, None] + blur),
        params[TAIL] * np.exp(params[TAIL_INDEX] * bands.log_ratio),
        params[SMEAR] * np.exp(-6 * bands.log_ratio),
        fall,
        tilted,
    )


class Model:
    """The model for one parameter vector.

    Attributes:
        spectra: Each component's spectrum, shaped (component, band).
        images: Each component as it shows in `pixels.data`, shaped (component, band, pixel), before the baseline goes.
    """

    def __init__(self, pixels: Pixels, params: np.ndarray) -> None:
        self.pixels, self.params = pixels, params
        self._nodes = node_spectra(pixels.bands, params)
        self.spectra = self._nodes @ pixels.bands.averages
        centre, sigma, self._tail, smear, self._fall, self._tilted = timing(pixels.bands, params, self.spectra)
        delay, tail = pixels.edges - centre[..., None], self._tail[:, None]
        if pixels.boxy:
            self._pulse = cumulative_smeared_pulse(delay, sigma[..., None], tail, np.sqrt(12 * smear)[:, None])
        else:
            self._pulse = cumulative_pulse(delay, np.sqrt(sigma**2 + smear)[..., None], tail)
        self._shares = (self._pulse[0, ..., 1:] - self._pulse[0, ..., :-1]) * pixels.response
        self.images = self._shares * (self.spectra * parts(params)[:, FLUENCE, None])[..., None]

    def jacobian(self) -> np.ndarray:
        """The derivatives of the summed `images`, shaped (parameter, band, pixel)."""
        bands, params = self.pixels.bands, self.params
        fluence = parts(params)[:, FLUENCE, None]
        jacobian = np.empty((len(params), *self.pixels.data.shape))
        own = jacobian[N_SHARED:].reshape(-1, N_OWN, *self.pixels.data.shape)

        moves = self._pulse[1:, ..., 1:] - self._pulse[1:, ..., :-1]
        moves *= (fluence * self.spectra)[..., None] * self.pixels.response
        own[:, ARRIVAL], own[:, VARIANCE] = moves[0], moves[1]
        blurred = moves[1] * (bands.spread[1] + 2 * self._tilted * bands.spread[2])[..., None]
        own[:, SLOPE] = moves[0] * self._fall[..., None] + blurred * bands.sweep_per_slope[:, None]

        own[:, FLUENCE] = self._shares * self.spectra[..., None]
        weighted = self._nodes
        for name in (TILT, CURVATURE):
            weighted = weighted * bands.position
            change = weighted @ bands.averages
            change -= self.spectra * change.mean(axis=1, keepdims=True)
            turned = parts(params)[:, SLOPE] * mean_height(bands, change)
            own[:, name] = self._shares * (fluence * change)[..., None] + moves[0] * turned[:, None, None]

        later, wider, longer, *boxier = moves.sum(axis=1)
        jacobian[SWEEP] = later * bands.delay[:, None] + blurred.sum(axis=0)
        jacobian[TAIL] = longer * np.exp(params[TAIL_INDEX] * bands.log_ratio)[:, None]
        jacobian[TAIL_INDEX] = longer * (self._tail * bands.log_ratio)[:, None]
        jacobian[SMEAR] = (boxier[0] if boxier else wider) * np.exp(-6 * bands.log_ratio)[:, None]
        return jacobian
