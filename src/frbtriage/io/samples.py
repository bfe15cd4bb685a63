"""Stored samples, read on demand."""

from pathlib import Path

import numpy as np

from frbtriage.plumbing.errors import InputError


def read_values(path: Path, offset: int, dtype: np.dtype | str, count: int) -> np.ndarray:
    """The `count` values at byte `offset`. A mapped file would be quicker, but would count towards memory use."""
    values = np.empty(count, dtype)
    with path.open("rb") as file:
        file.seek(offset)
        if file.readinto(values.view("u1").data) < values.nbytes:
            raise InputError("truncated: the file ends before its data do")
    return values


def read_samples(
    path: Path, offset: int, first: int, count: int, *, bits: int, dtype: np.dtype, high_bits_first: bool
) -> np.ndarray:
    """Read `count` samples, skipping `first` after byte `offset`. Samples of 1, 2 or 4 bits are unpacked to bytes."""
    if bits >= 8:
        return read_values(path, offset + first * dtype.itemsize, dtype, count)
    per_byte = 8 // bits
    skipped, lead = divmod(first, per_byte)
    packed = read_values(path, offset + skipped, "u1", -(-(lead + count) // per_byte))
    places = np.arange(0, 8, bits)[:: -1 if high_bits_first else 1]
    table = (np.arange(256)[:, None] >> places) % 2**bits
    if dtype.kind == "i" and bits > 1:
        table -= (table >= 2 ** (bits - 1)) * 2**bits
    # One look-up gives all the samples of a byte, as one wider integer.
    return table.astype("i1").view(f"i{per_byte}").ravel().take(packed).view("i1")[lead : lead + count]
