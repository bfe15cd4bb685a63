"""A recording dedispersed at one DM: summed into sub-bands for the search, or channel by channel for a cut-out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.mask import Mask
from frbtriage.core.recording import Recording
from frbtriage.core.stored import Stored
from frbtriage.search import kernels

N_SUB_BANDS = 16
WIDEST_S = 0.25
MAX_SWEEP = 2**18  # samples; a longer sweep is binned in time, which bounds the memory
_BLOCK_BYTES = 2**19  # a block and its transpose stay in the cache
_LEVEL_S = 2.0  # a channel's level is followed this slowly, so as to leave the widest bursts alone


@dataclass(frozen=True)
class Flash:
    """Undispersed RFI: the sub-bands from `low` up to `high`, in the spectra from `start` up to `stop`."""

    low: int
    high: int
    start: int
    stop: int


class _Block(NamedTuple):
    """Consecutive spectra in the form that the kernels take."""

    start: int
    rows: np.ndarray
    padding: np.ndarray
    layout: tuple[int, np.ndarray, np.ndarray, np.ndarray]  # bits, fields, scale, offset


class Dedisperser:
    """A recording and a DM. Times are counted in samples of `dt_s`, at the top of the band.

    Attributes:
        shifts: By how many samples each channel lags, in the file's order.
        ascending: The channels in order of frequency.
        bands: Each channel's sub-band, counted from the bottom of the band, or -1 if it is masked.
        widest: The widest burst that is looked for.
        earliest, latest: The least and the greatest shift in each sub-band.
    """

    def __init__(self, recording: Recording, dm: float, mask: Mask | None = None) -> None:
        freq_mhz = recording.freq_mhz
        self.recording, self.dm = recording, dm
        sweep = delay_s(dm - recording.dm, freq_mhz, freq_mhz.max()) / recording.dt_s
        self.binning = int(np.abs(sweep).max() // MAX_SWEEP) + 1
        self.dt_s, self.n_samples = recording.dt_s * self.binning, recording.n_samples // self.binning
        self.widest = max(int(WIDEST_S / self.dt_s), 16)
        self.shifts = np.rint(sweep / self.binning).astype(np.int64)
        self.ascending = np.argsort(freq_mhz, kind="stable")
        self.n_bands = min(N_SUB_BANDS, len(freq_mhz))
        self.edges = -(-np.arange(self.n_bands + 1) * len(freq_mhz) // self.n_bands)
        self.bands = np.argsort(self.ascending) * self.n_bands // len(freq_mhz)
        if mask is not None:
            self.bands[mask.of(freq_mhz)] = -1
        self.earliest = np.minimum.reduceat(self.shifts[self.ascending], self.edges[:-1])
        self.latest = np.maximum.reduceat(self.shifts[self.ascending], self.edges[:-1])
        spectrum = next(iter(recording.stored(0, recording.n_samples, 1)), None)
        fitting = _BLOCK_BYTES // (spectrum.values.nbytes if spectrum else 1)
        self._block_samples = int(np.clip(fitting, 256, np.clip(_LEVEL_S / 2 / self.dt_s, 512, 4096))) // 64 * 64

    def covered(self, sample: float) -> float:
        """The share of the band in which a burst at this sample arrives during the recording."""
        return float(np.mean((sample + self.shifts >= 0) & (sample + self.shifts < self.n_samples)))

    def channels(self, low: int, high: int) -> np.ndarray:
        """The channels of the sub-bands from `low` up to `high`, in order of frequency."""
        return self.ascending[self.edges[max(low, 0)] : self.edges[min(high, self.n_bands)]]

    def add_dedispersed(
        self, series: np.ndarray, origin: int, start: int, stop: int
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Add the spectra from `start` to `stop`, standardised, to sub-bands whose column 0 is sample `origin`.

        After each block, yield its first sample and the weight that each channel had in it.
        """
        state, free = np.zeros((4, len(self.shifts))), np.empty(0, np.float32)
        for block in _blocks(self._stored(start, stop), len(self.shifts)):
            self._add(block, self.shifts, state, free, series, origin)
            yield block.start, state[3]

    def add_raw(
        self, series: np.ndarray, origin: int, start: int, stop: int, weights_at: Callable[[int], np.ndarray]
    ) -> None:
        """The same without dedispersion, and with the weights that the spectra had before."""
        state, shifts = np.zeros((4, len(self.shifts))), np.zeros_like(self.shifts)
        for block in _blocks(self._stored(start, stop), len(shifts)):
            self._add(block, shifts, state, weights_at(block.start + len(block.padding) // 2), series, origin)

    def _add(
        self, block: _Block, shifts: np.ndarray, state: np.ndarray, weights: np.ndarray, series: np.ndarray, origin: int
    ) -> None:
        first, rows, padding, layout = block
        pace = min(len(padding) * self.dt_s / _LEVEL_S, 0.5)
        kernels.add_to_sub_bands(
            rows, padding, *layout, self.bands, shifts, pace, state, weights, first - origin, series
        )

    def cut(
        self, channels: np.ndarray, start: int, length: int, factor: int = 1, flashes: Sequence[Flash] = ()
    ) -> np.ndarray:
        """`length` means of `factor` samples, shaped (channel, time), with NaN where masked or outside the file."""
        starts = start + self.shifts[channels]
        stored = self._stored(starts.min(), starts.max() + length * factor)

        def swept(first: int, last: int) -> np.ndarray:
            return channels[(starts < last) & (first < starts + length * factor)]

        return _gather(_blocks(stored, len(self.shifts), swept), channels, self.bands, starts, length, factor, flashes)

    def cut_raw(
        self, channels: np.ndarray, start: int, length: int, factor: int = 1, flashes: Sequence[Flash] = ()
    ) -> np.ndarray:
        """The same without dedispersion."""
        blocks = _blocks(self._stored(start, start + length * factor), len(self.shifts))
        return _gather(blocks, channels, self.bands, np.full(len(channels), start), length, factor, flashes)

    def cut_stokes(self, start: int, length: int, factor: int, flashes: Sequence[Flash]) -> np.ndarray | None:
        """Q, U and V of every channel in the file's order, shaped (3, channel, time), if the recording has them."""
        if (stokes := self.recording.stokes) is None:
            return None
        starts, size = np.tile(start + self.shifts, 3) * self.binning, self._block_samples
        factor *= self.binning
        stop = min(starts.max() + length * factor, self.recording.n_samples)

        def side_by_side(first: int) -> Stored:
            return Stored(first, np.hstack(list(stokes(first, min(first + size, stop))))[:, None], 32)

        blocks = _blocks(map(side_by_side, range(max(starts.min(), 0), stop, size)), len(starts))
        flashes = [Flash(one.low, one.high, one.start * self.binning, one.stop * self.binning) for one in flashes]
        planes = _gather(blocks, np.arange(len(starts)), np.tile(self.bands, 3), starts, length, factor, flashes)
        return planes.reshape(3, -1, length)

    def _stored(self, start: int, stop: int) -> Iterator[Stored]:
        start, stop = max(int(start), 0), min(int(stop), self.n_samples)
        if self.binning == 1:
            yield from self.recording.stored(start, stop, self._block_samples) if start < stop else ()
            return
        size = max(4 * self._block_samples // self.binning, 8)
        for first in range(start, stop, size):
            spectra = self.recording.spectra(first * self.binning, min(first + size, stop) * self.binning)
            yield Stored(first, spectra.reshape(-1, self.binning, 1, spectra.shape[1]).mean(axis=1), 32)


def _blocks(
    pieces: Iterable[Stored], n_channels: int, wanted: Callable[[int, int], np.ndarray] | None = None
) -> Iterator[_Block]:
    """Each is valid only until the next is made, and only in the channels that are `wanted` between its ends."""
    rows = np.empty((0, 0), np.uint32)
    for piece in pieces:
        n_samples, n_products = piece.values.shape[:2]
        values = piece.values.view(np.uint8)
        if spare := -values.shape[2] % 4:
            values = np.pad(values, ((0, 0), (0, 0), (0, spare)))
        words = np.ascontiguousarray(values).reshape(n_samples, -1).view(np.uint32)
        if len(rows) != words.shape[1] or rows.shape[1] < n_samples:
            rows = np.empty((words.shape[1], n_samples + 16), np.uint32)  # a power of two would thrash the cache
        padding = np.empty(n_samples, bool)
        low, high = 0, len(rows)
        if wanted and n_products == 1:
            held = wanted(piece.start, piece.start + n_samples) * piece.bits // 32
            low, high = int(held.min(initial=high)), int(held.max(initial=-1)) + 1
        kernels.transpose(words, low, high, rows, padding)
        fields, scale, offset = _plain_layout(n_products, n_channels, piece.bits, piece.high_bits_first)
        if piece.scale is not None and piece.offset is not None:
            scale, offset = np.array(piece.scale, np.float32, order="C"), piece.offset.sum(axis=0, dtype=np.float32)
        yield _Block(piece.start, rows, padding, (piece.bits, fields, scale, offset))


@cache
def _plain_layout(n_products: int, n_channels: int, bits: int, high_bits_first: bool) -> tuple[np.ndarray, ...]:
    fields = np.arange(n_channels) ^ (8 // bits - 1 if high_bits_first and bits < 8 else 0)
    return fields, np.ones((n_products, n_channels), np.float32), np.zeros(n_channels, np.float32)


def _gather(
    blocks: Iterable[_Block],
    channels: np.ndarray,
    bands: np.ndarray,
    starts: np.ndarray,
    length: int,
    factor: int,
    flashes: Sequence[Flash],
) -> np.ndarray:
    sums = np.full((len(channels), length), np.nan if factor == 1 else 0, np.float32)
    counts = np.zeros(sums.shape if factor > 1 else (0, 0), np.float32)
    channels = np.ascontiguousarray(channels)  # another layout would be compiled anew
    begin, end = starts.min(), starts.max() + length * factor
    flashes = [flash for flash in flashes if flash.stop > begin and flash.start < end]
    for first, rows, padding, layout in blocks:
        masked = np.repeat(padding[None], N_SUB_BANDS, axis=0)
        for flash in flashes:
            masked[flash.low : flash.high, max(flash.start - first, 0) : max(flash.stop - first, 0)] = True
        kernels.add_to_cut_out(rows, masked, *layout, channels, bands, first - starts, factor, sums, counts)
    if factor > 1:
        counts[2 * counts < factor] = np.nan  # the mean of so few would pass for a signal
        sums /= counts
    return sums
