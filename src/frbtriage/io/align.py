"""What a DM or a time means for data that may be dedispersed already: the data decide, and a flag tells."""

from dataclasses import replace

import numpy as np

from frbtriage.dispersion import delay_s
from frbtriage.io.peak import BURST_SNR, brightness, peak
from frbtriage.io.raw import TIME_TOLERANCE_S, without_others
from frbtriage.waterfall import Waterfall

_CLEAR_SNR = 7.0
_CLEAR_GAIN = 1.05


def shifted(waterfall: Waterfall, dm_step: float, *, wrap: bool = False) -> Waterfall:
    """Dedisperse by `dm_step` more, about the top of the band. Folded data `wrap` round; others are masked."""
    data, n_samples = waterfall.data, waterfall.data.shape[1]
    shifts = np.rint(delay_s(dm_step, waterfall.freq_mhz, waterfall.freq_mhz[-1]) / waterfall.dt_s)
    if wrap:
        padded, starts = np.tile(data, 2), shifts % n_samples
    else:
        before, after = (int(np.clip(reach, 0, n_samples)) for reach in (-shifts.min(), shifts.max()))
        padded = np.pad(data, ((0, 0), (before, after)), constant_values=np.nan)
        starts = before + np.clip(shifts, -before, after)
    windows = np.lib.stride_tricks.sliding_window_view(padded, n_samples, axis=1)
    return replace(waterfall, data=windows[np.arange(len(data)), starts.astype(int)])


def is_brighter(trial: Waterfall, than: Waterfall) -> bool:
    """Whether `trial` shows a burst, and clearly better."""
    return (snr := brightness(trial)) > _CLEAR_SNR and snr > _CLEAR_GAIN * brightness(than)


def at_dm(waterfall: Waterfall, dm: float, *, wrap: bool = False) -> Waterfall:
    """Apply a user's DM to data that are taken to be dedispersed, unless it would smear the burst."""
    known = waterfall.dm is not None
    step = dm - (waterfall.dm or 0)
    if abs(delay_s(step, waterfall.freq_mhz[0], waterfall.freq_mhz[-1])) < waterfall.dt_s / 2:
        return waterfall if known else replace(waterfall, dm=dm)
    trial = replace(shifted(waterfall, step, wrap=wrap), dm=dm)
    if is_brighter(trial, waterfall):
        return replace(trial, flags=(*waterfall.flags, "dm_applied"))
    return replace(waterfall, flags=(*waterfall.flags, "dm_unused")) if known else replace(waterfall, dm=dm)


def at_time(waterfall: Waterfall, time_s: float) -> Waterfall:
    """Keep the burst at a user's time, if the waterfall has one there."""
    if 0 <= time_s - waterfall.start_s <= waterfall.data.shape[1] * waterfall.dt_s:
        trial = without_others(waterfall, time_s, TIME_TOLERANCE_S)
        if trial is waterfall or peak(trial).snr >= BURST_SNR:
            return trial
    return replace(waterfall, flags=(*waterfall.flags, "time_unused"))
