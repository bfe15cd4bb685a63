"""The one way in which work is spread over cores or machines."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from frbtriage.errors import require_extra

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def ordered_map(
    work: Callable[[Item], Answer], items: Iterable[Item], *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Answer]:
    """Yield `work(item)` for each item, in order, as the answers arrive.

    `jobs` is the number of processes, or None for all cores. `scheduler` is the address of a Dask scheduler, all of
    whose workers are then used. An item that kills its worker raises `concurrent.futures.BrokenExecutor`.
    """
    if jobs == 1 and scheduler is None:
        yield from map(work, items)
        return

    import joblib

    with ExitStack() as stack:
        backend = None
        if scheduler is not None:
            require_extra("cluster", "distributed")
            from frbtriage.cluster import connect

            backend = stack.enter_context(connect(scheduler))
        parallel = joblib.Parallel(n_jobs=jobs or -1, backend=backend, return_as="generator")
        yield from parallel(map(joblib.delayed(work), items))
