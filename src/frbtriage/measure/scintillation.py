"""The decorrelation bandwidth and modulation index, from the autocorrelation of the spectrum about the smooth fit.

Neighbouring lags of an autocorrelation share their errors, so it is fitted after a cosine transform, where the points
are nearly independent (Whittle's likelihood). The model passes through the same mask and weights as the data.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.channels import OwnChannels
from frbtriage.measure.measurement import Measurement
from frbtriage.prepare import Prepared

_MIN_SNR = 10.0
_MIN_CHANNELS = 24  # that the burst lights
_FEWEST_SCINTLES = 8  # bandwidths within the burst's band; anything broader cannot be told from its own spectrum
_SMOOTH_CYCLES = 1.5  # over the burst's band: slower ripples went into the smooth fit
_MIN_INDEX = 0.2  # a receiver's bandpass leaves this much
_MAX_INDEX = 1.25  # one, but for the scatter of few scintles
_DETECTION = 16.0  # in chi-square; above half of it, no upper limit is given either
_STRONG_SPREAD, _WEAK_SHARE = 0.5, 0.05  # a prior on ln(index^2): most scintillation is strong, with an index of one
_GAUSSIAN_PENALTY = 1.0  # in chi-square: a thin screen gives a Lorentzian
_DYNAMIC_RANGE = 50  # beyond it the fit would rest on the model's far wings
_DARK = 0.15  # of the smooth fit's peak
_NOISE_LAGS = 5
_STEP = 1.2  # between trial bandwidths


@dataclass(frozen=True)
class Scintillation:
    """Where the bandwidth is an upper limit, the modulation index is that from channel to channel, if any shows."""

    scintillation_mhz: float
    scintillation_mhz_err: float | None
    scintillation_is_limit: bool
    modulation_index: float | None
    modulation_index_err: float | None

    def columns(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, eq=False)
class _Trials:
    """For spectra of one length. Widths and lags are in channels, and `edges` in cycles a channel.

    Attributes:
        transform: Shaped (lag, bin): takes an autocorrelation to the mean power between `edges`.
        shapes: Shaped (shape and width, lag): the Lorentzians, then the Gaussians, averaged over the channels.
    """

    edges: np.ndarray
    transform: np.ndarray
    widths: np.ndarray
    shapes: np.ndarray


@lru_cache(maxsize=4)
def _trials(n_channels: int) -> _Trials:
    edges = np.unique(np.rint(np.geomspace(1, n_channels, 40))) / (2 * n_channels)
    lags = np.arange(n_channels)
    transform = 2 * np.cos(np.pi * np.outer(lags, edges[1:] + edges[:-1])) * np.sinc(np.outer(lags, np.diff(edges)))
    transform[0] = 1
    widths = 0.4 * _STEP ** np.arange(np.log(n_channels / 1.6) / np.log(_STEP))

    def shapes(lag: np.ndarray) -> np.ndarray:
        square = (lag / widths[:, None]) ** 2
        return np.concatenate([1 / (1 + square), 2 ** -np.minimum(square, 60)])

    table, offsets = shapes(lags), np.linspace(-1, 1, 17)
    table[:, :16] = np.average([shapes(lags[:16] + offset) for offset in offsets], axis=0, weights=1 - np.abs(offsets))
    return _Trials(edges, transform.astype(np.float32), widths, table.astype(np.float32))


@dataclass(frozen=True, eq=False)
class _Power:
    """The transformed autocorrelation, in units in which the noise's is about one.

    Attributes:
        modes: How many independent values each bin averages.
        overlap: The autocorrelation of the weights, by which that of the scintles is multiplied.
        span: The burst's band, in channels.
    """

    trials: _Trials
    transform: np.ndarray
    power: np.ndarray
    noise: np.ndarray
    modes: np.ndarray
    overlap: np.ndarray
    span: float

    def excess_sigma(self) -> float:
        """How far the slowest ripples, however many, stand above the noise."""
        return float((np.cumsum(self.modes * (self.power / self.noise - 1)) / np.sqrt(np.cumsum(self.modes))).max())

    def models(self) -> np.ndarray:
        """What each trial adds to the power, with a modulation index of one."""
        return np.maximum((self.trials.shapes * self.overlap) @ self.transform, 0)


def _spectrum(own: OwnChannels, intensity: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The burst's S/N in each channel, the smooth fit's, and the noise's covariance between nearby channels."""
    data, sigma = own.aligned(intensity)
    prepared, template = own.prepared, own.template
    if prepared.baseline is not None:
        baseline = prepared.baseline[own.rows, own.window] / prepared.gain[own.rows, None]
        data -= baseline - baseline[:, own.off].mean(axis=1, keepdims=True)
    smooth = np.sqrt(np.vecdot(template, template), dtype=float) * np.isfinite(sigma)
    spectrum = np.vecdot(data[:, own.on], template) / (sigma * np.maximum(smooth, 1e-20))
    sums = own.off_pulse_sums(data) / sigma[:, None]
    sums = (sums - sums.mean(axis=0)).ravel()
    step = len(sums) // len(sigma)
    covariance = np.array([sums[lag * step :] @ sums[: len(sums) - lag * step] for lag in range(_NOISE_LAGS)])
    covariance /= len(sums)
    covariance *= np.abs(covariance) > 3 * covariance[0] / len(sums) ** 0.5
    baseline_share = own.burst_samples / np.count_nonzero(own.off)
    return spectrum, smooth * (spectrum @ smooth) / (smooth @ smooth), covariance * (1 + baseline_share)


