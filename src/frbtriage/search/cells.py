"""A moving stretch of raw data, summed into at most 64 cells of frequency, with and without dedispersion."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.noise import robust_sigma
from frbtriage.search.blocks import by_channel
from frbtriage.search.clean import means_of_eight, running_median, standardise

BASELINE = 128  # samples over which the baseline is taken to be level
_N_CELLS = 64


@dataclass(frozen=True, eq=False)
class Impulse:
    """Interference in part of the band that is brighter without dedispersion: its channels, and its raw samples."""

    channels: np.ndarray
    start: int
    stop: int


class Cells:
    """Series of unit noise, in columns of `factor` samples.

    Attributes:
        dedispersed, raw: Shaped (cell, column). Column 0 is sample `origin`, and `filled` columns are read.
        earliest, latest: The least and the greatest delay within each cell. `reach` is the greatest of all.
    """

    def __init__(self, sweep: np.ndarray, factor: int, start: int, room: int) -> None:
        self.factor, self.shifts = factor, np.rint(sweep / factor).astype(int)
        self.reach = int(self.shifts.max())
        self.per_cell = -(-len(sweep) // _N_CELLS)
        self.edges = np.arange(0, len(sweep), self.per_cell)
        self.earliest = np.minimum.reduceat(self.shifts, self.edges)
        self.latest = np.maximum.reduceat(self.shifts, self.edges)
        self.dedispersed, self.raw = np.zeros((2, len(self.edges), 2 * self.reach + room), np.float32)
        self.origin, self.filled = start - self.reach * factor, self.reach

    def add(self, block: np.ndarray) -> None:
        """Append spectra, which are standardised in place."""
        live = np.add.reduceat(standardise(block), self.edges, dtype=np.float32)
        scale = np.maximum(live, 1)[:, None] ** -0.5
        channels, windows = by_channel(block), sliding_window_view(self.dedispersed, len(block), axis=1, writeable=True)
        raw = self.raw[:, self.filled : self.filled + len(block)]
        for member in range(self.per_cell):  # one channel of every cell at a time
            rows = channels[member :: self.per_cell]
            rows *= scale[: len(rows)]
            windows[np.arange(len(rows)), self.filled - self.shifts[member :: self.per_cell]] += rows
            raw[: len(rows)] += rows
        self.filled += len(block)

    def drop(self, done: int) -> None:
        """Forget the first `done` columns."""
        for series in (self.dedispersed, self.raw):
            series[:, : self.filled - done] = series[:, done : self.filled]
            series[:, self.filled - done :] = 0
        self.origin += done * self.factor
        self.filled -= done

    def blank(self, impulse: Impulse) -> None:
        """Take out an impulse, and the streak that dedispersion makes of it."""
        first, last = ((sample - self.origin) // self.factor for sample in (impulse.start, impulse.stop))
        for cell in np.flatnonzero(impulse.channels[self.edges]):
            self.raw[cell, max(first, 0) : max(last + 1, 0)] = 0
            self.dedispersed[cell, max(first - self.latest[cell], 0) : max(last + 1 - self.earliest[cell], 0)] = 0


def levelled(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells less their running median, and weights that turn down those with lasting interference."""
    level = cells - running_median(cells, BASELINE)
    weight = np.asarray(cells.any(axis=1), np.float32)
    level *= cells != 0
    if cells.shape[1] >= 2 * BASELINE:
        spread = robust_sigma(means_of_eight(level)) * 8**0.5
        weight /= np.where(spread > 1.3, spread, 1) ** 2
    return level, weight
