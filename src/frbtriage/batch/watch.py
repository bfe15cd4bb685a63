"""Classifying files as they arrive."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from frbtriage.batch.arrivals import Arrivals
from frbtriage.batch.intake import Intake
from frbtriage.batch.log import Log, is_cut_off
from frbtriage.batch.origins import Origin, Origins
from frbtriage.batch.settings import Settings
from frbtriage.batch.sifting import Sifting, duplicate_row
from frbtriage.batch.tasks import Task, is_detection, named_by_time, run_tasks, tasks_of, without_needless_none
from frbtriage.core.rows import Row, is_burst, make_row, rounded
from frbtriage.inputs import Source
from frbtriage.plumbing.fingerprints import fingerprint, stamp
from frbtriage.plumbing.journal import Journal
from frbtriage.plumbing.parallel import in_batches

_TOGETHER_S = 2.0  # rows are ranked together for this long, so that a pulsar is known before its first pulse alerts
_DUPLICATES_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class _Entry:
    """A source, and the file whose arrival has brought it: its own, or its list."""

    arrival: Path
    source: Source
    origin: Origin


@dataclass(frozen=True)
class _Job:
    """One of an entry's tasks. What is added to a recording can change only the spans `near_end`."""

    place: int
    entry: _Entry
    task: Task
    near_end: bool

    def key(self, *, provisional: bool) -> str:
        """Under which it is noted as done: for good or, if `provisional`, until there are more data."""
        origin = self.entry.origin
        return fingerprint(
            (origin.start, provisional and origin.extent, self.task.source.options.given(), self.task.span)
        )

    def is_provisional(self, rows: Sequence[Row]) -> bool:
        if self.entry.origin.searched:
            return self.near_end
        return self.entry.origin.is_raw and any(row["status"] != "ok" or is_cut_off(row) for row in rows)


