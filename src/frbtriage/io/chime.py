"""The HDF5 waterfalls of CHIME/FRB Catalogs 1 and 2."""

from contextlib import suppress

import h5py
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.observation import Observation
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import MAX_CHANNELS, Waterfall
from frbtriage.io import datasets
from frbtriage.io.headers import number, required, text
from frbtriage.plumbing.errors import InputError

CHIME = Observation(telescope="CHIME")
_CHANNEL_MHZ = 400 / 16384
_MIN_CORRELATION = 0.7


def read_catalog1(group: h5py.Group) -> Waterfall:
    """Read the group `frb`, whose first row is the top of the band although `plot_freq` ascends."""
    data = datasets.intensity(group, "wfall")
    freq_mhz = np.sort(_axis(group, "plot_freq", data.shape[0]))
    time_ms = _axis(group, "plot_time", data.shape[1])
    attrs = group.attrs
    dt_s = (time_ms[-1] - time_ms[0]) / (len(time_ms) - 1) / 1e3
    name, dm = text(attrs.get("tns_name")), number(attrs.get("dm"))
    in_jy = None
    if datasets.member(group, "calibrated_wfall") is not None:
        with suppress(InputError):  # the flux scale is not worth the burst
            in_jy = _same_stretch(data, datasets.intensity(group, "calibrated_wfall"))
    data = data if in_jy is None else in_jy
    return _smeared(Waterfall(data[::-1], freq_mhz, dt_s, name=name, dm=dm, observation=CHIME, in_jy=data is in_jy))


def _same_stretch(data: np.ndarray, longer: np.ndarray) -> np.ndarray | None:
    """The part of a longer copy in another unit that shows what `data` do, with their masks; None if no part does.

    The file does not say where that is, but the two have the same burst and the same noise.
    """
    if len(longer) != len(data) or longer.shape[1] < data.shape[1]:
        return None
    rows = np.flatnonzero(np.isfinite(data).any(axis=1) & np.isfinite(longer).any(axis=1))
    own, windows = _profile(data[rows]), sliding_window_view(_profile(longer[rows]), data.shape[1])
    if windows.size > 2**26:
        return None
    correlation = np.nan_to_num(windows @ own / (len(own) * windows.std(axis=1) * own.std()))
    if correlation[first := int(correlation.argmax())] < _MIN_CORRELATION:
        return None
    return np.where(np.isfinite(data), longer[:, first : first + data.shape[1]], np.nan)


def _profile(data: np.ndarray) -> np.ndarray:
    """The sum of the channels, each less its mean and over its scatter, so that their gains do not count."""
    data = np.ma.masked_invalid(data.astype(np.float32), copy=False)
    levelled = (data - data.mean(axis=1, keepdims=True)).filled(0)
    scatter = np.abs(levelled).mean(axis=1)
    return np.divide(1, scatter, out=np.zeros_like(scatter), where=scatter > 0) @ levelled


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
    waterfall = Waterfall(data, freq_mhz, required(attrs, "res_time"), name=name, dm=dm, observation=CHIME)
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
