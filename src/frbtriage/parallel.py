"""The one way in which work is spread over cores or machines."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from frbtriage.errors import UsageError, require_extra

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def ordered_map(
    work: Callable[[Item], Answer], items: Iterable[Item], *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Answer]:
    """Yield `work(item)` for each item, in order, as the answers arrive.

    `jobs` is the number of processes, or None for all cores. `scheduler` is the address of a Dask scheduler.
    """
    if jobs == 1 and scheduler is None:
        yield from map(work, items)
        return

    import joblib

    with ExitStack() as stack:
        if scheduler is not None:
            require_extra("cluster", "distributed")
            from distributed import Client

            try:
                stack.enter_context(Client(scheduler, timeout=10))
            except (OSError, ValueError) as error:
                raise UsageError(f"no Dask scheduler answers at {scheduler}: {error}") from error
            stack.enter_context(joblib.parallel_config(backend="dask"))
        yield from joblib.Parallel(n_jobs=jobs or -1, return_as="generator")(map(joblib.delayed(work), items))
