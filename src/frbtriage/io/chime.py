"""The HDF5 waterfalls of CHIME/FRB Catalogs 1 and 2."""

import h5py
import numpy as np

from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import MAX_CHANNELS, Waterfall
from frbtriage.io import datasets
from frbtriage.io.headers import number, required, text
from frbtriage.plumbing.errors import InputError

_CHANNEL_MHZ = 400 / 16384


def read_catalog1(group: h5py.Group) -> Waterfall:
    """Read the group `frb`, whose first row is the top of the band although `plot_freq` ascends."""
    data = datasets.intensity(group, "wfall")
    freq_mhz = np.sort(_axis(group, "plot_freq", data.shape[0]))
    time_ms = _axis(group, "plot_time", data.shape[1])
    attrs = group.attrs
    dt_s = (time_ms[-1] - time_ms[0]) / (len(time_ms) - 1) / 1e3
    name, dm = text(attrs.get("tns_name")), number(attrs.get("dm"))
    return _smeared(Waterfall(data[::-1], freq_mhz, dt_s, name=name, dm=dm))


def read_catalog2(file: h5py.File) -> Recording | Waterfall:
    """Read `data`, masked wherever `flag` or `good_freq` is False."""
    data = datasets.intensity(file, "data")
    data = data.astype(np.result_type(data.dtype, np.float32), copy=False)
    valid = np.isfinite(data)
    for name, shape in (("flag", data.shape), ("good_freq", data.shape[:1])):
        if datasets.member(file, name) is not None:
            mask = datasets.array(file, name, max_values=data.size).astype(bool, copy=False)
            if mask.shape != shape:
                raise InputError(f"expected {name} shaped {shape}, found {mask.shape}")
            valid &= mask.reshape(len(data), -1)
    np.copyto(data, np.nan, where=np.logical_not(valid, out=valid))

    attrs = file.attrs
    freq_mhz = _axis(file, "index_map/freqs", len(data))
    name, dm = text(attrs.get("tns_name")), number(attrs.get("dm_incoherent"))
    waterfall = Waterfall(data, freq_mhz, required(attrs, "res_time"), name=name, dm=dm)
    return Recording.of(waterfall) if number(attrs.get("is_dedispersed")) == 0 else _smeared(waterfall)


def _smeared(waterfall: Waterfall) -> Waterfall:
    """CHIME/FRB dedisperses at its full resolution, whatever a copy was binned to afterwards."""
    return waterfall.smeared_in(_CHANNEL_MHZ)


def _axis(file: h5py.Group, path: str, length: int) -> np.ndarray:
    """An axis of `length` values. A binned copy of a waterfall may still have the axis of the original."""
    axis = datasets.array(file, path, max_values=max(MAX_CHANNELS, length)).astype(float)
    if axis.ndim != 1 or axis.size % length:
        raise InputError(f"expected {length} values in {path}, found the shape {axis.shape}")
    return axis if axis.size == length else axis.reshape(length, -1).mean(axis=1)
