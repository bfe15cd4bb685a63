"""Finding a burst in time and sub-band, in data of zero mean and unit noise."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from frbtriage.prepare.resample import halved

_N_CELLS = 16
_EDGE_SNR = 4.3  # what counts as part of the burst
_NEIGHBOUR_SNR = 6.0  # what counts as a component of it, some way off
_OTHER_EVENT_S = 0.1  # pulses further apart are usually catalogued as separate bursts


@dataclass(frozen=True)
class Box:
    """The rectangle of channels and samples with the highest S/N."""

    channels: slice
    start: int
    width: int
    snr: float


class _SubBands(NamedTuple):
    """Overlapping sub-bands, from one cell to the whole band.

    Attributes:
        cells, members: Which channels make each cell, and which cells each sub-band.
        limits: Each sub-band's first channel, and the one after its last.
        favour: Narrow sub-bands are many, and interference lives in them: they must be brighter to win.
    """

    cells: np.ndarray
    members: np.ndarray
    limits: np.ndarray
    favour: np.ndarray


@lru_cache(maxsize=64)
def _sub_bands(n_channels: int) -> _SubBands:
    edges = np.rint(np.arange(_N_CELLS + 1) * n_channels / _N_CELLS).astype(int)
    spans = [(0, _N_CELLS), (0, 11), (5, _N_CELLS)]
    for size in (8, 4, 2, 1):
        spans += [(low, low + size) for low in range(0, _N_CELLS - size + 1, max(size // 2, 1))]
    low, high = np.array([span for span in spans if edges[span[1]] - edges[span[0]] >= 2]).T
    channel, cell = np.arange(n_channels), np.arange(_N_CELLS)
    return _SubBands(
        ((channel >= edges[:-1, None]) & (channel < edges[1:, None])).astype(np.float32),
        ((cell >= low[:, None]) & (cell < high[:, None])).astype(np.float32),
        edges[np.column_stack([low, high])],
        (((edges[high] - edges[low]) / n_channels) ** 0.09).astype(np.float32),
    )


def sub_band_series(data: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The time series of every sub-band, each with unit noise. `weight` is zero for masked channels."""
    bands = _sub_bands(len(data))
    cells = bands.cells * weight.astype(np.float32)
    power = bands.members @ np.vecdot(cells, cells)
    return (bands.members / np.sqrt(np.maximum(power, 1.5))[:, None]) @ (cells @ data)


