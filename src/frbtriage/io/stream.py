"""Raw data as a stream of spectra, of which only the stretch asked for is read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BufferedReader

import numpy as np

from frbtriage.dispersion import delay_s
from frbtriage.errors import InputError
from frbtriage.waterfall import MIN_SAMPLES, Waterfall, check_shape


@dataclass(frozen=True)
class Stream:
    """Total intensity that is not dedispersed.

    Attributes:
        freq_mhz: The centre of each channel, in the file's order.
        dt_s: The sampling time.
        n_samples: The number of spectra.
        spectra: Gives the spectra from `start` to `stop` as a new float32 array shaped (time, channel), with NaN
            where masked.
    """

    freq_mhz: np.ndarray
    dt_s: float
    n_samples: int
    spectra: Callable[[int, int], np.ndarray]

    def __post_init__(self) -> None:
        check_shape(len(self.freq_mhz), min(self.n_samples, MIN_SAMPLES))
        Waterfall(np.broadcast_to(0.0, (len(self.freq_mhz), MIN_SAMPLES)), self.freq_mhz, self.dt_s)  # checks the axes

    @classmethod
    def of(cls, waterfall: Waterfall) -> "Stream":
        """The stream of an array that is in memory."""
        data = waterfall.data
        return cls(
            waterfall.freq_mhz,
            waterfall.dt_s,
            data.shape[1],
            lambda start, stop: data[:, start:stop].T.astype(np.float32, order="C"),
        )

    def sweep(self, dm: float) -> np.ndarray:
        """By how many samples each channel lags the top of the band."""
        return delay_s(dm, self.freq_mhz, self.freq_mhz.max()) / self.dt_s

    @property
    def block_samples(self) -> int:
        """How many spectra to handle at once: enough for a channel's statistics, few enough to stay in the cache."""
        return min(max(2**19 // len(self.freq_mhz), 512), 4096, 2**24 // len(self.freq_mhz))

    def blocks(self, start: int, stop: int, factor: int = 1) -> Iterator[np.ndarray]:
        """The spectra from `start` to `stop`, averaged `factor` at a time, in blocks. Padding is masked."""
        size = max(self.block_samples // factor, 1) * factor
        stop -= (stop - start) % factor
        reads = (self.spectra(first, min(first + size, stop)) for first in range(start, stop, size))
        return rebatched((binned(_without_padding(block), factor) for block in reads), self.block_samples)


def rebatched(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Join blocks until they hold `size` spectra."""
    held: list[np.ndarray] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= size:
            yield np.concatenate(held) if len(held) > 1 else block
            held = []
    if held:
        yield np.concatenate(held)


def binned(block: np.ndarray, factor: int) -> np.ndarray:
    """The means of `factor` spectra at a time."""
    if factor == 1:
        return block
    length = len(block) // factor
    return block[: length * factor].reshape(length, factor, block.shape[1]).mean(axis=1)


def by_channel(block: np.ndarray) -> np.ndarray:
    """A (channel, time) copy of a block, made in strips that fit the cache."""
    turned = np.empty(block.shape[::-1], block.dtype)
    for first in range(0, len(block), 16):
        turned[:, first : first + 16] = block[first : first + 16].T
    return turned


def _without_padding(block: np.ndarray) -> np.ndarray:
    """Mask spectra that are zero throughout or repeat their neighbour, as noise never does."""
    probe = block[:, :: max(block.shape[1] // 32, 1)]
    zero = np.flatnonzero(~probe.any(axis=1))
    same = np.flatnonzero(~(np.abs(probe[1:] - probe[:-1]) > 0).any(axis=1))
    zero = zero[~block[zero].any(axis=1)]
    same = same[~(np.abs(block[same + 1] - block[same]) > 0).any(axis=1)]
    block[np.concatenate([zero, same, same + 1])] = np.nan
    return block


def read_values(file: BufferedReader, offset: int, dtype: np.dtype | str, count: int) -> np.ndarray:
    """The `count` values at byte `offset`. A mapped file would be quicker, but would count towards memory use."""
    values = np.empty(count, dtype)
    file.seek(offset)
    if file.readinto(values.view("u1").data) < values.nbytes:
        raise InputError("truncated: the file ends before its data do")
    return values


def read_samples(
    file: BufferedReader, offset: int, first: int, count: int, *, bits: int, dtype: np.dtype, high_bits_first: bool
) -> np.ndarray:
    """Read `count` samples, skipping `first` after byte `offset`. Samples of 1, 2 or 4 bits are unpacked to bytes."""
    if bits >= 8:
        return read_values(file, offset + first * dtype.itemsize, dtype, count)
    per_byte = 8 // bits
    skipped, lead = divmod(first, per_byte)
    packed = read_values(file, offset + skipped, "u1", -(-(lead + count) // per_byte))
    places = np.arange(0, 8, bits)[:: -1 if high_bits_first else 1]
    table = (np.arange(256)[:, None] >> places) % 2**bits
    if dtype.kind == "i" and bits > 1:
        table -= (table >= 2 ** (bits - 1)) * 2**bits
    # One look-up gives all the samples of a byte, as one wider integer.
    return table.astype("i1").view(f"i{per_byte}").ravel().take(packed).view("i1")[lead : lead + count]
