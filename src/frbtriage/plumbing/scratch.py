"""Folders for work in progress, which do not outlive their run even if it is killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from frbtriage.plumbing.locks import locked

_PREFIX = ".frbtriage-"
_LOCK = ".in-use"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty hidden folder in `parent`, or among the system's temporary files."""
    parent = parent or Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent.resolve())
    scratch = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with locked(scratch / _LOCK):
            (scratch / _LOCK).write_text("locked")  # until now, a free lock did not mean that its owner was dead
            (scratch / "work").mkdir()
            yield scratch / "work"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@lru_cache(maxsize=64)  # once is enough for a run that writes thousands of files into one folder
def _remove_abandoned(parent: Path) -> None:
    for lock in parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError), locked(lock) as abandoned:
            if abandoned and lock.stat().st_size:
                shutil.rmtree(lock.parent)
