"""Locks between processes, which the system frees however their holder ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, *, wait: bool = False) -> Iterator[bool | None]:
    """Lock the file at `path`, which is created if need be and otherwise left as it is.

    Yields True for a lock that is held, False if another process has it, and None on a file system without locks.
    """
    with path.open("ab") as file:
        held: bool | None = None
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                held = True
            except OSError as error:
                held = False if isinstance(error, BlockingIOError) else None
        yield held
