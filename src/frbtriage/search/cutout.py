"""From raw data to a dedispersed cut-out around one burst."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall
from frbtriage.plumbing.errors import InputError
from frbtriage.search import scan
from frbtriage.search.blocks import block_samples, blocks_of, by_channel
from frbtriage.search.cells import Impulse
from frbtriage.search.clean import without_common_changes
from frbtriage.search.peak import Peak, brightness, peak

TIME_TOLERANCE_S = 0.1
_HALF_WINDOW_S = 0.25
_HALF_WINDOW_WIDTHS = 16
_OWN_WIDTHS = 10  # what lies so near a wide burst is one of its components
_MIN_COVERED = 0.2  # the share of the band whose sweep must lie in the file


def burst(recording: Recording, options: Options) -> Waterfall:
    """The surroundings of the burst near `options.time_s`, or of the brightest one, dedispersed at `options.dm`."""
    if options.dm is None:
        raise InputError("these data are not dedispersed: give the burst's DM with `dm`")
    sweep, duration_s = recording.sweep(options.dm), recording.n_samples * recording.dt_s
    if options.time_s is not None and options.time_s > duration_s:
        raise InputError(f"the time {options.time_s:g} s is outside the file, which lasts {duration_s:.6g} s")

    def covered(sample: float) -> float:
        return float(np.mean((sample + sweep >= 0) & (sample + sweep < recording.n_samples)))

    given = None if options.time_s is None else options.time_s / recording.dt_s
    if covered(given or 0) < _MIN_COVERED or sweep.max() / scan.MAX_SWEEP > recording.n_samples / MIN_SAMPLES:
        raise InputError(
            f"the burst is swept out of the file: at DM {options.dm:g} it takes {sweep.max() * recording.dt_s:.4g} s "
            f"to cross the band from {options.time_s or 0:g} s on, and the file lasts {duration_s:.6g} s"
        )

    tolerance = TIME_TOLERANCE_S / recording.dt_s
    between = None if given is None else (given - tolerance, given + tolerance)
    found, impulses = scan.brightest(recording, options.dm, between)
    if found is None and given is None:
        # What the search turned down as interference must not come back as the burst: take a quiet stretch.
        span = max(recording.n_samples - sweep.max(), recording.n_samples / 10)
        stretches = (
            _cut_out(recording, options.dm, Peak(share * span, 1, 0), impulses, 128) for share in (0.2, 0.4, 0.6, 0.8)
        )
        return replace(min(stretches, key=brightness), flags=(Flag.NO_BURST_FOUND,))
    found = found or Peak(given or 0, 1, 0)
    waterfall = _cut_out(recording, options.dm, found, impulses)
    if covered(found.centre) < 0.9:
        waterfall = replace(waterfall, flags=(Flag.SWEEP_OUTSIDE_FILE,))
    return without_others(
        waterfall, found.centre * recording.dt_s, (tolerance + _OWN_WIDTHS * found.width) * recording.dt_s
    )


def _cut_out(recording: Recording, dm: float, found: Peak, impulses: list[Impulse], most: int = 2048) -> Waterfall:
    """Dedisperse at `most` so many samples either side of a burst, binned in time only where it is too wide to fit."""
    n_channels = len(recording.freq_mhz)
    most = int(np.clip(2**24 // n_channels, 128, most))
    factor = -(-_HALF_WINDOW_WIDTHS * found.width // most)
    half = int(np.clip(max(_HALF_WINDOW_S / recording.dt_s, _HALF_WINDOW_WIDTHS * found.width) / factor, 128, most))
    shifts = np.rint(recording.sweep(dm) / factor).astype(int)

    # From here on samples are binned ones. The window ends where no channel has data.
    reach, n_samples = int(shifts.max()), recording.n_samples // factor
    centre = int(found.centre // factor)
    first, last = max(centre - half, min(centre - half // 4, 0), -reach), min(centre + half, n_samples)
    dispersed = np.median(shifts) > 8 * max(found.width / factor, 4)

    pad = 2 * block_samples(recording)
    padded = np.full((n_channels, last - first + 2 * pad), np.nan, np.float32)
    position = max(first, 0)
    impulses = [one for one in impulses if one.stop >= first * factor and one.start <= (last + reach) * factor]
    blocks = blocks_of(recording, position * factor, min(last + reach, n_samples) * factor, factor)
    for block in without_common_changes(blocks) if dispersed else blocks:
        for one in impulses:
            block[max(one.start // factor - position, 0) : max(one.stop // factor + 1 - position, 0), one.channels] = (
                np.nan
            )
        columns = position - shifts - first
        wanted = np.flatnonzero((columns > -len(block)) & (columns < last - first))
        if wanted.size:
            rows = by_channel(block[:, wanted[0] : wanted[-1] + 1])[wanted - wanted[0]]
            sliding_window_view(padded, len(block), axis=1, writeable=True)[wanted, pad + columns[wanted]] = rows
        position += len(block)
    dt_s = recording.dt_s * factor
    waterfall = Waterfall(padded[:, pad:-pad].copy(), recording.freq_mhz, dt_s, dm=dm, start_s=first * dt_s)
    return waterfall.smeared_in(float(np.diff(waterfall.freq_mhz).min()))


def without_others(waterfall: Waterfall, time_s: float, tolerance_s: float) -> Waterfall:
    """Shorten the window until nothing in it outshines the burst at `time_s`."""
    for _ in range(6):
        other, dt_s = peak(waterfall), waterfall.dt_s
        distance = other.centre - (time_s - waterfall.start_s) / dt_s
        if other.snr < BURST_SNR or abs(distance) <= tolerance_s / dt_s + other.width / 2:
            break
        margin, length = min(4 * other.width + 4, abs(distance) / 2), waterfall.data.shape[1]
        first, last = (0, int(other.centre - margin)) if distance > 0 else (int(other.centre + margin), length)
        if last - first < MIN_SAMPLES:
            break
        waterfall = replace(waterfall, data=waterfall.data[:, first:last], start_s=waterfall.start_s + first * dt_s)
    return waterfall