def _within_edges(spectrum: np.ndarray, smooth: np.ndarray, freq_mhz: np.ndarray) -> np.ndarray:
    """The smooth fit made anew, and zero beyond a sharp edge of the emission, which would pass for scintles."""
    darkness = _DARK * smooth.max() - spectrum
    start, after = (int(np.append(0, np.cumsum(part)).argmax()) for part in (darkness, darkness[::-1]))
    lit = np.zeros(len(smooth), bool)
    lit[start : len(smooth) - after] = True
    smooth = smooth * lit
    if np.count_nonzero(smooth) < _MIN_CHANNELS:
        return smooth
    powers = np.vander((freq_mhz - freq_mhz[smooth.argmax()]) / np.ptp(freq_mhz), 3)
    for _ in range(8):
        weighted = powers.T * (smooth / (1 + smooth**2 + 0.1 * smooth.max() ** 2))
        step = np.linalg.lstsq(weighted * smooth @ powers, weighted @ (spectrum - smooth))[0]
        change = powers @ step * (smooth > 0)
        smooth = smooth * np.exp(change / max(np.abs(change).max(), 1))
    return smooth


def _power(own: OwnChannels, spectrum: np.ndarray, smooth: np.ndarray, covariance: np.ndarray) -> _Power | None:
    if not (smooth.max() > 0 and covariance[0] > 0):
        return None
    # Faint channels count by their S/N, bright ones alike, and the wings less, where the smooth fit is least sure.
    weight = smooth / (covariance[0] + smooth**2 + 0.1 * smooth.max() ** 2)
    weight /= np.sqrt(weight @ weight * covariance[0])
    response = weight * smooth
    place = np.rint((own.freq_mhz - own.freq_mhz[0]) / own.channel_mhz).astype(int)
    n_channels = 1 << int(place[-1]).bit_length()
    n_lit = float(response.sum() ** 2 / (response @ response))
    if n_lit < _MIN_CHANNELS or n_channels > 64 * len(place):
        return None
    span = max(float(np.sqrt(12 * np.cov(place, aweights=response, ddof=0))), n_lit)

    series = np.zeros((2, 2 * n_channels))
    series[:, place] = weight * (spectrum - smooth), response
    correlation, overlap = np.fft.irfft(np.abs(np.fft.rfft(series)) ** 2)[:, :n_channels].astype(np.float32)
    trials = _trials(n_channels)
    first = int(np.searchsorted(trials.edges, _SMOOTH_CYCLES / span))
    transform = trials.transform[:, first:]
    noise = np.maximum(covariance / covariance[0] @ transform[:_NOISE_LAGS], 0.3)
    modes = np.diff(trials.edges[first:]) * n_lit
    return _Power(trials, transform, np.maximum(correlation @ transform, 0), noise, modes, overlap, span)


