"""The folder in which an unfinished run keeps its examples and checkpoints."""

import logging
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from frbtriage import __version__
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.fingerprints import fingerprint
from frbtriage.plumbing.locks import locked

_log = logging.getLogger(__name__)


@contextmanager
def workspace(folder: Path, description: object, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A folder beside `folder` that outlives an interruption, for the run with this `description` and these `inputs`.

    Success removes it, with those that abandoned runs left for the same output.
    """
    folder, key = folder.resolve(), fingerprint((__version__, description), inputs)[:8]
    work = folder.with_name(f"{folder.name}.unfinished-{key}")
    work.mkdir(parents=True, exist_ok=True)
    with locked(work / "lock") as ours:
        if ours is False:
            raise UsageError(f"another process is training this model into {folder}")
        try:
            yield work
        except InputError:
            if not any(work.glob("*.pt")):
                shutil.rmtree(work)
            raise
        except (KeyboardInterrupt, OSError):
            _log.info(f"Stopped. The same command resumes from {work}")
            raise
    for other in folder.parent.iterdir():
        if re.fullmatch(rf"{re.escape(folder.name)}\.unfinished-[0-9a-f]{{8}}", other.name) and other.is_dir():
            with locked(other / "lock") as idle:
                if idle:
                    shutil.rmtree(other)
