"""The scintles' bandwidth and modulation index, by the likelihood of the spectrum as a Gaussian process.

Masks and the ends of the band leak nothing into it, so it can use fine structure far fainter than the scintles
themselves. The autocorrelation's law, and whether the bandwidth grows with frequency, are averaged over.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from frbtriage.measure.scintillation_power import Rough, index_prior
from frbtriage.measure.scintillation_spectrum import Spectrum

_LAW_PRIOR = np.array([0.5, 0.1, 0.4])  # Lorentzian, Kolmogorov, Gaussian
_SCALINGS = (0, 4)  # the bandwidth goes as frequency to one of these powers
_INDEX_SPREAD = 0.15
_TEMPERATURE = 1.5  # scintles are skewed, so they say less than a Gaussian process would
_LEAST_VARIANCE = 3e-4  # of a bin: no law holds better than this
_LEAST_ERROR = 0.03
_STEP = 1.12
# Each law's trial widths, in such steps from the rough one. The steeper a law, the better it fixes the width.
_TRIALS = np.array([[-7, -4, -1, 2, 5, 8], [-5, -2, 1, 4, 7, 10], [-7, -5, -3, -1, 1, 3]])
_INDEX_RATIOS = np.geomspace(0.5, 2, 4)  # trial indices, over the rough one
_FINE = 16  # table entries to a bin
_LONGEST_BLOCK, _SHORTEST_BLOCK = 112, 28  # in bins
_THIRD_DIFFERENCE = np.array([20, -30, 12, -2])  # its variance, from the covariance at lags 0 to 3


class Fitted(NamedTuple):
    """The width is in channels, at `freq_mhz`."""

    width: float
    width_err: float
    modulation: float
    modulation_err: float
    freq_mhz: float


@dataclass(frozen=True, eq=False)
class _Bins:
    """The spectrum over its envelope, less one, in bins of `size` channels.

    Attributes:
        number: Each bin's, counting the empty ones.
        worth: How much each says of the scintles, from 0 to 1.
        correlation: The noise's, between bins that are 0, 1, 2... apart.
    """

    size: int
    number: np.ndarray
    freq_mhz: np.ndarray
    value: np.ndarray
    sigma: np.ndarray
    worth: np.ndarray
    correlation: np.ndarray


def fit_scintles(spectrum: Spectrum, rough: Rough) -> Fitted:
    """The median of the posterior, which is worked out at a few trials around `rough` and interpolated."""
    bins = _binned(spectrum, rough)
    ref_mhz = float(np.average(bins.freq_mhz, weights=bins.worth))
    trials = _TRIALS + round(np.log(rough.width / bins.size) / np.log(_STEP))
    indices = _INDEX_RATIOS * min(rough.modulation, 0.9)
    chi2, log_det = _trials(bins, bins.size * spectrum.channel_mhz, ref_mhz, trials, indices)

    by_width, by_index = _interpolation(trials.shape[1]), _interpolation(len(indices))
    width, index = bins.size * _STEP ** (trials @ by_width.T), np.exp(by_index @ np.log(indices))
    misfit = np.exp(by_width @ np.log(chi2) @ by_index.T) + by_width @ log_det @ by_index.T
    chance = np.exp((misfit.min() - misfit) / (2 * _TEMPERATURE)).sum(axis=0) * index_prior(index, _INDEX_SPREAD)
    chance *= (_LAW_PRIOR * np.ptp(trials, axis=1))[:, None, None]
    found_width = _median_and_error(width.ravel(), chance.sum(axis=2).ravel())
    return Fitted(*found_width, *_median_and_error(index, chance.sum(axis=(0, 1))), ref_mhz)


def _median_and_error(values: np.ndarray, chance: np.ndarray) -> tuple[float, float]:
    order = values.argsort()
    low, median, high = np.interp((0.16, 0.5, 0.84), chance[order].cumsum() / chance.sum(), values[order])
    return float(median), float(median * np.hypot(np.log(high / low) / 2, _LEAST_ERROR))


def _white_variance(spectrum: Spectrum, rough: Rough) -> float:
    """What varies from channel to channel in proportion to the burst: errors of gain, or a second screen's scintles."""
    whole = spectrum.place[3:] - spectrum.place[:-3] == 3
    power, noise = spectrum.envelope[1:-2][whole] ** 2, _THIRD_DIFFERENCE @ spectrum.covariance[:4]
    excess = np.diff(spectrum.snr - spectrum.envelope, 3)[whole] ** 2 - noise
    weight = power / (spectrum.covariance[0] + 0.01 * power) ** 2
    variance = weight @ excess / max(weight @ power, 1e-30) - _THIRD_DIFFERENCE @ rough.correlation[:4]
    return max(float(variance) / _THIRD_DIFFERENCE[0], spectrum.gain_variance)