def _fit(seen: _Power, models: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each model's squared modulation index and its chi-square, with a free level for what is white."""
    power, modes = seen.power.astype(float), seen.modes
    floor = (modes @ power**2) / (modes @ power) / _DYNAMIC_RANGE
    excess, expected = power - seen.noise, np.broadcast_to(power + seen.noise + floor, models.shape)
    for _ in range(5):
        weight = modes / expected**2
        weighted = weight * models
        total, mixed, square = weight.sum(axis=1), weighted.sum(axis=1), np.vecdot(weighted, models) + 1e-30
        level, along = weight @ excess, weighted @ excess
        white = np.clip((level * square - along * mixed) / (total * square - mixed**2 + 1e-300), 0, level / total)
        white = np.maximum(white, 0)
        variance = np.clip((along - white * mixed) / square, 0, _MAX_INDEX**2)
        expected = seen.noise + floor + white[:, None] + variance[:, None] * models
    return variance, 2 * ((power + floor) / expected + np.log(expected)) @ modes


def _least_shown(seen: _Power, models: np.ndarray) -> float | None:
    """The narrowest fully modulated scintles that would have shown, if any would."""
    n_widths = len(seen.trials.widths)
    contrast = models[:n_widths] / seen.noise
    shown = np.flatnonzero(2 * (contrast - np.log1p(contrast)) @ seen.modes > 2 * _DETECTION)
    if not shown.size or seen.trials.widths[shown[0]] > seen.span / _FEWEST_SCINTLES:
        return None
    return float(seen.trials.widths[shown[0]])


def measure_scintillation(waterfall: Waterfall, prepared: Prepared, measurement: Measurement) -> Scintillation | None:
    """At the waterfall's own resolution. None where the burst is too faint or narrow, or its structure too broad."""
    if measurement.snr < _MIN_SNR or len(waterfall.data) < _MIN_CHANNELS:
        return None
    own = OwnChannels.of(waterfall, prepared, measurement, n_off=48)
    if own is None or len(own.index) < _MIN_CHANNELS:
        return None
    spectrum, smooth, covariance = _spectrum(own, waterfall.data)
    seen = _power(own, spectrum, smooth, covariance)
    if seen is not None and seen.excess_sigma() < 3:
        return _unresolved(seen, own, _least_shown(seen, seen.models()))
    seen = seen and _power(own, spectrum, _within_edges(spectrum, smooth, own.freq_mhz), covariance)
    return None if seen is None else _fitted(seen, own)


def _fitted(seen: _Power, own: OwnChannels) -> Scintillation | None:
    """The median over the trials by their likelihood. The errors add the scatter of so few scintles."""
    models, widths = seen.models(), seen.trials.widths
    variance, chi2 = _fit(seen, np.vstack([models, np.zeros(models.shape[1])]))
    gain = (chi2[-1] - chi2[:-1]).reshape(2, -1) - [[0], [_GAUSSIAN_PENALTY]]
    gain[:, widths > 2 * seen.span / _FEWEST_SCINTLES] = -np.inf
    variance = variance[:-1].reshape(2, -1)
    chance = np.exp(0.5 * (gain - gain.max()))
    chance *= _WEAK_SHARE + np.exp(-0.5 * (np.log(variance + 1e-9) / _STRONG_SPREAD) ** 2)
    chance /= chance.sum()
    upper_edges = np.log(widths * _STEP**0.5)
    low, width, high, limit = np.exp(np.interp((0.16, 0.5, 0.84, 0.95), chance.sum(axis=0).cumsum(), upper_edges))
    index = float(np.sum(chance * np.sqrt(variance)))
    if gain.max() < _DETECTION / 2 or index < _MIN_INDEX:
        return _unresolved(seen, own, _least_shown(seen, models))
    if width < 1:
        return _unresolved(seen, own, limit)
    if gain.max() < _DETECTION or width > seen.span / _FEWEST_SCINTLES:
        return None
    width_mhz, sampling = float(width * own.channel_mhz), width / seen.span
    width_err = width_mhz * float(np.sqrt(np.log(high / low) ** 2 / 4 + sampling / 2))
    index_err = float(np.sqrt(np.sum(chance * (np.sqrt(variance) - index) ** 2) + 2 * index**2 * sampling))
    return Scintillation(width_mhz, width_err, False, index, index_err)


def _unresolved(seen: _Power, own: OwnChannels, limit: float | None) -> Scintillation | None:
    """An upper limit of so many channels, with the modulation from channel to channel where there is some."""
    if limit is None:
        return None
    limit_mhz, n_modes = max(float(limit), 1) * own.channel_mhz, float(seen.modes.sum())
    level, noise = (float(seen.modes @ part / seen.overlap[0]) / n_modes for part in (seen.power, seen.noise))
    variance = level - noise - 0.5 / int(own.off.sum())  # each channel was divided by a noise that is itself uncertain
    variance_err = level / n_modes**0.5
    if variance < max(4 * variance_err, _MIN_INDEX**2):
        return Scintillation(limit_mhz, None, True, None, None)
    return Scintillation(limit_mhz, None, True, variance**0.5, variance_err / (2 * variance**0.5))
