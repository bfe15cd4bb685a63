"""Known sources: a user's tables, and the public lists that `frbtriage fetch sources` has cached."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from frbtriage.plumbing import download
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import OWN_SPACE, whole_file
from frbtriage.plumbing.versions import check_version

FORMAT_VERSION = 1
PUBLIC = ("atnf", "chime2")
ATNF = download.Remote(
    "psrcat_pkg.tar.gz", "https://www.atnf.csiro.au/research/pulsar/psrcat/downloads/psrcat_pkg.tar.gz", ()
)

# An entry is a source, or one burst of it. Only an earlier result has an `id`.
# `is_one_off` is set where the table would have said so if the source had burst again.
ENTRY = np.dtype(
    [(name, "O") for name in ("name", "id")]
    + [(name, "f8") for name in ("ra_deg", "dec_deg", "radius_deg", "dm", "dm_err", "z", "mjd", "time_err_s")]
    + [(name, "?") for name in ("is_frb", "is_pulsar", "repeats", "is_one_off")]
)


@dataclass(frozen=True, eq=False)
class Known:
    """The sources to match bursts with. With `public`, the cached lists are added when they are first needed."""

    tables: tuple[np.ndarray, ...] = ()
    public: bool = False

    @cached_property
    def sources(self) -> np.ndarray:
        """Every `ENTRY`."""
        cached = [_load(path) for name in PUBLIC if self.public and (path := _cached(name)).is_file()]
        return np.concatenate([np.empty(0, ENTRY), *self.tables, *cached])


def load_known(tables: Iterable[str | PathLike[str]] = ()) -> Known:
    """These tables (paths, `atnf` or `chime2`), and the cached public lists.

    The network is used only for a list that is named here and is not on this machine.
    """
    read = []
    for table in [tables] if isinstance(tables, str | PathLike) else tables:
        if table not in PUBLIC:
            read.append(_read(Path(table)))
        elif not _cached(str(table)).is_file():
            remote = _remote(str(table))
            read.append(_read(download.find_local(remote.name) or _download(remote)))
    return Known(tuple(read), public=True)


def fetch_sources() -> list[Path]:
    """Download the public lists and cache their sources. One that fails does not stop the other."""
    paths, failures = [], []
    for name in PUBLIC:
        try:
            sources = _read(_download(_remote(name)))
        except InputError as error:
            failures.append(str(error))
            continue
        with whole_file(_cached(name), OWN_SPACE) as scratch:
            scratch.write_text(json.dumps({"format_version": FORMAT_VERSION, "sources": sources.tolist()}))
        paths.append(_cached(name))
    if failures:
        raise InputError("; ".join(failures))
    return paths


def _remote(name: str) -> download.Remote:
    from frbtriage.catalogues.chime import PUBLISHED  # loads pandas

    return ATNF if name == "atnf" else PUBLISHED[name]


def _download(remote: download.Remote) -> Path:
    """ATNF's catalogue grows, and CHIME's is fixed."""
    return download.refresh(remote, check=_read) if remote is ATNF else download.fetch(remote)


def _read(path: Path) -> np.ndarray:
    from frbtriage.catalogues.known_tables import read_sources  # loads pandas

    columns = read_sources(path)
    sources = np.empty(len(columns), ENTRY)
    for name in columns:
        sources[name] = columns[name]
    return sources


def _cached(name: str) -> Path:
    return download.cache_folder() / f"known_{name}.json"


def _load(path: Path) -> np.ndarray:
    """A cached list, which is read many times faster than its original."""
    try:
        stored = json.loads(path.read_bytes())
        check_version(path, stored["format_version"], FORMAT_VERSION)
        return np.array([tuple(entry) for entry in stored["sources"]], ENTRY)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged; delete it, or run `frbtriage fetch sources`") from error