def _noise_level(series: np.ndarray) -> np.ndarray:
    """How far each series wanders, judged by its lower half, where no burst is. White noise stays below one."""
    length = series.shape[1]
    ordered = series.copy()
    ordered.sort()
    return (ordered[:, length // 2 - 1] - ordered[:, length // 12]) * ((1 - 1.5 / length**0.5) / 1.383)


def brightest_box(series: np.ndarray, n_channels: int) -> Box:
    """Search `sub_band_series` with boxcars of 1, 2, 3, 4, 6, 8, 12 ... samples, up to half the window."""
    _, _, limits, favour = _sub_bands(n_channels)
    trials: list[tuple[np.ndarray, int, int]] = []  # the sums of so many steps of so many samples
    excesses: list[np.ndarray] = []
    step, excess = 1, np.ones(len(series), np.float32)
    while series.shape[1] >= 4:
        if series.shape[1] >= 16:
            excess = np.maximum(excess, _noise_level(series))
        pairs = series[:, :-1] + series[:, 1:]
        trials += [(series, 1, step), (pairs, 2, step)] if step == 1 else [(pairs, 2, step)]
        if series.shape[1] >= 6:
            trials.append((pairs[:, :-1] + series[:, 2:], 3, step))
        excesses += [excess] * (len(trials) - len(excesses))
        series, step = pairs[:, ::2] * 0.5**0.5, 2 * step
    if not trials:
        return Box(slice(0, n_channels), 0, 1, 0.0)

    sums, lengths, steps = zip(*trials, strict=True)
    starts = list(accumulate((one.shape[1] for one in sums[:-1]), initial=0))
    peaks = np.maximum.reduceat(np.concatenate(sums, axis=1), starts, axis=1).T
    snr = peaks / (np.array(excesses) * np.sqrt(lengths, dtype=np.float32)[:, None])
    trial, band = divmod(int((snr * favour).argmax()), len(favour))
    start, width = int(sums[trial][band].argmax()) * steps[trial], lengths[trial] * steps[trial]
    return Box(slice(*limits[band].tolist()), start, width, float(snr[trial, band]))


def on_pulse(series: np.ndarray, box: Box, n_channels: int) -> np.ndarray:
    """Which samples hold emission, that in `box` included.

    Emission is claimed from narrow to wide, so that a wide boxcar counts only what the narrow ones left over.
    """
    favour = _sub_bands(n_channels).favour
    on = np.zeros(series.shape[1], bool)
    on[box.start : box.start + box.width] = True
    rest, step = series * favour[:, None] * ~on, 1
    while rest.shape[1] >= 4 and step <= max(4 * box.width, 8):
        if rest.shape[1] >= 32:
            rest /= np.maximum(_noise_level(rest), 1)[:, None]
        pairs = rest[:, :-1] + rest[:, 1:]
        if pairs.max() > _EDGE_SNR * 2**0.5 or rest.max() > _EDGE_SNR:
            lit, lit_pairs = rest.max(axis=0) > _EDGE_SNR, pairs.max(axis=0) > _EDGE_SNR * 2**0.5
            lit[1:] |= lit_pairs
            lit[:-1] |= lit_pairs
            on[: len(lit) * step] |= lit.repeat(step)
            rest, step = halved(rest * ~lit), 2 * step
        else:
            rest, step = pairs[:, ::2] * 0.5**0.5, 2 * step
    return on


def _runs(on: np.ndarray) -> list[list[int]]:
    padded = np.zeros(len(on) + 2, bool)
    padded[1:-1] = on
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()


def _run_snr(series: np.ndarray, first: int, last: int) -> float:
    return float(series[:, first:last].sum(axis=1).max() / (last - first) ** 0.5)


def extent(series: np.ndarray, on: np.ndarray, box: Box, dt_s: float) -> slice:
    """The run of emission around `box`, with the runs that are near or bright enough to be its other components."""
    runs = _runs(on)
    main = next(place for place, (_, stop) in enumerate(runs) if stop > box.start)
    start, stop = runs[main]
    unit = max(box.width / 4, 1)
    for _, (first, last) in sorted(enumerate(runs), key=lambda run: abs(run[0] - main))[1:]:
        gap = max(first - stop, start - last) / unit
        share = 0.012 * (gap - 20) if gap <= 100 else np.inf  # of the box's S/N, which the run must have
        if gap <= 400 and gap * unit * dt_s < _OTHER_EVENT_S and last - first <= 4 * box.width + 4:
            share = min(share, 0.3)
        if gap <= 6 or (share < np.inf and _run_snr(series, first, last) > max(_NEIGHBOUR_SNR, share * box.snr)):
            start, stop = min(start, first), max(stop, last)
    return slice(start, stop)


def event_reach(burst: slice, box: Box, dt_s: float) -> slice:
    """The samples beyond which a pulse that `extent` left out is surely an event of its own."""
    reach = int(max(_OTHER_EVENT_S / dt_s, 20 * box.width))
    return slice(burst.start - reach, burst.stop + reach)


def pulses_outside(reach: slice, series: np.ndarray, on: np.ndarray, box: Box) -> list[slice]:
    """The samples of one or two pulses outside `reach`. More, or any much longer than the burst, are interference."""
    far = [
        (first, last)
        for first, last in _runs(on)
        if (first > reach.stop or last < reach.start) and _run_snr(series, first, last) > _NEIGHBOUR_SNR
    ]
    if len(far) > 2 or any(last - first > 4 * box.width + 4 for first, last in far):
        return []
    return [slice(max(first - box.width, 0), last + box.width) for first, last in far]


def like_the_burst(pulses: list[slice], data: np.ndarray, weight: np.ndarray, box: Box) -> tuple[float, ...]:
    """For those of `pulses` that show in the burst's own channels, their S/N there over the burst's."""
    lit, boxcar = weight[box.channels], np.ones(box.width)
    sums = (np.convolve(lit @ data[box.channels, samples], boxcar).max() for samples in pulses)
    snrs = (float(total / (lit @ lit * box.width) ** 0.5) for total in sums)
    return tuple(snr / box.snr for snr in snrs if snr > _NEIGHBOUR_SNR)
