"""Judging what the boxcars found from the recording's own channels: a burst, RFI, or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from frbtriage.core.dispersion import shift_channels
from frbtriage.core.thresholds import BURST_SNR, FAINT_SNR
from frbtriage.search.boxcars import Box
from frbtriage.search.common_mode import remove_common_level
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.pulses import NARROW_BAND, UNDISPERSED, Pulse, mask_rfi
from frbtriage.search.significance import boxcar_snr
from frbtriage.search.sub_bands import SubBands
from frbtriage.search.view import BESIDE, View, best_rectangle, is_quiet, snr_by_sweep, view_of, white_snr

_NARROW = 1 / 50  # of the band: a transmitter's share. CHIME's narrowest bursts fill several times that
_NARROW_IF_LONG, _LONG_S = 1 / 12, 0.02
_BROAD = 1 / 8
_NARROW_DISCOUNT = 0.15  # RFI favours narrow bands: below a quarter, S/N that no sweep vouches for falls by this power
_CLEARLY = 12.0  # the gain in squared S/N that prefers one sweep to another: noise gives it once in 4,000 at worst
_DRIFT_COST = 5.0  # what noise gains in squared S/N from being allowed to drift
_DRIFTS = (0.7, 1.5, 3)  # in widths of a box, across its band
_SIDE_WIDTHS, _SIDE_PIXELS = 16, 80  # how much is read on either side, for the noise


def vet(box: Box, series: SubBands, others: Sequence[Box], rfi: Sequence[Pulse]) -> Pulse:
    """The pulse in a box, at the S/N that is left when steps and coloured noise are allowed for.

    The flashes and the much briefer `rfi` are masked, and the `others` nearby are kept out of the noise.
    A doubtful pulse gets a second hearing without the band's common level.
    """
    data, factor = series.data, max(box.width // 5, 1)
    width = -(-box.width // factor)
    side = max(_SIDE_WIDTHS * width, _SIDE_PIXELS)
    origin, channels = box.start - side * factor, data.channels(box.low - BESIDE, box.high + BESIDE)
    image = data.cut(channels, origin, 2 * side + width, factor, series.flashes)
    briefer = (one for one in rfi if 4 * one.width < box.width)
    mask_rfi(image, data.edges[max(box.low - BESIDE, 0)], origin, factor, briefer)
    for other in others:
        first, last = ((sample - origin) // factor for sample in (other.start - other.width, other.stop + other.width))
        if last < side or first > side + width:
            image[:, max(first, 0) : max(last + 1, 0)] = np.nan

    pulse = _judge(view_of(image.copy(), channels, box, data, origin, factor), box, data)
    is_doubtful = pulse.snr < max(0.8 * box.snr, FAINT_SNR) and box.width > 4
    if (is_doubtful or pulse.drifts) and remove_common_level(image, channels, origin, factor, box.width, series, None):
        levelled = _judge(view_of(image, channels, box, data, origin, factor), box, data)
        pulse = levelled if pulse.drifts else max(pulse, levelled, key=lambda one: one.snr)
    is_cut_short = abs(pulse.centre - box.centre) + pulse.width / 2 > 2.4 * width * factor and box.width > 4
    outgrown = pulse.width > (1.5 if pulse.width * data.dt_s > _LONG_S else 3) * box.width + 2
    if pulse.snr < BURST_SNR or pulse.drifts or not (outgrown or (is_cut_short and not pulse.rfi)):
        return pulse
    width = pulse.width if outgrown else 2 * box.width  # it may be wider still
    return vet(replace(box, start=int(pulse.centre - width / 2), width=width), series, others, rfi)


def _judge(view: View, box: Box, data: Dedisperser) -> Pulse:
    """Narrow-band RFI is taken out and the rest judged again: a burst may lie under it, or it may be a scintle."""
    narrow_rfi = None
    for _ in range(4):
        band, on = best_rectangle(view)
        pulse = _measure(view, band, on, box, data)
        if pulse.rfi != NARROW_BAND:
            break
        narrow_rfi = narrow_rfi or pulse
        view.sums[band] = view.counts[band] = 0
    else:
        return narrow_rfi or pulse
    if not pulse.rfi and pulse.snr < 1.5 * FAINT_SNR and box.width > 2:
        pulse = max([pulse, *_other_shapes(view, (band, on), box, data)], key=lambda one: one.snr)
    return replace(pulse, under=narrow_rfi) if pulse.snr >= BURST_SNR or pulse.rfi else narrow_rfi or pulse


def _measure(view: View, band: slice, on: slice, box: Box, data: Dedisperser) -> Pulse:
    """The pulse in a rectangle, and whether it is RFI."""
    pulse = _pulse(view, band, on, box, data)
    # Baselines wander, most of all slowly and in the whole band, so a very wide burst must be brighter to count.
    slowness = (pulse.width / data.widest) ** 2
    pulse = replace(pulse, snr=pulse.snr / (1 + slowness * min(2 * pulse.share, 1)) if slowness < 1.5 else 0.0)
    if pulse.snr < BURST_SNR - 1:
        return pulse
    dispersed, undispersed = snr_by_sweep(view, band, on, data.dm)
    n_lit, share = round(pulse.share * len(data.shifts)), pulse.share
    gain, ratio = (_CLEARLY, 1.02) if share > _BROAD else (_CLEARLY / 4, 1.0)  # the odds favour RFI there
    if undispersed**2 > dispersed**2 + gain and undispersed > ratio * dispersed:
        return replace(pulse, rfi=UNDISPERSED)
    discounted = pulse.snr * min(4 * share, 1) ** _NARROW_DISCOUNT
    # A few channels of RFI can line up by chance.
    least = 1.03 if share > 2 * _NARROW else 1.1 if share > _NARROW else 1.5
    if n_lit >= 4 and dispersed**2 > undispersed**2 + 1.5 * _CLEARLY and dispersed > least * undispersed:
        is_sure = pulse.snr > 2 * BURST_SNR or is_quiet(view, band)
        return replace(pulse, is_swept=True, snr=pulse.snr if is_sure else discounted)
    if n_lit > 1 and share > (_NARROW_IF_LONG if pulse.width * data.dt_s > _LONG_S else _NARROW):
        return replace(pulse, snr=discounted)
    return replace(pulse, rfi=NARROW_BAND) if pulse.snr >= BURST_SNR else pulse


def _pulse(view: View, band: slice, on: slice, box: Box, data: Dedisperser) -> Pulse:
    start, width = view.origin + on.start * view.factor, (on.stop - on.start) * view.factor
    n_channels = view.counts[band, on].max(axis=1) / view.weights[band, 0]
    rows = band.start + np.flatnonzero(n_channels)
    lit = range(view.edges[rows[0]], view.edges[rows[-1] + 1]) if len(rows) else range(0)
    snr = boxcar_snr(view.sums[band].sum(axis=0), view.counts[band].sum(axis=0), on)
    return Pulse(box.low, box.high, start, width, snr, lit=lit, share=float(n_channels.sum()) / len(data.shifts))


def _other_shapes(view: View, best: tuple[slice, slice], box: Box, data: Dedisperser) -> Iterator[Pulse]:
    """What a faint burst may be, if not the `best` rectangle in white noise: no wider than its box, or drifting."""
    if (upright := white_snr(view, *best)) < BURST_SNR - 1:
        return
    width = (view.near.stop - view.near.start) / 5
    if best[1].stop - best[1].start > 1.5 * width + 1:
        pulse = _measure(view, *best_rectangle(view, 1.5 * width + 1), box, data)
        if not pulse.rfi and pulse.share > _BROAD:
            yield pulse
    place = ((view.own.start + view.own.stop - 1) / 2 - np.arange(len(view.sums))) / (view.own.stop - view.own.start)
    for drift in _DRIFTS:
        shifts = np.rint(place * drift * width).astype(int)
        tilted = replace(view, sums=shift_channels(view.sums, shifts), counts=shift_channels(view.counts, shifts))
        band, on = best_rectangle(tilted, 3 * width)
        # No baseline leans this way, so such a burst may be wide.
        if white_snr(tilted, band, on) ** 2 < 1.05 * upright**2 + 2 or np.ptp(shifts[band]) < (on.stop - on.start) / 3:
            continue
        if (pulse := _pulse(tilted, band, on, box, data)).share > _BROAD and pulse.width < 1.5 * data.widest:
            early, late = (np.rint(np.quantile(shifts[band], [0.2, 0.8])).astype(int) * view.factor).tolist()
            snr = max(max(pulse.snr, 0) ** 2 - _DRIFT_COST, 0) ** 0.5
            yield replace(pulse, start=pulse.start + early, width=pulse.width + late - early, snr=snr, drifts=True)
