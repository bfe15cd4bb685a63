"""What a DM or a time means for data that may be dedispersed already: the data decide, and a flag tells."""

from dataclasses import replace

import numpy as np

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.flags import Flag
from frbtriage.core.thresholds import BURST_SNR, SEARCH_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.search.cutout import TIME_TOLERANCE_S, without_others
from frbtriage.search.peak import brightness, peak

_CLEAR_GAIN = 1.05


def shifted(waterfall: Waterfall, dm_step: float, *, wrap: bool = False) -> Waterfall:
    """Dedisperse by `dm_step` more, about the top of the band. Folded data `wrap` round; others are masked."""
    shifts = np.rint(delay_s(dm_step, waterfall.freq_mhz, waterfall.freq_mhz[-1]) / waterfall.dt_s)
    return replace(waterfall, data=shift_channels(waterfall.data, shifts, fill=np.nan, wrap=wrap))


def is_brighter(trial: Waterfall, than: Waterfall) -> bool:
    """Whether `trial` shows a burst, and clearly better."""
    return (snr := brightness(trial)) > SEARCH_SNR and snr > _CLEAR_GAIN * brightness(than)


def at_dm(waterfall: Waterfall, dm: float, *, wrap: bool = False) -> Waterfall:
    """Apply a user's DM to data that are taken to be dedispersed, unless it would smear the burst."""
    known = waterfall.dm is not None
    step = dm - (waterfall.dm or 0)
    if abs(delay_s(step, waterfall.freq_mhz[0], waterfall.freq_mhz[-1])) < waterfall.dt_s / 2:
        return waterfall if known else replace(waterfall, dm=dm)
    trial = replace(shifted(waterfall, step, wrap=wrap), dm=dm)
    if is_brighter(trial, waterfall):
        return trial.flagged(Flag.DM_APPLIED)
    return waterfall.flagged(Flag.DM_UNUSED) if known else replace(waterfall, dm=dm)


def at_time(waterfall: Waterfall, time_s: float) -> Waterfall:
    """Keep the burst at a user's time, if the waterfall has one there."""
    if 0 <= time_s - waterfall.start_s <= waterfall.data.shape[1] * waterfall.dt_s:
        trial = without_others(waterfall, time_s, TIME_TOLERANCE_S)
        if trial is waterfall or peak(trial).snr >= BURST_SNR:
            return trial
    return waterfall.flagged(Flag.TIME_UNUSED)
