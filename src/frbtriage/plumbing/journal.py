"""A file of JSON lines that is only appended to, and that survives its writer being killed at any moment."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.locks import locked
from frbtriage.plumbing.versions import check_version

FORMAT_VERSION = 1
_OPENING = b'{"format_version": 1, "id": "'


class Journal:
    """Records under unique keys. Each line is one object, which starts with `format_version` and `id`."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self.path = file, path
        self._offsets: dict[str, int] = {}
        self._end = 0
        file.seek(0)
        if not _OPENING.startswith(re.sub(rb"\d+", b"1", file.read(64))[: len(_OPENING)]):
            raise UsageError(f"{path} exists and is not a frbtriage log; choose another output name")
        file.seek(0)
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                if not _is_whole(line):  # the writer was killed in the middle of it
                    file.truncate(self._end)
                    break
                line += b"\n"  # an editor has dropped it
                file.write(b"\n")
            if line.strip():
                self._offsets[self._key_of(line, number)] = self._end
            self._end += len(line)

    def _key_of(self, line: bytes, number: int) -> str:
        try:
            record = json.loads(line)
            version, key = record["format_version"], str(record.get("id"))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise UsageError(f"{self.path}, line {number} is damaged; delete that line and run again") from error
        check_version(self.path, version, FORMAT_VERSION)
        return key

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __getitem__(self, key: str) -> dict[str, Any]:
        self._file.seek(self._offsets[key])
        return json.loads(self._file.readline())

    def get(self, key: str) -> dict[str, Any] | None:
        return self[key] if key in self._offsets else None

    def records(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, self)

    def append(self, key: str, values: dict[str, Any]) -> dict[str, Any]:
        """Write one line, which outlives this process, and return its record."""
        record = {"format_version": FORMAT_VERSION, "id": key} | values | {"id": key}
        line = json.dumps(record).encode() + b"\n"
        self._file.write(line)
        self._file.flush()
        self._offsets[key] = self._end
        self._end += len(line)
        return record

    def sync(self) -> None:
        """Make the lines so far outlive a power cut."""
        os.fsync(self._file.fileno())


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """Open or create the journal at `path`, for this process alone."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is {'a folder' if path.is_dir() else 'not a plain file'}; give a file name")
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path) as held, path.open("a+b") as file:
        if held is False:
            raise UsageError(f"another frbtriage is writing {path}; stop it, or choose another name")
        yield Journal(file, path)


@contextmanager
def open_companion(log: Journal, suffix: str) -> Iterator[Journal]:
    """A hidden journal of notes beside `log`, which starts afresh when the log does."""
    path = log.path.with_name(f".{log.path.name}.{suffix}")
    if not log:
        path.unlink(missing_ok=True)
    with open_journal(path) as notes:
        yield notes
