"""Candidate cut-outs in the HDF5 layout of `your` and FETCH, whose attributes describe the file that they came from.

`your_candmaker.py` bins time by half the candidate's `width`, and `Candidate.save_h5` does not. Neither says so.
"""

import math
from dataclasses import dataclass

import h5py
import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.core.noise import robust_sigma
from frbtriage.core.options import Options
from frbtriage.core.thresholds import FAINT_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.io import datasets, observed
from frbtriage.io.headers import count, number, required

_USUAL_LENGTH = 256  # what FETCH's networks take
_BOXCARS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)


@dataclass(frozen=True)
class _Pulse:
    """A boxcar's centre and width, in the array's samples."""

    centre: float
    width: int


def read(file: h5py.File, options: Options) -> Waterfall:
    """Read `data_freq_time`."""
    data = np.ascontiguousarray(datasets.intensity(file, "data_freq_time", time_first=True))
    keys, n_samples = dict(file.attrs), data.shape[1]
    n_channels, foff_mhz, fch1_mhz = count(keys, "nchans"), required(keys, "foff"), required(keys, "fch1")
    freq_mhz = fch1_mhz + foff_mhz * ((np.arange(len(data)) + 0.5) * n_channels / len(data) - 0.5)
    tsamp_s, width, dm = required(keys, "tsamp"), number(keys.get("width")), number(keys.get("dm"))
    low_mhz, high_mhz = sorted([fch1_mhz, fch1_mhz + foff_mhz * (n_channels - 1)])
    sweep_s = float(delay_s(dm or 0, low_mhz, high_mhz))
    # `your` reads the sweep and a width on either side of the candidate, and more if that is too short for FETCH.
    n_lead = sweep_s / tsamp_s + (width or 1)
    n_read = max(2 * n_lead, _USUAL_LENGTH * max((width or 1) / 2, 1))

    pulse = _pulse(data)
    factor, is_sure = _binning(data, width, n_read, pulse)
    if not is_sure and options.dt_s and math.isclose(given := options.dt_s / tsamp_s, round(given), rel_tol=1e-3):
        factor, is_sure = round(given), True
    dt_s = tsamp_s * factor

    # It dedisperses to the first channel, even if that is the lowest.
    place = n_samples // 2 + (sweep_s / dt_s if foff_mhz > 0 and "native_tsamp" in keys else 0)
    # Some versions lengthen the stretch only at its end, which leaves the candidate off centre.
    early = place - (n_read / 2 - n_lead) / factor
    if pulse and abs(pulse.centre - early) < min(
        abs(pulse.centre - place), 2 + max(pulse.width, (width or 1) / factor)
    ):
        place = early

    time_s = number(keys.get("tcand"))
    position = observed.pointing(number(keys.get("ra_deg")), number(keys.get("dec_deg"))) if "ra_deg" in keys else None
    waterfall = Waterfall(
        data,
        freq_mhz,
        dt_s,
        dm=dm,
        start_s=0.0 if time_s is None else time_s - place * dt_s,
        expected_s=time_s,
        observation=observed.from_sigproc(keys | {"tstart": None} if time_s is None else keys, position),
        flags=(Flag.BARYCENTRIC,) * observed.is_barycentric(keys),
    )
    return waterfall.smeared_in(foff_mhz) if is_sure else waterfall.flagged(Flag.DT_UNCERTAIN)


def _binning(data: np.ndarray, width: float | None, n_read: float, pulse: _Pulse | None) -> tuple[int, bool]:
    """How many of the original's samples make one, and whether that is sure. `n_read` is how many `your` reads."""
    factor, n_samples = max(round(width or 1) // 2, 1), data.shape[1]
    if width is None or not width.is_integer():  # another program made the file
        return factor, False
    if factor == 1:
        return 1, True
    finite = data[np.isfinite(data)].astype(float)
    if finite.size and abs(finite.std() - 1) < 1e-4 and abs(np.median(finite)) < 1e-4:  # as the script leaves them
        # Others normalise too. Binning by two or three changes a pulse too little to tell.
        looks_unbinned = pulse is not None and factor >= 4 and 0.75 * width <= pulse.width <= 2 * width
        return factor, not (looks_unbinned and n_samples == _USUAL_LENGTH)
    never_averaged = data.dtype.kind == "f" and np.array_equal(finite, np.rint(finite))
    if never_averaged or abs(n_samples - n_read) < 2 + 1e-3 * n_read:
        return 1, True
    by_length = factor if n_samples == _USUAL_LENGTH or abs(n_samples - n_read / factor) < 2 else 1
    # Binned as the script does it, the pulse is about two samples wide, and otherwise about `width`.
    if pulse is not None and pulse.width <= min(3, width / 4):
        return factor, by_length == factor
    if pulse is not None and pulse.width >= max(0.6 * width, 6 if by_length == 1 else 12):
        return 1, by_length == 1
    fits_unbinned = pulse is not None and pulse.width >= max(0.6 * width, 3)
    # Any stretch can be cropped to the usual length, so that length needs a pulse to bear it out.
    return by_length, by_length == factor and not fits_unbinned and (pulse is not None or n_samples != _USUAL_LENGTH)


def _pulse(data: np.ndarray) -> _Pulse | None:
    """The best boxcar of the band's sum, if it is clear."""
    data = np.nan_to_num(data.astype(np.float32), nan=0, posinf=0, neginf=0)
    profile = data.sum(axis=0, dtype=float)
    noise = float(robust_sigma(np.diff(profile))) / 2**0.5
    total = np.cumsum(np.r_[0, profile - np.median(profile)])
    best_snr, best = FAINT_SNR * noise, None
    for width in (width for width in _BOXCARS if width <= len(profile) // 4):
        sums = (total[width:] - total[:-width]) / width**0.5
        if sums[first := int(sums.argmax())] > best_snr:
            best_snr, best = sums[first], _Pulse(first + width / 2, width)
    return best
