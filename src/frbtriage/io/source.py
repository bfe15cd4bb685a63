"""The bursts that a list of files, folders and candidate tables stands for."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

from frbtriage.errors import InputError
from frbtriage.io.reader import read
from frbtriage.waterfall import Waterfall


@dataclass(frozen=True)
class Source:
    """One burst to read: a file and the options of `frbtriage.read`. It is cheap to send to another process."""

    path: Path
    _: KW_ONLY
    dm: float | None = None
    time_s: float | None = None
    band_mhz: tuple[float, float] | None = None
    dt_s: float | None = None
    polarisation: str | None = None
    name: str | None = None
    index: int | None = None
    error: str | None = None

    def read(self) -> Waterfall:
        """The burst's waterfall. Raises InputError where it cannot be had."""
        if self.error is not None:
            raise InputError(self.error)
        waterfall = read(
            self.path,
            dm=self.dm,
            time_s=self.time_s,
            band_mhz=self.band_mhz,
            dt_s=self.dt_s,
            polarisation=self.polarisation,
        )
        return replace(waterfall, name=self.name) if self.name else waterfall


def sources(paths: Iterable[str | os.PathLike[str]], **options: Any) -> list[Source]:
    """One Source for each burst in `paths`."""
    files = [file for path in map(Path, paths) for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path])]
    return [Source(file, **options) for file in files if not file.is_dir()]
