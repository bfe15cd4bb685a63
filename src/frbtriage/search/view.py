"""The surroundings of a box at its own resolution, and the measurements that the vetting makes there."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.dispersion import delay_s
from frbtriage.core.noise import block_sums, median
from frbtriage.search.boxcars import Box
from frbtriage.search.dedisperse import Dedisperser

BESIDE = 3  # sub-bands that are read on either side of a box
_N_ROWS = 96


@dataclass(frozen=True, eq=False)
class View:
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


def view_of(image: np.ndarray, channels: np.ndarray, box: Box, data: Dedisperser, origin: int, factor: int) -> View:
    side = (box.start - origin) // factor
    width, size = image.shape[1] - 2 * side, -(-len(channels) // _N_ROWS)
    present = _standardise(image, slice(side - width, side + 2 * width), width)
    if swept_dm := data.dm - data.recording.dm:  # the shifts as they were rounded, so that DM 0 undoes them exactly
        lag = data.shifts[channels] / swept_dm
    else:
        lag = delay_s(1, data.recording.freq_mhz[channels], data.recording.freq_mhz.max()) / data.dt_s
    first = data.edges[max(box.low - BESIDE, 0)]
    low, high = data.edges[[box.low, box.high]] - first
    own, near = slice(low // size, -(-high // size)), slice(side - 2 * width, side + 3 * width)
    lag = _in_rows(lag, size) / (_in_rows(np.ones(len(lag)), size) * factor)
    edges = first + np.minimum(np.arange(len(lag) + 1) * size, len(channels))
    sums, counts = _in_rows(image, size), _in_rows(present, size)
    weights = _row_weights(sums, counts, near, width)
    return View(sums * weights, counts * weights, weights, lag, edges, own, near, origin, factor)


def _row_weights(sums: np.ndarray, counts: np.ndarray, near: slice, width: int) -> np.ndarray:
    """Below one where neighbouring rows vary together from one boxcar to the next, more than the typical ones do."""
    n_groups = max(len(sums) // 8, 1)
    members = np.eye(n_groups, dtype=np.float32)[np.arange(len(sums)) * n_groups // len(sums)]
    boxcars, sizes = block_sums(members.T @ sums, width), block_sums(members.T @ counts, width) / width**0.5
    sizes[:, near.start // width : near.stop // width + 1] = 0
    known = np.minimum(sizes[:, 1:], sizes[:, :-1]) > 0.5 * sizes.max(axis=1, keepdims=True)
    steps = np.diff(boxcars / np.maximum(sizes, 1e-3) ** 0.5) * known
    variance = np.minimum(steps**2 / 2, 25).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    return (members @ (1 / np.maximum(variance / (1.5 * np.maximum(median(variance), 1)), 1)))[:, None]


def _in_rows(channels: np.ndarray, size: int) -> np.ndarray:
    """Sums of `size` channels at a time."""
    rows = channels[::size].astype(np.float32)
    for member in range(1, size):
        more = channels[member::size]
        rows[: len(more)] += more
    return rows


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


def best_rectangle(view: View, longest: float = np.inf) -> tuple[slice, slice]:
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


def white_snr(view: View, band: slice, on: slice) -> float:
    """A rectangle's S/N above the level on either side, were the noise white."""
    beside = slice(max(2 * view.near.start - view.near.stop, 0), 2 * view.near.stop - view.near.start)
    level = view.sums[band, beside].sum() - view.sums[band, view.near].sum()
    level /= max(view.counts[band, beside].sum() - view.counts[band, view.near].sum(), 1)
    size = max(view.counts[band, on].sum(), 1)
    return max(float(view.sums[band, on].sum() - level * size), 0) / size**0.5


def is_quiet(view: View, band: slice) -> bool:
    """Whether these rows hold little but white noise, away from the pulse."""
    sums, counts = (np.delete(one[band], view.near, axis=1) for one in (view.sums, view.counts))
    return bool((sums**2 / view.weights[band]).sum() < 1.15 * counts.sum())


def snr_by_sweep(view: View, band: slice, on: slice, dm: float) -> tuple[float, float]:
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
