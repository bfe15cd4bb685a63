"""HDF5 files: opening them and telling their layouts apart."""

from itertools import islice
from pathlib import Path

import h5py

from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.io import blimpy, chime, chime_baseband, fetch_candidate
from frbtriage.io.datasets import member
from frbtriage.io.headers import text
from frbtriage.plumbing.errors import InputError

SIMULATED_SET = "frbtriage simulations"  # the `format` attribute of what `frbtriage simulate` writes


def read(path: Path, options: Options) -> Recording | Waterfall:
    """Read one of CHIME's layouts or a your/FETCH candidate."""
    with h5py.File(path, "r") as file:
        if (group := member(file, "frb")) is not None:
            return chime.read_catalog1(group)
        if member(file, "tiedbeam_power") is not None:
            return chime_baseband.read(file, options)
        if member(file, "tiedbeam_baseband") is not None:
            raise InputError("this CHIME baseband file holds voltages but no tiedbeam_power; form the power first")
        if member(file, "index_map") is not None:
            return chime.read_catalog2(file)
        if member(file, "data_freq_time") is not None:
            return fetch_candidate.read(file, options)
        if is_simulated_set(file):
            raise InputError("this is a simulated set of many bursts; read them through frbtriage.inputs.sources")
        raise InputError(
            f"unknown HDF5 layout: found {', '.join(map(repr, islice(file, 6))) or 'nothing'}; expected 'frb' "
            "(CHIME Catalog 1), 'data' and 'index_map' (Catalog 2), 'tiedbeam_power' (CHIME baseband), "
            "'data_freq_time' (your, FETCH) or 'data' with SIGPROC's keys (blimpy)"
        )


def holds_filterbank(path: Path) -> bool:
    """Whether the file has blimpy's layout."""
    with h5py.File(path, "r") as file:
        return blimpy.is_filterbank(file)


def holds_simulations(path: Path) -> bool:
    """Whether `frbtriage simulate` wrote the file."""
    try:
        with h5py.File(path, "r") as file:
            return is_simulated_set(file)
    except Exception:  # damaged, which reading it will report
        return False


def is_simulated_set(file: h5py.File) -> bool:
    """Here and not in the simulator, importing which costs more than reading a burst."""
    return text(file.attrs.get("format")) == SIMULATED_SET
