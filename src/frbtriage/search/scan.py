"""Finding the brightest burst in raw data at one DM, in one pass and in constant memory.

Blocks of spectra are levelled, dedispersed into cells of frequency, and searched with sub-band boxcars. They are also
binned eightfold and passed to a coarser search of the same kind, so that each search can follow the baseline closely
and still, between them, find bursts up to a few hundred milliseconds wide.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from frbtriage.core.recording import Recording
from frbtriage.core.thresholds import BURST_SNR, SEARCH_SNR
from frbtriage.prepare.find import brightest_box, sub_band_series
from frbtriage.search.blocks import binned, block_samples, blocks_of, rebatched
from frbtriage.search.cells import BASELINE, Cells, Impulse, levelled
from frbtriage.search.clean import mask_impulses
from frbtriage.search.peak import Peak
from frbtriage.search.vetting import IMPULSE_SNR, impulse_behind, vetted_snr

MAX_SWEEP = 2**17  # samples; with a longer sweep the channels smear a burst so much that binning costs nothing
_COARSER = 8
_WIDEST = 24  # samples that each search answers for
_WIDEST_S = 0.2
_CHUNK = 32 * BASELINE
_TRIES = 40  # false alarms that one chunk may raise
_NOISE_SNR = 5.0


def brightest(
    recording: Recording, dm: float, between: tuple[float, float] | None = None
) -> tuple[Peak | None, list[Impulse]]:
    """The brightest burst in the recording or, from that stretch alone, the brightest `between` two samples.

    With it come the impulses that were found on the way.
    """
    sweep = recording.sweep(dm)
    start, stop = 0, recording.n_samples
    if between is not None:
        margin = np.clip(2.5 * _WIDEST_S / recording.dt_s, 4 * BASELINE, 2**15)
        start, stop = max(int(between[0] - margin), 0), min(int(between[1] + sweep.max() + margin), stop)

    factor = int(sweep.max() // MAX_SWEEP) + 1
    blocks, searches = blocks_of(recording, start, stop, factor), list[_Search]()
    while True:
        cells = Cells(sweep, factor, start, _CHUNK + BASELINE + 2 * block_samples(recording))
        searches.append(_Search(cells, between or (-np.inf, np.inf), searches[-1] if searches else None))
        blocks = searches[-1].passing_on(blocks)
        if _WIDEST * factor * recording.dt_s >= _WIDEST_S or (stop - start) // (factor * _COARSER) < BASELINE // 2:
            break
        blocks, factor = rebatched(blocks, block_samples(recording)), factor * _COARSER
    for _ in blocks:
        pass
    bests = [search.best for search in searches if search.best]

    def merit(found: Peak) -> float:
        """Baselines wander, most of all slowly, so a very wide burst must be brighter to count."""
        return found.snr / (1 + found.width * recording.dt_s / _WIDEST_S)

    bests = [best for best in bests if (best.snr >= BURST_SNR if between else merit(best) >= SEARCH_SNR)]
    return max(bests, key=merit, default=None), searches[0].impulses


class _Search:
    """The search at one time resolution.

    Only a fine search can tell that an impulse is undispersed, so each keeps behind the `finer` one and heeds its list.
    """

    def __init__(self, cells: Cells, between: tuple[float, float], finer: "_Search | None") -> None:
        self.cells, self.between, self.finer = cells, between, finer
        self.best: Peak | None = None
        self.impulses: list[Impulse] = finer.impulses if finer else []
        self._n_passed = 0  # impulses that lie wholly before the columns in hand

    def passing_on(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """Search the blocks, and yield them binned for the next search."""
        cells, dispersed = self.cells, np.median(self.cells.shifts) > 3 * _WIDEST
        for block in filter(len, blocks):
            yield binned(block, _COARSER)
            if dispersed:
                mask_impulses(block)
            cells.add(block)
            if cells.filled >= 2 * cells.reach + _CHUNK + BASELINE:
                complete = cells.filled - cells.reach
                if self.finer:
                    complete = min(complete, (self.finer.cells.origin - cells.origin) // cells.factor)
                self._examine(complete)
                cells.drop(complete - BASELINE)
        self._examine(cells.filled)

    def _examine(self, complete: int) -> None:
        cells = self.cells
        while self._n_passed < len(self.impulses) and self.impulses[self._n_passed].stop < cells.origin:
            self._n_passed += 1
        for impulse in self.impulses[self._n_passed :]:
            cells.blank(impulse)
        low, high = ((limit - cells.origin) / cells.factor for limit in self.between)
        first, last = int(max(low - BASELINE, 0)), int(min(high + BASELINE, complete))
        for start in range(first, last, _CHUNK):
            chunk = cells.dedispersed[:, start : min(start + _CHUNK + BASELINE, last)]
            if chunk.shape[1] >= 8 and chunk.any():
                self._examine_chunk(chunk, start)

    def _examine_chunk(self, chunk: np.ndarray, start: int) -> None:
        cells, (level, weight) = self.cells, levelled(chunk)
        least = max(self.best.snr if self.best else 0, _NOISE_SNR)
        for _ in range(_TRIES):
            box = brightest_box(sub_band_series(level, weight), len(level))
            if box.snr <= least:
                break
            placed = replace(box, start=start + box.start)
            if impulse := impulse_behind(cells, placed, weight):
                self.impulses.append(impulse)
                cells.blank(impulse)
                level *= chunk != 0
                continue
            centre = cells.origin + (placed.start + box.width / 2) * cells.factor
            if self.between[0] - cells.factor <= centre <= self.between[1] + cells.factor:
                snr = vetted_snr(cells, placed, weight)
                if snr > (self.best.snr if self.best else 0):
                    self.best = Peak(centre, box.width * cells.factor, snr)
                    least = min(max(snr, _NOISE_SNR), IMPULSE_SNR)  # fainter impulses would spoil its cut-out
            level[box.channels, max(box.start - 1, 0) : box.start + box.width + 1] = 0
