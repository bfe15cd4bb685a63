"""Fold-mode PSRFITS, as single-pulse archives are kept."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from frbtriage.errors import InputError
from frbtriage.io import align
from frbtriage.io.headers import count, number, required
from frbtriage.io.options import Options
from frbtriage.io.peak import BURST_SNR, brightness, peak
from frbtriage.io.psrfits import Subints
from frbtriage.io.psrfits_search import stream
from frbtriage.io.raw import burst
from frbtriage.waterfall import Waterfall, check_shape


def read(path: Path, options: Options) -> Waterfall:
    """Read the turn at `options.time_s`, or else the one with the brightest pulse."""
    with path.open("rb") as file:
        subints = Subints(file, options)
        n_bins, n_rows = count(subints.header, "NBIN"), subints.table.n_rows
        if n_bins == 1:  # search mode, although OBS_MODE does not say so
            return burst(stream(subints), options)
        check_shape(subints.n_channels, n_bins)
        period_s = _period_s(subints, n_bins)
        if n_rows == 1:
            return _centred(_turn(subints, 0, n_bins, period_s, options))
        row_s = max(_first_value(subints, "TSUBINT") or 0, period_s)
        rows = range(n_rows) if options.time_s is None else [int(options.time_s / row_s)]
        if rows[-1] >= n_rows:
            raise InputError(f"the time {options.time_s:g} s is outside the file, which lasts {n_rows * row_s:.6g} s")
        turns = (replace(_turn(subints, row, n_bins, period_s, options), start_s=row * row_s) for row in rows)
        return _centred(max(turns, key=brightness))


def _first_value(subints: Subints, name: str) -> float | None:
    return number(subints.table.cell(0, name, 1)) if name in subints.table.columns else None


def _last_step(subints: Subints, name: str) -> float | None:
    """A value from the last row of HISTORY, which unlike the header follows every processing step."""
    history = subints.history
    if history is None or history.n_rows < 1 or name not in history.columns:
        return None
    return number(history.cell(history.n_rows - 1, name, 1))


def _period_s(subints: Subints, n_bins: int) -> float:
    return _first_value(subints, "PERIOD") or n_bins * (_last_step(subints, "TBIN") or required(subints.header, "TBIN"))


def _turn(subints: Subints, row: int, n_bins: int, period_s: float, options: Options) -> Waterfall:
    """One row, dedispersed. The header's DM and its record of dedispersion can be stale, so the pulse has a say."""
    shape = (subints.n_products, subints.n_channels, n_bins)
    products = subints.table.cell(row, "DATA", shape[0] * shape[1] * shape[2]).reshape(shape)
    data = np.ascontiguousarray(subints.intensity(row, products.transpose(2, 0, 1)).T)
    dm = number(subints.header.get("DM")) or None
    turn = Waterfall(data, subints.freq_mhz, period_s / n_bins, dm=dm)
    if dm is not None:
        rotated = align.shifted(turn, dm, wrap=True)
        stated, other = (turn, rotated) if _last_step(subints, "DEDISP") else (rotated, turn)
        turn = replace(other, flags=("stale_header",)) if align.is_brighter(other, stated) else stated
    return turn if options.dm is None else align.at_dm(turn, options.dm, wrap=True)


def _centred(turn: Waterfall) -> Waterfall:
    """Rotate a pulse that lies across the end of the turn to the middle."""
    n_bins, pulse = turn.data.shape[1], peak(turn)
    if pulse.snr < BURST_SNR or n_bins / 5 < pulse.centre < n_bins * 4 / 5:
        return turn
    step = n_bins // 2 - int(pulse.centre)
    return replace(turn, data=np.roll(turn.data, step, axis=1), start_s=turn.start_s - step * turn.dt_s)
