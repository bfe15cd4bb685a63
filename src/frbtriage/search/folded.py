"""The pulse in a folded archive."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Fold, Recording
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.plumbing.errors import InputError
from frbtriage.search import align
from frbtriage.search.peak import brightness, peak


def burst(recording: Recording, fold: Fold, options: Options) -> Waterfall:
    """The turn at `options.time_s`, or else the one with the brightest pulse."""
    n_rows = recording.n_samples // fold.n_bins
    if n_rows == 1:
        return _centred(_turn(recording, fold, 0, options))
    rows = range(n_rows) if options.time_s is None else [max(bisect_right(fold.starts_s, options.time_s) - 1, 0)]
    if (options.time_s or 0) > (end_s := fold.starts_s[n_rows - 1] + fold.row_s):
        raise InputError(f"the time {options.time_s:g} s is outside the file, which lasts {end_s:.6g} s")
    return _centred(max((_turn(recording, fold, row, options) for row in rows), key=brightness))


def _turn(recording: Recording, fold: Fold, row: int, options: Options) -> Waterfall:
    """One row, dedispersed. The header's DM and its record of dedispersion can be stale, so the pulse has a say."""
    bins = row * fold.n_bins, (row + 1) * fold.n_bins
    data = np.ascontiguousarray(recording.spectra(*bins).T)
    stokes = None if recording.stokes is None else recording.stokes(*bins).swapaxes(1, 2)
    if options.mask is not None:
        data[options.mask.of(recording.freq_mhz)] = np.nan
    turn = Waterfall(
        data,
        recording.freq_mhz,
        recording.dt_s,
        dm=fold.dm,
        start_s=fold.starts_s[row],
        stokes=stokes,
        in_jy=recording.in_jy,
    )
    if fold.dm is not None:
        rotated = align.shifted(turn, fold.dm, wrap=True)
        stated, other = (turn, rotated) if fold.is_dedispersed else (rotated, turn)
        turn = other.flagged(Flag.STALE_HEADER) if align.is_brighter(other, stated) else stated
    return turn if options.dm is None else align.at_dm(turn, options.dm, wrap=True)


def _centred(turn: Waterfall) -> Waterfall:
    """Rotate a pulse that lies across the end of the turn to the middle."""
    n_bins, pulse = turn.data.shape[1], peak(turn)
    if pulse.snr < BURST_SNR or n_bins / 5 < pulse.centre < n_bins * 4 / 5:
        return turn
    step = n_bins // 2 - int(pulse.centre)
    stokes = None if turn.stokes is None else np.roll(turn.stokes, step, axis=2)
    return replace(turn, data=np.roll(turn.data, step, axis=1), stokes=stokes, start_s=turn.start_s - step * turn.dt_s)
