"""From a path to what the file holds, whatever the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.io.formats import Format, identify
from frbtriage.plumbing.errors import InputError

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


def open_file(path: Path, options: Options = NO_OPTIONS) -> Recording | Waterfall:
    """Raw data as a Recording, of which no samples are read yet, or dedispersed data as a Waterfall."""
    with blaming(path):
        found = identify(path)
        if found in _REFUSALS:
            raise InputError(_REFUSALS[found])
    module, function = _READERS[found]
    reader = getattr(import_module(f"frbtriage.io.{module}"), function)
    with blaming(path, f"{found.value} file"):
        opened = reader(path, options)
    return opened if opened.name else replace(opened, name=path.stem)


@contextmanager
def blaming(path: Path, what: str = "file") -> Iterator[None]:
    """Turn whatever goes wrong while a file is read into an InputError that names it."""
    try:
        with np.errstate(all="ignore"):  # files hold infinities and overflowing values, which end up masked
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{path}: too large for the memory that is free") from error
    except Exception as error:  # h5py, zipfile, NumPy and Astropy raise a dozen types between them on damaged files
        raise InputError(f"{path}: truncated or damaged {what}: {error}") from error
