"""Classifying files as they arrive."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from frbtriage import io
from frbtriage.batch.arrivals import Arrival, Arrivals
from frbtriage.batch.log import Identity, Log, is_partial
from frbtriage.batch.own_files import is_own_output
from frbtriage.batch.settings import Settings
from frbtriage.batch.sifting import duplicate_row, find_events
from frbtriage.batch.tasks import Task, named_by_time, run_tasks, tasks_of
from frbtriage.core.rows import Outcome, Row, make_row, rounded, unused_id
from frbtriage.inputs import Source, sources
from frbtriage.plumbing.fingerprints import Stamp, fingerprint, stamp

_TOGETHER_S = 2.0  # rows are ranked together for this long, so that a pulsar is known before its first pulse alerts


@dataclass(frozen=True)
class _Job:
    """A task that `arrival` stands for: its own file, or a line of its list."""

    arrival: Arrival
    task: Task
    identity: Identity
    stamps: tuple[Stamp | None, ...]
    is_raw: bool
    key: str


class Watch:
    """A folder, and the log of what has come.

    Args:
        settle_s: How long a file must lie unchanged before it is read.
        patience_s: How long an unreadable file must lie unchanged before it counts as failed, not as half-written.
        posting: Whether alerts are due to a webhook.
    """

    def __init__(
        self, folder: Path, settings: Settings, log: Log, *, settle_s: float, patience_s: float, posting: bool = False
    ) -> None:
        self._folder, self._settings, self._log = folder, settings, log
        self._settle_s, self._patience_s, self._posting = settle_s, patience_s, posting
        self._arrivals = Arrivals(folder, settle_s)
        self._listed: set[Path] = set()
        self._night = settings.night(ongoing=True)
        self._night.remember(log.lines[key] for key in log.lines)

    def run(self, *, once: bool = False) -> Iterator[Row]:
        """Yield each new line of the log. With `once`, stop when every finished file in the folder is handled."""
        while self._arrivals.waiting or not once:
            started = time.monotonic()
            ready = self._arrivals.ready()
            looking_s = time.monotonic() - started
            yield from self._handle(self._expand(ready))
            if not ready:
                time.sleep(max(min(self._settle_s / 4, 0.25), 0.02, 4 * looking_s))

    def _expand(self, ready: Sequence[Arrival]) -> list[tuple[Arrival, Source]]:
        """What the files stand for. A raw file comes with the rest of its observation, unless a list speaks for it."""
        options, found = self._settings.options, []
        for arrival in ready:
            arrival.due, arrival.is_raw = None, io.is_raw(arrival.path)
        for arrival in (one for one in ready if not one.is_raw and not is_own_output(one.path)):
            own = sources([arrival.path], options, growing=True)
            if any(one.listed_in or one.error for one in own) and (beside := self._arrivals.raw_beside([arrival.path])):
                together = sources([arrival.path, *beside], options, growing=True)
                own = [one for one in together if arrival.path in (one.listed_in, one.path)]
            arrival.awaits_data = any(one.awaits_data for one in own)
            found += [(arrival, one) for one in own if not one.awaits_data]
            self._listed.update(file for one in own if one.listed_in for file in one.files)
        raw = {arrival.path: arrival for arrival in ready if arrival.is_raw}
        for run in io.consecutive(self._arrivals.raw_beside(raw)) if raw else ():
            if (arrived := [raw[file] for file in run if file in raw]) and self._listed.isdisjoint(run):
                found.append((arrived[-1], Source(run[0], options, later=run[1:])))
        return found

    def _jobs(self, arrival: Arrival, source: Source) -> list[_Job]:
        is_raw = source.index is None and io.is_raw(source.path)
        identity, stamps = Identity.of(source, self._folder, may_grow=is_raw), tuple(map(stamp, source.files))
        if identity.content in self._log.lines and not source.later:
            return []
        tasks, jobs = tasks_of(source), []
        for number, task in enumerate(tasks):
            # What is added to a recording cannot change the spans that lie well before its end.
            data = identity.origin if number < len(tasks) - 2 else (identity, [one and one[0] for one in stamps])
            key = fingerprint((data, source.options.given(), task.span))
            jobs.append(_Job(arrival, task, identity, stamps, is_raw, key))
        return [job for job in jobs if job.key not in self._log.done]

    def _handle(self, found: Sequence[tuple[Arrival, Source]]) -> Iterator[Row]:
        """Read the best line of each new event, and give the other lines their rows from it."""
        fresh = [jobs for one in found if (jobs := self._jobs(*one))]
        events = find_events([jobs[0].task.source for jobs in fresh])
        best_rows: dict[int, Row] = {}
        to_read = [(place, job) for place, jobs in enumerate(fresh) if place not in events.better for job in jobs]
        finished: list[tuple[_Job, list[Row]]] = []
        began = time.monotonic()
        answers = run_tasks([job.task for _, job in to_read], self._settings)
        for (place, job), outcomes in zip(to_read, answers, strict=True):
            if (wait_s := self._wait_s(job, outcomes)) is not None:
                job.arrival.due = time.monotonic() + wait_s
                continue
            several = job.task.span is not None or len(outcomes) > 1
            rows = [events.flagged(place, (named_by_time(one) if several else one).row) for one in outcomes]
            finished.append((job, rows))
            if rows:
                best_rows[place] = rows[0]
            if time.monotonic() - began > _TOGETHER_S:
                yield from self._record(finished)
                finished, began = [], time.monotonic()
        yield from self._record(finished)

        duplicates = []
        for place, best in events.better.items():
            job = fresh[place][0]
            if best in best_rows and best_rows[best]["status"] == "ok":
                row = make_row(duplicate_row(job.task.source, best_rows[best]), fit=self._settings.pipeline.fit)
                duplicates.append((job, [row]))
            elif job.arrival.due is None:  # its best line failed: sift again without that
                job.arrival.due = time.monotonic() + self._settle_s * (best not in best_rows)
        yield from self._record(duplicates)

    def _record(self, finished: Sequence[tuple[_Job, list[Row]]]) -> Iterator[Row]:
        """Rank what is news, and write it. A row's `id` is changed in place where the log has given it away."""
        settings, news, taken = self._settings, [], set[str]()
        for job, rows in finished:
            for row in rows:
                searched = row["recording_s"] is not None
                if row["type"] == "none" and not job.task.last:
                    continue
                if new := self._log.news(job.identity, row, searched=searched):
                    row["id"] = new["id"] = unused_id(row["id"], taken, self._log.lines)
                    taken.add(row["id"])
                    news.append((job, new))
        for (job, _), judged in zip(news, self._night.add(row for _, row in news), strict=True):
            row = make_row(rounded(judged), fit=settings.pipeline.fit) | {"replaces": judged.get("replaces")}
            if settings.voevents and settings.is_alert(row):
                settings.voevents.add(row)  # before the line, after which it would never be written
            yield self._log.append(job.identity, row, alert=self._posting and settings.is_alert(row))
        for job, _ in finished:
            self._log.done.append(job.key, {})

    def _wait_s(self, job: _Job, outcomes: Sequence[Outcome]) -> float | None:
        """How long to wait before another try; None if the rows are final."""
        changed = tuple(map(stamp, job.task.source.files)) != job.stamps or stamp(job.arrival.path) != job.arrival.stamp
        if changed and job.task.last:
            return self._settle_s
        quiet_s = min([job.arrival.quiet_s, *(time.time() - one[2] / 1e9 for one in job.stamps if one)])
        rows = [outcome.row for outcome in outcomes]
        cut_off = job.is_raw and job.task.last and all(is_partial(row) for row in rows[-1:])
        doubtful = cut_off or any(row["status"] != "ok" for row in rows)
        return self._patience_s - quiet_s if doubtful and quiet_s < self._patience_s else None
