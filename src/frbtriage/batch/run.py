"""From sources to rows, one for each whatever goes wrong, in this process or in workers."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from frbtriage.core.rows import Outcome, failed_row, rounded
from frbtriage.inputs import Source
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import ALL_CORES, ordered_map
from frbtriage.review.picture import Picture

_MOST_SUSPECTS = 200  # after a worker's death, so many bursts go one at a time to find the one that killed it


@dataclass(frozen=True)
class _Work:
    """Relative paths start at `folder`, since a worker has a working folder of its own."""

    pipeline: Pipeline
    pictures: bool
    folder: Path

    def __call__(self, source: Source) -> Outcome:
        path = self.folder / source.path
        try:
            result = self.pipeline(replace(source, path=path).read(), source.options, file=str(source.path))
            return Outcome(rounded(result.row()), Picture.of(result).packed() if self.pictures else None)
        except InputError as error:
            own_name = f"^({re.escape(str(path))}|{re.escape(str(source.path))})[:,] "  # the row has a column for it
            return self.failure(source, re.sub(own_name, "", str(error)))
        except MemoryError:
            return self.failure(source, "too large for the memory that is free")
        except Exception as error:  # one odd file must not end a night's run
            return self.failure(source, f"unexpected {type(error).__name__}: {error}")

    def failure(self, source: Source, message: str) -> Outcome:
        name = source.name or source.path.stem
        row = failed_row(str(source.path), name, message, time_s=source.options.time_s, fit=self.pipeline.fit)
        return Outcome(rounded(row))


def classify_sources(
    sources: Sequence[Source],
    pipeline: Pipeline,
    *,
    pictures: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Yield an outcome for each source, in order. With `jobs` None, all cores are used once that would pay."""
    work, done, suspects = _Work(pipeline, pictures, Path.cwd()), 0, 0
    while done < len(sources):
        share = sources[done : done + 1] if suspects else sources[done:]
        try:
            for outcome in ordered_map(work, share, jobs=jobs, scheduler=scheduler):
                done += 1
                yield outcome
            suspects = max(suspects - 1, 0)
        except BrokenExecutor:
            jobs = jobs or ALL_CORES  # no suspect may be tried in this process
            if suspects:
                yield work.failure(share[0], "the process that read it died: out of memory, or a damaged file")
                done += 1
            suspects = 0 if suspects else _MOST_SUSPECTS
