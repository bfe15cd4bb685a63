"""The steps from a waterfall to a prepared burst, in order."""

from dataclasses import replace

import numpy as np

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.noise import beyond_chance
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import refine
from frbtriage.prepare.channels import Channels, bin_channels
from frbtriage.prepare.find import (
    Box,
    brightest_box,
    event_reach,
    extent,
    like_the_burst,
    on_pulse,
    pulses_outside,
    sub_band_series,
)
from frbtriage.prepare.normalise import normalise, off_pulse_samples, rough_normalise
from frbtriage.prepare.prepared import Prepared
from frbtriage.prepare.resample import cut_window, regroup_channels

_EXTENT_PIXELS = 72  # the most that a burst may span in the network's window
_WIDTH_PIXELS = 12
_SWEEP_PIXELS = 2.5  # smearing leaves no finer detail, and its flat top would pass for components
_REACH = 192


def prepare(waterfall: Waterfall, *, refine_dm: bool = True) -> Prepared:
    """Mask interference, normalise by the off-pulse samples, find the burst, refine its DM and choose a time scale."""
    channels = bin_channels(waterfall)
    prepared = _locate(channels, waterfall)
    if not refine_dm or prepared.box.snr < BURST_SNR:
        return prepared

    freq_mhz = channels.freq_mhz
    on = prepared.pixels(prepared.on, refine.N_SAMPLES)
    sweep = prepared.scale * refine.residual_sweep(prepared.window(refine.N_SAMPLES), prepared.weight, freq_mhz, on)
    if abs(sweep) < 2:  # whole-sample shifts would blur as much as they sharpen
        return prepared
    delays = sweep * refine.sweep_shape(freq_mhz)
    delays -= delays[prepared.box.channels].mean()  # so that the burst stays where it is
    shifts = np.rint(delays).astype(int)
    moved = Channels(shift_channels(channels.data, shifts), shift_channels(channels.valid, shifts), freq_mhz)
    dm_offset = sweep * waterfall.dt_s / float(delay_s(1, freq_mhz[0], freq_mhz[-1]))
    return replace(_locate(moved, waterfall), dm_offset=dm_offset, shifts=shifts)


def _locate(channels: Channels, waterfall: Waterfall) -> Prepared:
    n_channels, n_samples = channels.data.shape
    data, weight = rough_normalise(channels)
    series = sub_band_series(data, weight)
    box = brightest_box(series, n_channels)
    emission = on_pulse(series, box, n_channels)

    kept = slice(0, n_samples)
    others: tuple[float, ...] = ()
    if n_samples > _REACH:  # baselines wander, so a long recording is cut to the burst's surroundings
        on = extent(series, emission, box, waterfall.dt_s)
        reach = max(_REACH, 4 * (on.stop - on.start))
        kept = slice(max(on.start - reach, 0), min(on.stop + reach, n_samples))
        others = like_the_burst(pulses_outside(kept, series, emission, box), data, weight, box)
    channels = Channels(channels.data[:, kept], channels.valid[:, kept], channels.freq_mhz)
    profile = weight[box.channels] @ data[box.channels, kept]
    present = np.logical_or.reduce(channels.valid[box.channels])
    off = off_pulse_samples(emission[kept], 1 + box.width // 3, profile, present)
    data, weight = normalise(channels, off)
    if not weight.any():
        raise InputError("no channel holds noise beside the burst (a noise-free model needs noise added)")

    series = sub_band_series(data, weight)
    box = brightest_box(series, n_channels)
    emission = on_pulse(series, box, n_channels)
    on, valid = extent(series, emission, box, waterfall.dt_s), channels.valid & (weight > 0)[:, None]
    strangers = pulses_outside(event_reach(on, box, waterfall.dt_s), series, emission, box)
    others += like_the_burst(strangers, data, weight, box)
    for samples in strangers:
        data[:, samples], valid[:, samples] = 0, False
    smearing_s, sweep = _smearing(waterfall, channels.freq_mhz, box)
    return Prepared(
        data=data,
        valid=valid,
        weight=weight,
        freq_mhz=channels.freq_mhz,
        dt_s=waterfall.dt_s,
        start_s=waterfall.start_s + kept.start * waterfall.dt_s,
        dm_offset=0.0,
        shifts=np.zeros(n_channels, int),
        box=box,
        on=on,
        scale=max(-((on.start - on.stop) // _EXTENT_PIXELS), box.width // _WIDTH_PIXELS, int(sweep / _SWEEP_PIXELS)),
        snr=_matched_snr(data, weight, box, on, int(off.sum())),
        smearing_s=smearing_s,
        other_pulses=others,
    )


def _smearing(waterfall: Waterfall, freq_mhz: np.ndarray, box: Box) -> tuple[float | None, float]:
    """The smearing in seconds at the lowest of `freq_mhz`, and in samples at the burst.

    A burst far shorter than that shows that the data were dedispersed more finely than the file says.
    """
    if waterfall.smearing_s is None:
        return None, 0
    lowest_s = waterfall.smearing_s * float(waterfall.freq_mhz[0] / freq_mhz[0]) ** 3
    sweep = lowest_s / waterfall.dt_s * float(freq_mhz[0] / freq_mhz[box.channels].mean()) ** 3
    return (lowest_s, sweep) if sweep < 1.7 * box.width + 2 else (None, 0)


def _matched_snr(data: np.ndarray, weight: np.ndarray, box: Box, on: slice, n_off: int) -> float:
    """The burst's excess power is the square of its matched-filter S/N, whatever its shape."""
    if box.snr < 7:  # here the excess is lost in the power's own scatter, or is not a burst's
        return box.snr
    # Each cell adds noise, so the brighter the burst, the more finely its components and its band are followed.
    cell_budget, length = box.snr**2, on.stop - on.start
    step = max(min(box.width // 4, int(16 * length / cell_budget) + 1), 1)
    n_pixels = -(-length // step) + 2
    narrow = box.channels.stop - box.channels.start <= len(data) / 4
    n_bands = min(64 if narrow and cell_budget > 48 * n_pixels else 16, len(data))
    cells, live = regroup_channels(cut_window(data, on.start - step, n_pixels, step), weight, n_bands)
    n_cells = int(np.count_nonzero(live)) * n_pixels
    missed = float(np.einsum("ij,ij->", cells, cells)) - n_cells * (1 + step / n_off) - box.snr**2
    return (box.snr**2 + beyond_chance(missed, n_cells)) ** 0.5
