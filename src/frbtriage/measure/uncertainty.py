"""The last polish of the fit, and the covariance of its parameters."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.noise import beyond_chance
from frbtriage.measure import model
from frbtriage.measure.model import ARRIVAL, CURVATURE, SMEAR, SWEEP, TAIL, TILT, VARIANCE
from frbtriage.measure.prior import Prior, clearly_curved
from frbtriage.measure.solve import Fit, minimise

_SCATTERING_CHI2 = 7.0  # what a scattering tail must explain to count as measured
_BLENDED_SCATTERING_CHI2 = 12.0  # and where Gaussians were merged, since a blend is skewed too
_GAIN_SCATTER = 0.05**2  # each channel is scaled by its noise, which is itself an estimate
# These factors on the errors were set on simulations. A faint pulse can hide a blend or a tail that a bright one shows
# as misfit, and the allowance for misfit alone makes a bright one's errors too large.
_SNRS, _WIDTH_ALLOWANCES = (20, 100), (1.2, 0.82)
_TAIL_ALLOWANCE = 1.1
_SPECTRAL_MISFIT = 0.2  # misfit is one of shape in time, and only this share of it bears on the spectra
_BLEND_ERROR = 0.55  # of the variance, where each component stands for two Gaussians; no shape adds more
_LEAST_SHAPE_ERROR = 0.06  # of the variance: a pulse can depart from a Gaussian by so much and leave no misfit
# A larger misfit would pay the fit to bend the spectrum away from the data, so each step of it adds to their weight.
_LARGE_MISFIT, _MISFIT_STEP = 500.0, 50.0
_POLISH_DAMPING = 1e-6  # more would stop the fit short where the DM trades against the slopes
_SHARPEST = 0.25**2  # a pulse narrower than this hides inside a sample, where derivatives say nothing


@dataclass(frozen=True, eq=False)
class Estimate:
    """The final fit.

    Attributes:
        centre: The parameters to report. They differ from the fit's where an undetected tail may widen the pulses.
        tail_limit: The upper limit on the scattering time, or None where it was measured.
    """

    fit: Fit
    centre: np.ndarray
    covariance: np.ndarray
    modulation: float
    tail_limit: float | None


def _modulation(fit: Fit) -> float:
    """The variance of the bands' brightness about the smooth spectrum, over its square."""
    power, excess = fit.expected**2, (fit.found - fit.expected) ** 2 - 1
    weight = power / (1 + 0.2 * power + 0.02 * power.max()) ** 2
    n_bands = (weight @ power) ** 2 / ((weight * power) ** 2).sum()
    return float(np.clip((weight @ excess) / (weight @ power) * n_bands / max(n_bands - 3, 0.4 * n_bands), 0, 3))


def _covariance(fit: Fit, modulation: float, inflation: float) -> np.ndarray:
    """The sandwich estimate, which holds although the fit does not weigh the bands by their true scatter."""
    params = fit.params.copy()
    variance = model.parts(params)[:, VARIANCE]
    if variance.min() + params[SMEAR] < _SHARPEST:
        np.maximum(variance, _SHARPEST - params[SMEAR], out=variance)
        fit = fit.moved(params)
    matrix, _, brightness = fit.normal_equations
    scatter = (modulation + _GAIN_SCATTER) * fit.expected**2
    departure = (fit.found - fit.expected) / np.sqrt(1 + scatter)
    alike = float(np.clip(departure[1:] @ departure[:-1] / (departure @ departure + 1e-9) + 0.1, 0, 0.7))
    # Misfit counts as more noise. It adds nothing to the bands' measured scatter, nor to that of the slope law.
    noise = matrix - (brightness * fit.scint_variance) @ brightness.T
    others = (brightness * scatter * (1 + alike) / (1 - alike)) @ brightness.T
    slopes = fit.prior.slopes
    noise[slopes, slopes] -= fit.prior.slope_precision
    others[slopes, slopes] += fit.prior.weight * fit.prior.slope_precision
    if fit.pixels.bands.fix_dm:
        matrix = matrix.copy()
        matrix[SWEEP, SWEEP] *= 1e12
    inverse = _inverse(matrix)
    wider, allowance = np.full(len(params), inflation**0.5), np.ones(len(params))
    model.parts(wider)[:, [TILT, CURVATURE]] = (1 + _SPECTRAL_MISFIT * (inflation - 1)) ** 0.5
    allowance[TAIL] = _TAIL_ALLOWANCE
    covariance = inverse @ noise @ inverse * (wider[:, None] * wider) + inverse @ others @ inverse
    return covariance * (allowance[:, None] * allowance)


def _profile_misfit(fit: Fit) -> float:
    """The chi-square beyond chance in the band-summed profile, which shows a slight skew long before the image does."""
    image = fit.model.images.sum(axis=0)
    spectrum = np.sqrt(np.vecdot(image, image) / np.vdot(image, image))
    profile = spectrum @ image
    lit = np.convolve(profile > 0.01 * profile.max(), np.ones(3))[1:-1] > 0
    freedom = max(int(lit.sum()) - 3 * len(fit.model.images), 1)
    return beyond_chance(float(((spectrum @ fit.residual)[lit] ** 2).sum()) - freedom, freedom)


