"""The bursts that a list of files, folders and candidate tables stands for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from frbtriage import io
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs.reading import burst_in
from frbtriage.io.formats import Format, identify
from frbtriage.io.lists import SEARCH_SUFFIXES, Line, read_candidates
from frbtriage.plumbing.errors import InputError

_RAW = (Format.SIGPROC, Format.PSRFITS_SEARCH)
_COMPANION = re.compile(
    r"(readme|licen[cs]e|makefile)(\..*)?|thumbs\.db"
    r"|.*\.(csv|tsv|ecsv|xlsx|json|jsonl|html|md|rst|toml|ya?ml|ini|log|inf|py|sh|ipynb|png|jpe?g|svg|pdf|ps|part)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """One burst to read: a file and the options of `frbtriage.read`. It is cheap to send to another process.

    Attributes:
        name: A name for the burst, in place of the one in the file.
        index: The burst's place in a simulated set.
        error: Why there is nothing to read, as for a bad table.
    """

    path: Path
    options: Options = NO_OPTIONS
    _: KW_ONLY
    name: str | None = None
    index: int | None = None
    error: str | None = None

    def open(self) -> Recording | Waterfall:
        """What the file holds. Raises InputError where it cannot be had."""
        if self.error is not None:
            raise InputError(self.error)
        if self.index is not None:
            from frbtriage.simulate import store

            return store.read_waterfall(self.path, self.index)
        opened = io.open(self.path, self.options)
        return replace(opened, name=self.name) if self.name else opened

    def read(self) -> Waterfall:
        """The one burst that the options ask for."""
        return burst_in(self.path, self.open(), self.options)


def sources(paths: Iterable[str | os.PathLike[str]], options: Options = NO_OPTIONS) -> list[Source]:
    """One Source for each burst in `paths`, which are files, folders, lists of candidates or simulated sets.

    Where there are raw files among the others, `dm` and `time_s` are for
    them alone. A path that cannot be used gives a Source whose `read` says why.
    """
    files = [file for path in map(Path, paths) for file in (files_in(path) if path.is_dir() else [path])]
    formats = {file: _format(file) for file in files}
    raw = [file for file, found in formats.items() if found in _RAW]
    for_others = replace(options, dm=None, time_s=None) if raw else options

    expanded: dict[Path, list[Source]] = {}
    for file, found in formats.items():
        try:
            if found is Format.TEXT or (found is None and _is_empty_search(file)):
                expanded[file] = _listed(file, raw, options)
            elif found is Format.HDF5 and (simulated := _simulated(file, for_others)):
                expanded[file] = simulated
        except (InputError, OSError) as error:
            expanded[file] = [Source(file, error=str(error))]

    # A raw file that a list speaks for is not searched as well.
    listed = {os.path.realpath(path) for path in {source.path for group in expanded.values() for source in group}}
    for file in raw:
        expanded[file] = [] if listed and os.path.realpath(file) in listed else [Source(file, options)]
    return [source for file in files for source in expanded.get(file, [Source(file, for_others)])]


def files_in(folder: Path) -> Iterator[Path]:
    """The files under `folder`, sorted, without hidden ones and companions such as a README, labels or plots."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=lambda error: found.append(Path(error.filename))):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found.extend(Path(parent, name) for name in names if not name.startswith("."))
    return (file for file in sorted(found) if not _COMPANION.fullmatch(file.name))


def _format(file: Path) -> Format | None:
    """None for a file that cannot be looked into, which reading it will explain."""
    try:
        return identify(file)
    except InputError:
        return None


def _is_empty_search(file: Path) -> bool:
    """A search that finds nothing leaves an empty file."""
    return file.suffix.lower() in SEARCH_SUFFIXES and file.is_file()


def _simulated(file: Path, options: Options) -> list[Source]:
    from frbtriage.io import hdf5

    if not hdf5.holds_simulations(file):
        return []
    from frbtriage.simulate import recipe, store

    return [
        Source(file, replace(options, dm=None, time_s=None), index=index, name=recipe.burst_name(index))
        for index in range(store.count(file))
    ]


def _listed(table: Path, raw: list[Path], options: Options) -> list[Source]:
    candidates = read_candidates(table)
    data = _data_file(table, raw) if any(candidate.file is None for candidate in candidates) else table
    per_file = Counter(candidate.file for candidate in candidates)

    def source(candidate: Line) -> Source:
        file, name = candidate.file or data, candidate.name
        if name is None and candidate.time_s is not None and per_file[candidate.file] > 1:
            name = f"{file.stem}_{candidate.time_s:.3f}s"
        own = {key: value for key in ("dm", "time_s") if (value := getattr(candidate, key)) is not None}
        try:
            if candidate.error:
                raise InputError(candidate.error)
            return Source(file, replace(options, **own), name=name)
        except InputError as error:
            return Source(file, name=name, error=f"{candidate.place}: {error}")

    return [source(candidate) for candidate in candidates]


def _data_file(table: Path, given: list[Path]) -> Path:
    """The raw file that a list is about: its namesake or the only one, among those given or else beside the list."""
    stem = re.sub(r"_DM[\d.]+$", "", table.stem)

    def pools() -> Iterator[list[Path]]:
        yield [file for file in given if stem in (file.stem, file.name) and file.parent == table.parent]
        yield [file for file in given if stem in (file.stem, file.name)]
        near = sorted(file for file in table.parent.iterdir() if file.suffix.lower() not in SEARCH_SUFFIXES)
        yield [file for file in near if stem in (file.stem, file.name) and _format(file) in _RAW]
        yield [file for file in given if file.parent == table.parent] or given
        yield [file for file in near if not given and _format(file) in _RAW]

    for pool in pools():
        if len(pool) == 1:
            return pool[0]
    raise InputError(
        f"{table}: cannot tell which data these candidates are from: give the one raw file with the list, "
        f"or put it beside the list as {stem}.fil or {stem}.fits"
    )
