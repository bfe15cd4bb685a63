"""Judging what the boxcars found from the recording's own channels: a burst, RFI, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.search.boxcars import Box
from frbtriage.search.common_mode import remove_common_changes
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.significance import boxcar_snr
from frbtriage.search.sub_bands import SubBands

UNDISPERSED = "undispersed, or swept the wrong way"
NARROW_BAND = "confined to a few channels, with no sweep to be seen"
_NARROW = 1 / 50  # of the band: a transmitter's share. CHIME's narrowest bursts fill several times that
_NARROW_IF_LONG, _LONG_S = 1 / 12, 0.02
_BROAD = 1 / 8
_NARROW_DISCOUNT = 0.15  # RFI favours narrow bands: below a quarter, S/N that no sweep vouches for falls by this power
_CLEARLY = 12.0  # the gain in squared S/N that prefers one sweep to another: noise gives it once in 4,000 at worst
_DRIFT_COST = 5.0  # what noise gains in squared S/N from being allowed to drift
_N_ROWS = 96
_SIDE_WIDTHS, _SIDE_PIXELS = 16, 80  # how much is read on either side, for the noise


@dataclass(frozen=True)
class Pulse(Box):
    """A box that has been measured again.

    Attributes:
        rfi: What shows it to be RFI, if anything does.
        is_swept: Whether it is clearly brighter dedispersed than not.
        band_mhz: The lowest and the highest channel of the rectangle that holds it best.
    """

    rfi: str = ""
    is_swept: bool = False
    band_mhz: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class _View:
    """The surroundings of a box, in rows of standardised channels and in pixels of `factor` samples from `origin`.

    Attributes:
        sums, counts: Shaped (row, pixel). The count of channels in a sum is also its variance.
        lag: Each row's delay in pixels for a unit of DM.
        edges_mhz: Each row's lowest and highest channel.
        own: The rows of the box itself.
        near: The pixels in which to look.
    """

    sums: np.ndarray
    counts: np.ndarray
    lag: np.ndarray
    edges_mhz: np.ndarray
    own: slice
    near: slice
    origin: int
    factor: int


def vet(box: Box, series: SubBands, brighter: Sequence[Box]) -> Pulse:
    """The pulse in a box, at the S/N that is left when steps and coloured noise are allowed for.

    The flashes found so far are masked, and the `brighter` pulses nearby are kept out of the noise.
    """
    data, factor = series.data, max(box.width // 5, 1)
    width = -(-box.width // factor)
    side = max(_SIDE_WIDTHS * width, _SIDE_PIXELS)
    origin, channels = box.start - side * factor, data.channels(box.low - 2, box.high + 2)
    image = data.cut(channels, origin, 2 * side + width, factor, series.flashes)
    for other in brighter:
        first, last = ((sample - origin) // factor for sample in (other.start - other.width, other.stop + other.width))
        if last < side or first > side + width:
            image[:, max(first, 0) : max(last + 1, 0)] = np.nan

    pulse = _judge(_view(image.copy(), channels, box, data, origin, factor), box, data)
    if pulse.snr < 0.8 * box.snr and remove_common_changes(image, channels, origin, factor, box.width, series):
        pulse = _judge(_view(image, channels, box, data, origin, factor), box, data)
    if pulse.width > 1.2 * data.widest:  # a swell of the baseline
        return replace(pulse, snr=0.0, rfi="")
    if (
        pulse.width > (1.5 if pulse.width * data.dt_s > _LONG_S else 3) * box.width + 2 and pulse.snr >= BURST_SNR
    ):  # it may be wider still
        return vet(replace(box, start=pulse.start, width=pulse.width), series, brighter)
    # Baselines wander, most of all slowly, so a very wide burst must be brighter to count.
    return replace(pulse, snr=pulse.snr / (1 + (pulse.width / data.widest) ** 2))


def _view(image: np.ndarray, channels: np.ndarray, box: Box, data: Dedisperser, origin: int, factor: int) -> _View:
    side = (box.start - origin) // factor
    width, size = image.shape[1] - 2 * side, -(-len(channels) // _N_ROWS)
    present = _standardise(image, slice(side - width, side + 2 * width), width)
    if swept_dm := data.dm - data.recording.dm:  # the shifts as they were rounded, so that DM 0 undoes them exactly
        lag = data.shifts[channels] / swept_dm
    else:
        lag = delay_s(1, data.recording.freq_mhz[channels], data.recording.freq_mhz.max()) / data.dt_s
    low, high = data.edges[[box.low, box.high]] - data.edges[max(box.low - 2, 0)]
    own, near = slice(low // size, -(-high // size)), slice(side - 2 * width, side + 3 * width)
    lag = _in_rows(lag, size) / (_in_rows(np.ones(len(lag)), size) * factor)
    firsts = np.arange(0, len(channels), size)
    edges_mhz = data.recording.freq_mhz[channels[np.minimum(firsts[:, None] + [0, size - 1], len(channels) - 1)]]
    return _View(_in_rows(image, size), _in_rows(present, size), lag, edges_mhz, own, near, origin, factor)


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
        snr = boxcar_snr(view.sums[band].sum(axis=0), view.counts[band].sum(axis=0), on)
        start, width = view.origin + on.start * view.factor, (on.stop - on.start) * view.factor
        band_mhz = float(view.edges_mhz[band].min()), float(view.edges_mhz[band].max())
        pulse = Pulse(box.low, box.high, start, width, snr, band_mhz=band_mhz)
        if snr < BURST_SNR - 2:
            break
        dispersed, undispersed = _snr_by_sweep(view, band, on, data.dm)
        n_lit = view.counts[band, on].max(axis=1).sum()
        share = n_lit / len(data.shifts)
        gain, ratio = (_CLEARLY, 1.02) if share > _BROAD else (_CLEARLY / 4, 1.0)  # the odds favour RFI there
        if snr >= BURST_SNR - 1 and undispersed**2 > dispersed**2 + gain and undispersed > ratio * dispersed:
            return replace(pulse, rfi=UNDISPERSED)
        least = (
            1.03 if share > 2 * _NARROW else 1.1 if share > _NARROW else 1.5
        )  # a few channels of RFI can line up by chance
        is_swept = n_lit >= 4 and dispersed**2 > undispersed**2 + 1.5 * _CLEARLY and dispersed > least * undispersed
        widest_rfi = _NARROW_IF_LONG if pulse.width * data.dt_s > _LONG_S else _NARROW
        if is_swept or (n_lit > 1 and share > widest_rfi):
            snr = max(snr * (1 if is_swept else min(4 * share, 1) ** _NARROW_DISCOUNT), _drifting_snr(view, snr, data))
            pulse = replace(pulse, snr=float(snr), is_swept=bool(is_swept))
            return pulse if snr >= BURST_SNR else narrow_rfi or pulse
        if snr < BURST_SNR:
            break
        narrow_rfi = narrow_rfi or replace(pulse, rfi=NARROW_BAND)
        view.sums[band] = view.counts[band] = 0
    else:
        pulse = replace(pulse, snr=0.0)
    return narrow_rfi or pulse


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


def _best_run(values: np.ndarray, variances: np.ndarray) -> slice:
    """The consecutive values whose sum has the highest S/N."""
    total, variance = np.zeros((2, len(values) + 1))
    total[1:], variance[1:] = values.cumsum(), variances.cumsum()
    spread = variance - variance[:, None]
    snr = np.where(spread > 0, (total - total[:, None]) / np.sqrt(np.maximum(spread, 1e-9)), -np.inf)
    first, last = divmod(int(snr.argmax()), len(total))
    return slice(first, max(last, first + 1))


def _best_rectangle(view: _View) -> tuple[slice, slice]:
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
    on = _best_run(excess[view.own].sum(axis=0), np.ones(span))
    band = _best_run(excess[:, on].sum(axis=1), counts[:, on].sum(axis=1))
    on = _best_run(excess[band].sum(axis=0), np.ones(span))
    return band, slice(near.start + on.start, near.start + on.stop)


def _drifting_snr(view: _View, snr: float, data: Dedisperser) -> float:
    """The S/N along the best downward drift. A rectangle holds little of such a burst, which matters if it is faint."""
    if snr > 2 * BURST_SNR:
        return 0.0
    place = ((view.own.start + view.own.stop - 1) / 2 - np.arange(len(view.sums))) / (view.own.stop - view.own.start)
    best = 0.0
    for widths in (0.7, 1.5):
        shifts = np.rint(place * widths * (view.near.stop - view.near.start) / 5).astype(int)
        tilted = replace(view, sums=shift_channels(view.sums, shifts), counts=shift_channels(view.counts, shifts))
        band, on = _best_rectangle(tilted)
        is_broad = tilted.counts[band, on].max(axis=1).sum() > _BROAD * len(data.shifts)
        if is_broad and np.ptp(shifts[band]) >= (on.stop - on.start) / 2:
            best = max(best, boxcar_snr(tilted.sums[band].sum(axis=0), tilted.counts[band].sum(axis=0), on))
    return max(best**2 - _DRIFT_COST, 0) ** 0.5 if best > 0 else 0.0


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
