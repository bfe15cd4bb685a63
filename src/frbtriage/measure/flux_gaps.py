"""What masked and noisy channels hold, by kriging: the best linear guess from the channels around them."""

from typing import NamedTuple

import numpy as np

from frbtriage.measure.measurement import Measurement
from frbtriage.measure.scintillation import Scintillation
from frbtriage.measure.scintillation_spectrum import envelope_of, lit_channels
from frbtriage.prepare import Prepared

_MOST_UNSEEN = 3.0  # how much brighter than any unmasked channel the fit may make a masked edge of the band
_USUAL_SCINTLES = 30  # bandwidths in the band, for a patchy spectrum whose own is not known
_PATCHY = 0.3  # a modulation above which the fit's spectrum may follow the scintles
_ENVELOPE_ERROR = np.array([0.5, 0.5, 30])  # in curvature and slope over its rms frequency, and in scale
_ROUGHNESS = 0.15  # of the envelope's peak: no row is trusted better, or a bright burst's gaps would ring
_PERIOD = 1.5  # of the scintles' Fourier series, in bands, so that the band's ends are apart
_E_FOLDS = 7  # by which their power has fallen at the series' end


class FilledBand(NamedTuple):
    """The rows' fluences times `weights` sum to the whole band's, but for a relative `error` and the noise."""

    weights: np.ndarray
    error: float


def filled_band(
    prepared: Prepared,
    measurement: Measurement,
    scintles: Scintillation | None,
    jy_per_unit: np.ndarray,
    on: np.ndarray,
) -> FilledBand:
    """For the burst in the samples that are `on`."""
    seen = prepared.weight.astype(float) ** 2
    if seen.min() >= 1:
        return FilledBand(seen, 0.0)
    index, width = measurement.modulation, len(seen) / _USUAL_SCINTLES
    if scintles and scintles.modulation_index:
        index, width = scintles.modulation_index, scintles.scintillation_mhz / np.diff(prepared.freq_mhz).mean()
        width /= 2 if scintles.scintillation_is_limit else 1
    n_on = np.count_nonzero(on)
    envelope = _envelope(prepared, measurement, on, patchy=index > _PATCHY)
    patterns = envelope[:, None] * np.hstack([_bends(envelope), index * _ripples(len(seen), width)])
    weighted = patterns * (seen / (n_on + seen * (_ROUGHNESS * envelope.max()) ** 2))[:, None]
    normal = patterns.T @ weighted + np.eye(patterns.shape[1])
    weights = seen + weighted @ np.linalg.solve(normal, (1 - seen) * jy_per_unit @ patterns) / jy_per_unit
    return FilledBand(weights, float(np.linalg.norm((weights - 1) * jy_per_unit @ patterns) / (envelope @ jy_per_unit)))


def _envelope(prepared: Prepared, measurement: Measurement, on: np.ndarray, *, patchy: bool) -> np.ndarray:
    """Each row's fluence without scintles."""
    fitted, live = measurement.burst.spectra(prepared.freq_mhz).sum(axis=0), prepared.weight > 0
    if patchy:
        noise = np.count_nonzero(on) ** 0.5
        snr = prepared.data[:, on].sum(axis=1) / np.where(live, prepared.weight, 1) / noise
        if (lit := lit_channels(snr, np.flatnonzero(live))).size:
            return noise * envelope_of(snr, prepared.freq_mhz, lit, fitted, len(measurement.components))
    first, last = np.flatnonzero(live)[[0, -1]]
    envelope = np.minimum(fitted, _MOST_UNSEEN * fitted[live].max())
    envelope[first:last] = fitted[first:last]
    return envelope


def _bends(envelope: np.ndarray) -> np.ndarray:
    """Shaped (row, pattern): the ways in which the envelope may be wrong, each at one sigma."""
    offset = np.arange(len(envelope)) - np.average(np.arange(len(envelope)), weights=envelope)
    return np.vander(offset / np.sqrt(np.average(offset**2, weights=envelope) + 1), 3) * _ENVELOPE_ERROR


def _ripples(n_rows: int, width: float) -> np.ndarray:
    """The same for fully modulated scintles, whose autocorrelation is a Lorentzian of this half width."""
    step = 1 / (_PERIOD * n_rows)
    delay = np.arange(step / 2, min(_E_FOLDS / (2 * np.pi * width), 0.5), step)
    amplitude = np.sqrt(2 * np.pi * width * step * np.exp(-2 * np.pi * width * delay))
    phase = np.outer(np.arange(n_rows), 2 * np.pi * delay).astype(np.float32)
    return np.hstack([amplitude * np.cos(phase), amplitude * np.sin(phase)])
