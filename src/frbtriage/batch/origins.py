"""Knowing a source again, although its file was touched or has grown, its folder moved, or an option was added."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from frbtriage import io
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.inputs import Source
from frbtriage.plumbing.fingerprints import Stamp, digest, fingerprint, stamp
from frbtriage.plumbing.journal import Journal

_SAMPLE_BYTES = 2**14
_SAMPLES = 8
_ROW_COUNT = re.compile(rb"NAXIS2  = +\d+")  # which a PSRFITS writer updates as it goes
_READING = ("dm", "time_s", "band_mhz", "dt_s", "polarisation")


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a line of the log comes from.

    Attributes:
        key: Stays the same while a recording grows. New content under an old name has another.
        start: Also changes when an observation gains or loses files at its start, from which its times count.
        extent: Changes with all the data that there are so far.
        stamps: Those of the source's files.
        searched: The source is a recording with no time given, which may hold any number of bursts.
        first_release: What a line of 0.1.0 about the source would have as its `id`, or at the start of that.
    """

    key: str
    start: str
    extent: str
    stamps: tuple[Stamp | None, ...]
    is_raw: bool
    searched: bool
    first_release: tuple[str, ...]


class _Data(NamedTuple):
    key: str
    is_raw: bool


class Origins:
    """Names the sources of one round, looking into each file once.

    Args:
        notes: Where it is kept which observation each raw file belongs to.
        first_release: Whether the log has lines that 0.1.0 wrote.
    """

    def __init__(self, folder: Path, notes: Journal, *, first_release: bool) -> None:
        self._folder, self._notes, self._first_release = folder, notes, first_release
        self._data, self._extent, self._name = cache(self._look_into), cache(_extent), cache(self._name_of)
        self._equal_lines: Counter[object] = Counter()

    def of(self, source: Source) -> Origin:
        data = self._data(source.path)
        if source.listed_in:
            line = source.candidate and (source.candidate.time_s, source.candidate.dm, source.options.beam)
            same = self._name(source.listed_in), line, None if source.error else data.key
            self._equal_lines[same] += 1
            key = start = fingerprint((same, source.index, self._equal_lines[same]))
        else:
            key = start = fingerprint((data.key, source.index))
        searched = data.is_raw and source.options.time_s is None
        if searched and not source.listed_in:
            key = self._observation(source)
        ids = self._ids_of_first_release(source, data.is_raw) if self._first_release else ()
        return Origin(key, start, *self._extent(source.files), data.is_raw, searched, ids)

    def _name_of(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def _look_into(self, path: Path) -> _Data:
        head, rest = _samples(path)
        is_raw = io.is_raw(path)
        content = digest(_ROW_COUNT.sub(b"", head) if is_raw else head + rest)
        return _Data(fingerprint((self._name(path), content)), is_raw)

    def _observation(self, source: Source) -> str:
        """Its files may come out of order, and the oldest may be deleted to make room."""
        keys = [self._data(file).key for file in source.files]
        observation = next((note["of"] for key in keys if (note := self._notes.get(key))), keys[0])
        for key in keys:
            if key not in self._notes:
                self._notes.append(key, {"of": observation})
        return observation

    def _ids_of_first_release(self, source: Source, is_raw: bool) -> tuple[str, ...]:
        """Under the present options, and then under none. The first part stayed the same while a filterbank grew."""
        head, rest = _samples(source.path)
        place = {"path": Path(self._name(source.path)), "index": source.index}

        def ids(options: Options) -> list[str]:
            given = place | {name: getattr(options, name) for name in _READING}
            opening = ascii(sorted(item for item in given.items() if item[1] is not None)).encode() + head
            start = digest(opening)[:16]
            return [f"{start}-{digest(opening, rest)[:8]}", *[start] * is_raw]

        return (*ids(source.options), *([] if source.listed_in else ids(NO_OPTIONS)))


def _extent(files: tuple[Path, ...]) -> tuple[str, tuple[Stamp | None, ...]]:
    stamps = tuple(map(stamp, files))
    return fingerprint((digest(*_samples(files[-1])), [one and one[0] for one in stamps])), stamps


def _samples(path: Path) -> tuple[bytes, bytes]:
    """A file's first bytes, then its size and samples from all of it."""
    if stamp(path) is not None:
        with suppress(OSError), path.open("rb") as file:
            head, size, rest = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END), []
            for sample in range(1, _SAMPLES + 1):
                file.seek(max(size * sample // _SAMPLES - _SAMPLE_BYTES, 0))
                rest.append(file.read(_SAMPLE_BYTES))
            return head, b"%d" % size + b"".join(rest)
    return b"", b""
