"""Finding the brightest burst in raw data at one DM, in one pass and in constant memory.

Blocks of spectra are levelled, dedispersed into at most 64 cells of frequency, and searched with sub-band boxcars.
They are also binned eightfold and passed to a coarser search of the same kind, so that each search can follow the
baseline closely and still, between them, find bursts up to a few hundred milliseconds wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.io.clean import mask_impulses, means_of_eight, running_median, standardise
from frbtriage.io.peak import BURST_SNR, Peak
from frbtriage.io.stream import Stream, binned, by_channel, rebatched
from frbtriage.prepare.find import Box, brightest_box, sub_band_series

MAX_SWEEP = 2**17  # samples; with a longer sweep the channels smear a burst so much that binning costs nothing
_N_CELLS = 64
_COARSER = 8
_WIDEST = 24  # samples that each search answers for
_WIDEST_S = 0.2
_BASELINE = 128  # samples over which the baseline is taken to be level
_CHUNK = 32 * _BASELINE
_TRIES = 40  # false alarms that one chunk may raise
_NOISE_SNR = 5.0
_IMPULSE_SNR = 10.0
_BLIND_SNR = 7.0  # a whole file holds so many trials that noise alone passes 6


@dataclass(frozen=True, eq=False)
class Impulse:
    """Interference in part of the band that is brighter without dedispersion: its channels, and its raw samples."""

    channels: np.ndarray
    start: int
    stop: int


def brightest(
    stream: Stream, dm: float, between: tuple[float, float] | None = None
) -> tuple[Peak | None, list[Impulse]]:
    """The brightest burst in the stream or, from that stretch alone, the brightest `between` two samples.

    With it come the impulses that were found on the way.
    """
    sweep = stream.sweep(dm)
    start, stop = 0, stream.n_samples
    if between is not None:
        margin = np.clip(2.5 * _WIDEST_S / stream.dt_s, 4 * _BASELINE, 2**15)
        start, stop = max(int(between[0] - margin), 0), min(int(between[1] + sweep.max() + margin), stop)

    factor = int(sweep.max() // MAX_SWEEP) + 1
    blocks, searches = stream.blocks(start, stop, factor), list[_Search]()
    while True:
        finer = searches[-1] if searches else None
        searches.append(_Search(sweep, factor, start, between or (-np.inf, np.inf), stream.block_samples, finer))
        blocks = searches[-1].passing_on(blocks)
        if _WIDEST * factor * stream.dt_s >= _WIDEST_S or (stop - start) // (factor * _COARSER) < _BASELINE // 2:
            break
        blocks, factor = rebatched(blocks, stream.block_samples), factor * _COARSER
    for _ in blocks:
        pass
    bests = [search.best for search in searches if search.best]

    def merit(found: Peak) -> float:
        """Baselines wander, most of all slowly, so a very wide burst must be brighter to count."""
        return found.snr / (1 + found.width * stream.dt_s / _WIDEST_S)

    bests = [best for best in bests if (best.snr >= BURST_SNR if between else merit(best) >= _BLIND_SNR)]
    return max(bests, key=merit, default=None), searches[0].impulses


class _Search:
    """The search at one time resolution, of `factor` samples.

    Only a fine search can tell that an impulse is undispersed, so each keeps behind the `finer` one and heeds its list.
    """

    def __init__(
        self,
        sweep: np.ndarray,
        factor: int,
        start: int,
        between: tuple[float, float],
        block: int,
        finer: "_Search | None",
    ) -> None:
        self.best: Peak | None = None
        self.factor, self.between, self.finer = factor, between, finer
        self.impulses: list[Impulse] = finer.impulses if finer else []
        self.n_passed = 0  # impulses that lie wholly before the columns in hand
        self.shifts = np.rint(sweep / factor).astype(int)
        self.reach = int(self.shifts.max())
        self.per_cell = -(-len(sweep) // _N_CELLS)
        self.edges = np.arange(0, len(sweep), self.per_cell)
        self.earliest = np.minimum.reduceat(self.shifts, self.edges)
        self.latest = np.maximum.reduceat(self.shifts, self.edges)
        self.dispersed = np.median(self.shifts) > 3 * _WIDEST

        # Each cell's series with and without dedispersion. Column 0 is sample `origin`, and `filled` columns are read.
        self.capacity = 2 * self.reach + _CHUNK + _BASELINE
        self.cells, self.raw = np.zeros((2, len(self.edges), self.capacity + 2 * block), np.float32)
        self.origin, self.filled = start - self.reach * factor, self.reach

    def passing_on(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """Search the blocks, and yield them binned for the next search."""
        for block in blocks:
            yield binned(block, _COARSER)
            self._add(block)
            if self.filled >= self.capacity:
                complete = self.filled - self.reach
                if self.finer:
                    complete = min(complete, (self.finer.origin - self.origin) // self.factor)
                self._examine(complete)
                self._advance(complete - _BASELINE)
        self._examine(self.filled)

    def _add(self, block: np.ndarray) -> None:
        if not len(block):
            return
        if self.dispersed:
            mask_impulses(block)
        live = np.add.reduceat(standardise(block), self.edges, dtype=np.float32)
        scale = np.maximum(live, 1)[:, None] ** -0.5
        channels, windows = by_channel(block), sliding_window_view(self.cells, len(block), axis=1, writeable=True)
        raw = self.raw[:, self.filled : self.filled + len(block)]
        for member in range(self.per_cell):  # one channel of every cell at a time
            rows = channels[member :: self.per_cell]
            rows *= scale[: len(rows)]
            windows[np.arange(len(rows)), self.filled - self.shifts[member :: self.per_cell]] += rows
            raw[: len(rows)] += rows
        self.filled += len(block)

    def _advance(self, done: int) -> None:
        for series in (self.cells, self.raw):
            series[:, : self.filled - done] = series[:, done : self.filled]
            series[:, self.filled - done :] = 0
        self.origin += done * self.factor
        self.filled -= done
        while self.n_passed < len(self.impulses) and self.impulses[self.n_passed].stop < self.origin:
            self.n_passed += 1

    def _blank(self, impulse: Impulse, cells: np.ndarray, offset: int) -> None:
        """Take the streak that dedispersion makes of an impulse out of `cells`, whose first column is `offset`."""
        first, last = ((sample - self.origin) // self.factor - offset for sample in (impulse.start, impulse.stop))
        for cell in np.flatnonzero(impulse.channels[self.edges]):
            cells[cell, max(first - self.latest[cell], 0) : max(last + 1 - self.earliest[cell], 0)] = 0

    def _examine(self, complete: int) -> None:
        for impulse in self.impulses[self.n_passed :]:
            self._blank(impulse, self.cells, 0)
        low, high = ((limit - self.origin) / self.factor for limit in self.between)
        first, last = int(max(low - _BASELINE, 0)), int(min(high + _BASELINE, complete))
        for start in range(first, last, _CHUNK):
            cells = self.cells[:, start : min(start + _CHUNK + _BASELINE, last)]
            if cells.shape[1] >= 8 and cells.any():
                self._examine_chunk(*_levelled(cells), start)

    def _examine_chunk(self, level: np.ndarray, weight: np.ndarray, start: int) -> None:
        least, strongest = max(self.best.snr if self.best else 0, _NOISE_SNR), 0.0
        for _ in range(_TRIES):
            box = brightest_box(sub_band_series(level, weight), len(level))
            if box.snr <= least:
                break
            if flash := self._impulse(box, start, weight, max(box.snr, strongest)):
                self.impulses.append(flash)
                self._blank(flash, self.cells, 0)
                self._blank(flash, level, start)
            else:
                strongest = max(strongest, box.snr)
            centre = self.origin + (start + box.start + box.width / 2) * self.factor
            if self.between[0] - self.factor <= centre <= self.between[1] + self.factor:
                snr = self._vetted(box, start, weight)
                if snr > (self.best.snr if self.best else 0):
                    self.best = Peak(centre, box.width * self.factor, snr)
                    least = min(max(snr, _NOISE_SNR), _IMPULSE_SNR)  # fainter impulses would spoil its cut-out
            level[box.channels, max(box.start - 1, 0) : box.start + box.width + 1] = 0

    def _impulse(self, box: Box, offset: int, weight: np.ndarray, rival_snr: float) -> Impulse | None:
        """The undispersed flash of which a box may be a part, if it is brighter than any burst that could cause it."""
        first = offset + box.start + self.earliest[box.channels].min()
        last = offset + box.start + box.width + self.latest[box.channels].max() + 4
        if last - first <= 1.5 * box.width + 4:
            return None
        margin = min(_BASELINE // 2, first)
        raw = _levelled(self.raw[:, first - margin : min(last + margin, self.filled)])[0][
            :, margin : margin + last - first
        ]
        flash = brightest_box(sub_band_series(raw, weight), len(raw))
        if flash.snr < max(1.2 * rival_snr, _IMPULSE_SNR):
            return None
        strength = raw[:, flash.start : flash.start + flash.width].sum(axis=1) / flash.width**0.5
        lit = np.convolve(strength > 3, np.ones(3), "same") > 0
        lit[flash.channels] = True
        start = self.origin + (first + flash.start - flash.width) * self.factor
        return Impulse(np.repeat(lit, self.per_cell)[: len(self.shifts)], start, start + 3 * flash.width * self.factor)

    def _vetted(self, box: Box, offset: int, weight: np.ndarray) -> float:
        """The S/N that is left of a box when steps, narrow-band and undispersed interference are allowed for."""
        start, stop = offset + box.start, offset + box.start + box.width
        cells, weight = self.cells[box.channels], weight[box.channels]
        gap, span = box.width // 2 + 1, max(2 * box.width, 16)
        flanks = cells[:, max(start - gap - span, 0) : max(start - gap, 0)], cells[:, stop + gap : stop + gap + span]
        flank = max((side.mean(axis=1) for side in flanks if side.size), key=weight.dot)  # a step has one high side
        on = cells[:, start:stop]
        excess = weight * (on.sum(axis=1) - flank * np.count_nonzero(on, axis=1)) / box.width**0.5

        earliest, latest = start + self.earliest[box.channels], stop + self.latest[box.channels]
        raw = self.raw[box.channels, earliest.min() : latest.max() + 4]
        if raw.shape[1] > 1.5 * box.width + 8:
            impulse = brightest_box(sub_band_series(_levelled(raw)[0], weight), len(raw))
            if impulse.snr > 1.2 * box.snr:
                when = earliest.min() + impulse.start
                excess[(earliest <= when + impulse.width) & (latest >= when)] = 0

        # One cell counts for little more than the next brightest.
        order = np.argsort(excess)
        excess[order[-1]] = min(excess[order[-1]], max(2 * excess[order[-2]], 3))
        norm = max(weight @ weight, 1) ** 0.5
        sides = (
            cells[:, max(start - 24 * box.width, 0) : max(start - gap, 0)],
            cells[:, stop + gap :][:, : 24 * box.width],
        )
        return min(box.snr, float(excess.sum() / norm / _wander([weight @ side / norm for side in sides], box.width)))


def _wander(sides: list[np.ndarray], width: int) -> float:
    """By how much more than white noise the series on either side of a box vary over its width."""
    steps = []
    for side in sides:
        total = np.cumsum(side[side != 0], dtype=float)
        sums = total[width:] - total[:-width]
        steps.append(np.abs(sums[width:] - sums[:-width]))
    every = np.concatenate(steps)
    if len(every) < 2 * width:
        return 1.0
    spread = np.median(every) / (0.954 * width**0.5)
    return float(spread) if spread > 1 + 2.5 * (width / len(every)) ** 0.5 else 1.0


def _levelled(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells less their running median, and weights that turn down those with lasting interference."""
    level = cells - running_median(cells, _BASELINE)
    weight = np.asarray(cells.any(axis=1), np.float32)
    level *= cells != 0
    if cells.shape[1] >= 2 * _BASELINE:
        means = np.sort(means_of_eight(level), axis=1)
        spread = (means[:, means.shape[1] * 3 // 4] - means[:, means.shape[1] // 4]) * 8**0.5 / 1.349
        weight /= np.where(spread > 1.3, spread, 1) ** 2
    return level, weight
