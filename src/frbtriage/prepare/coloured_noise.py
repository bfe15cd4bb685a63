"""The thorough way to locate a burst: in noise that correlates, wanders or holds RFI, and among brighter neighbours."""

from dataclasses import replace

import numpy as np

from frbtriage.prepare import baseline
from frbtriage.prepare.channels import Channels
from frbtriage.prepare.compact import COMPACT_SNR, as_broad_as
from frbtriage.prepare.dip import dip
from frbtriage.prepare.extent import emission, length, overlap, runs, without_rfi
from frbtriage.prepare.find import Box, band_of, best_box_in, sub_band_series
from frbtriage.prepare.located import REACH, Located, Target, surroundings
from frbtriage.prepare.normalise import normalise, off_pulse_samples, step_normalise
from frbtriage.prepare.off_pulse import OffPulseNoise
from frbtriage.prepare.sighting import Sighting, extent_in, sight
from frbtriage.prepare.snr import matched_snr_in

_NOISE_WIDTHS = 16  # kept on either side, to measure the noise at the burst's width
_MAX_CHANNEL_FACTOR = 3.0  # a channel this much noisier than most, at that width, is masked
_TAIL_SNR = 10.0  # above this, wings and tail are kept out of the off-pulse samples
_CLEARLY = 1.3  # how much longer, and then brighter, the burst on a flat baseline must be
_RIVAL = 2.0  # how much brighter it must be to take the place of a compact pulse
_QUIET_FACTOR = 3.0  # beside the sharpest part of a long burst, the noise seems larger than this


def locate_in_coloured_noise(
    channels: Channels, rough: np.ndarray, weight: np.ndarray, target: Target, flat: Located
) -> Located:
    """The burst at the candidate's time, or else the one that stands out most, given `rough_normalise`.

    The rest of a long burst looks like wander beside its sharpest part. So the burst that was found on a `flat`
    baseline is tried too, and wins if it leaves far quieter surroundings.
    """
    stepped, _ = step_normalise(channels)
    seen = sight(rough, stepped, weight, target)
    found = _settle(channels, stepped, weight, seen, target)
    if found is None:
        return flat

    box = replace(flat.box, start=flat.kept.start + flat.box.start)
    on = slice(flat.kept.start + flat.on.start, flat.kept.start + flat.on.stop)
    if target.window or target.box or on.start == 0 or length(on) < _CLEARLY * length(seen.on):
        return found
    stands_alone = found.box.snr > COMPACT_SNR and found.noise_factor < _QUIET_FACTOR
    is_rival = not overlap(seen.box.samples, on) or (stands_alone and box.width >= 6 * found.box.width)
    if is_rival and ((target.expected is not None and target.miss_s(box) > 0) or not box.lies_inside(rough.shape[1])):
        return found
    others = seen.others.copy()
    others[on] = False
    whole = _settle(channels, stepped, weight, Sighting(box, on, seen.window, others, flat.other_pulses), target)
    if whole is None or whole.box.snr <= (_RIVAL if is_rival else _CLEARLY) * found.box.snr:
        return found
    if is_rival and (whole.noise_factor > _CLEARLY or length(whole.on) > len(whole.off) / 2 or whole.is_slanted()):
        return found
    return found if seen.box.lies_inside(rough.shape[1]) and whole.is_baseline() else whole


