"""What a user's files, folders and lists stand for."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from frbtriage import io
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.inputs import simulated, working_folder
from frbtriage.inputs.beams import beam_by_name
from frbtriage.inputs.folders import files_in
from frbtriage.inputs.listed import ListSources
from frbtriage.inputs.source import Source
from frbtriage.inputs.timelines import RawFiles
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
        in_folders = [file for file in raw.given if file not in named]
        files += [table for table in working_folder.your_tables(in_folders, raw) if table not in files]

    expanded: dict[Path, list[Source]] = {}
    spoken_for: set[Path] = set()
    for file in [file for file in dict.fromkeys(files) if not raw.is_raw(file)]:
        try:
            if file not in named and _is_litter(file, raw):
                expanded[file] = []
            elif _is_list(file):
                listed = ListSources(lists.read_list(file), options, raw, named, growing=growing)
                expanded[file] = listed.sources
                spoken_for |= listed.raw_files
            elif indices := simulated.indices(file):
                plain = replace(options, dm=None, time_s=None)
                expanded[file] = [Source(file, plain, index=index, name=name) for name, index in indices.items()]
        except (InputError, OSError) as error:
            if _format(file) is not None or lists.is_search_name(file):
                expanded[file] = [Source(file, error=str(error))]

    real = set(map(os.path.realpath, spoken_for))
    expanded |= {file: [] for file in raw.given}
    for run in io.consecutive([file for file in raw.given if not real or os.path.realpath(file) not in real]):
        beam = options.beam or beam_by_name(run[0], raw)
        expanded[run[0]] = [Source(run[0], replace(options, beam=beam) if beam else options, later=run[1:])]
    return [source for file in files for source in expanded.get(file, [Source(file, for_others)])]


def _format(file: Path) -> Format | None:
    """None for a file that cannot be looked into, which reading it will explain."""
    try:
        return identify(file)
    except InputError:
        return None


def _is_litter(file: Path, raw: RawFiles) -> bool:
    found = _format(file)
    if found not in (None, Format.UNKNOWN, Format.GZIP, Format.TEXT) or not working_folder.may_be_litter(file, raw):
        return False
    return found is not Format.TEXT or not (lists.is_list(file) or io.is_text_array(file))


def _is_list(file: Path) -> bool:
    found = _format(file)
    if found in (None, Format.UNKNOWN):  # a search leaves an empty file if it finds nothing, and zeros if it is killed
        return lists.is_search_name(file) and file.is_file()
    if found is Format.TEXT:
        return lists.is_search_name(file) or not io.is_text_array(file) or lists.has_header(file)
    return found is Format.PSRFITS_FOLD and lists.is_fits_table(file)
