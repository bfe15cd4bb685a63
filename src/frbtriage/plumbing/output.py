"""The one rule for outputs: each appears whole or not at all, and replaces only an earlier output of its own kind."""

import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.scratch import scratch_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Kind:
    """A kind of output: what messages call it, and how to know a file of that kind by its content."""

    name: str
    recognises: Callable[[Path], bool]


OWN_SPACE = Kind("a working file", lambda path: True)  # for the cache and for checkpoints, where users keep nothing


def opening(path: Path, size: int = 2**14) -> str:
    """The start of a file, as text."""
    with path.open("rb") as file:
        return file.read(size).decode("utf-8-sig", errors="replace")


def check_output(path: Path, kind: Kind) -> None:
    """Refuse a name under which something else stands. Call this before any long work."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from error
    if stat.S_ISDIR(status.st_mode):
        raise UsageError(f"{path} is a folder; give a file name")
    if stat.S_ISREG(status.st_mode) and status.st_size and not kind.recognises(path):
        raise UsageError(f"{path} exists and is not {kind.name} as frbtriage writes it; choose another output name")


def refuse_overwrite(output: Path | None, inputs: Iterable[Path]) -> None:
    """Raise when `output` is one of `inputs`, under any name or link."""
    if output is None or not output.exists():
        return
    for source in inputs:
        if source.exists() and output.samefile(source):
            raise UsageError(f"{output} is also an input; choose another output name")


@contextmanager
def whole_file(path: Path, kind: Kind) -> Iterator[Path]:
    """Yield a scratch path with the same name, which takes the place of `path` if the block succeeds."""
    check_output(path, kind)
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe: renaming onto it would destroy it
        yield path
        return
    path = Path(os.path.realpath(path))
    with scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        check_output(path, kind)
        (scratch / path.name).replace(path)


_FIGURE_STAMP = "frbtriage figure"
_FIGURE_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"metadata": {"Software": _FIGURE_STAMP}},
    ".pdf": {"metadata": {"Creator": _FIGURE_STAMP}},
    ".svg": {"metadata": {"Creator": _FIGURE_STAMP}},
    ".jpg": {"pil_kwargs": {"comment": _FIGURE_STAMP}},
}
FIGURE = Kind("a figure", lambda path: path.stat().st_size < 2**28 and _FIGURE_STAMP.encode() in path.read_bytes())


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in _FIGURE_FORMATS:
        raise UsageError(f"expected an output name ending in {', '.join(_FIGURE_FORMATS)}, found {path.name}")
    check_output(path, FIGURE)


def save_figure(figure: "Figure", path: Path, *, dpi: float = 110) -> None:
    """Write a figure in the format that the name asks for."""
    check_figure_name(path)
    suffix = path.suffix.lower()
    with whole_file(path, FIGURE) as scratch:
        figure.savefig(scratch, format=suffix[1:], dpi=dpi, **_FIGURE_FORMATS[suffix])


def as_png(figure: "Figure") -> bytes:
    """A figure as a notebook shows it."""
    figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    return picture.getvalue()


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula, by a leading apostrophe."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
