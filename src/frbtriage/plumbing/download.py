"""Public files that are downloaded once, checked and cached."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import OWN_SPACE, whole_file

TIMEOUT_S = 30


@dataclass(frozen=True)
class Remote:
    """A public file. `sha256` lists the checksums of the copies that are known to be good, if it is fixed."""

    name: str
    url: str
    sha256: tuple[str, ...] = ()


def cache_folder() -> Path:
    """Where downloads are kept: `FRBTRIAGE_CACHE`, or the user's cache folder."""
    if folder := os.environ.get("FRBTRIAGE_CACHE"):
        return Path(folder).expanduser()
    import pooch

    return Path(pooch.os_cache("frbtriage"))


def _in_data_folder(name: str) -> Path | None:
    folder = os.environ.get("FRBTRIAGE_DATA")
    return path if folder and (path := Path(folder).expanduser() / name).is_file() else None


def find_local(name: str) -> Path | None:
    """The file of this name in `FRBTRIAGE_DATA`, or else in the cache, if there is one."""
    return _in_data_folder(name) or (path if (path := cache_folder() / name).is_file() else None)


def address(url: str) -> str:
    """Where to ask for `url`. If `FRBTRIAGE_MIRROR` is set, that is the file of the same name under the mirror."""
    mirror = os.environ.get("FRBTRIAGE_MIRROR")
    return f"{mirror.rstrip('/')}/{url.rsplit('/', 1)[-1]}" if mirror else url


def fetch(remote: Remote) -> Path:
    """The path of `remote` on this machine, after downloading it if need be.

    A file in `FRBTRIAGE_DATA` is the user's own choice and is taken as it is. A download, or a cached file, must
    have a known checksum.
    """
    if own := _in_data_folder(remote.name):
        return own
    import pooch

    path = cache_folder() / remote.name
    if path.is_file() and pooch.file_hash(str(path)) in remote.sha256:
        return path

    def check(came: Path) -> None:
        if (found := pooch.file_hash(str(came))) not in remote.sha256:
            raise InputError(
                f"its SHA-256 is {found}, expected {remote.sha256[0]}. "
                "If its publisher has revised it, download it yourself and give its path"
            )

    return _download(remote, check)


def refresh(remote: Remote, check: Callable[[Path], object]) -> Path:
    """Download anew a file that its publisher keeps revising, unless `FRBTRIAGE_DATA` has it.

    `check` raises InputError for a copy that is not sound, and the cached one then stays.
    """
    return _in_data_folder(remote.name) or _download(remote, check)


def _download(remote: Remote, check: Callable[[Path], object]) -> Path:
    import pooch

    path, url = cache_folder() / remote.name, address(remote.url)
    remedy = f"Get {remote.name} from {remote.url} and put it in {path.parent}, or in the folder FRBTRIAGE_DATA names"
    try:
        with whole_file(path, OWN_SPACE) as scratch:
            pooch.HTTPDownloader(timeout=TIMEOUT_S, chunk_size=1 << 16)(url, str(scratch), None)
            try:
                check(scratch)
            except InputError as error:
                cause = str(error).removeprefix(f"{scratch}: ")
                raise InputError(f"{url} was cut short or has changed; try again: {cause}") from error
    except OSError as error:  # the errors of requests are among these
        response = getattr(error, "response", None)
        cause = (error.strerror or type(error).__name__) if response is None else f"HTTP {response.status_code}"
        raise InputError(f"cannot download {url} ({cause}). {remedy}") from error
    return path