def _settle(
    channels: Channels, stepped: np.ndarray, weight: np.ndarray, seen: Sighting, target: Target
) -> Located | None:
    """Level the data beside the burst that was sighted, and measure it there. None if that leaves no channel."""
    kept = surroundings(seen.on, stepped.shape[1], max(REACH, _NOISE_WIDTHS * seen.box.width))
    channels, stepped, seen = channels.cut(kept), stepped[:, kept], seen.cut(kept)
    valid = channels.valid & ~seen.others
    present = valid[seen.box.channels].any(axis=0)

    # The brighter the burst, the further its wings and its tail stay above the noise.
    tail = round(seen.box.width * np.log(max(seen.box.snr / _TAIL_SNR, 1)))
    lit = np.zeros(len(present), bool)
    lit[seen.on] = lit[max(seen.box.start - tail // 2, 0) : seen.box.samples.stop + 3 * tail // 2] = True
    profile = weight[seen.box.channels] @ stepped[seen.box.channels]
    off = off_pulse_samples(lit, 1 + seen.box.width // 3, profile, present)
    data, weight, gain, removed, noise = _levelled(
        replace(channels, data=channels.data * valid, valid=valid), off, present, seen
    )
    if not weight.any():
        return None
    valid &= (weight > 0)[:, None]

    series = sub_band_series(data, weight)
    box, factor = _best_box(series, noise, seen, len(data), is_vouched_for=target.box is not None)
    series = series * (as_broad_as(box, len(data)) / factor)
    lit = without_rfi(emission(series, box, len(data)), series, data, weight, box)
    # Where little is off-pulse its level is uncertain, so what was sighted may not spread much further.
    for run in runs(lit):
        if overlap(run, seen.on):
            lit[run.start : max(seen.on.start - box.width, 0)] = lit[seen.on.stop + box.width : run.stop] = False
    lit[box.samples] = True
    on = extent_in(series, lit, box, seen.window if target.window else None, target.dt_s)
    snr = matched_snr_in(noise, factor, data, box, on)
    return Located(kept, data, valid, weight, gain, box, on, off, snr, seen.other_pulses, removed, noise, factor)


def _levelled(
    channels: Channels, off: np.ndarray, present: np.ndarray, seen: Sighting
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None, OffPulseNoise]:
    """`normalise` once the baseline is off. With its results come that baseline and the noise that it was part of."""
    valid = channels.valid
    stepped, scale = step_normalise(channels, off)
    live = (scale > 0).astype(np.float32)
    dipped = dip(stepped, present, seen.box, seen.on)
    if dipped is not None:
        stepped = stepped - dipped * valid
    stepped -= ((stepped @ off) / np.maximum((valid & off).sum(axis=1), 1)).astype(np.float32)[:, None] * valid
    wander = baseline.wander(stepped, live, off, seen.box.width)
    data, weight, gain = normalise(replace(channels, data=stepped if wander is None else stepped - wander * valid), off)

    quiet = data[:, off] if wander is None else data[:, off] + (wander * valid)[:, off] * gain[:, None]
    factors = OffPulseNoise(quiet, weight).channel_factors(seen.box.width)
    trust = (factors < _MAX_CHANNEL_FACTOR) / factors
    weight, gain = weight * trust, gain * trust
    parts = [part for part in (dipped, wander) if part is not None]
    removed = np.sum(parts, axis=0) * valid * gain[:, None] if parts else None
    return (
        data * trust[:, None],
        weight,
        gain * scale,
        removed,
        OffPulseNoise(quiet * trust[:, None], weight),
    )


def _best_box(
    series: np.ndarray, noise: OffPulseNoise, seen: Sighting, n_channels: int, *, is_vouched_for: bool
) -> tuple[Box, float]:
    """The brightest box on the burst that was sighted, with its S/N in the noise as it is; and its noise factor."""
    margin = seen.box.width // 2 + 2
    first, last = max(seen.on.start - margin, seen.window.start), min(seen.on.stop + margin, seen.window.stop)
    like = replace(seen.box, start=seen.box.start - first) if is_vouched_for else None
    box = best_box_in(series[:, first:last], n_channels, like)
    factor = noise.factor(box.width, box.channels)
    box = replace(box, start=box.start + first, snr=max(box.snr, 0) / factor)
    if factor < _CLEARLY and box.width <= noise.widest:
        return box, factor
    # It may owe its brightness to a noisier width or band than those that were sighted.
    sighted = float(series[band_of(seen.box.channels, n_channels), seen.box.samples].sum()) / seen.box.width**0.5
    own_factor = noise.factor(seen.box.width, seen.box.channels)
    sighted /= own_factor
    return (replace(seen.box, snr=sighted), own_factor) if sighted > box.snr else (box, factor)
