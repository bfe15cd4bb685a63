"""The one way in which work is spread over cores or machines."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

from frbtriage.plumbing.errors import require_extra

Item = TypeVar("Item")
Answer = TypeVar("Answer")

ALL_CORES = -1
_WORTH_WORKERS_S = 3.0  # about twice what it costs to start them


def ordered_map(
    work: Callable[[Item], Answer], items: Sequence[Item], *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Answer]:
    """Yield `work(item)` for each item, in order, as the answers arrive.

    `jobs` is the number of processes, or None for all cores once that would pay. `scheduler` is the address of a Dask
    scheduler, all of whose workers are then used. An item that kills its worker raises `BrokenExecutor`.
    """
    done = 0
    if scheduler is None and jobs in (None, 1):
        for answer in _here(work, items, patient=jobs == 1):
            done += 1
            yield answer
    if done == len(items):
        return

    import joblib

    with ExitStack() as stack:
        backend = None
        if scheduler is not None:
            require_extra("cluster", "distributed")
            from frbtriage.plumbing.cluster import connect

            backend = stack.enter_context(connect(scheduler))
        parallel = joblib.Parallel(n_jobs=jobs or ALL_CORES, backend=backend, return_as="generator")
        yield from parallel(map(joblib.delayed(work), items[done:]))


def _here(work: Callable[[Item], Answer], items: Sequence[Item], *, patient: bool) -> Iterator[Answer]:
    """Work in this process: to the end if `patient`, or else until the rest promises to take long."""
    spent_s = slowest_s = 0.0
    for done, item in enumerate(items, 1):
        started = time.perf_counter()
        answer = work(item)
        taken_s = time.perf_counter() - started
        yield answer
        spent_s, slowest_s, left = spent_s + taken_s, max(slowest_s, taken_s), len(items) - done
        # The slowest item paid for the imports, and says nothing about the others.
        typical_s = (spent_s - min(slowest_s, _WORTH_WORKERS_S)) / max(done - 1, 1)
        if not patient and left > 1 and typical_s * left > _WORTH_WORKERS_S:
            return


def in_batches(count: int, size: int, start: int = 0) -> list[range]:
    """The numbers from `start` up to `count`, `size` at a time."""
    return [range(first, min(first + size, count)) for first in range(start, count, size)]
