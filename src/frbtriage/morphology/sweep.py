"""What a candidate's S/N does against DM, and whether its sweep is that of dispersion."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.core.waterfall import Waterfall
from frbtriage.prepare import Prepared

_N_BANDS = 16
_REACH = 96  # pixels on either side of the burst, each about half its width
_SEARCHED = 12
_STEPS = np.geomspace(1.5, _REACH - _SEARCHED, 16)
_SWEEPS = np.concatenate([[0], _STEPS, -_STEPS])  # pixels across the band
_BOWS = np.concatenate([_STEPS[1:11:2], -_STEPS[1:11:2]])


class Sweep(NamedTuple):
    """Each is of order one. The first five are zero where the DM is unknown; gains are logs of a ratio of S/N.

    Attributes:
        dispersed: The sweep that the whole DM makes across the burst's own band, in widths.
        dm_share: The refined DM over the data's.
        zero_dm_gain: The gain from undoing the dedispersion.
        best_gain, best_sweep: The gain at the best DM, and that DM's further sweep.
        bow_gain: The further gain from a sweep that is not quadratic.
    """

    dm_known: float
    log_dm: float
    dispersed: float
    dm_share: float
    zero_dm_gain: float
    best_gain: float
    best_sweep: float
    bow_gain: float


def telling_dm(waterfall: Waterfall) -> float | None:
    """The waterfall's DM, where a sweep can be set against it.

    Zero says nothing, since that is how dedispersed data are often read. Nor does any DM without a sure time axis.
    """
    return None if Flag.DT_UNCERTAIN in waterfall.flags else waterfall.dm or None


def _peak_snr(bands: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """The highest S/N near the middle of `bands` once each row of `delays` is taken out."""
    windows = sliding_window_view(bands, 2 * _SEARCHED, axis=1)
    starts = np.rint(delays).astype(int) + _REACH - _SEARCHED
    inside = (starts >= 0) & (starts < windows.shape[1])
    sums = (inside[:, None].astype(np.float32) @ windows[np.arange(len(bands)), starts * inside])[:, 0]
    return np.maximum((sums[:, 1:] + sums[:, :-1]).max(axis=1) / (2 * len(bands)) ** 0.5, 2)


@lru_cache(maxsize=1)  # the network and the decision ask about the same burst
def measure_sweep(prepared: Prepared, dm: float | None) -> Sweep:
    """`dm` is the waterfall's `telling_dm`."""
    box, freq_mhz, step = prepared.box, prepared.freq_mhz, max(prepared.box.width // 2, 1)
    n_bands = min(_N_BANDS, len(prepared.data))
    bands = prepared.bands_around_box(n_bands, _REACH, step)
    centres_mhz = np.interp(np.arange(n_bands) + 0.5, (0, n_bands), prepared.band_mhz)
    lit_mhz = freq_mhz[box.channels]
    pixels = delay_s(1, centres_mhz, float(lit_mhz.mean())) / (step * prepared.dt_s)
    shape = pixels / np.ptp(pixels)

    total_dm = (dm or 0) + prepared.dm_offset
    snr = _peak_snr(bands, np.vstack([_SWEEPS[:, None] * shape, np.clip(-total_dm * pixels, -1e6, 1e6)]))
    best = int(snr[:-1].argmax())
    place = np.linspace(-1, 1, n_bands) - np.interp(lit_mhz.mean(), prepared.band_mhz, (-1, 1))
    bowed = _peak_snr(bands, _SWEEPS[best] * shape + _BOWS[:, None] * place**2).max()
    found = np.log(snr[best] / snr[0]) * 2, np.arcsinh(_SWEEPS[best] / 4) / 2, np.log(bowed / snr[best]) * 3
    if not dm:
        return Sweep(0, 0, 0, 0, 0, *found)
    widths = float(delay_s(total_dm, lit_mhz[0], lit_mhz[-1])) / (box.width * prepared.dt_s)
    known = np.arcsinh(total_dm / 5) / 3, np.arcsinh(widths) / 3, np.clip(total_dm / dm, -1, 2)
    return Sweep(1, *known, np.log(snr[-1] / snr[0]) / 2, *found)
