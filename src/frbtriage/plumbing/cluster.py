"""A Dask cluster as a back end of joblib.

The one that joblib ships waits for ever on a task that Dask has given up, such as one that its workers cannot import,
and does the work locally while the cluster has a single core.
"""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, Future, KilledWorker
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from frbtriage import __version__
from frbtriage.plumbing.errors import UsageError

CONNECT_S = 10
NO_WORKER_S = 60  # how long a cluster may be without a worker, at the start or later


class ClusterBackend(AutoBatchingMixin, ParallelBackendBase):
    """Dask itself runs again whatever a lost worker was doing."""

    supports_retrieve_callback = True
    MIN_IDEAL_BATCH_DURATION, MAX_IDEAL_BATCH_DURATION = 0.5, 4.0

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self._deserted = False

    def give_up_when_deserted(self, finished: threading.Event) -> None:
        """Dask would hold the tasks for ever, in case a worker joins."""
        last_seen = time.monotonic()
        with suppress(Exception):  # a lost scheduler cancels the tasks by itself
            while not finished.wait(min(NO_WORKER_S / 10, 1)):
                if self._client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > NO_WORKER_S:
                    self._deserted = True
                    self._client.cancel(list(self._futures))

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(sum(self._client.nthreads().values()), 2)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self._client.submit(func, pure=False)
        self._futures.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        except KilledWorker as error:
            raise BrokenExecutor("a task killed every worker that tried it") from error
        except CancelledError as error:
            if self._deserted:
                raise ConnectionError(f"the Dask cluster has had no worker for {NO_WORKER_S} s") from error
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
            client.wait_for_workers(1, timeout=NO_WORKER_S)
        except TimeoutError as error:
            raise UsageError(f"the Dask scheduler at {address} had no worker within {NO_WORKER_S} s") from error
        if (found := client.submit(version, pure=False).result()) != __version__:
            raise UsageError(f"the Dask workers need frbtriage {__version__}, found {found}; install it for them too")
        backend, finished = ClusterBackend(client), threading.Event()
        threading.Thread(target=backend.give_up_when_deserted, args=(finished,), daemon=True).start()
        try:
            yield backend
        finally:
            finished.set()
