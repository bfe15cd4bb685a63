"""A coarse look at every DM, to say why a burst was not where it was expected. It is no blind search."""

import math
from typing import NamedTuple

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.noise import lower_sigma, running_median
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.prepare import Prepared

MAX_SAMPLES = 1024
_MAX_CHANNELS = 256
_LONG = 400  # samples
_SNR = 8.0  # there are a million trials, in data that are not cleaned


class Sweep(NamedTuple):
    """A dispersed pulse, and for comparison the best S/N of the same image without dedispersion."""

    time_s: float
    dm: float
    width_s: float
    snr: float
    snr_as_it_is: float


def still_dispersed(waterfall: Waterfall, prepared: Prepared) -> str:
    """A word for the user if an array without a DM holds a sweep much brighter than what was found in it as it is.

    A sweep shows there as nothing, as a patch in part of the band or as a DM far off, so no other array is looked at.
    """
    lit = prepared.box.channels
    is_whole = prepared.snr >= BURST_SNR and 4 * (lit.stop - lit.start) >= len(prepared.freq_mhz)
    is_aligned = np.ptp(prepared.shifts) < 2 * prepared.box.width
    if waterfall.dm is not None or waterfall.data.shape[1] < _LONG or (is_whole and is_aligned):
        return ""
    found = best_sweep(waterfall.data, waterfall.freq_mhz, waterfall.dt_s)
    if found is None or found.snr < 2 * found.snr_as_it_is:
        return ""
    if delay_s(found.dm, waterfall.freq_mhz[0], waterfall.freq_mhz[-1]) < 4 * found.width_s:
        return ""
    return (
        f"the data seem not to be dedispersed: a pulse at {waterfall.start_s + found.time_s:.3f} s is swept by a DM "
        f"near {found.dm:.4g}; give its DM with `dm`"
    )


def best_sweep(image: np.ndarray, freq_mhz: np.ndarray, dt_s: float) -> Sweep | None:
    """The brightest pulse at any DM whose sweep fits in a (frequency, time) image, if there is a clear one.

    Rows ascend in frequency. The time counts from the first sample, and the DM from the image's own.
    """
    factor, merged = -(-image.shape[1] // MAX_SAMPLES), -(-len(image) // _MAX_CHANNELS)
    rows = _standardised(_binned(_standardised(_binned(image, factor)).T, merged).T)
    freq_mhz, dt_s = _binned(freq_mhz[None], merged)[0], dt_s * factor
    if rows.shape[1] < 64 or not (n_live := np.count_nonzero(rows.any(axis=1))):
        return None
    lag = delay_s(1, freq_mhz[::-1], freq_mhz[-1])
    sums, best = _sums_along_sweeps(rows[::-1], lag * (rows.shape[1] - 1) / lag[-1]), None
    as_it_is = 0.0
    for width in (1, 2, 4, 8):
        sums = sums if width == 1 else sums[:, : -width // 2] + sums[:, width // 2 :]
        sweep, start = divmod(int(sums.argmax()), sums.shape[1])
        noise = max((n_live * width) ** 0.5, float(lower_sigma(sums[sweep, : max(sums.shape[1] - sweep, 32)])))
        as_it_is = max(as_it_is, float(sums[0].max()) / noise)
        if (snr := float(sums[sweep, start]) / noise) > (best.snr if best else _SNR):
            best = Sweep((start + width / 2) * dt_s, sweep * dt_s / lag[-1], width * dt_s, snr, 0.0)
    return best and best._replace(snr_as_it_is=as_it_is)


def _binned(image: np.ndarray, factor: int) -> np.ndarray:
    length = image.shape[1] // factor
    return image[:, : length * factor].reshape(len(image), length, factor).mean(axis=2)


def _standardised(image: np.ndarray) -> np.ndarray:
    """Each row less its baseline, with unit variance, which caps RFI. What is masked becomes zero."""
    present = np.isfinite(image)
    level = np.where(present, image, 0).sum(axis=1, dtype=float) / np.maximum(present.sum(axis=1), 1)
    image = np.where(present, image - level[:, None], 0)
    if image.shape[1] >= 128:
        image -= running_median(image, 128) * present
    spread = image.std(axis=1, keepdims=True)
    return np.divide(image, spread, out=np.zeros_like(image), where=spread > 1e-6 * np.abs(level[:, None])).astype("f4")


def _sums_along_sweeps(rows: np.ndarray, lag: np.ndarray) -> np.ndarray:
    """Sums shaped (sweep, start), for every sweep up to that of `lag`: Zackay and Ofek's fast DM transform."""
    if len(rows) == 1:
        return rows
    half, length = len(rows) // 2, rows.shape[1]
    upper, lower = _sums_along_sweeps(rows[:half], lag[:half]), _sums_along_sweeps(rows[half:], lag[half:])
    share = np.arange((most := math.ceil(lag[-1] - lag[0])) + 1) / max(most, 1)
    in_upper, in_lower = (np.rint(share * (len(part) - 1)).astype(int) for part in (upper, lower))
    padded = np.zeros((len(lower), 2 * length), lower.dtype)
    padded[:, :length] = lower
    delayed = np.ndarray((len(lower), length + 1, length), padded.dtype, padded, 0, (*padded.strides, padded.itemsize))
    return upper[in_upper] + delayed[in_lower, np.minimum(np.rint(share * (lag[half] - lag[0])).astype(int), length)]
