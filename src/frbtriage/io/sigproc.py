"""SIGPROC filterbank files."""

import re
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.observation import Observation
from frbtriage.core.stored import Stored
from frbtriage.core.waterfall import MAX_CHANNELS, MIN_SAMPLES, check_shape
from frbtriage.io import observed
from frbtriage.io.headers import count, number, required
from frbtriage.io.rawfile import BIT_DEPTHS, Layout, RawFile
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S

_MAX_TEXT = 4096
_MAX_HEADER_BYTES = 20 * MAX_CHANNELS + 2**16  # room for a table of every channel's frequency
_KEYS_BY_TYPE = {
    "": "HEADER_END",
    "text": "source_name rawdatafile",
    "b": "signed",
    "i": "telescope_id machine_id data_type barycentric pulsarcentric nbits nsamples nchans nifs ibeam",
    "d": "az_start za_start src_raj src_dej tstart tsamp fch1 foff fchannel refdm",
}
_TYPES = {key: code for code, keys in _KEYS_BY_TYPE.items() for key in keys.split()}


def describe(path: Path) -> RawFile:
    """Parse the header, and check it against the size of the file."""
    with path.open("rb") as file:
        head = file.read(_MAX_TEXT)
        if b"HEADER_END" not in head:
            head += file.read(_MAX_HEADER_BYTES)
    order = "<" if head.startswith(b"\x0c") else ">"
    keys, table_mhz, offset = _keys(head, order)
    if keys.get("data_type", 1) not in (0, 1):
        raise InputError(f"expected filterbank data (data_type 1), found data_type {keys['data_type']}")
    layout = Layout(keys.get("nifs", 1), count(keys, "nchans"), count(keys, "nbits"), order, high_bits_first=False)
    if layout.bits not in BIT_DEPTHS:
        raise InputError(f"expected nbits of 1, 2, 4, 8, 16 or 32, found {layout.bits}")
    if layout.n_products not in (1, 2, 4):
        raise InputError(f"expected nifs of 1, 2 or 4, found {layout.n_products}")
    check_shape(layout.n_channels, MIN_SAMPLES)
    if table_mhz and len(table_mhz) != layout.n_channels:
        raise InputError(f"expected {layout.n_channels} channels in the frequency table, found {len(table_mhz)}")
    n_samples, spare_bits = divmod((path.stat().st_size - offset) * 8, layout.spectrum_bits)

    def pieces(start: int, stop: int, size: int) -> Iterator[Stored]:
        with FileIO(path) as file:
            for first in range(start, stop, size):
                yield Stored(first, *layout.read(file, offset, first, min(first + size, stop)))

    return from_keys(
        keys,
        (n_samples, layout.n_products, layout.n_channels),
        layout.bits,
        pieces,
        observed.from_sigproc(keys),
        table_mhz=table_mhz,
        # SIGPROC writes -1 for signed and +1 for unsigned, while PRESTO takes +1 for signed.
        signed={0: False, -1: True}.get(keys.get("signed", 1)),
        is_cut=spare_bits >= 8 or keys.get("nsamples", 0) > n_samples,
    )


def from_keys(
    keys: Mapping[str, Any],
    shape: tuple[int, int, int],
    bits: int,
    pieces: Callable[[int, int, int], Iterator[Stored]],
    observation: Observation,
    *,
    table_mhz: Sequence[float] = (),
    signed: bool | None,
    is_cut: bool = False,
) -> RawFile:
    """A file of `shape` (time, product, channel) that SIGPROC's keys describe, as they do in blimpy's HDF5 too."""
    mjd, refdm = observed.date(number(keys.get("tstart"))), number(keys.get("refdm")) or 0
    flags = {Flag.CUT_SHORT: is_cut, Flag.BARYCENTRIC: observed.is_barycentric(keys)}
    return RawFile(
        freq_mhz=np.asarray(table_mhz or required(keys, "fch1") + required(keys, "foff") * np.arange(shape[2])),
        dt_s=required(keys, "tsamp"),
        n_samples=shape[0],
        n_products=shape[1],
        bits=bits,
        pieces=pieces,
        observation=observation,
        start=None if mjd is None else (int(mjd), mjd % 1 * DAY_S),
        signed=signed,
        stated_dm=refdm if 1e-3 < refdm < 1e5 else None,
        flags=tuple(flag for flag, holds in flags.items() if holds),
    )


def _keys(head: bytes, order: str) -> tuple[dict[str, Any], list[float], int]:
    """The header's values, the frequency table of a spliced file, and where the data start.

    A key does not carry the size of its value, so an observatory's own are passed by looking for the next known one.
    """
    words = {struct.pack(f"{order}i", len(key)) + key.encode(): key for key in _TYPES}
    known = re.compile(b"|".join(map(re.escape, words)))
    keys: dict[str, Any] = {}
    table_mhz: list[float] = []
    position = 0

    def value(code: str) -> Any:
        nonlocal position
        if code == "text":
            if not 0 <= (length := value("i")) <= _MAX_TEXT:
                raise InputError(f"damaged filterbank header: a word of {length} bytes at byte {position}")
            return value(f"{length}s").decode("latin-1")
        first, position = position, position + struct.calcsize(order + code)
        if position > len(head):
            raise InputError("truncated: the file ends inside its filterbank header")
        return struct.unpack_from(order + code, head, first)[0]

    while found := known.search(head, position):
        key, position = words[found[0]], found.end()
        if key == "HEADER_END":
            return keys, table_mhz, position
        if key == "fchannel":
            table_mhz.append(value("d"))
        else:
            keys[key] = value(_TYPES[key])
    raise InputError("truncated: the file ends inside its filterbank header, or that has no HEADER_END")
