"""Classifying files as they arrive. The log is the only record of what is done, so a kill loses and repeats nothing."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from frbtriage.batch.arrivals import Arrival, Arrivals
from frbtriage.batch.results import is_own_output
from frbtriage.batch.run import classify_sources
from frbtriage.core.rows import Row
from frbtriage.inputs import Source
from frbtriage.io.formats import Format, identify
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.fingerprints import Stamp, stamp
from frbtriage.plumbing.journal import Journal

_SAMPLE_BYTES = 2**14
_SAMPLES = 8
_SAME_BURST_S = 0.05


@dataclass(frozen=True)
class _Task:
    """A burst to classify. It comes from `arrival`, which is its own file or a list of candidates."""

    arrival: Arrival
    source: Source
    stamp: Stamp | None
    key: str


@dataclass(frozen=True)
class Watch:
    """The settings of a watch.

    Attributes:
        expand: Gives the bursts that a file stands for.
        settle_s: How long a file must lie unchanged before it is read.
        patience_s: How long an unreadable file must lie unchanged before it counts as failed, not as half-written.
        alert_above: Bursts above this priority are marked with `alert`.
    """

    folder: Path
    pipeline: Pipeline
    expand: Callable[[Path], list[Source]]
    settle_s: float
    patience_s: float
    alert_above: float | None = None
    jobs: int | None = None

    def run(self, log: Journal, *, once: bool = False) -> Iterator[Row]:
        """Yield each new line of the log. With `once`, stop when every finished file in the folder is handled."""
        arrivals = Arrivals(self.folder, self.settle_s)
        latest = {_lineage(key): key for key in log}
        listed: set[Path] = set()
        while arrivals.waiting or not once:
            started = time.monotonic()
            ready = arrivals.ready()
            looking_s = time.monotonic() - started
            tasks = [task for arrival in ready for task in self._tasks(arrival)]
            # As in `classify`, a raw file that a list of candidates speaks for is not searched as well.
            listed.update(task.source.path for task in tasks if task.source.path != task.arrival.path)
            tasks = [task for task in tasks if task.key not in log and task.arrival.path not in listed]
            outcomes = classify_sources([task.source for task in tasks], self.pipeline, jobs=self.jobs)
            for task, outcome in zip(tasks, outcomes, strict=True):
                row, earlier = outcome.row, latest.get(_lineage(task.key))
                if (wait_s := self._wait_s(task, row)) is not None:
                    task.arrival.due = time.monotonic() + wait_s
                elif task.key not in log and not (earlier and _only_grew(task.source.path, log[earlier], row)):
                    latest[_lineage(task.key)] = task.key
                    yield log.append(task.key, row | self._notes(row), sync=True)
            if not ready:
                time.sleep(max(min(self.settle_s / 4, 0.25), 0.02, 4 * looking_s))

    def _tasks(self, arrival: Arrival) -> list[_Task]:
        arrival.due = None
        if is_own_output(arrival.path):
            return []
        return [_Task(arrival, one, stamp(one.path), _key(one, self.folder)) for one in self.expand(arrival.path)]

    def _wait_s(self, task: _Task, row: Row) -> float | None:
        """How long to wait before another try; None if the row is final."""
        if stamp(task.source.path) != task.stamp or stamp(task.arrival.path) != task.arrival.stamp:
            return self.settle_s
        quiet_s = task.arrival.quiet_s
        if task.stamp is not None and task.source.path != task.arrival.path:  # the data that a list points to
            quiet_s = min(quiet_s, time.time() - task.stamp[2] / 1e9)
        doubtful = row["status"] != "ok" or (_is_partial(row) and _may_grow(task.source.path))
        return self.patience_s - quiet_s if doubtful and quiet_s < self.patience_s else None

    def _notes(self, row: Row) -> Row:
        is_burst = row["status"] == "ok" and row["type"] != "none"
        alert = is_burst and self.alert_above is not None and row["priority"] > self.alert_above
        return {"classified_at": datetime.now(UTC).isoformat(timespec="milliseconds"), "alert": alert}


def _key(source: Source, folder: Path) -> str:
    """A burst's identity: its place in the folder and its file's first bytes, then samples from the whole file.

    Touching a file or moving the folder keeps it; a new file under an old name does not.
    """
    place = {"path": Path(os.path.relpath(source.path, folder)), "index": source.index} | source.options.given()
    given = {name: value for name, value in place.items() if value is not None}
    digest = hashlib.sha256(ascii(sorted(given.items())).encode())
    lineage = digest.hexdigest()
    if stamp(source.path) is not None:
        with suppress(OSError), source.path.open("rb") as file:
            digest.update(file.read(_SAMPLE_BYTES))
            lineage, size = digest.hexdigest(), file.seek(0, os.SEEK_END)
            digest.update(b"%d" % size)
            for sample in range(1, _SAMPLES + 1):
                file.seek(max(size * sample // _SAMPLES - _SAMPLE_BYTES, 0))
                digest.update(file.read(_SAMPLE_BYTES))
    return f"{lineage[:16]}-{digest.hexdigest()[:8]}"


def _lineage(key: str) -> str:
    """The part of a key that stays the same while a file is appended to."""
    return key.partition("-")[0]


def _is_partial(row: Row) -> bool:
    """Whether more data could complete the burst."""
    return row["type"] == "none" or bool({"sweep_outside_file", "at_edge"} & set(row["flags"].split()))


def _may_grow(path: Path) -> bool:
    """A filterbank's header gives no length, so half of one reads like a whole one."""
    with suppress(InputError):
        return identify(path) is Format.SIGPROC
    return False


def _only_grew(path: Path, earlier: Row, row: Row) -> bool:
    """Whether a filterbank that has become longer still gives the burst that is in the log."""
    if not (earlier["status"] == row["status"] == "ok" and _may_grow(path)):
        return False
    if "none" in (earlier["type"], row["type"]):
        return row["type"] == "none"
    completed = _is_partial(earlier) and not _is_partial(row)
    return abs(earlier["time_s"] - row["time_s"]) < _SAME_BURST_S and not completed
