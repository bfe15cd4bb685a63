"""Folders of outputs. A hidden list in each says which files a command wrote, so that no other is ever replaced."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.fingerprints import digest
from frbtriage.plumbing.output import opening, refuse_overwrite
from frbtriage.plumbing.scratch import scratch_folder

FORMAT_VERSION = 1
_SIGNATURES = re.compile(
    r'\{\s*"format": "frbtriage[^"]*"'
    r'|<!doctype html>\n<html lang="en" data-made-by="frbtriage">'
    r"|\w+,\w+,\w+"  # a table's first columns
    r"|(?s:PK.{20,28})(format_version\.npy)"
)


def check_folder_name(path: Path) -> None:
    """Refuse a file where a folder is to be written. Call this before any long work."""
    if (path.exists() or path.is_symlink()) and not path.is_dir():
        raise UsageError(f"{path} is {'a file' if path.exists() else 'a broken link'}; give a folder name")


@contextmanager
def whole_folder(path: Path, kind: str, *, inputs: Iterable[Path] = (), adding: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `path` if the block succeeds.

    They take the place of all that an earlier output of this `kind` left there, unless they are `adding` to it.
    Other files are kept, and nothing moves if one of those, or of `inputs`, is in the way.
    """
    check_folder_name(path)
    path, inputs = path.resolve(), list(inputs)
    with scratch_folder(path if path.exists() else path.parent) as scratch:
        yield scratch
        made = {file.name: _digest(file) for file in sorted(scratch.iterdir()) if file.is_file()}
        listing = path / f".frbtriage.{kind}.json"
        earlier = _listed(listing) if listing.exists() else _alike(path, scratch, made)
        for name in made:
            refuse_overwrite(path / name, inputs)
            if name not in earlier and ((path / name).exists() or (path / name).is_symlink()):
                raise UsageError(
                    f"{path / name} was not written by this command, and would be replaced; choose another folder"
                )
        path.mkdir(exist_ok=True)
        for name in made:
            (scratch / name).replace(path / name)
        read = {source.resolve() for source in inputs}
        kept = {name: found for name, found in earlier.items() if adding or path / name in read}
        for name in earlier.keys() - made.keys() - kept.keys():
            (path / name).unlink()
        listing.write_text(json.dumps({"format_version": FORMAT_VERSION, "files": kept | made}, indent=1) + "\n")


def _digest(file: Path) -> str:
    return digest(file.read_bytes())[:16]


def _listed(listing: Path) -> dict[str, str]:
    """The files that the list names and that nobody has changed since."""
    try:
        files = dict(json.loads(listing.read_bytes())["files"])
    except (ValueError, KeyError, TypeError):
        return {}
    present = (file for file in listing.parent.iterdir() if file.name in files and file.is_file())
    return {file.name: found for file in present if (found := _digest(file)) == files[file.name]}


def _alike(folder: Path, scratch: Path, names: Iterable[str]) -> dict[str, str]:
    """With no list, as in a copied folder: the namesakes of the new files, if their content shows the same kind."""

    def signature(file: Path) -> str | None:
        found = _SIGNATURES.match(opening(file, 256))
        return found and (found[1] or found[0])

    namesakes = [name for name in names if (folder / name).is_file()]
    pairs = [(signature(folder / name), signature(scratch / name)) for name in namesakes]
    if any(new for _, new in pairs) and all(old == new for old, new in pairs):
        return {name: _digest(folder / name) for name in namesakes}
    return {}
