"""Candidate cut-outs in the HDF5 layout of `your` and FETCH."""

import math

import h5py
import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.waterfall import Waterfall
from frbtriage.io import datasets
from frbtriage.io.headers import count, number, required


def read(file: h5py.File, options: Options) -> Waterfall:
    """Read `data_freq_time`. The attributes describe the file that it was cut from, before any binning."""
    data = np.ascontiguousarray(datasets.intensity(file, "data_freq_time", time_first=True))
    attrs = file.attrs
    channels_per_row = count(attrs, "nchans") / len(data)
    channel = (np.arange(len(data)) + 0.5) * channels_per_row - 0.5
    freq_mhz = required(attrs, "fch1") + required(attrs, "foff") * channel

    tsamp_s, width = required(attrs, "tsamp"), number(attrs.get("width"))
    dt_s, flags = tsamp_s * max(round(width or 1) // 2, 1), []
    if width is None or not width.is_integer():  # another program made the file, and its binning is not recorded
        binning = (options.dt_s or 0) / tsamp_s
        if options.dt_s and math.isclose(binning, round(binning), rel_tol=1e-3):
            dt_s = options.dt_s
        else:
            flags.append(Flag.DT_UNCERTAIN)

    centre_s = number(attrs.get("tcand"))
    start_s = 0.0 if centre_s is None else centre_s - data.shape[1] // 2 * dt_s
    waterfall = Waterfall(data, freq_mhz, dt_s, dm=number(attrs.get("dm")), start_s=start_s, flags=tuple(flags))
    return waterfall if flags else waterfall.smeared_in(required(attrs, "foff"))
