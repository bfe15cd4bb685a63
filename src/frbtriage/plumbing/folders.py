"""Folders of outputs. A hidden list in each says which files a command wrote, so that no other is ever replaced."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.fingerprints import digest
from frbtriage.plumbing.output import refuse_overwrite
from frbtriage.plumbing.scratch import scratch_folder
from frbtriage.plumbing.unlisted import unlisted_outputs

FORMAT_VERSION = 1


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
        made = _digests(filter(Path.is_file, sorted(scratch.iterdir())))
        listing = path / f".frbtriage.{kind}.json"
        earlier = _listed(listing) if listing.exists() else _digests(unlisted_outputs(path, kind))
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


def _digests(files: Iterable[Path]) -> dict[str, str]:
    return {file.name: digest(file.read_bytes())[:16] for file in files}


def _listed(listing: Path) -> dict[str, str]:
    """The files that the list names and that nobody has changed since."""
    try:
        files = dict(json.loads(listing.read_bytes())["files"])
    except (ValueError, KeyError, TypeError):
        return {}
    present = (file for file in listing.parent.iterdir() if file.name in files and file.is_file())
    return {name: found for name, found in _digests(present).items() if found == files[name]}
