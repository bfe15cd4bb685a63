"""The folder in which an unfinished run keeps its examples and checkpoints."""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from frbtriage import __version__
from frbtriage.errors import InputError, UsageError


def fingerprint(description: object, inputs: Iterable[Path] = ()) -> str:
    """Eight digits that change with `description`, with the files in `inputs` and with the version."""
    files = [file for path in inputs for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return hashlib.sha256(repr((__version__, description, stamps)).encode()).hexdigest()[:8]


@contextmanager
def claimed(lock: Path) -> Iterator[bool]:
    """Whether this process got the lock. The system frees it when the process ends, however that happens."""
    held = FileLock(lock)
    try:
        held.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        held.release()


@contextmanager
def workspace(folder: Path, key: str) -> Iterator[Path]:
    """A folder beside `folder` that outlives an interruption.

    Success removes it, with those that abandoned runs left for the same output.
    """
    folder = folder.resolve()
    work = folder.with_name(f"{folder.name}.unfinished-{key}")
    work.mkdir(parents=True, exist_ok=True)
    with claimed(work / "lock") as ours:
        if not ours:
            raise UsageError(f"another process is training this model into {folder}")
        try:
            yield work
        except InputError:
            if not any(work.glob("*.pt")):
                shutil.rmtree(work)
            raise
        except (KeyboardInterrupt, OSError):
            print(f"Stopped. The same command resumes from {work}", file=sys.stderr)
            raise
    for other in folder.parent.iterdir():
        if re.fullmatch(rf"{re.escape(folder.name)}\.unfinished-[0-9a-f]{{8}}", other.name) and other.is_dir():
            with claimed(other / "lock") as idle:
                if idle:
                    shutil.rmtree(other)
