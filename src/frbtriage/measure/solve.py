"""Least squares for a given number of components, allowing for scintillation.

Each band's brightness may depart from the smooth spectrum, by a factor that all components share. That factor and the
band's baseline are solved for exactly at every step, so they cost no parameters.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from frbtriage.core.burst import is_boxy
from frbtriage.measure import model
from frbtriage.measure.grid import Bands, Pixels, edges_around
from frbtriage.measure.model import ARRIVAL, CURVATURE, FLUENCE, SMEAR, SWEEP, TAIL, TAIL_INDEX, VARIANCE, Pulses
from frbtriage.measure.noise import excess_noise
from frbtriage.measure.prior import Prior

MIN_VARIANCE = 0.08**2
_MAX_CURVATURE = 6.0
_MAX_STEPS = 30


class NormalEquations(NamedTuple):
    """`brightness` is how the parameters change each band's S/N, over the variance that is allowed it."""

    matrix: np.ndarray
    gradient: np.ndarray
    brightness: np.ndarray


class Fit:
    """A model set against the data.

    Attributes:
        scint_variance: The variance of each band's brightness about the model, in units of the noise.
        expected, found, taken: Each band's S/N by the smooth model, by the data, and as the fit takes it.
        shape_chi2: The misfit that is left when every band is given the brightness found in it.
    """

    def __init__(
        self, pixels: Pixels, pulses: Pulses, scint_variance: np.ndarray | None = None, prior: Prior | None = None
    ) -> None:
        self.pixels, self.pulses, self.params, self.model = pixels, pulses, pulses.params, model.Model(pixels, pulses)
        image = pixels.without_baseline(self.model.images.sum(axis=0))
        self.expected = np.sqrt(np.vecdot(image, image)) + 1e-12
        self.direction = image / self.expected[:, None]
        self.found = np.vecdot(pixels.data, self.direction)
        self.scint_variance = self.full_scintillation() if scint_variance is None else scint_variance
        excess = (self.found - self.expected) / (1 + self.scint_variance)
        self.taken = self.found - excess
        self.shape_chi2 = float(pixels.power - self.found @ self.found)
        self.chi2 = self.shape_chi2 + float(excess @ (self.found - self.expected))
        self._prior = prior

    @cached_property
    def prior(self) -> Prior:
        return self._prior or Prior(self.pixels.bands, self.params, self.pulses.spectra)

    @cached_property
    def cost(self) -> float:
        """What is minimised."""
        return self.chi2 + self.prior.cost(self.params)

    def moved(self, params: np.ndarray) -> "Fit":
        return Fit(self.pixels, Pulses(self.pixels.bands, params), self.scint_variance, self.prior)

    @cached_property
    def by_sample(self) -> "Fit":
        """The same model on pixels of one sample."""
        bands = self.pixels.bands
        return Fit(Pixels(bands, np.arange(bands.n_samples + 1), self.pixels.boxy), self.pulses, self.scint_variance)

    def full_scintillation(self) -> np.ndarray:
        """Enough for full scintillation, so that no spectrum, however ragged, calls for another component."""
        return 0.5 * np.maximum(self.expected**2, np.maximum(self.found, 0) ** 2 - 6)

    @property
    def residual(self) -> np.ndarray:
        return self.pixels.data - self.taken[:, None] * self.direction

    @property
    def snr(self) -> float:
        return float(np.sqrt(self.taken @ self.taken))

    @cached_property
    def component_power(self) -> np.ndarray:
        """The squared S/N of each component in each band."""
        return np.vecdot(self.model.images, self.model.images) * np.clip(self.taken / self.expected, 1e-3, 1e3) ** 2

    @cached_property
    def spectra(self) -> np.ndarray:
        """Each component's S/N in each band, as a unit vector."""
        return np.sqrt(self.component_power / self.component_power.sum(axis=1, keepdims=True))

    @cached_property
    def likeness(self) -> np.ndarray:
        """The cosine between each two components' spectra."""
        return self.spectra @ self.spectra.T

    @cached_property
    def heights(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the rms of each component's `Bands.height`, by its power."""
        mean, square = self.pixels.bands.height ** [[1], [2]] @ (self.spectra**2).T
        return mean, np.sqrt(np.maximum(square - mean**2, 1e-6))

    @cached_property
    def excess_noise(self) -> np.ndarray:
        return excess_noise(self.pixels.bands, self.params)

    @property
    def noise_inflation(self) -> float:
        """`excess_noise` for the burst as a whole."""
        power = self.component_power.sum(axis=1)
        return float(power @ self.excess_noise / power.sum())

    @property
    def gain(self) -> np.ndarray:
        """Each band's brightness over the smooth model's."""
        return (self.taken / self.expected).clip(-1e4, 1e4)

    @cached_property
    def normal_equations(self) -> NormalEquations:
        """Formed band by band from the factors of the Jacobian, which itself is never built."""
        size, changes = len(self.params), self.model.changes().reshape(-1, *self.direction.shape)
        rates = np.ascontiguousarray(self.model.rates().reshape(size, len(changes), -1).T)  # (band, change, parameter)
        rows = np.concatenate([changes, (self.pixels.flat, self.direction, self.pixels.data)]).swapaxes(0, 1)
        products, gain = rows @ rows[:, :-3].mT, self.gain  # (band, row, change)
        brightness, overlap = (products[:, -2:] @ rates).transpose(1, 2, 0)
        # What a band's baseline or brightness can absorb is no change of shape.
        scaled = products * (gain * gain)[:, None, None]
        shape = scaled[:, :-3] - scaled[:, -3:-1].mT @ products[:, -3:-1]
        weighted = brightness / (1 + self.scint_variance)
        matrix, gradient = self.prior.normal_equations(self.params)
        matrix += rates.reshape(-1, size).T @ (shape @ rates).reshape(-1, size) + weighted @ brightness.T
        gradient += (overlap - brightness * self.found) @ gain + weighted @ (self.found - self.expected)
        return NormalEquations(matrix, gradient, weighted)


def pixels_for(pulses: Pulses) -> Pixels:
    """The coarsest pixels that resolve every component where it is bright."""
    bands, spectra, centre, sigma, smear = pulses.bands, pulses.spectra, pulses.centre, pulses.sigma, pulses.smear
    lit, reach = spectra > 0.1 * spectra.max(axis=1, keepdims=True), np.sqrt(sigma**2 + 2 * smear)
    edges = edges_around(
        bands.n_samples,
        (centre - reach).min(axis=1, where=lit, initial=np.inf),
        (centre + reach).max(axis=1, where=lit, initial=-np.inf),
        (np.sqrt(sigma**2 + 0.1 * smear) + 0.1 * pulses.tail).min(axis=1, where=lit, initial=np.inf),
    )
    return Pixels(bands, edges, is_boxy(sigma, np.sqrt(12 * smear) * lit))


def _step_limits(params: np.ndarray, bands: Bands, scattered: bool) -> tuple[np.ndarray, np.ndarray]:
    """The range of each parameter's next value: within its bounds, and near enough for the derivatives to hold."""
    low, high = limits = np.full((2, len(params)), [[-np.inf], [np.inf]])
    own, (own_low, own_high) = model.parts(params), model.parts(limits)
    variance, arrival, curvature, tail = own[:, VARIANCE], own[:, ARRIVAL], own[:, CURVATURE], params[TAIL]
    reach = 1.5 * np.sqrt(variance) + (0.5 * tail + 0.4)
    own_low[:, FLUENCE] = 0.2 * own[:, FLUENCE]
    own_low[:, ARRIVAL], own_high[:, ARRIVAL] = arrival - reach, arrival + reach
    own_low[:, VARIANCE] = np.maximum(0.25 * variance, MIN_VARIANCE)
    own_high[:, VARIANCE] = np.minimum(4 * variance + 0.1, bands.n_samples**2)
    own_low[:, CURVATURE] = np.maximum(3 * np.minimum(curvature, 0) - 15, -0.1 * len(bands.position) ** 2)
    own_high[:, CURVATURE] = np.minimum(0.3 * curvature + 5, _MAX_CURVATURE)
    low[TAIL], high[TAIL] = 0.3 * tail, min(2 * tail + 0.3 * reach.min(), 2 * bands.n_samples) * scattered
    low[TAIL_INDEX], high[TAIL_INDEX], low[SMEAR] = -6, -1, 0
    if bands.spans is not None:
        first, last = np.minimum(bands.spans[0], arrival), np.maximum(bands.spans[1], arrival)
        own_low[:, ARRIVAL], own_high[:, ARRIVAL] = np.clip([own_low[:, ARRIVAL], own_high[:, ARRIVAL]], first, last)
        own_high[:, VARIANCE] = np.minimum(own_high[:, VARIANCE], np.maximum((0.6 * (last - first)) ** 2, variance))
    if bands.fix_dm:
        low[SWEEP] = high[SWEEP] = bands.own_sweep
    return low, high


def _bounded_step(equations: NormalEquations, damping: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Solve for the step, and again for the rest of it once some parameters are held at their limits."""
    matrix, gradient, _ = equations
    # Those that are at a bound and pressed against it are held from the start.
    held = ((low >= 0) & (gradient <= 0)) | ((high <= 0) & (gradient >= 0))
    inside, stiff, diagonal = np.zeros(len(low)), matrix.copy(), (1 + damping) * matrix.diagonal() + 1e-12
    for _ in range(4):
        grip = 1e9 * diagonal * held
        stiff.flat[:: len(low) + 1] = diagonal + grip
        step = np.linalg.solve(stiff, gradient + grip * inside)
        inside = np.minimum(np.maximum(step, low), high)
        crossed = (inside != step) & ~held
        if not np.count_nonzero(crossed):
            break
        held |= crossed
    return inside


def minimise(fit: Fit, *, tolerance: float, scattered: bool = True, goal: float = np.inf, damping: float = 1e-3) -> Fit:
    """Levenberg-Marquardt. It gives up early when the cost is clearly not going to fall below `goal`."""
    for count in range(_MAX_STEPS):
        matrix, gradient, _ = fit.normal_equations
        low, high = _step_limits(fit.params, fit.pixels.bands, scattered)
        step = _bounded_step(fit.normal_equations, damping, low - fit.params, high - fit.params)
        promised = step @ (2 * gradient - matrix @ step)
        if 0 <= promised < tolerance and (damping <= 1e-3 or promised < 0.1 * tolerance):
            break
        if count and promised > 0 and fit.cost - max(24 / count, 8) * promised > goal:
            break
        trial = fit.moved(fit.params + step) if promised > 0 else fit
        gained = fit.cost - trial.cost
        if gained > 0:
            fit, damping = trial, damping * (0.1 if gained > 0.5 * promised else 2)
            if gained < 0.5 * tolerance:
                break
        else:
            damping = max(10 * damping, 1e-2)
    return fit


def settle(bands: Bands, params: np.ndarray, *, tolerance: float = 1.0) -> Fit:
    """Minimise allowing for full scintillation, on new pixels if the pulses have outgrown or left the old ones."""
    pulses = Pulses(bands, params)
    fit = Fit(pixels_for(pulses), pulses)
    for _ in range(3):
        start, fit = fit, minimise(fit, tolerance=tolerance * (1 + 1e-4 * fit.snr**2))
        if fit is start:
            break
        before, after = model.parts(start.params), model.parts(fit.params)
        width = np.sqrt(after[:, VARIANCE]) + 0.1 * fit.params[TAIL] + 1
        moved = np.abs(after[:, ARRIVAL] - before[:, ARRIVAL]) + 0.3 * abs(fit.params[SWEEP] - start.params[SWEEP])
        fit = Fit(pixels_for(fit.pulses), fit.pulses)
        if np.all((moved < 2 * width) & (np.sqrt(before[:, VARIANCE]) < 1.6 * width)):
            break
    return fit
