"""Judging what the boxcars found from the recording's own channels: a burst, RFI, or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.noise import block_sums, median
from frbtriage.core.thresholds import BURST_SNR, FAINT_SNR
from frbtriage.search.boxcars import Box
from frbtriage.search.common_mode import remove_common_level
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.pulses import NARROW_BAND, UNDISPERSED, Pulse, mask_rfi
from frbtriage.search.significance import boxcar_snr
from frbtriage.search.sub_bands import SubBands

_NARROW = 1 / 50  # of the band: a transmitter's share. CHIME's narrowest bursts fill several times that
_NARROW_IF_LONG, _LONG_S = 1 / 12, 0.02
_BROAD = 1 / 8
_NARROW_DISCOUNT = 0.15  # RFI favours narrow bands: below a quarter, S/N that no sweep vouches for falls by this power
_CLEARLY = 12.0  # the gain in squared S/N that prefers one sweep to another: noise gives it once in 4,000 at worst
_DRIFT_COST = 5.0  # what noise gains in squared S/N from being allowed to drift
_DRIFTS = (0.7, 1.5, 3)  # in widths of a box, across its band
_BESIDE = 3  # sub-bands that are read on either side of a box
_N_ROWS = 96
_SIDE_WIDTHS, _SIDE_PIXELS = 16, 80  # how much is read on either side, for the noise


@dataclass(frozen=True, eq=False)
class _View:
    """The surroundings of a box, in rows of standardised channels and in pixels of `factor` samples from `origin`.

    Attributes:
        sums, counts: Shaped (row, pixel). The count of channels in a sum is also its variance.
        weights: By which each row's sums and counts have been multiplied.
        lag: Each row's delay in pixels for a unit of DM.
        edges: The first channel of each row, counted from the bottom of the band, and the end of the last.
        own: The rows of the box itself.
        near: The pixels in which to look.
    """

    sums: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    lag: np.ndarray
    edges: np.ndarray
    own: slice
    near: slice
    origin: int
    factor: int


def vet(box: Box, series: SubBands, brighter: Sequence[Box], rfi: Sequence[Pulse]) -> Pulse:
    """The pulse in a box, at the S/N that is left when steps and coloured noise are allowed for.

    The flashes and other `rfi` found so far are masked, and the `brighter` pulses nearby are kept out of the noise.
    """
    data, factor = series.data, max(box.width // 5, 1)
    width = -(-box.width // factor)
    side = max(_SIDE_WIDTHS * width, _SIDE_PIXELS)
    origin, channels = box.start - side * factor, data.channels(box.low - _BESIDE, box.high + _BESIDE)
    image = data.cut(channels, origin, 2 * side + width, factor, series.flashes)
    briefer = (one for one in rfi if 4 * one.width < box.width)
    mask_rfi(image, data.edges[max(box.low - _BESIDE, 0)], origin, factor, briefer)
    for other in brighter:
        first, last = ((sample - origin) // factor for sample in (other.start - other.width, other.stop + other.width))
        if last < side or first > side + width:
            image[:, max(first, 0) : max(last + 1, 0)] = np.nan

    pulse = _judge(_view(image.copy(), channels, box, data, origin, factor), box, data)
    is_doubtful = pulse.snr < max(0.8 * box.snr, FAINT_SNR) and box.width > 4
    if (is_doubtful or pulse.drifts) and remove_common_level(image, channels, origin, factor, box.width, series, None):
        levelled = _judge(_view(image, channels, box, data, origin, factor), box, data)
        pulse = levelled if pulse.drifts else max(pulse, levelled, key=lambda one: one.snr)
    is_cut_short = abs(pulse.centre - box.centre) + pulse.width / 2 > 2.4 * width * factor and box.width > 4
    outgrown = pulse.width > (1.5 if pulse.width * data.dt_s > _LONG_S else 3) * box.width + 2
    if pulse.snr < BURST_SNR or pulse.drifts or not (outgrown or (is_cut_short and not pulse.rfi)):
        return pulse
    width = pulse.width if outgrown else 2 * box.width  # it may be wider still
    return vet(replace(box, start=int(pulse.centre - width / 2), width=width), series, brighter, rfi)


def _view(image: np.ndarray, channels: np.ndarray, box: Box, data: Dedisperser, origin: int, factor: int) -> _View:
    side = (box.start - origin) // factor
    width, size = image.shape[1] - 2 * side, -(-len(channels) // _N_ROWS)
    present = _standardise(image, slice(side - width, side + 2 * width), width)
    if swept_dm := data.dm - data.recording.dm:  # the shifts as they were rounded, so that DM 0 undoes them exactly
        lag = data.shifts[channels] / swept_dm
    else:
        lag = delay_s(1, data.recording.freq_mhz[channels], data.recording.freq_mhz.max()) / data.dt_s
    first = data.edges[max(box.low - _BESIDE, 0)]
    low, high = data.edges[[box.low, box.high]] - first
    own, near = slice(low // size, -(-high // size)), slice(side - 2 * width, side + 3 * width)
    lag = _in_rows(lag, size) / (_in_rows(np.ones(len(lag)), size) * factor)
    edges = first + np.minimum(np.arange(len(lag) + 1) * size, len(channels))
    sums, counts = _in_rows(image, size), _in_rows(present, size)
    weights = _row_weights(sums, counts, near, width)
    return _View(sums * weights, counts * weights, weights, lag, edges, own, near, origin, factor)


def _row_weights(sums: np.ndarray, counts: np.ndarray, near: slice, width: int) -> np.ndarray:
    """Below one where neighbouring rows vary together from one boxcar to the next, more than the typical ones do."""
    n_groups = max(len(sums) // 8, 1)
    members = np.eye(n_groups, dtype=np.float32)[np.arange(len(sums)) * n_groups // len(sums)]
    boxcars, sizes = block_sums(members.T @ sums, width), block_sums(members.T @ counts, width) / width**0.5
    sizes[:, near.start // width : near.stop // width + 1] = 0
    known = np.minimum(sizes[:, 1:], sizes[:, :-1]) > 0.5 * sizes.max(axis=1, keepdims=True)
    steps = np.diff(boxcars / np.maximum(sizes, 1e-3) ** 0.5) * known
    variance = np.minimum(steps**2 / 2, 25).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    return (members @ (1 / np.maximum(variance / (1.5 * max(median(variance), 1)), 1)))[:, None]


def _in_rows(channels: np.ndarray, size: int) -> np.ndarray:
    """Sums of `size` channels at a time."""
    rows = channels[::size].astype(np.float32)
    for member in range(1, size):
        more = channels[member::size]
        rows[: len(more)] += more
    return rows


def _judge(view: _View, box: Box, data: Dedisperser) -> Pulse:
    """Narrow-band RFI is taken out and the rest judged again: a burst may lie under it, or it may be a scintle."""
    narrow_rfi = None
    for _ in range(4):
        band, on = _best_rectangle(view)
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


def _measure(view: _View, band: slice, on: slice, box: Box, data: Dedisperser) -> Pulse:
    """The pulse in a rectangle, and whether it is RFI."""
    pulse = _pulse(view, band, on, box, data)
    # Baselines wander, most of all slowly and in the whole band, so a very wide burst must be brighter to count.
    slowness = (pulse.width / data.widest) ** 2
    pulse = replace(pulse, snr=pulse.snr / (1 + slowness * min(2 * pulse.share, 1)) if slowness < 1.5 else 0.0)
    if pulse.snr < BURST_SNR - 1:
        return pulse
    dispersed, undispersed = _snr_by_sweep(view, band, on, data.dm)
    n_lit, share = round(pulse.share * len(data.shifts)), pulse.share
    gain, ratio = (_CLEARLY, 1.02) if share > _BROAD else (_CLEARLY / 4, 1.0)  # the odds favour RFI there
    if undispersed**2 > dispersed**2 + gain and undispersed > ratio * dispersed:
        return replace(pulse, rfi=UNDISPERSED)
    discounted = pulse.snr * min(4 * share, 1) ** _NARROW_DISCOUNT
    # A few channels of RFI can line up by chance.
    least = 1.03 if share > 2 * _NARROW else 1.1 if share > _NARROW else 1.5
    if n_lit >= 4 and dispersed**2 > undispersed**2 + 1.5 * _CLEARLY and dispersed > least * undispersed:
        is_sure = pulse.snr > 2 * BURST_SNR or _is_quiet(view, band)
        return replace(pulse, is_swept=True, snr=pulse.snr if is_sure else discounted)
    if n_lit > 1 and share > (_NARROW_IF_LONG if pulse.width * data.dt_s > _LONG_S else _NARROW):
        return replace(pulse, snr=discounted)
    return replace(pulse, rfi=NARROW_BAND) if pulse.snr >= BURST_SNR else pulse


def _pulse(view: _View, band: slice, on: slice, box: Box, data: Dedisperser) -> Pulse:
    start, width = view.origin + on.start * view.factor, (on.stop - on.start) * view.factor
    n_channels = view.counts[band, on].max(axis=1) / view.weights[band, 0]
    rows = band.start + np.flatnonzero(n_channels)
    lit = range(view.edges[rows[0]], view.edges[rows[-1] + 1]) if len(rows) else range(0)
    snr = boxcar_snr(view.sums[band].sum(axis=0), view.counts[band].sum(axis=0), on)
    return Pulse(box.low, box.high, start, width, snr, lit=lit, share=float(n_channels.sum()) / len(data.shifts))


def _is_quiet(view: _View, band: slice) -> bool:
    """Whether these rows hold little but white noise, away from the pulse."""
    sums, counts = (np.delete(one[band], view.near, axis=1) for one in (view.sums, view.counts))
    return bool((sums**2 / view.weights[band]).sum() < 1.15 * counts.sum())


def _white_snr(view: _View, band: slice, on: slice) -> float:
    beside = slice(max(2 * view.near.start - view.near.stop, 0), 2 * view.near.stop - view.near.start)
    level = view.sums[band, beside].sum() - view.sums[band, view.near].sum()
    level /= max(view.counts[band, beside].sum() - view.counts[band, view.near].sum(), 1)
    size = max(view.counts[band, on].sum(), 1)
    return max(float(view.sums[band, on].sum() - level * size), 0) / size**0.5


def _other_shapes(view: _View, best: tuple[slice, slice], box: Box, data: Dedisperser) -> Iterator[Pulse]:
    """What a faint burst may be, if not the `best` rectangle in white noise: no wider than its box, or drifting."""
    width = (view.near.stop - view.near.start) / 5
    if best[1].stop - best[1].start > 1.5 * width + 1:
        pulse = _measure(view, *_best_rectangle(view, 1.5 * width + 1), box, data)
        if not pulse.rfi and pulse.share > _BROAD:
            yield pulse
    place = ((view.own.start + view.own.stop - 1) / 2 - np.arange(len(view.sums))) / (view.own.stop - view.own.start)
    upright = _white_snr(view, *best)
    for drift in _DRIFTS:
        shifts = np.rint(place * drift * width).astype(int)
        tilted = replace(view, sums=shift_channels(view.sums, shifts), counts=shift_channels(view.counts, shifts))
        band, on = _best_rectangle(tilted, 3 * width)
        # No baseline leans this way, so such a burst may be wide.
        if _white_snr(tilted, band, on) ** 2 < 1.05 * upright**2 + 2 or np.ptp(shifts[band]) < (on.stop - on.start) / 3:
            continue
        if (pulse := _pulse(tilted, band, on, box, data)).share > _BROAD and pulse.width < 1.5 * data.widest:
            early, late = (np.rint(np.quantile(shifts[band], [0.2, 0.8])).astype(int) * view.factor).tolist()
            snr = max(max(pulse.snr, 0) ** 2 - _DRIFT_COST, 0) ** 0.5
            yield replace(pulse, start=pulse.start + early, width=pulse.width + late - early, snr=snr, drifts=True)


def _standardise(image: np.ndarray, on: slice, lag: int) -> np.ndarray:
    """Give each channel zero mean and unit noise outside `on`, in place, with zero where masked; say where it is not.

    The noise is taken from differences over `lag`, so that flickering RFI counts, and steps and drifts do not.
    """
    present = np.isfinite(image)
    off = present.copy()
    off[:, on] = False
    np.copyto(image, 0, where=~present)
    mean = np.vecdot(image, off.astype(np.float32)) / np.maximum(off.sum(axis=1, dtype=np.float32), 1)
    image -= mean[:, None]
    image *= present
    if not 1e-12 < (unit := float(np.abs(image[:, ::8]).mean())) < 1e12 and unit:  # the squares would not fit
        image /= unit
        mean /= unit
    pairs = off[:, lag:] & off[:, :-lag]
    steps, counts = (image[:, lag:] - image[:, :-lag]) * pairs, pairs.sum(axis=1, dtype=np.float32)
    sigma = np.sqrt(np.vecdot(steps, steps) / (2 * np.maximum(counts - 3, 1)))
    live = (counts >= 4) & (sigma > 1e-6 * np.abs(mean)) & np.isfinite(sigma) & (sigma > 0)
    image *= np.divide(1, sigma, out=np.zeros_like(sigma), where=live)[:, None]
    present[~live] = False
    return present


def _best_run(values: np.ndarray, variances: np.ndarray, longest: float = np.inf) -> slice:
    """The consecutive values whose sum has the highest S/N, and whose variance is at most `longest`."""
    total, variance = np.zeros((2, len(values) + 1))
    total[1:], variance[1:] = values.cumsum(), variances.cumsum()
    spread = variance - variance[:, None]
    snr = np.where(
        (spread > 0) & (spread <= longest), (total - total[:, None]) / np.sqrt(np.maximum(spread, 1e-9)), -np.inf
    )
    first, last = divmod(int(snr.argmax()), len(total))
    return slice(first, max(last, first + 1))


def _best_rectangle(view: _View, longest: float = np.inf) -> tuple[slice, slice]:
    """The rows and the pixels of the highest S/N, above each row's level on either side, or on a step's higher side."""
    sums, near = view.sums, view.near
    span = near.stop - near.start
    sides = [np.arange(first, first + span) for first in (near.start - span, near.stop)]
    totals, sizes = (np.array([one[view.own][:, side].sum() for side in sides]) for one in (sums, view.counts))
    is_step = sizes.all() and np.ptp(totals / sizes) > 3 * np.sqrt((1 / sizes).sum())
    beside = sides[(totals / sizes).argmax()] if is_step else np.concatenate(sides)
    level = sums[:, beside].sum(axis=1) / np.maximum(view.counts[:, beside].sum(axis=1), 1)
    counts = view.counts[:, near]
    excess = sums[:, near] - level[:, None] * counts
    on = _best_run(excess[view.own].sum(axis=0), np.ones(span), longest)
    band = _best_run(excess[:, on].sum(axis=1), counts[:, on].sum(axis=1))
    on = _best_run(excess[band].sum(axis=0), np.ones(span), longest)
    return band, slice(near.start + on.start, near.start + on.stop)


def _snr_by_sweep(view: _View, band: slice, on: slice, dm: float) -> tuple[float, float]:
    """The best S/N near `on` at `dm` or more, and at a DM of zero or less.

    The trials turn the pulse by up to twice its width.
    """
    width, lag = on.stop - on.start, view.lag[band] - view.lag[band][(band.stop - band.start) // 2]
    turned = dm + np.linspace(-2, 2, 13) * width / (np.ptp(lag) or 1)
    trials = np.concatenate([[0, dm], turned[(turned < 0) | (turned > dm)]])
    first, last = max(on.start - 2 * width - 4, 0), min(on.stop + 2 * width + 4, view.sums.shape[1])
    span = last - first
    rows = np.zeros((len(lag), view.sums.shape[1] + 2 * span), np.float32)
    rows[:, span:-span] = view.sums[band]
    starts = np.clip(last + np.rint((trials[:, None] - dm) * lag).astype(int), 0, rows.shape[1] - span)
    total = np.zeros((len(trials), span + 1))
    total[:, 1:] = sliding_window_view(rows, span, axis=1)[np.arange(len(lag)), starts].sum(axis=1).cumsum(axis=1)
    sizes = range(1, min(2 * width, span) + 1)
    snr = np.max([(total[:, size:] - total[:, :-size]).max(axis=1) / size**0.5 for size in sizes], axis=0)
    snr = np.maximum(snr, 0) / max(view.counts[band, on].max(axis=1).sum(), 1) ** 0.5
    return float(snr[trials >= dm].max()), float(snr[trials <= 0].max())
