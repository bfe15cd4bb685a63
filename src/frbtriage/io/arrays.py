"""NumPy files: plain .npy, and the .npz layouts of CHIME, frbgui and fitburst. Pickles stay unopened."""

import math
from dataclasses import replace
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
from numpy.lib import format as npy

from frbtriage.core.observation import Observation
from frbtriage.core.options import Options
from frbtriage.core.waterfall import MAX_CHANNELS, Waterfall
from frbtriage.io import stokes
from frbtriage.io.headers import number, required, text
from frbtriage.io.limits import check_array, check_intensity
from frbtriage.io.observed import label
from frbtriage.plumbing.errors import InputError


def read_npy(path: Path, options: Options) -> Waterfall:
    """Read a bare array, shaped (frequency, time) or (4, frequency, time)."""
    size = path.stat().st_size
    with path.open("rb") as file:
        return with_given_axes(_load(file, "the array", size, size), options)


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

        def optional(name: str) -> np.ndarray | None:
            return load(name, 1) if name in members else None

        if "wfall" in members and "center_freq_mhz" in members:
            return _waterfall(load("wfall"), load("center_freq_mhz", MAX_CHANNELS), scalar("dt_s"), options)
        if "intensity" in members and "center_frequencies" in members:
            found = _waterfall(load("intensity"), load("center_frequencies", MAX_CHANNELS), scalar("dt"), options)
            return replace(found, dm=number(optional("dm")), observation=Observation(telescope="CHIME"))
        if "wfall" in members and "dfs" in members:
            data, unit = load("wfall"), text(optional("int_unit"))
            freq_mhz = _frbgui_axis(load("dfs", MAX_CHANNELS), number(optional("bandwidth")), data.shape[-2])
            found = _waterfall(
                data / 1e3 if unit == "mJy" else data, freq_mhz, scalar("duration") / data.shape[-1], options
            )
            observation = Observation(telescope=label(optional("telescope")))
            return replace(found, dm=number(optional("DM")), observation=observation, in_jy=unit in ("Jy", "mJy"))
        if "data_full" in members or len(members) == 1:
            return with_given_axes(load("data_full" if len(members) > 1 else next(iter(members))), options)
    raise InputError(
        f"unknown npz layout: found {', '.join(map(repr, list(members)[:6])) or 'nothing'}; expected 'wfall' with "
        "'center_freq_mhz' (CHIME) or 'dfs' (frbgui), 'intensity' with 'center_frequencies' (CHIME), 'data_full' "
        "(fitburst), or one array alone"
    )


def _frbgui_axis(dfs_mhz: np.ndarray, bandwidth_mhz: float | None, n_rows: int) -> np.ndarray:
    """frbgui puts row 0 at the lowest of `dfs`, whatever their order and number, and spreads the rows over the band."""
    dfs_mhz = np.sort(dfs_mhz.ravel().astype(float))
    if not dfs_mhz.size or (dfs_mhz.size == 1 and not bandwidth_mhz):
        raise InputError("expected the channels' frequencies in dfs, or the lowest with a bandwidth")
    step_mhz = np.ptp(dfs_mhz) / max(dfs_mhz.size - 1, 1)
    spanned_mhz = step_mhz * dfs_mhz.size
    bandwidth_mhz = abs(bandwidth_mhz or spanned_mhz)
    if dfs_mhz.size % n_rows == 0 and abs(bandwidth_mhz - spanned_mhz) <= 1.5 * step_mhz:
        return dfs_mhz.reshape(n_rows, -1).mean(axis=1)
    row_mhz = bandwidth_mhz / n_rows
    return dfs_mhz[0] - min(step_mhz, row_mhz) / 2 + row_mhz * (np.arange(n_rows) + 0.5)


def _waterfall(data: np.ndarray, freq_mhz: np.ndarray, dt_s: float, options: Options) -> Waterfall:
    """Four planes are Stokes I, Q, U and V, unless the user says that they are the products of linear feeds."""
    if data.ndim == 2:
        return Waterfall(data, freq_mhz, dt_s)
    planes, kind = data.astype(np.result_type(data.dtype, np.float32), copy=False), options.polarisation or "IQUV"
    return Waterfall(stokes.total(planes, kind), freq_mhz, dt_s, stokes=stokes.polarised(planes, kind))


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
    elif not (dtype.kind in "SU" and math.prod(shape) == 1 and dtype.itemsize < 4096):  # a name or a unit
        check_array(name, shape, dtype, max_values=max_values)
    needed = file.tell() + math.prod(shape) * dtype.itemsize
    if needed > size:
        raise InputError(f"truncated: {name} needs {needed} bytes, found {size}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def with_given_axes(data: np.ndarray, options: Options) -> Waterfall:
    """The waterfall of a bare array, whose axes the user must give."""
    if options.band_mhz is None or options.dt_s is None:
        wanted = {
            "`band_mhz` (the centres of the first and the last row)": options.band_mhz,
            "`dt_s` (the sampling time)": options.dt_s,
        }
        missing = " and ".join(option for option, value in wanted.items() if value is None)
        raise InputError(f"the axes of this {data.shape[-2]} x {data.shape[-1]} array are unknown: give {missing}")
    return _waterfall(data, np.linspace(*options.band_mhz, data.shape[-2]), options.dt_s, options)
