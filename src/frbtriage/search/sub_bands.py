"""A stretch of a recording as a few time series, one for each sub-band."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np

from frbtriage.search.dedisperse import Dedisperser, Flash

_SHORTEST = 256  # samples; the weights of shorter blocks are not all kept


class SubBands:
    """Sums of standardised channels, in which the dedispersed samples from `start` to `stop` are complete.

    Attributes:
        dedispersed: Shaped (sub-band, time), on the clock of the top of the band. Column 0 is sample `origin`.
        n_live: How many channels each sub-band holds, which is its variance in white noise.
        flashes: Those that have been subtracted.
    """

    def __init__(self, data: Dedisperser, start: int, stop: int) -> None:
        least, most = int(data.earliest.min()), int(data.latest.max())
        self.data, self.origin, self.end = data, start + least - most, stop + most - least
        self.flashes: list[Flash] = []
        self.dedispersed, self._stop = np.zeros((data.n_bands, self.end - self.origin), np.float32), stop + most
        self._starts: list[int] = []
        self._weights: list[np.ndarray] = []
        live = np.zeros(len(data.shifts), bool)
        for first, weights in data.add_dedispersed(self.dedispersed, self.origin, start + least, self._stop):
            if not self._starts or first - self._starts[-1] >= _SHORTEST:
                self._starts.append(first)
                self._weights.append(weights.astype(np.float32))
                live |= weights > 0
        self._is_made = np.zeros(len(self._starts), bool)
        self.n_live = np.bincount(data.bands[live], minlength=data.n_bands).astype(float)

    @cached_property
    def _raw(self) -> np.ndarray:
        return np.zeros(self.dedispersed.shape, np.float32)

    @cached_property
    def _is_subtracted(self) -> np.ndarray:
        return np.zeros(self.dedispersed.shape, bool)

    def raw(self, start: int, stop: int) -> np.ndarray:
        """The series without dedispersion. Most stretches never need them, so they are made on demand."""
        start, stop = (min(max(sample, self.origin), self.end) for sample in (start, stop))
        first, last = max(bisect_right(self._starts, start) - 1, 0), bisect_left(self._starts, stop)
        if not self._is_made[first:last].all():
            edges = [*self._starts, self._stop]
            runs = first + np.flatnonzero(np.diff(self._is_made[first:last], prepend=True, append=True))
            for begin, end in runs.reshape(-1, 2).tolist():
                self.data.add_raw(self._raw, self.origin, edges[begin], edges[end], self._weights_at)
            self._is_made[first:last] = True
        return self._raw[:, start - self.origin : stop - self.origin]

    def _weights_at(self, sample: int) -> np.ndarray:
        return self._weights[max(bisect_right(self._starts, sample) - 1, 0)]

    def subtract(self, flash: Flash) -> bool:
        """Take a flash out of both kinds of series, and leave a burst that crosses its streak. Say if it was new."""
        data, first, width = self.data, flash.start - self.origin, flash.stop - flash.start
        if (gone := self._is_subtracted[flash.low : flash.high, first : first + width]).all():
            return False
        channels, flank = data.channels(flash.low, flash.high), max(width // 2, 16)
        channels = channels[data.bands[channels] >= 0]
        spectra = data.cut_raw(channels, flash.start - flank, width + 2 * flank)
        beside = np.hstack([spectra[:, :flank], spectra[:, -flank:]])
        level = np.nansum(beside, axis=1) / np.maximum(np.isfinite(beside).sum(axis=1), 1)
        weights = self._weights_at(flash.start + width // 2)[channels]
        excess = np.nan_to_num((spectra[:, flank:-flank] - level[:, None]) * weights[:, None]).astype(np.float32)
        excess[gone[data.bands[channels] - flash.low]] = 0
        self.raw(flash.start, flash.stop)
        starts = data.bands[channels] * self._raw.shape[1] + first
        for series, shifts in ((self._raw, 0), (self.dedispersed, data.shifts[channels])):
            places = np.clip((starts - shifts)[:, None] + np.arange(width), 0, series.size - 1)
            np.subtract.at(series.reshape(-1), places.ravel(), excess.ravel())
        gone[:] = True
        self.flashes.append(flash)
        return True