class Watch:
    """A folder, and the log of what has come.

    Args:
        done: Notes of the tasks whose rows are in `lines`, which save work on a restart.
        settle_s: How long a file must lie unchanged before it is read.
        patience_s: How long an unreadable file must lie unchanged before it counts as failed, not as half-written.
        once: Stop when the finished files are handled. What comes or changes after those two times is left.
        posting: Whether alerts are due to a webhook.
    """

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        lines: Journal,
        done: Journal,
        *,
        settle_s: float,
        patience_s: float,
        once: bool = False,
        posting: bool = False,
    ) -> None:
        self._folder, self._settings, self._log, self._done = folder, settings, Log(lines), done
        self._settle_s, self._patience_s, self._once, self._posting = settle_s, patience_s, once, posting
        self._arrivals = Arrivals(folder, settle_s, settle_s + patience_s if once else math.inf)
        self._intake = Intake(self._arrivals, settings.options)
        self._night = settings.night(ongoing=True)
        self._night.remember(lines.records())

    def run(self) -> Iterator[Row]:
        """Yield each new line of the log."""
        while True:
            started = time.monotonic()
            ready = self._arrivals.ready()
            if self._once and not self._arrivals.waiting:
                return
            if not ready:  # looking into a large folder is itself work
                time.sleep(max(min(self._settle_s / 4, 0.25), 0.02, 4 * (time.monotonic() - started)))
                continue
            origins = Origins(self._folder, self._done, first_release=self._log.has_first_release)
            yield from self._handle([_Entry(path, one, origins.of(one)) for path, one in self._intake.expand(ready)])

    def _handle(self, entries: Sequence[_Entry]) -> Iterator[Row]:
        """Read the best line of each new event, and give the other lines their rows from it."""
        log, sifting = self._log, Sifting([entry.source for entry in entries])

        def has_failed(place: int) -> bool:
            return not log.has(entries[place].origin) and log.latest(entries[place].origin) is not None

        for places in sifting.rounds(has_failed):
            yield from self._read([job for place in places for job in self._jobs(place, entries[place])], sifting)

        left = [(entries[place], entries[best]) for place, best in sifting.better.items()]
        left = [(entry, best) for entry, best in left if not log.has(entry.origin) and log.has(best.origin)]
        for batch in in_batches(len(left), _DUPLICATES_AT_ONCE):
            yield from self._write([
                (entry.origin, duplicate_row(entry.source, line))
                for entry, best in left[batch.start : batch.stop]
                if (line := log.latest(best.origin))
            ])  # fmt: skip

    def _jobs(self, place: int, entry: _Entry) -> Iterator[_Job]:
        """Those that are still to do."""
        tasks = [] if self._log.is_final(entry.origin) else tasks_of(entry.source)
        for number, task in enumerate(tasks):
            job = _Job(place, entry, task, near_end=number >= len(tasks) - 2)
            if job.key(provisional=True) in self._done:
                self._expect_more(entry)
            elif job.key(provisional=False) not in self._done:
                yield job

    def _read(self, jobs: Sequence[_Job], sifting: Sifting) -> Iterator[Row]:
        finished: list[tuple[_Job, list[Row]]] = []
        began = time.monotonic()
        for job, outcomes in zip(jobs, run_tasks([job.task for job in jobs], self._settings), strict=True):
            outcomes = without_needless_none(outcomes)
            if job.task.span is not None or len(outcomes) > 1:
                outcomes = list(map(named_by_time, outcomes))
            rows = [one.row for one in outcomes if job.task.last or one.row["type"] != "none" or is_detection(one.row)]
            if (wait_s := self._wait_s(job, rows)) > 0:
                self._arrivals.postpone(job.entry.arrival, wait_s)
            else:
                finished.append((job, [sifting.flagged(job.place, row) for row in rows]))
            if time.monotonic() - began > _TOGETHER_S:
                yield from self._finish(finished)
                finished, began = [], time.monotonic()
        yield from self._finish(finished)

    def _wait_s(self, job: _Job, rows: Sequence[Row]) -> float:
        """How long to wait before another try, if the rows may be those of a file that is half written."""
        entry, files = job.entry, job.task.source.files
        if not entry.origin.is_raw and tuple(map(stamp, files)) != entry.origin.stamps:
            return max(self._settle_s, 1e-3)
        is_quiet = entry.origin.searched and not any(map(is_burst, rows))
        ends_early = entry.origin.is_raw and job.task.last and (is_quiet or any(map(is_cut_off, rows[-1:])))
        if not ends_early and all(row["status"] == "ok" for row in rows):
            return 0
        return self._patience_s - min(map(self._arrivals.quiet_s, (entry.arrival, *files)))

    def _finish(self, finished: Sequence[tuple[_Job, list[Row]]]) -> Iterator[Row]:
        """Lines reach the disk before their job is noted as done."""
        yield from self._write([(job.entry.origin, row) for job, rows in finished for row in rows])
        for job, rows in finished:
            self._done.append(job.key(provisional=job.is_provisional(rows)), {})
            if job.is_provisional(rows):
                self._expect_more(job.entry)

    def _expect_more(self, entry: _Entry) -> None:
        """A recording comes again by itself when it grows, but a list does not when its data do."""
        if entry.source.listed_in and not entry.source.error:
            self._arrivals.await_data(entry.arrival)

    def _write(self, rows: Sequence[tuple[Origin, Row]]) -> Iterator[Row]:
        """Rank what is news, and append it to the log."""
        settings, log, lines = self._settings, self._log, []
        news = [(origin, new) for origin, row in rows if (new := log.admit(origin, row))]
        for (origin, _), judged in zip(news, self._night.add(row for _, row in news), strict=True):
            replaces = judged.get("replaces")
            row = make_row(rounded(judged), fit=settings.pipeline.fit) | {"replaces": replaces}
            is_alert = settings.is_alert(row) and not (replaces and settings.is_alert(log.lines[replaces]))
            if settings.voevents and is_alert:
                settings.voevents.add(row)  # before the line, after which it would never be written
            lines.append(log.append(origin, row, alert=is_alert and self._posting))
        if lines:
            log.lines.sync()
        yield from lines
