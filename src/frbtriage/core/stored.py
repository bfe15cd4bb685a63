"""Raw samples as a file holds them."""

from dataclasses import dataclass
from functools import cache

import numpy as np


@dataclass(frozen=True, eq=False)
class Stored:
    """Consecutive spectra as their file holds them, for loops that cannot afford a conversion to floats.

    Attributes:
        start: The place of the first spectrum in the recording.
        values: Shaped (time, product, channel), C-contiguous and in this machine's byte order: uint8, uint16 or
            float32. Integers are unsigned, whatever the file's are. Below 8 bits the last axis counts packed bytes.
        bits: The size of a sample.
        high_bits_first: Whether a packed byte has its first channel in the high bits.
        scale, offset: float32 shaped (product, channel), which turn a value into an intensity; or both None. The
            scale of a masked channel is NaN.
    """

    start: int
    values: np.ndarray
    bits: int
    high_bits_first: bool = False
    scale: np.ndarray | None = None
    offset: np.ndarray | None = None

    def unpacked(self) -> np.ndarray:
        """The values, one for each channel."""
        return unpacked(self.values, self.bits, self.high_bits_first)

    def products(self) -> np.ndarray:
        """Each product with its scale and offset applied: float32 shaped (time, product, channel)."""
        if self.scale is None or self.offset is None:
            return self.unpacked().astype(np.float32)
        products = np.multiply(self.unpacked(), self.scale, dtype=np.float32)
        products += self.offset
        return products

    def intensity(self) -> np.ndarray:
        """The sum of the products: a new float32 array shaped (time, channel)."""
        products = self.products()
        return products[:, 0] if products.shape[1] == 1 else products.sum(axis=1)


def unpacked(values: np.ndarray, bits: int, high_bits_first: bool) -> np.ndarray:
    """Samples of 1, 2 or 4 bits spread to a byte each, along the last axis. Larger ones are returned as they are."""
    return values if bits >= 8 else _samples_of_bytes(bits, high_bits_first).take(values).view(np.uint8)


@cache
def _samples_of_bytes(bits: int, high_bits_first: bool) -> np.ndarray:
    """The samples in each possible byte as one wider integer, so that one look-up unpacks them all."""
    places = np.arange(0, 8, bits)[:: -1 if high_bits_first else 1]
    return ((np.arange(256)[:, None] >> places) % 2**bits).astype(np.uint8).view(f"u{8 // bits}").ravel()
