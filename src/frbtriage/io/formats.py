"""Telling formats apart by their first bytes, since extensions vary."""

import re
import stat
from enum import Enum
from pathlib import Path

from frbtriage.plumbing.errors import InputError

_HEAD_BYTES = 8 * 2880
_HDF5 = b"\x89HDF\r\n\x1a\n"


class Format(Enum):
    """What a file holds, by the name that messages give it."""

    HDF5 = "HDF5"
    NPY = "npy"
    NPZ = "npz"
    SIGPROC = "SIGPROC filterbank"
    PSRFITS_SEARCH = "search-mode PSRFITS"
    PSRFITS_FOLD = "PSRFITS"
    TIMER = "PSRCHIVE Timer"
    GZIP = "gzip"
    TEXT = "text"
    UNKNOWN = "unknown"


_MAGIC = {
    b"\x93NUMPY": Format.NPY,
    b"PK\x03\x04": Format.NPZ,
    b"PK\x05\x06": Format.NPZ,
    b"\x0c\x00\x00\x00HEADER_START": Format.SIGPROC,
    b"\x00\x00\x00\x0cHEADER_START": Format.SIGPROC,
    b"\x1f\x8b": Format.GZIP,
    b"\xff\xfe": Format.TEXT,
}


def identify(path: Path) -> Format:
    """The format of the file at `path`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise InputError("expected a file, found " + ("a folder" if path.is_dir() else "a pipe or a device"))
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except FileNotFoundError:
        raise InputError("no such file") from None
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from error
    if not head:
        raise InputError("the file is empty")

    for magic, found in _MAGIC.items():
        if head.startswith(magic):
            return found
    if any(head.startswith(_HDF5, offset) for offset in (0, 512, 1024, 2048, 4096)):
        return Format.HDF5
    if head.startswith(b"SIMPLE  ="):
        return Format.PSRFITS_SEARCH if re.search(rb"OBS_MODE= *'(SEARCH|SRCH)", head) else Format.PSRFITS_FOLD
    if not re.search(rb"[\x00-\x08\x0e-\x19]", head):
        return Format.TEXT
    # A Timer archive has no signature, but its header has the date of observation at a fixed place.
    return Format.TIMER if re.match(rb"\d\d-\d\d-\d{4}\x00", head[88:99]) else Format.UNKNOWN
