"""Reading HDF5 datasets within the limits, and from the named file alone."""

import math

import h5py
import numpy as np

from frbtriage.io.limits import SMALL_BYTES, check_array, check_intensity
from frbtriage.plumbing.errors import InputError

_COMPRESSORS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_LZF, h5py.h5z.FILTER_SZIP}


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
    if sum(layout.get_filter(index)[0] in _COMPRESSORS for index in range(layout.get_nfilters())) > 1:
        raise InputError(f"{path} is compressed more than once; save it with one filter")
    return dataset


def intensity(group: h5py.Group, path: str, *, time_first: bool = False) -> np.ndarray:
    """The dataset at `path`, shaped (frequency, time)."""
    dataset = _dataset(group, path)
    stored = min(dataset.id.get_storage_size(), h5py.h5i.get_file_id(dataset.id).get_filesize())
    check_intensity(path, dataset.shape[:: -1 if time_first else 1], dataset.dtype, stored_bytes=stored)
    return dataset[()].T if time_first else dataset[()]


def array(group: h5py.Group, path: str, *, max_values: int) -> np.ndarray:
    """An axis or a mask."""
    dataset = _dataset(group, path)
    check_array(path, dataset.shape, dataset.dtype, max_values=max_values)
    return np.asarray(dataset[()])
