"""NumPy files: plain .npy, and the .npz layouts of CHIME, frbgui and fitburst. Pickles stay unopened."""

import math
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
from numpy.lib import format as npy

from frbtriage.core.options import Options
from frbtriage.core.waterfall import MAX_CHANNELS, Waterfall
from frbtriage.io.headers import number, required
from frbtriage.io.limits import check_array, check_intensity
from frbtriage.plumbing.errors import InputError


def read_npy(path: Path, options: Options) -> Waterfall:
    """Read a bare (frequency, time) array."""
    size = path.stat().st_size
    with path.open("rb") as file:
        return _with_given_axes(_load(file, "the array", size, size), options)


def read_npz(path: Path, options: Options) -> Waterfall:
    """Read an archive, telling its layout by the names in it."""
    size = path.stat().st_size
    with ZipFile(path) as archive:
        members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}

        def load(name: str, max_values: int | None = None) -> np.ndarray:
            if name not in members:
                raise InputError(f"the array {name} is missing")
            info = members[name]
            if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others are unpacked without a bound
                raise InputError(f"{name} is not compressed as NumPy does it; save it with numpy.savez_compressed")
            with archive.open(info) as file:
                return _load(file, name, info.file_size, min(info.compress_size, size), max_values)

        def scalar(name: str) -> float:
            return required({name: load(name, 1)}, name)

        if "wfall" in members and "center_freq_mhz" in members:
            return Waterfall(load("wfall"), load("center_freq_mhz", MAX_CHANNELS), scalar("dt_s"))
        if "wfall" in members and "dfs" in members:
            data, dm = load("wfall"), number(load("DM", 1)) if "DM" in members else None
            return Waterfall(data, load("dfs", MAX_CHANNELS), scalar("duration") / data.shape[1], dm=dm)
        if "data_full" in members or len(members) == 1:
            return _with_given_axes(load("data_full" if len(members) > 1 else next(iter(members))), options)
    raise InputError(
        f"unknown npz layout: found {', '.join(map(repr, list(members)[:6])) or 'nothing'}; expected 'wfall' with "
        "'center_freq_mhz' (CHIME) or 'dfs' (frbgui), 'data_full' (fitburst), or one array alone"
    )


def _load(file: IO[bytes], name: str, size: int, stored_bytes: int, max_values: int | None = None) -> np.ndarray:
    """Load the intensity, or with `max_values` a small array, once its header has passed the checks."""
    version = npy.read_magic(file)
    length = int.from_bytes(file.read(2 if version == (1, 0) else 4), "little")
    if length > 10_000:
        raise InputError(f"{name} claims a header of {length} bytes")
    file.seek(npy.MAGIC_LEN)
    shape, _, dtype = (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(f"{name} holds pickled objects, which are never opened; save it as an array of numbers")
    if max_values is None:
        check_intensity(name, shape, dtype, stored_bytes=stored_bytes)
    else:
        check_array(name, shape, dtype, max_values=max_values)
    needed = file.tell() + math.prod(shape) * dtype.itemsize
    if needed > size:
        raise InputError(f"truncated: {name} needs {needed} bytes, found {size}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _with_given_axes(data: np.ndarray, options: Options) -> Waterfall:
    if options.band_mhz is None or options.dt_s is None:
        wanted = {
            "`band_mhz` (the centres of the first and the last row)": options.band_mhz,
            "`dt_s` (the sampling time)": options.dt_s,
        }
        missing = " and ".join(option for option, value in wanted.items() if value is None)
        raise InputError(f"the axes of this {data.shape[0]} x {data.shape[1]} array are unknown: give {missing}")
    return Waterfall(data, np.linspace(*options.band_mhz, len(data)), options.dt_s)
