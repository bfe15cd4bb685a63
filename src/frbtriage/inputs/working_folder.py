"""What a search leaves in its working folder beside its lists: tables to use, and files to pass over."""

from collections.abc import Iterable
from pathlib import Path

from frbtriage.inputs.timelines import RawFiles
from frbtriage.io import lists
from frbtriage.io.lists.names import DATA_SUFFIXES


def may_be_litter(file: Path, raw: RawFiles) -> bool:
    """Whether a file lies where a search has worked, and is named like neither data nor a list."""
    unpacked = file.with_suffix("") if file.suffix == ".gz" else file
    if unpacked.suffix.lower() in DATA_SUFFIXES or lists.is_search_name(unpacked) or not file.is_file():
        return False
    beside = raw.names_in(file.parent)
    return bool(beside.lists or _of_your(beside.others))


def your_tables(raw_files: Iterable[Path], raw: RawFiles) -> list[Path]:
    """Tables in a folder are left out, but your's is all that gives the DMs for the raw files beside it."""
    folders = [raw.names_in(folder) for folder in dict.fromkeys(file.parent for file in raw_files)]
    return [table for beside in folders if not beside.lists for table in _of_your(beside.others)]


def _of_your(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if file.suffix == ".csv" and file.is_file() and lists.is_your_table(file)]
