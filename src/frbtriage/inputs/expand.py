"""What a user's files, folders and lists stand for."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from frbtriage import io
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.inputs import simulated
from frbtriage.inputs.folders import files_in
from frbtriage.inputs.listed import Listed
from frbtriage.inputs.raw_files import RawFiles
from frbtriage.inputs.source import Source
from frbtriage.io import lists
from frbtriage.io.formats import Format, identify
from frbtriage.plumbing.errors import InputError


def sources(
    paths: Iterable[str | os.PathLike[str]],
    options: Options = NO_OPTIONS,
    *,
    skip: Callable[[Path], bool] = lambda path: False,
    growing: bool = False,
) -> list[Source]:
    """A Source for each file, observation, simulated burst and line of a list among `paths`, or in them.

    Where there are raw files among the others, `dm` and `time_s` are for them alone. A raw file that a list speaks
    for is not searched as well. A path that cannot be used gives a Source whose `read` says why.

    Args:
        skip: Tells which of the files in a folder to leave out.
        growing: The paths were found in a folder to which more may come, not named by the user.
    """
    paths = [Path(path) for path in paths]
    found = {path: [file for file in files_in(path) if not skip(file)] for path in paths if os.path.isdir(path)}  # noqa: PTH112
    files = [file for path in paths for file in found.get(path, [path])]
    named = set() if growing else set(paths) - found.keys()
    raw = RawFiles(files, options)
    for_others = replace(options, dm=None, time_s=None) if raw.given else options
    if options.dm is None:
        files += _your_tables([file for file in raw.given if file not in named], raw, files)

    expanded: dict[Path, list[Source]] = {}
    spoken_for: set[Path] = set()
    for file in [file for file in dict.fromkeys(files) if not raw.is_raw(file)]:
        try:
            if _is_list(file):
                listed = Listed(lists.read_list(file), options, raw, named, growing=growing)
                expanded[file] = listed.sources
                spoken_for |= listed.raw_files
            elif indices := simulated.indices(file):
                plain = replace(options, dm=None, time_s=None)
                expanded[file] = [Source(file, plain, index=index, name=name) for name, index in indices.items()]
        except (InputError, OSError) as error:
            if _format(file) is not None or lists.is_search_name(file):
                is_litter = file not in named and _is_search_litter(file, raw)
                expanded[file] = [] if is_litter else [Source(file, error=str(error))]

    real = set(map(os.path.realpath, spoken_for))
    expanded |= {file: [] for file in raw.given}
    for run in io.consecutive([file for file in raw.given if not real or os.path.realpath(file) not in real]):
        expanded[run[0]] = [Source(run[0], options, later=run[1:])]
    return [source for file in files for source in expanded.get(file, [Source(file, for_others)])]


def _format(file: Path) -> Format | None:
    """None for a file that cannot be looked into, which reading it will explain."""
    try:
        return identify(file)
    except InputError:
        return None


def _is_list(file: Path) -> bool:
    found = _format(file)
    if found in (None, Format.UNKNOWN):  # a search leaves an empty file if it finds nothing, and zeros if it is killed
        return lists.is_search_name(file) and file.is_file()
    if found is Format.TEXT:
        return lists.is_search_name(file) or not io.is_text_array(file) or lists.has_header(file)
    return found is Format.PSRFITS_FOLD and lists.is_fits_table(file)


def _is_search_litter(file: Path, raw: RawFiles) -> bool:
    """Whether a text file that is no list lies where a search has worked, and so is a mask, a log or the like."""
    if lists.is_search_name(file) or _format(file) is not Format.TEXT or lists.has_header(file):
        return False
    beside = raw.names_in(file.parent)
    return bool(beside.lists or _tables_of_your(beside.others))


def _tables_of_your(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if file.suffix == ".csv" and file.is_file() and lists.is_your_table(file)]


def _your_tables(raw_files: list[Path], raw: RawFiles, files: list[Path]) -> list[Path]:
    """Tables in a folder are left out, but your's is all that gives the DMs for the raw files beside it."""
    folders = [raw.names_in(folder) for folder in dict.fromkeys(file.parent for file in raw_files)]
    tables = [table for beside in folders if not beside.lists for table in _tables_of_your(beside.others)]
    return [table for table in tables if table not in files]
