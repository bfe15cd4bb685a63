"""From sources to rows, whatever goes wrong, in this process or in workers."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from frbtriage import io, search
from frbtriage.batch.settings import Settings
from frbtriage.core.recording import Recording
from frbtriage.core.rows import Outcome, Row, failed_row, rounded
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import Source
from frbtriage.inputs.reading import burst_in, observed
from frbtriage.io.opening import blaming
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import ALL_CORES, ordered_map
from frbtriage.review.picture import Picture

_DIED = "the process that read it died: out of memory, or a damaged file"
_MOST_SUSPECTS = 200  # after a worker's death, so many tasks go one at a time to find the one that killed it


@dataclass(frozen=True)
class Task:
    """A source or, of a long recording, the `span` of seconds to search. The `last` span speaks if all are empty."""

    source: Source
    span: tuple[float, float] | None = None
    last: bool = True


def tasks_of(source: Source) -> list[Task]:
    """The pieces of work that can be done side by side, and resumed one by one."""
    if source.error is None and source.index is None and _wants_every_burst(source) and io.is_raw(source.path):
        with suppress(InputError):  # the worker will meet it again, and make a row of it
            opened = source.open()
            with blaming(source.path):
                spans = search.spans(opened, source.options) if isinstance(opened, Recording) else []
            if len(spans) > 1:
                return [Task(source, span, span == spans[-1]) for span in spans]
    return [Task(source)]


def _wants_every_burst(source: Source) -> bool:
    return source.options.time_s is None and not source.options.brightest


def without_needless_none(outcomes: list[Outcome]) -> list[Outcome]:
    """The rows of one recording. Each failure is told once, and with nothing else there is one `none`.

    Beside bursts, a detection that is typed `none` keeps its row: it has passed the search's vetting, and is often a
    burst that RFI outshines.
    """
    kept: dict[object, Outcome] = {}
    for place, one in enumerate(outcomes):
        if one.row["status"] != "ok":
            kept.setdefault((one.row["message"], one.row["time_s"]), one)
        elif is_detection(one.row):
            kept[place] = one
    if any(one.row["type"] != "none" for one in outcomes):
        return list(kept.values())
    return sorted(kept.values() or outcomes, key=lambda one: one.row["snr"])[-1:]


def is_detection(row: Row) -> bool:
    """Whether a row of a searched recording is about something that the search found."""
    return row["status"] == "ok" and row["time_s"] is not None


def named_by_time(outcome: Outcome) -> Outcome:
    """One of a recording's several detections."""
    row = outcome.row
    name = f"{row['name']}_{row['time_s']:.3f}s" if is_detection(row) else row["name"]
    return replace(outcome, row=row | {"name": name})


@dataclass(frozen=True)
class _Work:
    """Relative paths start at `folder`, since a worker has a working folder of its own."""

    pipeline: Pipeline
    pictures: bool
    folder: Path

    def __call__(self, task: Task) -> list[Outcome]:
        source = task.source
        try:
            opened = source.under(self.folder).open()
            if isinstance(opened, Recording) and opened.fold is None and _wants_every_burst(source):
                return self._search(task, opened)
            return [self._classify(source, burst_in(source.path, opened, source.options))]
        except Exception as error:  # one odd file must not end a night's run
            return [self.failure(source, error)]

    def _search(self, task: Task, recording: Recording) -> list[Outcome]:
        source, options = task.source, task.source.options

        def found() -> Iterator[Waterfall]:
            with blaming(source.path):
                for span in [task.span] if task.span else search.spans(recording, options):
                    yield from search.every_burst(recording, options, span)

        outcomes = []
        for waterfall in found():
            try:
                outcomes.append(self._classify(source, observed(waterfall, options)))
            except Exception as error:  # nor one odd burst a recording's search
                outcomes.append(self.failure(source, error, waterfall.expected_s))
        if not outcomes and task.last:
            with blaming(source.path):
                quiet = observed(search.quiet(recording, options), options)
            outcomes = [self._classify(source, quiet)]
        for outcome in outcomes:
            outcome.row["recording_s"] = round(recording.duration_s, 9)
        return outcomes

    def _classify(self, source: Source, waterfall: Waterfall) -> Outcome:
        result = self.pipeline(waterfall, source.options, file=str(source.path))
        return Outcome(rounded(result.row()), Picture.of(result).packed() if self.pictures else None)

    def failure(self, source: Source, error: Exception, time_s: float | None = None) -> Outcome:
        if isinstance(error, InputError):
            names = "|".join(re.escape(str(path)) for path in (self.folder / source.path, source.path))
            message = re.sub(f"^({names})[:,] ", "", str(error))  # the file has its own column
        elif isinstance(error, MemoryError):
            message = "too large for the memory that is free"
        else:
            message = f"unexpected {type(error).__name__}: {error}"
        name, time_s = source.name or source.path.stem, source.options.time_s if time_s is None else time_s
        return Outcome(rounded(failed_row(str(source.path), name, message, time_s=time_s, fit=self.pipeline.fit)))


def run_tasks(tasks: Sequence[Task], settings: Settings, *, pictures: bool = False) -> Iterator[list[Outcome]]:
    """Yield each task's outcomes, in order. Without a number of jobs, all cores are used once that would pay."""
    work, jobs, done, suspects = _Work(settings.pipeline, pictures, Path.cwd()), settings.jobs, 0, 0
    while done < len(tasks):
        share = tasks[done : done + 1] if suspects else tasks[done:]
        try:
            for outcomes in ordered_map(work, share, jobs=jobs, scheduler=settings.scheduler):
                done += 1
                for outcome in outcomes:
                    outcome.row["message"] = settings.reword(outcome.row["message"])
                yield outcomes
            suspects = max(suspects - 1, 0)
        except BrokenExecutor:
            jobs = jobs or ALL_CORES  # no suspect may be tried in this process
            if suspects:
                yield [work.failure(share[0].source, InputError(_DIED))]
                done += 1
            suspects = 0 if suspects else _MOST_SUSPECTS
