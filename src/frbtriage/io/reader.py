"""From a path to a Waterfall, whatever the format."""

import math
import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from frbtriage.errors import InputError
from frbtriage.io.formats import Format, identify
from frbtriage.io.options import Options
from frbtriage.waterfall import Waterfall

# Named, not imported: each format pays only for its own library.
_READERS = {
    Format.HDF5: ("hdf5", "read"),
    Format.NPY: ("arrays", "read_npy"),
    Format.NPZ: ("arrays", "read_npz"),
    Format.SIGPROC: ("sigproc", "read"),
    Format.PSRFITS_SEARCH: ("psrfits_search", "read"),
    Format.PSRFITS_FOLD: ("psrfits_fold", "read"),
}
_EXPECTED = "expected SIGPROC filterbank, PSRFITS, HDF5 (CHIME, your, FETCH), npz or npy"
_REFUSALS = {
    Format.TIMER: "this is the PSRCHIVE Timer format; convert it to PSRFITS with: pam -a PSRFITS -e fits FILE",
    Format.GZIP: "the file is compressed with gzip; unpack it first",
    Format.TEXT: f"unknown format: found text, {_EXPECTED}",
    Format.UNKNOWN: f"unknown format: {_EXPECTED}",
}


def read(
    path: str | os.PathLike[str],
    *,
    dm: float | None = None,
    time_s: float | None = None,
    band_mhz: tuple[float, float] | None = None,
    dt_s: float | None = None,
    polarisation: str | None = None,
) -> Waterfall:
    """Read one burst, dedispersed and with NaN where masked. The format is told from the content.

    Args:
        path: A SIGPROC filterbank, PSRFITS, CHIME or your/FETCH HDF5, npz or npy file.
        dm: The DM in pc cm^-3, which raw data need. Data that are dedispersed already move to it only if that
            makes the burst brighter.
        time_s: When the burst reaches the top of the band, from the start of the file. Without it, raw data are
            searched for their brightest burst, which means reading the whole file.
        band_mhz: The centre frequencies of the first and the last row, for an array without axes.
        dt_s: The sampling time, for an array without axes.
        polarisation: "IQUV" or "AABB": what the products in the file are, where its header is silent or wrong.

    Raises:
        InputError: The file cannot be used. The message names the file and the cause.
    """
    path = Path(path)
    options = Options(dm=dm, time_s=time_s, band_mhz=band_mhz, dt_s=dt_s, polarisation=polarisation)
    try:
        waterfall = _read(path, options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return waterfall if waterfall.name else replace(waterfall, name=path.stem)


def _read(path: Path, options: Options) -> Waterfall:
    found = identify(path)
    if found in _REFUSALS:
        raise InputError(_REFUSALS[found])
    module, function = _READERS[found]
    reader = getattr(import_module(f"frbtriage.io.{module}"), function)
    try:
        with np.errstate(all="ignore"):  # files hold infinities and overflowing values, which end up masked
            waterfall = reader(path, options)
            return waterfall if options == Options() else _with_options(waterfall, options, found)
    except InputError:
        raise
    except MemoryError as error:
        raise InputError("too large for the memory that is free") from error
    except Exception as error:  # h5py, zipfile, NumPy and Astropy raise a dozen types between them on damaged files
        raise InputError(f"truncated or damaged {found.value} file: {error}") from error


def _with_options(waterfall: Waterfall, options: Options, found: Format) -> Waterfall:
    """Apply what the format's reader had no use for, where that does no harm, and flag the rest."""
    from frbtriage.io import align

    if found not in (Format.SIGPROC, Format.PSRFITS_SEARCH, Format.PSRFITS_FOLD):
        if options.dm is not None:
            waterfall = align.at_dm(waterfall, options.dm)
        if options.time_s is not None:
            waterfall = align.at_time(waterfall, options.time_s)
    own = (*waterfall.freq_mhz[[0, -1]], waterfall.dt_s)
    given = (*sorted(options.band_mhz or own[:2]), options.dt_s or waterfall.dt_s)
    if not all(math.isclose(*pair, rel_tol=1e-2) for pair in zip(own, given, strict=True)):
        waterfall = replace(waterfall, flags=(*waterfall.flags, "axes_unused"))
    return waterfall
