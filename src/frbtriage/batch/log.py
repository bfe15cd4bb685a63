"""The log of a watch: what is done, and whether a row is news.

Lines are written before their task is noted as done, and a row that the log has already is never written again. So a
kill at any moment neither loses nor repeats a burst, and nor does a file that grows or a rerun with other options.
"""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, is_burst
from frbtriage.inputs import Source
from frbtriage.plumbing.fingerprints import fingerprint, stamp
from frbtriage.plumbing.journal import Journal

_SAMPLE_BYTES = 2**14
_SAMPLES = 8
_SAME_BURST_S = 0.02
_READING = ("dm", "time_s", "band_mhz", "dt_s", "polarisation")
_PARTIAL = {Flag.SWEEP_OUTSIDE_FILE, Flag.AT_EDGE}


@dataclass(frozen=True)
class Identity:
    """Names for a source, which touching its file or moving the folder leaves as they are.

    Attributes:
        origin: The same whatever the options, and while a recording grows. New content under an old name has another.
        content: Changes with the reading options and with the file's content. A line of 0.1.0 has it as its `id`.
    """

    origin: str
    content: str

    @classmethod
    def of(cls, source: Source, folder: Path, *, may_grow: bool) -> "Identity":
        place = {"path": Path(os.path.relpath(source.path, folder)), "index": source.index}
        reading = place | {name: getattr(source.options, name) for name in _READING}
        head, rest = _samples(source.path)
        summed = hashlib.sha256(ascii(sorted(item for item in reading.items() if item[1] is not None)).encode() + head)
        start = summed.hexdigest()[:16]
        summed.update(rest)
        listed = source.listed_in and (source.line, source.options.time_s, source.options.dm)
        data = hashlib.sha256(head + rest * (not may_grow)).hexdigest()
        return cls(fingerprint((place, listed, data)), f"{start}-{summed.hexdigest()[:8]}")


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


def is_partial(row: Row) -> bool:
    """Whether more data could complete the burst."""
    return row["type"] == "none" or bool(_PARTIAL & set(row["flags"].split()))


class _Line(NamedTuple):
    id: str
    message: str | None  # of a failure
    time_s: float | None  # of a burst
    partial: bool


class Log:
    """The `lines` that users read, and notes of the tasks that are `done`, which only save work."""

    def __init__(self, lines: Journal, done: Journal) -> None:
        self.lines, self.done = lines, done
        self._by_origin: dict[str, list[_Line]] = defaultdict(list)
        for key in lines:
            self._index(lines[key])

    def _index(self, record: Row) -> None:
        ok, time_s = record["status"] == "ok", record["time_s"] if is_burst(record) else None
        line = _Line(record["id"], None if ok else record["message"], time_s, ok and is_partial(record))
        self._by_origin[record.get("origin_key") or record["id"].partition("-")[0]].append(line)

    def news(self, identity: Identity, row: Row, *, searched: bool) -> Row | None:
        """The row, unless the log has it. One that completes a burst of which the log has a part `replaces` that."""
        earlier = [*self._by_origin.get(identity.origin, ())]
        if searched:
            earlier += self._by_origin.get(identity.content.partition("-")[0], ())
        if row["status"] != "ok":
            return None if earlier and earlier[-1].message == row["message"] else row
        if not is_burst(row):
            return None if any(line.message is None for line in earlier) else row
        bursts = [line for line in earlier if line.time_s is not None]
        same = [line for line in bursts if not searched or abs(row["time_s"] - line.time_s) < _SAME_BURST_S]
        if not same:
            return row
        return row | {"replaces": same[-1].id} if same[-1].partial and not is_partial(row) else None

    def append(self, identity: Identity, row: Row, *, alert: bool) -> Row:
        """Write a line through to the disk, and return it."""
        notes = {"classified_at": datetime.now(UTC).isoformat(timespec="milliseconds"), "alert": alert}
        record = self.lines.append(row["id"], row | notes | {"origin_key": identity.origin}, sync=True)
        self._index(record)
        return record
