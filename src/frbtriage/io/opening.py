"""From a path to what the file holds, whatever the format."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.io.formats import Format, identify
from frbtriage.plumbing.errors import InputError

if TYPE_CHECKING:
    from frbtriage.io.rawfile import RawFile

# Named, not imported: each format pays only for its own library.
_READERS = {
    Format.HDF5: ("hdf5", "read"),
    Format.NPY: ("arrays", "read_npy"),
    Format.NPZ: ("arrays", "read_npz"),
    Format.TEXT: ("text_arrays", "read"),
    Format.PSRFITS_FOLD: ("psrfits_fold", "read"),
}
_RAW_MODULES = {Format.SIGPROC: "sigproc", Format.PSRFITS_SEARCH: "psrfits_search", Format.HDF5: "blimpy"}
_SETTLED_NS = 2 * 10**9  # a file system's clock can be so coarse that a newer change leaves no trace
_REFUSALS = {
    Format.TIMER: "this is the PSRCHIVE Timer format; convert it to PSRFITS with: pam -a PSRFITS -e fits FILE",
    Format.GZIP: "the file is compressed with gzip; unpack it first",
    Format.UNKNOWN: "unknown format: expected SIGPROC filterbank, PSRFITS, HDF5, npz, npy or an array as text",
}


def open_file(path: Path | tuple[Path, ...], options: Options = NO_OPTIONS) -> Recording | Waterfall:
    """Raw data as a Recording, which reads its samples on demand, or dedispersed data as a Waterfall.

    Several paths, as `consecutive` gives them, open as one recording, timed from the start of the first.
    """
    paths = path if isinstance(path, tuple) else (path,)
    with blaming(paths[0]):
        found = identify(paths[0])
        if found in _REFUSALS:
            raise InputError(_REFUSALS[found])
    if len(paths) > 1 or _is_raw(paths[0], found):
        return _recording(tuple(map(_version, paths)), options.polarisation)
    module, function = _READERS[found]
    reader = getattr(import_module(f"frbtriage.io.{module}"), function)
    with blaming(paths[0], f"{found.value} file"):
        opened = reader(paths[0], options)
    return opened if opened.name else replace(opened, name=paths[0].stem)


def is_raw(path: Path) -> bool:
    """Whether the file is a filterbank or search-mode PSRFITS, sound or not."""
    try:
        return _is_raw(path, identify(path))
    except InputError:
        return False


def is_text_array(path: Path) -> bool:
    """Whether a text file holds a waterfall, and so is no list of candidates."""
    from frbtriage.io import text_arrays

    return text_arrays.is_text_array(path)


def consecutive(paths: Iterable[Path]) -> list[tuple[Path, ...]]:
    """The paths by observation: raw files that continue each other in order of time, and every other file alone.

    An observation comes where the first of its files to be named does. Only headers are read.
    """
    paths, described = list(dict.fromkeys(paths)), {}
    if len(raw_paths := [path for path in paths if is_raw(path)] if len(paths) > 1 else []) < 2:
        return [(path,) for path in paths]
    from frbtriage.io import joining

    for path in raw_paths:
        with suppress(InputError):  # opening it will say why
            described[path] = _described(_version(path))
    chain_of = {path: chain for chain in joining.chains(described) for path in chain}
    return list(dict.fromkeys(chain_of.get(path, (path,)) for path in paths))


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


def _is_raw(path: Path, found: Format) -> bool:
    if found is not Format.HDF5:
        return found in _RAW_MODULES
    from frbtriage.io import hdf5

    with suppress(InputError), blaming(path):  # reading it will say why
        return hdf5.holds_filterbank(path)
    return False


@dataclass(frozen=True)
class _Version:
    """A file as it is now. A list opens its data once for every line, so what was found out about them is kept."""

    path: Path
    absolute: Path
    stamp: tuple[int, ...]


def _version(path: Path) -> _Version:
    with blaming(path):
        identify(path)
        status = path.stat()
    now_ns = time.time_ns()
    is_settled = now_ns - status.st_ctime_ns > _SETTLED_NS
    return _Version(
        path, path.absolute(), (status.st_ino, status.st_size, status.st_ctime_ns if is_settled else now_ns)
    )


@lru_cache(maxsize=256)
def _described(version: _Version) -> "RawFile":
    with blaming(version.path):
        if not _is_raw(version.path, found := identify(version.path)):
            raise InputError("only filterbanks and search-mode PSRFITS can be joined")
    with blaming(version.path, f"{found.value} file"):
        return import_module(f"frbtriage.io.{_RAW_MODULES[found]}").describe(version.absolute)


@lru_cache(maxsize=16)
def _recording(versions: tuple[_Version, ...], polarisation: str | None) -> Recording:
    from frbtriage.io import decoding, joining

    files, first = [_described(version) for version in versions], versions[0].path
    with blaming(first):
        return decoding.recording(joining.joined(files), polarisation, first.stem)
