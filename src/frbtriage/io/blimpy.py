"""Filterbanks in blimpy's HDF5 layout: `data` shaped (time, product, channel), with SIGPROC's keys as attributes."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from frbtriage.core.stored import Stored
from frbtriage.core.waterfall import MIN_SAMPLES, check_shape
from frbtriage.io import datasets, observed, sigproc
from frbtriage.io.headers import number
from frbtriage.io.rawfile import RawFile
from frbtriage.plumbing.errors import InputError

_CHUNK_CACHE_BYTES = 2**26  # so that a chunk that spans many reads is unpacked once


def is_filterbank(file: h5py.File) -> bool:
    data = datasets.member(file, "data")
    return isinstance(data, h5py.Dataset) and "fch1" in data.attrs


def describe(path: Path) -> RawFile:
    """The dataset's own shape and type count, since blimpy leaves `nchans` and `nbits` as they were in the original."""
    with h5py.File(path, "r") as file:
        data = datasets.cube(file, "data", "time, product, channel")
        keys, shape, dtype = dict(data.attrs), data.shape, data.dtype
    if shape[1] not in (1, 2, 4):
        raise InputError(f"expected 1, 2 or 4 products, found {shape[1]}")
    check_shape(shape[2], MIN_SAMPLES)
    is_small = dtype.kind != "f" and dtype.itemsize <= 2

    def pieces(start: int, stop: int, size: int) -> Iterator[Stored]:
        with h5py.File(path, "r", rdcc_nbytes=_CHUNK_CACHE_BYTES) as file:
            data = file["data"]
            for first in range(start, stop, size):
                values = data[first : min(first + size, stop)]
                values = values.astype(f"u{dtype.itemsize}" if is_small else np.float32, copy=False)
                yield Stored(first, values, 8 * values.itemsize)

    # blimpy writes decimal hours and degrees, but other programs copy SIGPROC's hhmmss.s.
    hours, dec_deg = number(keys.get("src_raj")), number(keys.get("src_dej"))
    is_decimal = hours is not None and dec_deg is not None and hours <= 24 and abs(dec_deg) <= 90
    observation = observed.from_sigproc(keys, observed.pointing(15 * (hours or 0), dec_deg) if is_decimal else None)
    bits = 8 * dtype.itemsize if is_small else 32
    return sigproc.from_keys(keys, shape, bits, pieces, observation, signed=True if dtype.kind == "i" else None)
