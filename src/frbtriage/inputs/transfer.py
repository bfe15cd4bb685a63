"""Downloading a large file that has no checksum, from a server whose transfers may end early without an error."""

import re
import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from ssl import SSLError
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from frbtriage.plumbing import download
from frbtriage.plumbing.errors import InputError

MAX_BYTES = 2**31  # seventeen times the largest published waterfall
_TRIES = 4  # in a row that bring nothing new
_PAUSE_S = 0.5


class Unreachable(InputError):
    """The server cannot be reached at all, so other files will fare no better."""


class Absent(InputError):
    """The server has no such file."""


def gather(url: str, path: Path, name: str, fault_of: Callable[[Path], str | None]) -> Path:
    """Gather the file in a hidden part beside `path`, which a later call takes up if this one is stopped.

    `fault_of` says what is wrong with a file, if anything, and messages start with `name`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    failures, most, reached = 0, 0, False
    while True:
        try:
            whole = _transfer(url, part)
            reached, cause = True, "the transfer ended early"
            if whole is not False:
                if (fault := fault_of(part)) is None:
                    return part.replace(path)
                cause = f"the file that came is not sound: {fault}"
                if whole or not fault.startswith("truncated") or _size(part) <= most:
                    part.unlink()
        except HTTPError as error:
            error.close()
            if error.code in (404, 410):
                raise Absent from error
            if error.code < 500 and error.code not in (408, 429):
                raise InputError(f"{name}: cannot download {url} (HTTP {error.code})") from error
            reached, cause = True, f"HTTP {error.code}"
        except (URLError, HTTPException, ConnectionError, TimeoutError, SSLError) as error:
            reached, cause = reached or not isinstance(error, URLError), str(getattr(error, "reason", error))
        failures = 0 if _size(part) > most else failures + 1
        most = max(most, _size(part))
        if failures >= _TRIES:
            raise (InputError if reached else Unreachable)(f"{name}: cannot download {url} ({cause}); try again later")
        time.sleep(_PAUSE_S * failures)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _transfer(url: str, part: Path) -> bool | None:
    """Add what the server sends to `part`, and say whether it now has its full length; None if that is not told."""
    have = _size(part)
    try:
        response = urlopen(Request(url, headers={"Range": f"bytes={have}-"} if have else {}), None, download.TIMEOUT_S)
    except HTTPError as error:
        if error.code == 416 and have:  # there is nothing beyond what we have
            error.close()
            return True
        raise
    with response:
        start, total = 0, response.headers.get("Content-Length", "")
        if response.status == 206:
            span = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", response.headers.get("Content-Range", ""))
            if span is None or int(span[1]) > have:
                part.unlink(missing_ok=True)
                return False
            start, total = int(span[1]), span[2]
        length = int(total) if total.isdecimal() else None
        with part.open("ab") as file:
            file.truncate(start)
            while max(length or 0, start) <= MAX_BYTES and (chunk := response.read1(2**20)):
                start += file.write(chunk)
    if max(length or 0, start) > MAX_BYTES:
        part.unlink()
        raise InputError(f"{url} is over {MAX_BYTES} bytes, far more than any waterfall")
    return None if length is None else start >= length
