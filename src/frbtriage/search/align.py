"""What a DM or a time means for data that may be dedispersed already: the data decide, and a flag tells."""

from dataclasses import replace
from functools import partial

import numpy as np

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.thresholds import BURST_SNR, SEARCH_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.search.peak import brightness, peak

TIME_TOLERANCE_S = 0.1  # searches differ this much in what they call a burst's time
_CLEAR_GAIN = 1.05


def as_asked(waterfall: Waterfall, options: Options) -> Waterfall:
    """The waterfall at the user's DM and time, as far as it bears them out."""
    if options.dm is not None:
        waterfall = at_dm(waterfall, options.dm)
    return waterfall if options.time_s is None else _at_time(waterfall, options.time_s, options.time_error_s or 0)


def shifted(waterfall: Waterfall, dm_step: float, *, wrap: bool = False) -> Waterfall:
    """Dedisperse by `dm_step` more, about the top of the band. Folded data `wrap` round; others are masked."""
    shifts = np.rint(delay_s(dm_step, waterfall.freq_mhz, waterfall.freq_mhz[-1]) / waterfall.dt_s)
    move = partial(shift_channels, shifts=shifts, fill=np.nan, wrap=wrap)
    stokes = None if waterfall.stokes is None else move(waterfall.stokes)
    return replace(waterfall, data=move(waterfall.data), stokes=stokes)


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


def _at_time(waterfall: Waterfall, time_s: float, error_s: float) -> Waterfall:
    """Point the preparation at a user's time, unless the waterfall has its burst somewhere else."""
    if -error_s <= time_s - waterfall.start_s <= waterfall.data.shape[1] * waterfall.dt_s + error_s:
        trial = replace(waterfall, expected_s=time_s)
        found = peak(trial)
        distance_s = abs(waterfall.start_s + found.centre * waterfall.dt_s - time_s) - found.width * waterfall.dt_s / 2
        if distance_s <= TIME_TOLERANCE_S + error_s if found.snr >= BURST_SNR else brightness(waterfall) < BURST_SNR:
            return trial
    return waterfall.flagged(Flag.TIME_UNUSED)