def _binned(spectrum: Spectrum, rough: Rough) -> _Bins:
    """In bins just fine enough for the structure that stands above the noise."""
    lit, covariance = spectrum.envelope > 0, spectrum.covariance
    envelope, place = spectrum.envelope[lit], spectrum.place[lit]
    weight = envelope**2 / (covariance[0] + _white_variance(spectrum, rough) * envelope**2)
    scintle = np.pi * rough.width
    size = max(int(scintle / (np.log1p(scintle * np.percentile(weight, 75)) + 2) / 1.3), 1)
    number, which = np.unique(place // size, return_inverse=True)
    total = np.bincount(which, weight)
    freq_mhz, value = (
        np.bincount(which, weight * part) / total for part in (spectrum.freq_mhz[lit], spectrum.snr[lit] / envelope - 1)
    )
    lags = np.arange(1 - len(covariance), len(covariance))
    overlap = np.maximum(1 - np.abs(np.arange(len(covariance) + 1)[:, None] - lags / size), 0)
    correlation = overlap @ covariance[np.abs(lags)] / covariance[0]
    correlation[0] += max(0.3 - (2 * np.fft.rfft(correlation, 64).real.min() - correlation[0]), 0)
    worth = 1 / (1 + size / (total * scintle))
    return _Bins(size, number, freq_mhz, value, total**-0.5, worth, correlation)


def _trials(bins: _Bins, bin_mhz: float, ref_mhz: float, trials: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Chi-square and ln(determinant), each by scaling, law, width and index. Blocks are taken as independent."""
    n_bins = len(bins.value)
    length = max(min(_LONGEST_BLOCK, 3 * _LONGEST_BLOCK**2 // (2 * n_bins)), _SHORTEST_BLOCK)
    offset = bins.freq_mhz - ref_mhz
    powers = np.vander(offset / np.sqrt(np.average(offset**2, weights=bins.worth)), 3)  # for the envelope's own error
    found = np.zeros((2, len(_SCALINGS), *trials.shape, len(indices)))
    for block, (at, scaling) in product(np.array_split(np.arange(n_bins), -(-n_bins // length)), enumerate(_SCALINGS)):
        n, freq_mhz, sigma, number = len(block), bins.freq_mhz[block], bins.sigma[block], bins.number[block]
        apart = np.minimum(np.abs(number[:, None] - number), len(bins.correlation) - 1)
        fixed = np.outer(sigma, sigma) * bins.correlation[apart] + powers[block] @ powers[block].T
        # The nearest trial widths suit this block; the rest of the scaling stretches its frequencies.
        shift = round(scaling * np.log(freq_mhz.mean() / ref_mhz) / np.log(_STEP))
        gaps = np.diff(ref_mhz * (freq_mhz / ref_mhz) ** (1 - scaling)) / (1 - scaling) * _STEP**shift / bin_mhz
        position = np.rint(_FINE * np.append(0, np.minimum(gaps, _LONGEST_BLOCK).cumsum())).astype(int)
        n_lags = 1 << int(position[-1]).bit_length()
        table = np.array(
            [[_autocorrelation(law, one, n_lags) for one in row] for law, row in enumerate(trials + shift)]
        )
        scintles = table.take(np.abs(position[:, None] - position), axis=2)
        # With the data as a last row, the Cholesky factor holds them whitened.
        bordered = np.full((*found.shape[2:], n + 1, n + 1), 1e30)
        bordered[..., n, :n] = bordered[..., :n, n] = bins.value[block]
        np.multiply(scintles[:, :, None], indices[:, None, None] ** 2, out=bordered[..., :n, :n])
        bordered[..., :n, :n] += fixed + _LEAST_VARIANCE * np.eye(n)
        factor = np.linalg.cholesky(bordered)
        found[0, at] += np.vecdot(factor[..., n, :n], factor[..., n, :n])
        found[1, at] += 2 * np.log(np.einsum("...ii->...i", factor)[..., :n]).sum(axis=-1)
    return found


@lru_cache(maxsize=256)
def _autocorrelation(law: int, trial: int, n_lags: int) -> np.ndarray:
    """For a width of `_STEP ** trial` bins, averaged over a bin."""
    lag = np.abs(np.arange(-_FINE, n_lags + _FINE)) / _FINE / _STEP**trial
    laws = 1 / (1 + lag**2), np.interp(lag, *_kolmogorov()), 2 ** -np.minimum(lag**2, 60)
    return np.convolve(laws[law], np.bartlett(2 * _FINE + 1) / _FINE, "valid")


@cache
def _kolmogorov() -> tuple[np.ndarray, np.ndarray]:
    """Lags, in half widths, and the autocorrelation behind a thin screen whose structure function goes as r^(5/3)."""
    (delay, weight), lag = np.polynomial.laguerre.laggauss(16), np.append(0, np.geomspace(1e-4, 1e3, 600))
    correlation = np.abs(np.exp(-np.outer((1j * lag) ** (5 / 6), delay ** (5 / 6))) @ weight) ** 2
    return lag / np.interp(-0.5, -correlation, lag), correlation


@cache
def _interpolation(n_trials: int) -> np.ndarray:
    """The matrix that draws a polynomial through evenly spaced trials, in fine steps from the first to the last."""
    steps = np.linspace(0, n_trials - 1, 16 * n_trials)
    return np.vander(steps, n_trials) @ np.linalg.inv(np.vander(np.arange(n_trials)))
