"""Noticing new files in a folder, and knowing when their writer has finished."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from frbtriage.inputs import files_in
from frbtriage.plumbing.fingerprints import Stamp, stamp

_UNFINISHED = (".part", ".partial", ".tmp", ".temp", ".crdownload", ".filepart", ".lock", "~")


@dataclass(eq=False)
class Arrival:
    """A file as it was last seen. It is `due` at this reading of the monotonic clock; never, once it is handled."""

    path: Path
    stamp: Stamp
    seen: float
    due: float | None
    is_raw: bool = False
    awaits_data: bool = False  # a list, which is due again whenever another file has come

    @property
    def quiet_s(self) -> float:
        """How long the file has lain unchanged."""
        return max(time.monotonic() - self.seen, time.time() - self.stamp[2] / 1e9)


class Arrivals:
    """The files under `folder`. Polling works on network file systems too, where notifications do not."""

    def __init__(self, folder: Path, settle_s: float) -> None:
        self._folder, self._settle_s = folder, settle_s
        self._files: dict[Path, Arrival] = {}
        self.waiting = True

    def ready(self) -> list[Arrival]:
        """Look again, and give the files that have settled, that nobody is writing and that are not yet handled."""
        before, self._files, now = self._files, {}, time.monotonic()
        depth = len(self._folder.parts)
        for path in files_in(self._folder):
            if any(part.lower().endswith(_UNFINISHED) for part in path.parts[depth:]) or not (current := stamp(path)):
                continue
            unchanged = path in before and before[path].stamp == current
            self._files[path] = before[path] if unchanged else Arrival(path, current, now, now + self._settle_s)
        pending = [one for one in self._files.values() if one.due is not None]
        due = [one for one in pending if one.due is not None and one.due <= now]
        being_written = _open_for_writing() if due else set()
        ready = [one for one in due if os.path.realpath(one.path) not in being_written]
        if ready:
            ready += [one for one in self._files.values() if one.awaits_data and one.due is None]
        self.waiting = len(pending) > len(due) or bool(ready)
        return sorted(ready, key=lambda one: one.stamp[1])

    def raw_beside(self, files: Iterable[Path]) -> list[Path]:
        """The raw files that have been taken up so far, in the folders of `files`."""
        folders = {file.parent for file in files}
        return [path for path, one in self._files.items() if one.is_raw and path.parent in folders]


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
