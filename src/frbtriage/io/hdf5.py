"""HDF5 files: opening them and telling their layouts apart."""

from itertools import islice
from pathlib import Path

import h5py

from frbtriage.errors import InputError
from frbtriage.io import chime, fetch_candidate
from frbtriage.io.datasets import member
from frbtriage.io.headers import text
from frbtriage.io.options import Options
from frbtriage.waterfall import Waterfall


def read(path: Path, options: Options) -> Waterfall:
    """Read a CHIME catalogue waterfall or a your/FETCH candidate."""
    with h5py.File(path, "r") as file:
        if member(file, "frb") is not None:
            return chime.read_catalog1(file)
        if member(file, "index_map") is not None:
            return chime.read_catalog2(file, options)
        if member(file, "data_freq_time") is not None:
            return fetch_candidate.read(file, options)
        if _is_simulated(file):
            raise InputError("this is a simulated set of many bursts; read them through frbtriage.io.sources")
        raise InputError(
            f"unknown HDF5 layout: found {', '.join(map(repr, islice(file, 6))) or 'nothing'}; expected 'frb' "
            "(CHIME Catalog 1), 'data' and 'index_map' (Catalog 2) or 'data_freq_time' (your, FETCH)"
        )


def holds_simulations(path: Path) -> bool:
    """Whether `frbtriage simulate` wrote the file."""
    try:
        with h5py.File(path, "r") as file:
            return _is_simulated(file)
    except Exception:  # damaged, which reading it will report
        return False


def _is_simulated(file: h5py.File) -> bool:
    # Not `simulate.store.is_simulated_set`: importing the simulator costs more than reading a burst.
    return text(file.attrs.get("format")) == "frbtriage simulations"
