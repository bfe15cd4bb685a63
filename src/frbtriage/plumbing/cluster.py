"""A Dask cluster as a back end of joblib.

The one that joblib ships waits for ever on a task that Dask has given up, such as one that its workers cannot import,
and does the work locally while the cluster has a single core.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, Future, KilledWorker
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from frbtriage import __version__
from frbtriage.plumbing.errors import UsageError

CONNECT_S = 10
FIRST_WORKER_S = 60


class ClusterBackend(AutoBatchingMixin, ParallelBackendBase):
    """Dask itself runs again whatever a lost worker was doing."""

    supports_retrieve_callback = True
    MIN_IDEAL_BATCH_DURATION, MAX_IDEAL_BATCH_DURATION = 0.5, 4.0

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(sum(self._client.nthreads().values()), 2)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self._client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        except KilledWorker as error:
            raise BrokenExecutor("a task killed every worker that tried it") from error
        except CancelledError as error:
            raise ConnectionError("the connection to the Dask scheduler was lost") from error


@contextmanager
def connect(address: str) -> Iterator[ClusterBackend]:
    """The cluster at `address`, once it has a worker that runs this version of frbtriage."""

    def version() -> str:  # defined here so that it is sent whole, to workers that may lack the package
        from importlib import import_module, util

        return import_module("frbtriage").__version__ if util.find_spec("frbtriage") else "none"

    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_S)
        except TimeoutError as error:
            raise UsageError(f"the Dask scheduler at {address} had no worker within {FIRST_WORKER_S} s") from error
        if (found := client.submit(version, pure=False).result()) != __version__:
            raise UsageError(f"the Dask workers need frbtriage {__version__}, found {found}; install it for them too")
        yield ClusterBackend(client)
