"""Alerts on their way to a webhook. Each stays here, across restarts, until it is delivered or plainly refused."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from frbtriage.alerts.webhook import Failure, post
from frbtriage.core.rows import Row
from frbtriage.plumbing.fingerprints import digest
from frbtriage.plumbing.journal import Journal, open_companion

FIRST_PAUSE_S = 1.0
LONGEST_PAUSE_S = 30.0
LAST_CALL_S = 20.0  # how long a run that is ending keeps trying a server that takes nothing
_HOLD = "hold"  # the note of how long the server asked to be left alone

_log = logging.getLogger(__name__)


class Outbox:
    """Posts from a thread of its own, so that a slow or dead server never holds up classification.

    Attributes:
        n_refused: How many alerts the server has refused in this run.
    """

    def __init__(self, url: str, notes: Journal) -> None:
        self._url, self._notes, self._address = url, notes, digest(url.encode())[:16]
        self._waiting: deque[Row] = deque()
        self._changed, self._closed = threading.Condition(), False
        hold = notes.get(_HOLD)
        self._next_try = hold["until"] if hold and hold["address"] == self._address else 0.0
        self._n_failures = self.n_refused = 0
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def n_waiting(self) -> int:
        return len(self._waiting)

    def offer(self, record: Row) -> None:
        """Queue a line of the log, if it is an alert that has not arrived and that this address has not refused."""
        if not record.get("alert"):
            return
        with self._changed:
            note = self._notes.get(record["id"])
            if note is None or (note["failure"] and note.get("address", self._address) != self._address):
                self._waiting.append(record)
                self._changed.notify_all()

    def drain(self) -> None:
        """Wait until nothing is waiting, or the server has taken nothing for `LAST_CALL_S`."""
        with self._changed:
            while count := self.n_waiting:
                deadline = time.time() + LAST_CALL_S
                self._changed.wait_for(lambda: self.n_waiting < count or self._next_try > deadline, LAST_CALL_S)  # noqa: B023
                if self.n_waiting == count:
                    return

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        while record := self._next():
            failure = post(self._url, record)
            with self._changed:
                if not self._closed:
                    self._settle(record, failure)
                    self._changed.notify_all()

    def _next(self) -> Row | None:
        with self._changed:
            while not self._closed and (not self._waiting or time.time() < self._next_try):
                self._changed.wait(self._next_try - time.time() if self._waiting else None)
            return None if self._closed else self._waiting[0]

    def _settle(self, record: Row, failure: Failure | None) -> None:
        if failure is None or failure.refusal:
            self._waiting.popleft()
            self._n_failures = 0
            self._note(record["id"], failure=failure.cause if failure else "")
            if failure:
                self.n_refused += 1
                _log.error(f"The webhook refused the alert for {record['name']!r}: {failure.cause}")
            return
        if not self._n_failures:
            _log.warning(f"The alert for {record['name']!r} is waiting for the webhook: {failure.cause}")
        self._waiting.rotate(-1)  # one alert that the server chokes on must not hold back the others
        pause_s = min(FIRST_PAUSE_S * 2 ** min(self._n_failures, 20), LONGEST_PAUSE_S)
        self._next_try, self._n_failures = time.time() + max(pause_s, failure.wait_s), self._n_failures + 1
        if failure.wait_s:
            self._note(_HOLD, until=self._next_try)

    def _note(self, key: str, **values: object) -> None:
        try:
            self._notes.append(key, values | {"address": self._address})
        except OSError as error:
            _log.warning(f"Could not note what was posted, so a restart may post it again: {error}")


@contextmanager
def open_outbox(url: str, log: Journal) -> Iterator[Outbox]:
    """Start posting, beginning with the alerts in `log` that an earlier run left waiting."""
    with open_companion(log, "posted") as notes:
        outbox = Outbox(url, notes)
        try:
            for record in log.records():
                outbox.offer(record)
            yield outbox
        finally:
            outbox.close()
