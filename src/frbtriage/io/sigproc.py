"""SIGPROC filterbank files."""

import struct
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np

from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import MAX_CHANNELS, MIN_SAMPLES, check_shape
from frbtriage.io.headers import count, required
from frbtriage.io.samples import read_samples
from frbtriage.plumbing.errors import InputError

_MAX_TEXT = 4096
_MAX_KEYS = MAX_CHANNELS + 100
_KEYS_BY_TYPE = {
    "": "HEADER_START FREQUENCY_START FREQUENCY_END",
    "text": "source_name rawdatafile",
    "b": "signed",
    "i": "telescope_id machine_id data_type barycentric pulsarcentric nbits nsamples nchans nifs nbeams ibeam nbins",
    "q": "npuls",
    "d": "az_start za_start src_raj src_dej tstart tsamp fch1 foff fchannel refdm period",
}
_TYPES = {key: code for code, keys in _KEYS_BY_TYPE.items() for key in keys.split()}


@dataclass(frozen=True)
class Header:
    """The layout of a filterbank, whose data are ordered (time, product, channel) from byte `offset`."""

    freq_mhz: np.ndarray
    dt_s: float
    n_samples: int
    n_products: int
    bits: int
    dtype: np.dtype
    offset: int


def read(path: Path, options: Options) -> Recording:
    """The header does not say what four products are, so the data must, or the user."""
    with path.open("rb") as file:
        header = read_header(file, path.stat().st_size)

    def reading(summed: int) -> Recording:
        def spectra(start: int, stop: int) -> np.ndarray:
            products = _products(path, header, start, stop)
            if summed == 1:
                return products[:, 0].astype(np.float32)
            return np.add(products[:, 0], products[:, 1], dtype=np.float32)

        return Recording(header.freq_mhz, header.dt_s, header.n_samples, spectra)

    if header.n_products == 1:
        return reading(1)
    polarisation = options.polarisation or ("AABB" if header.n_products == 2 else _by_levels(path, header))
    if polarisation is not None:
        return reading(2 if polarisation == "AABB" else 1)
    return replace(reading(1), other_readings=(reading(2),))


def read_header(file: BufferedReader, size: int) -> Header:
    """Parse the header of a file of `size` bytes, and check it against that size."""
    order = "<" if file.read(1) == b"\x0c" else ">"
    file.seek(0)
    keys, table_mhz = _keys(file, order)
    offset = file.tell()
    if keys.get("data_type", 1) not in (0, 1):
        raise InputError(f"expected filterbank data (data_type 1), found data_type {keys['data_type']}")
    n_channels, bits, n_products = count(keys, "nchans"), count(keys, "nbits"), keys.get("nifs", 1)
    if bits not in (1, 2, 4, 8, 16, 32):
        raise InputError(f"expected nbits of 1, 2, 4, 8, 16 or 32, found {bits}")
    if n_products not in (1, 2, 4):
        raise InputError(f"expected nifs of 1, 2 or 4, found {n_products}")
    n_samples = (size - offset) * 8 // (n_channels * n_products * bits)
    check_shape(n_channels, MIN_SAMPLES)
    if keys.get("nsamples", 0) > n_samples:
        raise InputError(f"truncated: the header claims {keys['nsamples']} time samples, the file holds {n_samples}")
    check_shape(n_channels, min(n_samples, MIN_SAMPLES))

    if table_mhz and len(table_mhz) != n_channels:
        raise InputError(f"expected {n_channels} channels in the frequency table, found {len(table_mhz)}")
    freq_mhz = table_mhz or required(keys, "fch1") + required(keys, "foff") * np.arange(n_channels)
    kind = "f" if bits == 32 else "i" if keys.get("signed", 0) else "u"
    dtype = np.dtype(f"{order}{kind}{max(bits // 8, 1)}")
    return Header(np.asarray(freq_mhz), required(keys, "tsamp"), n_samples, n_products, bits, dtype, offset)


def _keys(file: BufferedReader, order: str) -> tuple[dict[str, Any], list[float]]:
    """The header's values, and the frequency table of a spliced file."""

    def value(code: str) -> Any:
        if code == "text":
            length = value("i")
            if not 0 <= length <= _MAX_TEXT:
                raise InputError(f"damaged filterbank header: a word of {length} bytes at byte {file.tell()}")
            return value(f"{length}s").decode("latin-1")
        try:
            return struct.unpack(order + code, file.read(struct.calcsize(order + code)))[0]
        except struct.error:
            raise InputError("truncated: the file ends inside its filterbank header") from None

    keys: dict[str, Any] = {}
    table_mhz: list[float] = []
    for _ in range(_MAX_KEYS):
        key = value("text")
        if key == "HEADER_END":
            return keys, table_mhz
        if key not in _TYPES:  # a key does not carry the size of its value, so it cannot be skipped
            raise InputError(f"unknown key {key[:40]!r} in the filterbank header")
        if key == "fchannel":
            table_mhz.append(value("d"))
        elif _TYPES[key]:
            keys[key] = value(_TYPES[key])
    raise InputError(f"too large: the filterbank header has more than {_MAX_KEYS} keys")


def _products(path: Path, header: Header, start: int, stop: int) -> np.ndarray:
    """The samples from `start` to `stop`, shaped (time, product, channel)."""
    width = header.n_products * len(header.freq_mhz)
    first, total = start * width, (stop - start) * width
    values = read_samples(
        path, header.offset, first, total, bits=header.bits, dtype=header.dtype, high_bits_first=False
    )
    return values.reshape(stop - start, header.n_products, -1)


def _by_levels(path: Path, header: Header) -> str | None:
    """What four products are, if their levels tell: powers (I, AA, BB) stand above the noise, and the rest do not."""
    products = _products(path, header, 0, min(header.n_samples, 32)).astype(float)
    first, second, third, fourth = np.median(products.mean(axis=0), axis=1)
    zero = (third + fourth) / 2
    if not first - zero > max(np.median(products[:, 0].std(axis=0)), 2 * abs(third - fourth)):
        return None
    return "AABB" if second - zero > 0.4 * (first - zero) else "IQUV"
