"""The burst model on the fit's grid, with its derivatives.

The parameters are one vector: four that all components share, then six for each. Times are in samples, and refer to
the pivot frequency. A spectrum is exp(tilt x + curvature x^2), where x is `Bands.position`. A slope is the delay
for a fall in frequency as large as the pivot, and turns about the component's own mean frequency.
"""

import numpy as np

from frbtriage.core.burst import CumulativePulse, CumulativeSmearedPulse
from frbtriage.measure.grid import Bands, Pixels

SWEEP, TAIL, TAIL_INDEX, SMEAR = range(4)  # the smearing is a variance
N_SHARED = 4
FLUENCE, TILT, CURVATURE, ARRIVAL, VARIANCE, SLOPE = range(6)
N_OWN = 6
BRIGHTER, LATER, WIDER, LONGER, BOXIER = range(5)  # the ways in which a pulse can change within one band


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
    log_shape = parts(params)[:, TILT : CURVATURE + 1] @ bands.position_powers
    shape = np.exp(np.maximum(log_shape - log_shape.max(axis=1, keepdims=True), -60))
    return shape / (shape @ bands.overall_average)[:, None]


def mean_height(bands: Bands, spectra: np.ndarray) -> np.ndarray:
    """Each component's mean `Bands.height`, from its spectrum over the bands."""
    return spectra @ bands.height / len(bands.height)


class Pulses:
    """What one parameter vector puts in each band, whatever the pixels.

    Attributes:
        nodes: `node_spectra`.
        spectra, brightness: Each component's spectrum, shaped (component, band), and that times its fluence.
        centre, sigma: The pulses' centres and unsmeared sigmas, shaped likewise.
        fall: How far each band lies below the component's mean frequency.
        tilted: The sweep that the DM and the slope amount to within each band.
        tail, smear: Each band's scattering time, and the variance of its boxcar.
    """

    def __init__(self, bands: Bands, params: np.ndarray) -> None:
        self.bands, self.params = bands, params
        sweep, tail, tail_index, smear = params[:N_SHARED].tolist()
        fluence, _, _, arrival, variance, slope = parts(params).T[..., None]
        self.nodes = node_spectra(bands, params)
        self.spectra = self.nodes @ bands.averages
        self.brightness = fluence * self.spectra
        self.fall = mean_height(bands, self.spectra)[:, None] - bands.height
        self.tilted = tilted = sweep + slope * bands.sweep_per_slope
        self.centre = arrival + (bands.offset + sweep * bands.delay) + slope * self.fall
        self.sigma = np.sqrt(variance + bands.spread[0] + tilted * (bands.spread[1] + tilted * bands.spread[2]))
        self.tail, self.smear = tail * np.exp(tail_index * bands.log_ratio), smear * bands.smear_ratio


class Model:
    """The pulses on pixels.

    Attributes:
        images: Each component as it shows in `pixels.data`, shaped (component, band, pixel), before the baseline goes.
    """

    def __init__(self, pixels: Pixels, pulses: Pulses) -> None:
        self.pixels, self.pulses = pixels, pulses
        delay, tail = pixels.edges - pulses.centre[..., None], pulses.tail[:, None]
        sigma, smear = pulses.sigma, pulses.smear
        self._pulse = (
            CumulativeSmearedPulse(delay, sigma[..., None], tail, np.sqrt(12 * smear)[:, None])
            if pixels.boxy
            else CumulativePulse(delay, np.sqrt(sigma**2 + smear)[..., None], tail)
        )
        self._shares = self._in_pixels(self._pulse.arrived)
        self.images = self._shares * pulses.brightness[..., None]

    def _in_pixels(self, arrived: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        return np.multiply(arrived[..., 1:] - arrived[..., :-1], self.pixels.response, out=out)

    def changes(self) -> np.ndarray:
        """How a unit of each pulse shows a change of each kind, shaped (kind, component, band, pixel)."""
        changes = np.empty((BOXIER + self.pixels.boxy, *self._shares.shape))
        changes[BRIGHTER] = self._shares
        for kind, derivative in enumerate(self._pulse.derivatives(), LATER):
            self._in_pixels(derivative, out=changes[kind])
        return changes

    def delayed(self) -> np.ndarray:
        """The derivative of the summed `images` by a delay of every component."""
        return (self._in_pixels(self._pulse.derivatives()[0]) * self.pulses.brightness[..., None]).sum(axis=0)

    def rates(self) -> np.ndarray:
        """How much of each of the `changes` a parameter brings, shaped (parameter, kind, component, band).

        The two are the factors of the Jacobian of the summed `images`, which is far larger than either.
        """
        pulses = self.pulses
        bands, params, brightness = pulses.bands, pulses.params, pulses.brightness
        rates = np.zeros((len(params), BOXIER + self.pixels.boxy, *brightness.shape))
        own = np.einsum("cpkcb->pkcb", rates[N_SHARED:].reshape(-1, N_OWN, *rates.shape[1:]))  # a view
        blurred = brightness * (bands.spread[1] + 2 * pulses.tilted * bands.spread[2])
        own[FLUENCE, BRIGHTER] = pulses.spectra
        own[ARRIVAL, LATER] = own[VARIANCE, WIDER] = brightness
        own[SLOPE, LATER], own[SLOPE, WIDER] = brightness * pulses.fall, blurred * bands.sweep_per_slope

        weighted = pulses.nodes * bands.position_powers[:, None]
        change = weighted @ bands.averages
        change -= pulses.spectra * (change.sum(axis=-1, keepdims=True) / len(bands.height))
        own[TILT : CURVATURE + 1, BRIGHTER] = parts(params)[:, FLUENCE, None] * change
        own[TILT : CURVATURE + 1, LATER] = (
            brightness * (parts(params)[:, SLOPE] * mean_height(bands, change))[..., None]
        )

        rates[SWEEP, LATER], rates[SWEEP, WIDER] = brightness * bands.delay, blurred
        rates[TAIL, LONGER] = brightness * np.exp(params[TAIL_INDEX] * bands.log_ratio)
        rates[TAIL_INDEX, LONGER] = brightness * (pulses.tail * bands.log_ratio)
        rates[SMEAR, BOXIER if self.pixels.boxy else WIDER] = brightness * bands.smear_ratio
        return rates
