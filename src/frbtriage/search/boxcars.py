"""The boxes of sub-bands and samples that stand out of a set of series."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

import numpy as np

from frbtriage.core.thresholds import BURST_SNR
from frbtriage.search import kernels

_NARROWER = 12  # a box so much narrower than another is not explained by it
# The baseline follows means of 2^4 samples, nine at a time; of 2^2 for wide boxes, where it wanders most.
_BASELINE_LEVELS = 4
_SIBLING_WIDTHS = 20  # as far as the vetting looks


@dataclass(frozen=True)
class Box:
    """The sub-bands from `low` up to `high`, for `width` samples from `start`."""

    low: int
    high: int
    start: int
    width: int
    snr: float

    @property
    def stop(self) -> int:
        return self.start + self.width

    @property
    def centre(self) -> float:
        return self.start + self.width / 2

    def coincides_with(self, other: "Box") -> bool:
        """Whether both are at one time and of much the same width, in whatever sub-bands."""
        narrower, wider = sorted((self.width, other.width))
        return abs(self.centre - other.centre) <= wider / 2 and wider < 2.5 * narrower


def halved(series: np.ndarray, room: np.ndarray | None = None) -> list[np.ndarray]:
    """The series, and their means over 2, 4, 8 ... samples, for as long as a few are left. They go into `room`."""
    halvings, free = [series], np.empty(series.size, np.float32) if room is None else room
    while halvings[-1].shape[1] >= 18:
        taken, free = np.split(free, [halvings[-1].shape[1] // 2 * len(series)])
        halvings.append(taken.reshape(len(series), -1))
        kernels.halve(halvings[-2], halvings[-1])
    return halvings


def brightest_boxes(
    halvings: list[np.ndarray], origin: int, n_live: np.ndarray, threshold: float, widest: int
) -> list[Box]:
    """The boxes above `threshold` that no brighter one overlaps in time, unless it is far wider. Brightest first.

    Widths run 1, 2, 3, 4, 6, 8, 12 ... up to about `widest`. Each is judged against the baseline and the noise that
    the series show at its own time scale. They come `halved`, and column 0 is sample `origin`.
    """
    ranges, found, least = _ranges(len(n_live)), [], float(threshold)
    for level, binned in enumerate(halvings):
        if level and (level == len(halvings) - 1 or 2 << level > widest):
            break
        depth = min(len(halvings) - 1 - level, _BASELINE_LEVELS - 2 * (level > 2 and 100 << level > widest))
        step, means = 2**depth, halvings[level + depth]
        snr, choice = np.zeros(binned.shape[1], np.float32), np.zeros(binned.shape[1], np.int16)
        baseline = np.zeros_like(means)
        kernels.running_ninther(means, baseline)
        unit, narrowest = 0.5 ** (level / 2), 2 if level else 1
        kernels.best_boxcars(binned, baseline, step, n_live, unit, ranges, narrowest, least, snr, choice)
        if (at := np.flatnonzero(choice != 0)).size:
            found.append((snr[at], at << level, (choice[at] % 4).astype(int) << level, choice[at] // 4))
    if not found:
        return []

    columns = [np.concatenate(column) for column in zip(*found, strict=True)]
    order, boxes = np.argsort(-columns[0], kind="stable"), []
    narrowest_at = np.full(halvings[0].shape[1], np.iinfo(np.int32).max // 2, np.int32)
    for value, start, width, number in zip(*(column[order].tolist() for column in columns), strict=True):
        if narrowest_at[start : start + width].min() >= _NARROWER * width:
            narrowest_at[start : start + width] = width
            boxes.append(Box(int(ranges[number, 0]), int(ranges[number, 1]), origin + start, width, value))
    return boxes


def siblings_of(boxes: list[Box]) -> dict[Box, list[Box]]:
    """For each, the clear boxes of its width and band that stand apart nearby. A train of pulses is no noise."""
    clear = sorted((box for box in boxes if box.snr >= BURST_SNR), key=lambda box: box.centre)
    centres = [box.centre for box in clear]

    def of(box: Box) -> list[Box]:
        reach = max(_SIBLING_WIDTHS * box.width, 100)
        near = clear[bisect_left(centres, box.centre - reach) : bisect_left(centres, box.centre + reach)]
        return [
            one
            for one in near
            if one.low < box.high and box.low < one.high and box.width / 2.5 < one.width < 2.5 * box.width
            if abs(one.centre - box.centre) > one.width + box.width
        ]

    return {box: of(box) for box in boxes}


@cache
def _ranges(n_bands: int) -> np.ndarray:
    """Overlapping runs of sub-bands, from one to all, so spaced that a burst loses little S/N between them."""
    sizes = ((1, 1), (2, 1), (4, 2), (6, 2), (8, 4), (12, 4), (n_bands, 1))
    return np.array(sorted({(low, low + size) for size, step in sizes for low in range(0, n_bands - size + 1, step)}))
