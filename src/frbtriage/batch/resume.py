"""Tasks whose rows go to disk as they come, so that a run can carry on after an interruption."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from frbtriage import __version__
from frbtriage.batch.settings import Settings
from frbtriage.batch.tasks import Task, run_tasks
from frbtriage.core.rows import Outcome
from frbtriage.plumbing.fingerprints import fingerprint, stamp
from frbtriage.plumbing.journal import Journal, open_journal
from frbtriage.plumbing.progress import track
from frbtriage.plumbing.scratch import scratch_folder

_PARTIAL_SUFFIX = ".partial.jsonl"

_log = logging.getLogger(__name__)


class Checkpoint:
    """What is done, under keys that change with the task, its files and the settings."""

    def __init__(self, journal: Journal, settings: Settings, *, pictures: bool) -> None:
        self._journal, self._settings, self._pictures = journal, settings, pictures
        self._failed: dict[str, bool] = {}
        pipeline = settings.pipeline
        self._salt = fingerprint((__version__, pipeline, pictures, [stamp(file) for file in pipeline.files()]))

    def complete(self, tasks: Sequence[Task]) -> list[str]:
        """Do the tasks that are not done, or that failed before, and return the key of each."""
        keys = [fingerprint((self._salt, task, list(map(stamp, task.source.files)))) for task in tasks]
        left = {
            key: task for key, task in zip(keys, tasks, strict=True) if key not in self._journal or self.failed(key)
        }
        if done := sum(key not in left for key in keys):
            _log.info(f"Resuming: {done} of {len(keys)} bursts or stretches of data are done already")
        fresh = run_tasks(list(left.values()), self._settings, pictures=self._pictures)
        for outcomes, key in zip(track(fresh, "Classifying", len(left)), left, strict=True):
            self._journal.append(key, {"outcomes": [(one.row, one.picture) for one in outcomes]})
            self._failed[key] = _any_failed(outcomes)
        return keys

    def outcomes(self, key: str) -> list[Outcome]:
        return [Outcome(*one) for one in self._journal[key]["outcomes"]]

    def failed(self, key: str) -> bool:
        if key not in self._failed:
            self._failed[key] = _any_failed(self.outcomes(key))
        return self._failed[key]


def _any_failed(outcomes: list[Outcome]) -> bool:
    return any(one.row["status"] != "ok" for one in outcomes)


@contextmanager
def open_checkpoint(settings: Settings, *, pictures: bool, beside: Path | None, resume: bool) -> Iterator[Checkpoint]:
    """Keep the rows beside the output `beside` until the block succeeds. With no such file, nothing is resumed."""
    with ExitStack() as stack:
        # Nothing belongs beside a pipe, a device or a link to one, such as /dev/stdout.
        resumable = beside is not None and not beside.is_symlink() and (beside.is_file() or not beside.exists())
        path = Path(f"{beside}{_PARTIAL_SUFFIX}") if resumable else stack.enter_context(scratch_folder()) / "rows"
        if not resume:
            with open_journal(path):  # refuses a file that is not ours, or is in use
                path.unlink()
        with open_journal(path) as journal:
            try:
                yield Checkpoint(journal, settings, pictures=pictures)
            except BaseException:
                if not journal:
                    path.unlink()
                elif resumable:
                    _log.info(f"Stopped with the rows so far in {path}; the same command resumes")
                raise
        path.unlink()
