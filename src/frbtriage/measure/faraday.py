"""RM synthesis (Brentjens and de Bruyn 2005): a search by FFT, and the exact peak.

Spectra are Q + iU, shaped (channel, time bin) and already weighted. Each time bin may have an angle of its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import fft, next_fast_len

from frbtriage.core.burst import LIGHT_SPEED_M_MHZ

_OVERSAMPLING = 3  # trials within the distance from a peak to its first null
_SUB_BANDS = 8


@dataclass(frozen=True, eq=False)
class Wavelengths:
    """Each channel's squared wavelength, and how much of that the channel spans, in square metres."""

    squared: np.ndarray
    spans: np.ndarray

    @classmethod
    def of(cls, freq_mhz: np.ndarray, channel_mhz: float) -> "Wavelengths":
        squared = (LIGHT_SPEED_M_MHZ / freq_mhz) ** 2
        return cls(squared, 2 * squared * channel_mhz / freq_mhz)

    def rm_max(self, weight: np.ndarray) -> float:
        """Where rotation within a channel takes about half the polarisation, at the top of the burst's band."""
        top = np.searchsorted(np.cumsum(weight), 0.9 * weight.sum())
        return float(3**0.5 / self.spans[top])

    def kept(self, rm: float) -> np.ndarray:
        """The share of the linear polarisation that rotation within each channel leaves."""
        return np.sinc(rm * self.spans / np.pi)

    def derotation(self, rm: float) -> np.ndarray:
        """The factors that take Q + iU to infinite frequency."""
        return np.exp(-2j * rm * self.squared)


def faraday_spectra(spectra: np.ndarray, waves: Wavelengths, rm_max: float) -> tuple[np.ndarray, np.ndarray]:
    """Trial RMs, and the sum of the derotated channels at each, shaped (time bin, RM), up to a common phase.

    The channels are shared out on an even grid in squared wavelength. That is good to a few percent at `rm_max`.
    """
    cell = np.pi / (6 * rm_max)
    place = (waves.squared - waves.squared.min()) / cell
    below = place.astype(int)
    size = next_fast_len(_OVERSAMPLING * (int(below.max()) + 2))
    grid = np.zeros((spectra.shape[1], size), np.complex64)
    for series, spectrum in zip(grid, spectra.T.astype(np.complex64), strict=True):
        above = spectrum * (place - below).astype(np.float32)
        np.add.at(series, below, spectrum - above)
        np.add.at(series, below + 1, above)
    trials = np.arange(-(size // 6), size // 6 + 1)
    return trials * np.pi / (size * cell), fft(grid, overwrite_x=True)[:, trials] / np.sinc(trials / size) ** 2


def refined_rm(spectra: np.ndarray, variance: np.ndarray, waves: Wavelengths, rm: float) -> tuple[float, float]:
    """The peak nearest `rm` of the summed squared S/N of the time bins, and its error.

    `variance` is that of the real part of `spectra`. The error holds even where the weights miss the true spectrum,
    and grows where one RM does not describe the angles, as with leakage.
    """
    kept = waves.kept(rm)[:, None]
    spectra, variance = spectra * kept, variance * kept**2
    noise, weight = variance.sum(axis=0), variance.sum(axis=1)
    lever = 2 * (waves.squared - weight @ waves.squared / weight.sum())
    powers = np.array([np.ones_like(lever), lever, lever**2])
    reach = float(weight @ lever**2 / weight.sum()) ** -0.5
    for _ in range(8):
        total, first, second = (powers * np.exp(-1j * rm * lever)) @ spectra
        slope = float(((total.conj() * first).imag / noise).sum())
        curvature = abs(float((((total.conj() * second).real - np.abs(first) ** 2) / noise).sum()))
        step = float(np.clip(slope / curvature, -reach, reach))
        rm += step
        if abs(step) < 1e-4 * reach:
            break
    spread = ((lever[:, None] - (first / total).real) ** 2 * variance).sum(axis=0)
    across = ((spectra * np.exp(-1j * rm * lever)[:, None]) @ (total.conj() / np.abs(total))).imag
    return rm, float((np.abs(total / noise) ** 2 @ spread * _misfit(across, weight)) ** 0.5 / curvature)


def _misfit(across: np.ndarray, variance: np.ndarray) -> float:
    """The reduced chi-square of the sub-bands' angles about one RM, where it is clearly above one."""
    sub_band = np.minimum(_SUB_BANDS * np.cumsum(variance) / variance.sum(), _SUB_BANDS - 1).astype(int)
    sums, variances = np.bincount(sub_band, across), np.bincount(sub_band, variance)
    chi2, freedom = float(sums**2 @ (1 / np.maximum(variances, 1e-30))), max(int(np.count_nonzero(variances)) - 2, 1)
    return chi2 / freedom if chi2 > freedom + 3 * (2 * freedom) ** 0.5 else 1.0
