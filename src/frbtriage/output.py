"""Writing results so that they appear whole or not at all, and never replace an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from frbtriage.errors import UsageError


def check_file_name(path: Path) -> None:
    """Refuse a folder where a file is to be written. Call this before any long work."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; give a file name")


def check_folder_name(path: Path) -> None:
    """Refuse a file where a folder is to be written. Call this before any long work."""
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file; give a folder name")


def refuse_overwrite(output: Path | None, inputs: Iterable[Path]) -> None:
    """Raise when `output` is one of `inputs`, under any name or link."""
    if output is None or not output.exists():
        return
    for source in inputs:
        if source.exists() and output.samefile(source):
            raise UsageError(f"{output} is also an input; choose another output name")


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".frbtriage-", dir=path.parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which takes the place of `path` if the block succeeds."""
    check_file_name(path)
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe: renaming onto it would destroy it
        yield path
        return
    path = Path(os.path.realpath(path))
    with _scratch_beside(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def whole_folder(path: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `path` if the block succeeds.

    Other files in `path` are kept. Nothing moves if a file would replace one of `inputs`.
    """
    check_folder_name(path)
    path, inputs = path.resolve(), list(inputs)
    with _scratch_beside(path / "_" if path.exists() else path) as scratch:
        yield scratch
        made = sorted(scratch.iterdir())
        for file in made:
            refuse_overwrite(path / file.name, inputs)
        path.mkdir(exist_ok=True)
        for file in made:
            file.replace(path / file.name)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula, by a leading apostrophe."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
