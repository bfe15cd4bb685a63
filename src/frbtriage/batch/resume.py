"""A batch whose rows go to disk as they come, so that it can carry on after an interruption."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from frbtriage import __version__
from frbtriage.batch.run import classify_sources
from frbtriage.core.rows import Outcome
from frbtriage.inputs import Source
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.fingerprints import fingerprint, stamp
from frbtriage.plumbing.journal import Journal, open_journal
from frbtriage.plumbing.scratch import scratch_folder

_log = logging.getLogger(__name__)

_PARTIAL_SUFFIX = ".partial.jsonl"


@dataclass(frozen=True)
class Batch:
    """The bursts of one call. `run` classifies those that are not done; `outcomes` reads them all back."""

    sources: Sequence[Source]
    pipeline: Pipeline
    pictures: bool
    journal: Journal
    keys: Sequence[str]

    def run(self, *, jobs: int | None = None, scheduler: str | None = None) -> Iterator[Outcome]:
        """Yield the outcome of every source, in order. A burst that failed before is tried again."""
        done = [key in self.journal and self._stored(key).row["status"] == "ok" for key in self.keys]
        if any(done):
            _log.info(f"Resuming: {sum(done)} of {len(done)} bursts are done already")
        left = [source for source, is_done in zip(self.sources, done, strict=True) if not is_done]
        fresh = classify_sources(left, self.pipeline, pictures=self.pictures, jobs=jobs, scheduler=scheduler)
        for key, is_done in zip(self.keys, done, strict=True):
            outcome = self._stored(key) if is_done else next(fresh)
            if not is_done:
                self.journal.append(key, vars(outcome))
            yield outcome
        next(fresh, None)  # lets the workers finish in good order

    def outcomes(self) -> Iterator[Outcome]:
        return map(self._stored, self.keys)

    def _stored(self, key: str) -> Outcome:
        row = self.journal[key]
        return Outcome(row["row"], row["picture"])


@contextmanager
def open_batch(
    sources: Sequence[Source], pipeline: Pipeline, *, pictures: bool, beside: Path | None, resume: bool = True
) -> Iterator[Batch]:
    """Keep the rows beside the output `beside` until the block succeeds. With no such file, nothing is resumed."""
    settings = repr((__version__, pipeline, pictures, [stamp(file) for file in pipeline.files()]))
    keys = [fingerprint((settings, one, stamp(one.path))) for one in sources]
    with ExitStack() as stack:
        # Nothing belongs beside a pipe, a device or a link to one, such as /dev/stdout.
        resumable = beside is not None and not beside.is_symlink() and (beside.is_file() or not beside.exists())
        path = Path(f"{beside}{_PARTIAL_SUFFIX}") if resumable else stack.enter_context(scratch_folder()) / "rows"
        if not resume:
            with open_journal(path):  # refuses a file that is not ours, or is in use
                path.unlink()
        with open_journal(path) as journal:
            try:
                yield Batch(sources, pipeline, pictures, journal, keys)
            except BaseException:
                if not journal:
                    path.unlink()
                elif resumable:
                    _log.info(f"Stopped with {len(journal)} rows in {path}; the same command resumes")
                raise
        path.unlink()
