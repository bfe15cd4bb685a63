"""The quick way to locate a burst, which holds where its surroundings are white noise."""

from dataclasses import replace

import numpy as np

from frbtriage.core.thresholds import BURST_SNR
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare.channels import Channels
from frbtriage.prepare.compact import COMPACT_SNR, compact_boxes, finding_series
from frbtriage.prepare.extent import (
    emission,
    extent,
    far_pulses,
    length,
    neighbours,
    overlap,
    relative_snrs,
    without_rfi,
)
from frbtriage.prepare.find import Box, brightest_box, sub_band_series
from frbtriage.prepare.located import REACH, Located, Target, surroundings
from frbtriage.prepare.normalise import normalise, off_pulse_samples, step_normalise
from frbtriage.prepare.off_pulse import is_white
from frbtriage.prepare.snr import matched_snr

_OPEN_WIDTH = 8  # something this wide that runs into an end of the data may be a step
_WIDE_SHARE = 0.3  # of the samples; what is longer may be baseline, and leaves little to tell by


def locate_in_white_noise(
    channels: Channels, rough: np.ndarray, rough_weight: np.ndarray, target: Target
) -> tuple[Located, bool]:
    """The brightest burst, given `rough_normalise`; and whether the noise is white and that is the burst wanted."""
    n_channels, n_samples = rough.shape
    rough_series = sub_band_series(rough, rough_weight)
    first = brightest_box(rough_series, n_channels)
    lit = without_rfi(emission(rough_series, first, n_channels), rough_series, rough, rough_weight, first)

    kept = slice(0, n_samples)
    others: tuple[float, ...] = ()
    if n_samples > REACH:
        on = extent(rough_series, lit, first, target.dt_s)
        kept = surroundings(on, n_samples)
        far = far_pulses(rough_series, lit, first, lambda run: not overlap(run, kept))
        others = relative_snrs(far, rough, rough_weight, first)
    near = channels.cut(kept)
    profile = rough_weight[first.channels] @ rough[first.channels, kept]
    present = np.logical_or.reduce(near.valid[first.channels])
    off = off_pulse_samples(lit[kept], 1 + first.width // 3, profile, present)
    data, weight, gain = normalise(near, off)
    if not weight.any():
        raise InputError("no channel holds noise beside the burst (a noise-free model needs noise added)")

    series = sub_band_series(data, weight)
    holds = is_white(series.compress(off, axis=1))
    box = brightest_box(series, n_channels)
    placed = replace(box, start=kept.start + box.start)
    # A long burst in a few channels hides in their variance, and then they are masked for wandering.
    is_hidden = box.snr < 2 * BURST_SNR and np.count_nonzero(weight) < np.count_nonzero(rough_weight)
    holds = holds and target.admits(placed) and not is_hidden
    lit = without_rfi(emission(series, box, n_channels), series, data, weight, box)
    on, valid = extent(series, lit, box, target.dt_s), near.valid.copy()
    valid[weight == 0] = False
    is_open = box.width >= _OPEN_WIDTH and not (present[: on.start].any() and present[on.stop :].any())
    if holds and not target.box and (is_open or length(on) > max(_WIDE_SHARE * n_samples, 24)):
        holds = not _hides_a_burst(channels, rough, rough_weight, placed)
    strangers = neighbours(series, lit, box, on, target.dt_s)
    others += relative_snrs(strangers, data, weight, box)
    snr = matched_snr(data, weight, box, on, int(off.sum()))
    for samples in strangers:
        data[:, samples], valid[:, samples], off[samples] = 0, False, False
    return Located(kept, data, valid, weight, gain, box, on, off, snr, others), holds


def _hides_a_burst(channels: Channels, rough: np.ndarray, weight: np.ndarray, wide: Box) -> bool:
    """Whether something far more compact than the `wide` box stands out more, once the baseline may wander."""
    stepped, _ = step_normalise(channels)
    box = compact_boxes(finding_series(rough, stepped, weight), len(rough), slice(0, rough.shape[1]))[0]
    narrower = 6 if overlap(box.samples, wide.samples) else 2
    return box.snr > COMPACT_SNR and narrower * box.width <= wide.width
