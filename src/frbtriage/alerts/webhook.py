"""Posting alerts from a thread of their own, so that a slow or dead server never holds up classification."""

import json
import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

from frbtriage import __version__
from frbtriage.core.rows import Row
from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.journal import Journal, open_journal

_log = logging.getLogger(__name__)

TIMEOUT_S = 10.0
PAUSES_S = (1.0, 2.0, 4.0, 8.0)  # between the five tries
_WORTH_RETRYING = (408, 425, 429)  # besides the server's own faults, from 500 on


def check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        usable = False
    if not usable or not url.isascii() or " " in url:
        raise UsageError("expected a webhook such as https://HOST/PATH, with no user name, spaces or accents in it")


class _NoRedirects(request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and lose the burst without a word."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(url: str, record: Row) -> str:
    """Post one line of the log. Returns why it did not arrive, or nothing if it did."""
    # Chat services show `text`, and would take <...> or @name in a file's name for a command.
    name = record["name"].translate(str.maketrans("<>@[]", "_____"))
    text = f"{name}: type {record['type']}, priority {record['priority']:.2f}. {record['reason']}"
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"frbtriage/{__version__}",
        "Idempotency-Key": record["id"],
    }
    message = request.Request(url, json.dumps(record | {"text": text}).encode(), headers)
    for pause_s in (0, *PAUSES_S):
        time.sleep(pause_s)
        try:
            request.build_opener(_NoRedirects).open(message, timeout=TIMEOUT_S).close()
        except HTTPError as error:
            error.close()
            failure = f"the server answered {error.code}"
            if error.code < 500 and error.code not in _WORTH_RETRYING:
                break
        except (OSError, HTTPException, ValueError) as error:
            failure = str(getattr(error, "reason", error)) or type(error).__name__
        else:
            return ""
    return failure


class Poster:
    """Posts records in turn, and notes in `posted` each that has arrived or been given up."""

    def __init__(self, url: str, posted: Journal) -> None:
        self._url, self._posted = url, posted
        self._queue: queue.Queue[Row] = queue.Queue()
        self._noting, self._closed = threading.Lock(), False
        threading.Thread(target=self._work, daemon=True).start()

    def offer(self, record: Row) -> None:
        """Queue a line of the log, if it is an alert that is still to be posted. Never waits for the server."""
        if record.get("alert") and record["id"] not in self._posted:
            self._queue.put(record)

    def finish(self) -> None:
        """Wait until everything has arrived or been given up."""
        self._queue.join()

    def close(self) -> None:
        with self._noting:
            self._closed = True

    def _work(self) -> None:
        while not self._closed:
            record = self._queue.get()
            failure = post(self._url, record)
            if failure:  # the address is left out, since it often holds a secret
                _log.info(f"frbtriage: gave up posting {record['name']!r} to the webhook: {failure}")
            try:
                with self._noting:
                    if not self._closed:
                        self._posted.append(record["id"], {"failure": failure})
            except OSError as error:
                _log.info(f"frbtriage: could not note that {record['name']!r} was posted: {error}")
            self._queue.task_done()


@contextmanager
def open_poster(url: str, log: Journal, log_path: Path) -> Iterator[Poster]:
    """Start posting, beginning with the alerts in `log` that an earlier run did not get to."""
    notes = log_path.with_name(f".{log_path.name}.posted")
    if not log:  # a new log starts afresh
        notes.unlink(missing_ok=True)
    with open_journal(notes) as posted:
        poster = Poster(url, posted)
        try:
            for key in log:
                poster.offer(log[key])
            yield poster
        finally:
            poster.close()
