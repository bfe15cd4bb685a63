"""A quick search for scintles of any width, in the transform of the spectrum's autocorrelation.

Neighbouring lags of an autocorrelation share their errors. After a cosine transform the points are nearly independent
(Whittle's likelihood). The model passes through the same mask and weights as the data.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from frbtriage.measure.scintillation_spectrum import MIN_CHANNELS, Spectrum

FEWEST_SCINTLES = 8  # bandwidths within the burst's band; anything broader cannot be told from its own spectrum
DETECTION = 16.0  # in chi-square
_SMOOTH_CYCLES = 1.5  # over the burst's band: slower ripples went into the envelope
_MAX_INDEX = 1.25  # one, but for the scatter of few scintles
_DYNAMIC_RANGE = 50  # beyond it the fit would rest on what leaks through the mask
_STEP = 1.2  # between trial bandwidths


class Rough(NamedTuple):
    """What the search found. Widths are in channels.

    Attributes:
        gain: The fall in chi-square from a white spectrum to the best scintles.
        widest: The width's 95% upper limit.
        correlation: The best scintles' autocorrelation at each lag.
    """

    gain: float
    width: float
    widest: float
    modulation: float
    correlation: np.ndarray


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
class Power:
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

    @classmethod
    def of(cls, spectrum: Spectrum) -> "Power | None":
        """None if the burst lights too few channels."""
        envelope, covariance, place = spectrum.envelope, spectrum.covariance, spectrum.place
        if not (envelope.max() > 0 and covariance[0] > 0):
            return None
        # Faint channels count by their S/N, bright ones alike, and the wings less, where the envelope is least sure.
        weight = envelope / (covariance[0] + envelope**2 + 0.1 * envelope.max() ** 2)
        weight /= np.sqrt(weight @ weight * covariance[0])
        response = weight * envelope
        n_channels = 1 << int(place[-1]).bit_length()
        n_lit = float(response.sum() ** 2 / (response @ response))
        if n_lit < MIN_CHANNELS or n_channels > 64 * len(place):
            return None
        span = max(float(np.sqrt(12 * np.cov(place, aweights=response, ddof=0))), n_lit)

        series = np.zeros((2, 2 * n_channels))
        series[:, place] = weight * (spectrum.snr - envelope), response
        correlation, overlap = np.fft.irfft(np.abs(np.fft.rfft(series)) ** 2)[:, :n_channels].astype(np.float32)
        trials = _trials(n_channels)
        first = int(np.searchsorted(trials.edges, _SMOOTH_CYCLES / span))
        transform = trials.transform[:, first:]
        noise = np.maximum(covariance / covariance[0] @ transform[: len(covariance)], 0.3)
        modes = np.diff(trials.edges[first:]) * n_lit
        return cls(trials, transform, np.maximum(correlation @ transform, 0), noise, modes, overlap, span)

    def excess_sigma(self) -> float:
        """How far the slowest ripples, however many, stand above the noise."""
        return float((np.cumsum(self.modes * (self.power / self.noise - 1)) / np.sqrt(np.cumsum(self.modes))).max())

    def white_variance(self) -> tuple[float, float]:
        """The squared modulation index from channel to channel, and its error."""
        n_modes = float(self.modes.sum())
        level, noise = (float(self.modes @ part / self.overlap[0]) / n_modes for part in (self.power, self.noise))
        return level - noise, level / n_modes**0.5

    def least_shown(self) -> float | None:
        """The narrowest fully modulated scintles that would have shown, if any would."""
        widths = self.trials.widths
        contrast = self._models(self.trials.shapes[: len(widths)]) / self.noise
        shown = np.flatnonzero(2 * (contrast - np.log1p(contrast)) @ self.modes > 2 * DETECTION)
        return float(widths[shown[0]]) if shown.size and widths[shown[0]] <= self.span / FEWEST_SCINTLES else None

    def search(self) -> Rough:
        """The medians over the trials, by their likelihood."""
        widths, shapes = self.trials.widths, self.trials.shapes
        variance, chi2 = self._fit(np.vstack([self._models(shapes), np.zeros(len(self.power))]))
        gain = (chi2[-1] - chi2[:-1]).reshape(2, -1)
        gain[:, widths > 2 * self.span / FEWEST_SCINTLES] = -np.inf
        chance = np.exp(0.5 * (gain - gain.max())) * index_prior(np.sqrt(variance[:-1] + 1e-9)).reshape(2, -1)
        chance /= chance.sum()
        width, widest = np.exp(np.interp((0.5, 0.95), chance.sum(axis=0).cumsum(), np.log(widths * _STEP**0.5)))
        index, best = float(chance.ravel() @ np.sqrt(variance[:-1])), gain.argmax()
        return Rough(float(gain.max()), float(width), float(widest), index, variance[best] * shapes[best])

    def _models(self, shapes: np.ndarray) -> np.ndarray:
        """What each shape adds to the power, with a modulation index of one."""
        return np.maximum((shapes * self.overlap) @ self.transform, 0)

    def _fit(self, models: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each model's squared modulation index and its chi-square, with a free level for what is white."""
        power, modes = self.power.astype(float), self.modes
        floor = (modes @ power**2) / (modes @ power) / _DYNAMIC_RANGE
        excess, expected = power - self.noise, np.broadcast_to(power + self.noise + floor, models.shape)
        for _ in range(5):
            weight = modes / expected**2
            weighted = weight * models
            total, mixed, square = weight.sum(axis=1), weighted.sum(axis=1), np.vecdot(weighted, models) + 1e-30
            level, along = weight @ excess, weighted @ excess
            white = np.clip((level * square - along * mixed) / (total * square - mixed**2 + 1e-300), 0, level / total)
            white = np.maximum(white, 0)
            variance = np.clip((along - white * mixed) / square, 0, _MAX_INDEX**2)
            expected = self.noise + floor + white[:, None] + variance[:, None] * models
        return variance, 2 * ((power + floor) / expected + np.log(expected)) @ modes


def index_prior(index: np.ndarray, spread: float = 0.25) -> np.ndarray:
    """Over ln(index). Most scintillation is strong, with an index of one, and none is stronger."""
    return 0.05 * (index < _MAX_INDEX) + np.exp(-0.5 * (np.log(index) / spread) ** 2)
