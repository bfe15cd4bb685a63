"""What every format of raw data comes down to: a header's claims, and a way to read stored samples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import FileIO

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.observation import Observation
from frbtriage.core.stored import Stored, unpacked
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S

BIT_DEPTHS = (1, 2, 4, 8, 16, 32)


@dataclass(frozen=True, eq=False, kw_only=True)
class RawFile:
    """One file of raw data, taken at its header's word.

    Attributes:
        n_samples: The length of its timeline, dropped rows included.
        pieces: Gives all products from `start` to `stop`, at most `size` spectra at a time, in the file's own bit
            patterns.
        start: The MJD of the first sample as a whole day and seconds, which one float cannot hold finely enough.
        scan: The same for the start of the scan that the file is a part of, where the format records one.
        signed: What the header says of integer samples; None where it is silent or programs disagree on its meaning.
        products: "IQUV" or "AABB", where the header says.
        circular: Whether the feeds are circular.
        stated_dm: A DM at which the samples may be dedispersed already.
    """

    freq_mhz: np.ndarray
    dt_s: float
    n_samples: int
    n_products: int
    bits: int
    pieces: Callable[[int, int, int], Iterator[Stored]]
    observation: Observation
    start: tuple[int, float] | None
    scan: tuple[int, float] | None = None
    signed: bool | None = None
    products: str | None = None
    circular: bool = False
    stated_dm: float | None = None
    flags: tuple[Flag, ...] = ()

    def seconds_after(self, other: "RawFile") -> float:
        """How long after `other` this file starts. Both must be dated."""
        assert self.start is not None and other.start is not None
        return (self.start[0] - other.start[0]) * DAY_S + self.start[1] - other.start[1]


@dataclass(frozen=True)
class Layout:
    """Samples in the order (time, product, channel). `byte_order` is "<" or ">"."""

    n_products: int
    n_channels: int
    bits: int
    byte_order: str
    high_bits_first: bool

    @property
    def spectrum_bits(self) -> int:
        return self.n_products * self.n_channels * self.bits

    def read(self, file: FileIO, offset: int, start: int, stop: int) -> tuple[np.ndarray, int]:
        """The `values` and `bits` of a Stored, for the spectra from `start` to `stop` of those at byte `offset`."""
        first, last = start * self.spectrum_bits // 8, -(-stop * self.spectrum_bits // 8)
        dtype = f"{self.byte_order}{'f' if self.bits == 32 else 'u'}{max(self.bits // 8, 1)}"
        values = read_values(file, offset + first, dtype, (last - first) // max(self.bits // 8, 1))
        if self.n_channels * self.bits % 8 == 0:
            return values.reshape(stop - start, self.n_products, -1), self.bits
        width, lead = self.n_products * self.n_channels, start * self.spectrum_bits % 8 // self.bits
        samples = unpacked(values, self.bits, self.high_bits_first)[lead : lead + (stop - start) * width]
        return samples.reshape(stop - start, self.n_products, -1), 8


def read_values(file: FileIO, offset: int, dtype: np.dtype | str, count: int) -> np.ndarray:
    """The `count` values at byte `offset`, in this machine's byte order.

    A mapped file would be quicker, but would count towards memory use.
    """
    values = np.empty(count, dtype)
    file.seek(offset)
    done = file.readinto(values.data) or 0
    while done < values.nbytes:  # a network file system may give less than is asked
        if not (more := file.readinto(values.view("u1")[done:].data)):
            raise InputError("truncated: the file ends before its data do")
        done += more
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))