def _allowing_for_shape(covariance: np.ndarray, fit: Fit, inflation: float, n_merged: int) -> np.ndarray:
    """The width and tail of a pulse that is no Gaussian depend on how they are measured."""
    variance, known = (model.parts(values)[:, VARIANCE] for values in (fit.params, covariance.diagonal()))
    allowance = np.interp(fit.snr, _SNRS, _WIDTH_ALLOWANCES) ** 2
    excess = max((1 + _profile_misfit(fit)) / inflation - 1, 0)
    skewed = allowance * known * excess + (_LEAST_SHAPE_ERROR * variance) ** 2
    shape = np.minimum(
        skewed + (_BLEND_ERROR * variance * n_merged / len(variance)) ** 2, (_BLEND_ERROR * variance) ** 2
    )
    scale = np.ones(len(covariance))
    scale[TAIL] = (1 + min(0.5 * excess + n_merged, 4)) ** 0.5
    model.parts(scale)[:, VARIANCE] = np.sqrt(allowance + shape / (known + 1e-30))
    return covariance * np.outer(scale, scale)


def _inverse(matrix: np.ndarray) -> np.ndarray:
    unit = 1 / np.sqrt(matrix.diagonal() + 1e-12)
    return np.linalg.inv(matrix * unit * unit[:, None] + 1e-9 * np.eye(len(unit))) * unit * unit[:, None]


def _unscattered(fit: Fit) -> Fit:
    params = fit.params.copy()
    own = model.parts(params)
    own[:, ARRIVAL] += 0.8 * params[TAIL]
    own[:, VARIANCE] += 0.5 * params[TAIL] ** 2
    params[TAIL] = 0
    return fit.moved(params)


def estimate(fit: Fit, misfit: float, n_merged: int) -> Estimate:
    """Polish `fit`, with a scattering tail only if it is needed.

    `misfit` is the chi-square of unmodelled shape, and `n_merged` the number of Gaussians that were merged into others.
    """
    modulation = _modulation(fit)
    # Lit bands weigh nearly alike, as in the catalogues' fits. By their true scatter, the wings would set the spectrum.
    power = np.maximum(fit.expected**2, np.maximum(fit.found, 0) ** 2 - 6)
    scint_variance = modulation * np.minimum(4 * power, 0.5 * np.max(fit.expected) ** 2)
    scint_variance /= 1 + max(misfit - _LARGE_MISFIT, 0) / _MISFIT_STEP
    params = fit.params.copy()
    params[TAIL] = max(params[TAIL], 0.15 * np.sqrt(model.parts(params)[:, VARIANCE].min()))
    inflation = fit.noise_inflation + misfit / 8
    bands, curved = fit.pixels.bands, np.zeros(1)
    if fit.prior.limited.min() < 1 and model.parts(params)[:, CURVATURE].min() < -20 * bands.log_span**2:
        curved = clearly_curved(bands, params, _covariance(fit, modulation, inflation))
    prior = Prior(bands, params, fit.pulses.spectra, curved, inflation)
    start = Fit(fit.pixels, model.Pulses(bands, params), scint_variance, prior)
    fit = minimise(start, tolerance=0.05, damping=_POLISH_DAMPING)
    modulation = _modulation(fit)
    covariance = _covariance(fit, modulation, inflation)
    tail, tail_error = fit.params[TAIL], np.sqrt(covariance[TAIL, TAIL])
    final = Estimate(fit, fit.params, covariance, modulation, None)
    if tail < 12 * tail_error:
        needed = (_BLENDED_SCATTERING_CHI2 if n_merged else _SCATTERING_CHI2) * inflation
        plain = minimise(
            _unscattered(fit), tolerance=0.05, scattered=False, goal=fit.cost + needed, damping=_POLISH_DAMPING
        )
        if plain.cost - fit.cost < needed:
            final = _with_tail_limit(plain, fit, covariance, modulation, fit.snr / inflation**0.5)
    return replace(final, covariance=_allowing_for_shape(final.covariance, final.fit, inflation, n_merged))


def _with_tail_limit(plain: Fit, scattered: Fit, covariance: np.ndarray, modulation: float, snr: float) -> Estimate:
    """An unscattered fit, with widths and errors that allow for the tail that the data cannot rule out."""
    # A short tail skews a pulse as its cube, so the longest that can hide shrinks slowly with the S/N.
    sigma = np.sqrt(model.parts(plain.params)[:, VARIANCE].max() + 0.1) * min(50 / snr, 1) ** (1 / 3)
    along = covariance[TAIL] / np.sqrt(covariance[TAIL, TAIL])
    shift, centre = scattered.params - plain.params, plain.params.copy()
    model.parts(centre)[:, VARIANCE] += 0.2 * model.parts(shift)[:, VARIANCE]
    allowed = min(0.15 * sigma / along[TAIL], 0.4)
    covariance = covariance - (1 - allowed**2) * np.outer(along, along) + 0.4 * np.outer(shift, shift)
    return Estimate(plain, centre, covariance, modulation, scattered.params[TAIL] + 2 * min(along[TAIL], 0.4 * sigma))
