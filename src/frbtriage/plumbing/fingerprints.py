"""Short names for contents and settings, by which a change is noticed."""

import hashlib
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

Stamp = tuple[int, int, int]


def stamp(path: Path) -> Stamp | None:
    """What changes when the file does; None if there is no such plain file."""
    with suppress(OSError):
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def digest(*chunks: bytes) -> str:
    """The SHA-256 of the chunks, end to end."""
    return hashlib.sha256(b"".join(chunks)).hexdigest()


def fingerprint(description: object, inputs: Iterable[Path] = ()) -> str:
    """Digits that change with the `repr` of `description`, and with the files in `inputs` or under them."""
    files = [file for path in inputs for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    stamps = [(str(file.resolve()), found[:2]) for file in files if (found := stamp(file))]
    return digest(ascii((description, stamps)).encode())[:20]
