"""Noticing new files in a folder, and knowing when their writer has finished."""

import math
import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from frbtriage.inputs import files_in
from frbtriage.plumbing.fingerprints import Stamp, stamp

RECHECK_S = 10.0  # how often a list looks for data that may lie outside the folder
_UNFINISHED = (".part", ".partial", ".tmp", ".temp", ".crdownload", ".filepart", ".lock", "~")


@dataclass
class _File:
    """A file as it has been `since` a reading of the monotonic clock. Once it is handled, it is never `due`."""

    stamp: Stamp
    since: float
    due: float
    awaits_data: bool = False


class Arrivals:
    """The files under `folder`. Polling works on network file systems too, where notifications do not.

    Args:
        settle_s: How long a file must lie unchanged before it is ready.
        open_s: For how long after the first look a file may come, change or be postponed. After that it is left.

    Attributes:
        waiting: Whether another look may give files, even if no more come.
    """

    def __init__(self, folder: Path, settle_s: float, open_s: float = math.inf) -> None:
        self._folder, self._settle_s, self._open_s = folder, settle_s, open_s
        self._files: dict[Path, _File] = {}
        self._closing = self._recheck = math.inf
        self.waiting = True

    def __contains__(self, path: Path) -> bool:
        return path in self._files

    def ready(self) -> list[Path]:
        """Look again, and give the files that have settled, that nobody is writing and that are not yet handled."""
        self._look()
        now = time.monotonic()
        self._closing = min(self._closing, now + self._open_s)
        ready = [path for path, file in self._files.items() if file.due <= now]
        being_written = _open_for_writing() if ready else set()
        ready = [path for path in ready if os.path.realpath(path) not in being_written]
        if ready or self._recheck <= now < self._closing:
            ready += [path for path, file in self._files.items() if file.awaits_data and file.due == math.inf]
            self._recheck = math.inf
        for path in ready:
            self._files[path].due, self._files[path].awaits_data = math.inf, False
        self.waiting = bool(ready) or any(now < file.due < math.inf for file in self._files.values())
        return sorted(ready, key=lambda path: self._files[path].stamp[1])

    def _look(self) -> None:
        before, self._files, now = self._files, {}, time.monotonic()
        depth = len(self._folder.parts)
        for path in files_in(self._folder):
            if not any(part.lower().endswith(_UNFINISHED) for part in path.parts[depth:]) and (found := stamp(path)):
                unchanged = path in before and before[path].stamp == found
                self._files[path] = before[path] if unchanged else _File(found, now, self._after(self._settle_s))

    def _after(self, seconds: float) -> float:
        now = time.monotonic()
        return now + seconds if now < self._closing else math.inf

    def postpone(self, path: Path, seconds: float) -> None:
        self._files[path].due = self._after(seconds)

    def await_data(self, path: Path) -> None:
        """Give this list again whenever another file is ready, and now and then."""
        self._files[path].awaits_data, self._recheck = True, time.monotonic() + RECHECK_S

    def quiet_s(self, path: Path) -> float:
        """How long a file has lain unchanged. A file server's clock may be ahead, so our own counts too."""
        found, file = stamp(path), self._files.get(path)
        by_its_clock = time.time() - found[2] / 1e9 if found else math.inf
        return max(by_its_clock, time.monotonic() - file.since if file and file.stamp == found else 0)


def _open_for_writing() -> set[str]:
    """The files that this machine's processes are writing, as far as Linux shows them to this user."""
    names = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    if descriptor.lstat().st_mode & stat.S_IWUSR:
                        names.add(str(descriptor.readlink()))
    return names
