"""Reading HDF5 datasets within the limits, and from the named file alone."""

import math
from importlib import import_module

import h5py
import numpy as np

from frbtriage.io.limits import SMALL_BYTES, check_array, check_expansion, check_intensity
from frbtriage.plumbing.errors import InputError

_MAX_CHUNK_BYTES = 2**28  # a chunk is unpacked whole, however little of it is read
_NOT_COMPRESSORS = {h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32, h5py.h5z.FILTER_SCALEOFFSET}


def member(group: h5py.Group, path: str) -> h5py.Group | h5py.Dataset | None:
    """The object at `path`, or None. Links are not followed, since they can lead to other files."""
    found = group
    for name in path.split("/"):
        if not isinstance(found, h5py.Group) or not found.id.links.exists(name.encode()):
            return None
        if found.id.links.get_info(name.encode()).type != h5py.h5l.TYPE_HARD:
            raise InputError(f"{path} is a link; save the data in the file itself")
        found = found[name]
    return found


def _dataset(group: h5py.Group, path: str) -> h5py.Dataset:
    dataset = member(group, path)
    if not isinstance(dataset, h5py.Dataset):
        raise InputError(f"the dataset {path} is missing")
    layout = dataset.id.get_create_plist()
    if layout.get_layout() == h5py.h5d.VIRTUAL or layout.get_external_count():
        raise InputError(f"{path} is stored in other files; save the data in the file itself")
    if dataset.shape is None or not dataset.id.get_storage_size():
        raise InputError(f"{path} is empty: no values were written to it")
    if dataset.chunks and math.prod(dataset.chunks) * dataset.dtype.itemsize > max(SMALL_BYTES, dataset.nbytes):
        raise InputError(f"{path} claims chunks of {dataset.chunks}, far beyond its shape {dataset.shape}")
    filters = [layout.get_filter(index)[0] for index in range(layout.get_nfilters())]
    if sum(code not in _NOT_COMPRESSORS for code in filters) > 1:
        raise InputError(f"{path} is compressed more than once; save it with one filter")
    if not all(map(h5py.h5z.filter_avail, filters)):
        import_module("hdf5plugin")  # registers bitshuffle, with which blimpy and CHIME's baseband system compress
    return dataset


def _stored_bytes(dataset: h5py.Dataset) -> int:
    return min(dataset.id.get_storage_size(), h5py.h5i.get_file_id(dataset.id).get_filesize())


def intensity(group: h5py.Group, path: str, *, time_first: bool = False) -> np.ndarray:
    """The dataset at `path`, shaped (frequency, time)."""
    dataset = _dataset(group, path)
    if dataset.ndim != 2:
        raise InputError(f"expected two axes in {path}, found the shape {dataset.shape}")
    shape = dataset.shape[:: -1 if time_first else 1]
    check_intensity(path, shape, dataset.dtype, stored_bytes=_stored_bytes(dataset))
    return dataset[()].T if time_first else dataset[()]


def cube(group: h5py.Group, path: str, axes: str) -> h5py.Dataset:
    """A dataset with three `axes` and of any length, which is left unread."""
    dataset = _dataset(group, path)
    if dataset.ndim != 3 or dataset.dtype.kind not in "iuf" or dataset.dtype.itemsize > 8:
        raise InputError(f"expected real numbers shaped ({axes}) in {path}, found {dataset.dtype} {dataset.shape}")
    if dataset.chunks and math.prod(dataset.chunks) * dataset.dtype.itemsize > _MAX_CHUNK_BYTES:
        raise InputError(f"too large: {path} has chunks of {dataset.chunks}; repack it with smaller ones")
    check_expansion(path, dataset.shape, dataset.dtype, stored_bytes=_stored_bytes(dataset))
    return dataset


def fields(group: h5py.Group, path: str, *names: str, length: int) -> list[np.ndarray]:
    """These numeric fields of a table of `length` records."""
    dataset = _dataset(group, path)
    found = dataset.dtype.names or ()
    if dataset.shape != (length,) or not all(name in found and dataset.dtype[name].kind in "iuf" for name in names):
        raise InputError(
            f"expected {length} records with {' and '.join(names)} in {path}, found {dataset.shape} {found}"
        )
    if dataset.nbytes > SMALL_BYTES:
        raise InputError(f"too large: {path} claims {dataset.nbytes} bytes")
    return [dataset.fields(name)[()].astype(float) for name in names]


def array(group: h5py.Group, path: str, *, max_values: int) -> np.ndarray:
    """An axis or a mask."""
    dataset = _dataset(group, path)
    check_array(path, dataset.shape, dataset.dtype, max_values=max_values)
    return np.asarray(dataset[()])
