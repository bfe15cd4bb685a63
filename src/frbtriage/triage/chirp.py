"""Telling a transmitter's chirp from a dispersed pulse: it sweeps in a straight line, where dispersion curves.

Over a part of the band the two can match so well that a search reports the chirp at the DM of an FRB.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.prepare import Prepared

_N_BANDS = 32
_REACH, _SEARCHED = 160, 16  # pixels on either side of the burst, each about a quarter of its width
_TILTS = 12 * np.sinh(np.linspace(-5, 5, 61))  # pixels across the band: fine near 0, and up to 900
_WIDTHS = (2, 4, 8)
_CLEARLY, _BETTER = 50.0, 1.02  # a straight line must gain this much in S/N squared, and by this factor


def sweep_flags(prepared: Prepared, dm: float) -> tuple[Flag, ...]:
    """Whether a straight line through the raw data holds more of the pulse than any DM's sweep does, or as much."""
    curved, straight = track_powers(prepared, dm)
    if straight > max(curved + _CLEARLY, _BETTER * curved):
        return (Flag.CHIRP,)
    channels = prepared.box.channels
    is_narrow = 2 * (channels.stop - channels.start) <= len(prepared.data)
    return (Flag.SWEEP_UNCONFIRMED,) if is_narrow and _BETTER * straight >= curved else ()


@lru_cache(maxsize=1)  # the decision and the flags ask about the same burst
def track_powers(prepared: Prepared, dm: float) -> tuple[float, float]:
    """The S/N squared along the best dispersed track and along the best straight one. `dm` is the waterfall's."""
    box, step = prepared.box, max(prepared.box.width // 4, 1)
    n_bands = min(_N_BANDS, len(prepared.data))
    freq_mhz = np.interp(np.arange(n_bands) + 0.5, (0, n_bands), prepared.band_mhz)
    centre_mhz = float(prepared.freq_mhz[box.channels].mean())
    curve = delay_s(1, freq_mhz, centre_mhz) / (step * prepared.dt_s)
    tangent = (freq_mhz - centre_mhz) * np.interp(centre_mhz, freq_mhz, np.gradient(curve, freq_mhz))
    bow = (dm + prepared.dm_offset) * (tangent - curve)
    if not np.ptp(bow) > 2:
        return 0.0, 0.0
    windows = _boxcar_powers(prepared.bands_around_box(n_bands, _REACH, step))
    curved = _best_power(windows, 0 * bow, curve / np.ptp(curve))
    return curved, _best_power(windows, bow, tangent / np.ptp(tangent))


def _boxcar_powers(bands: np.ndarray) -> np.ndarray:
    """The S/N squared near each pixel, shaped (band, pixel, width, place). The last pixel is one of zeros."""
    powers, sums = np.zeros((len(bands), len(_WIDTHS), bands.shape[1] + 2 * _SEARCHED), np.float32), bands
    for row, width in enumerate(_WIDTHS):
        sums = sums[:, : -(width // 2)] + sums[:, width // 2 :]
        powers[:, row, width // 2 :][:, : sums.shape[1]] = np.maximum(sums, 0) ** 2 / width - 0.5
    return sliding_window_view(powers, 2 * _SEARCHED, axis=2).swapaxes(1, 2)


def _best_power(windows: np.ndarray, bow: np.ndarray, shape: np.ndarray) -> float:
    """The most S/N squared along `bow` plus any multiple of `shape`."""
    at = int(_powers(windows, bow + _TILTS[:, None] * shape).argmax())
    finer = np.linspace(_TILTS[max(at - 1, 0)], _TILTS[min(at + 1, len(_TILTS) - 1)], 21)
    return float(_powers(windows, bow + finer[:, None] * shape).max())


def _powers(windows: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """The S/N squared along each row of `delays`, summed over bands so that the spectrum does not matter."""
    starts = np.rint(np.clip(delays.T, -1e6, 1e6)).astype(int) + _REACH - _SEARCHED
    starts[(starts < 0) | (starts > 2 * (_REACH - _SEARCHED))] = -1
    return np.maximum(windows[np.arange(len(windows))[:, None], starts].sum(axis=0).max(axis=(1, 2)), 0)
