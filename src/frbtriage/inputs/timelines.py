"""The raw data within reach of a list: what the headers say, and which files follow each other."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from frbtriage import io
from frbtriage.core.observation import UNKNOWN, Observation
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.io.lists import CandidateList, by_name, is_search_name
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S

_FEW_FILES = 64  # among more, only those with like names are opened to see whether they follow on


def _pattern(name: str) -> str:
    """A name without its numbers."""
    return re.sub(r"\d+", "0", name)


class NoData(InputError):
    """The data are not there, and may yet come."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """An observation from one of its files on. If it cannot be opened, there is only the `error`."""

    files: tuple[Path, ...]
    observation: Observation = UNKNOWN
    band_mhz: tuple[float, float] | None = None
    dt_s: float = 0.0
    duration_s: float = 0.0
    error: str | None = None

    @property
    def path(self) -> Path:
        return self.files[0]

    def is_called(self, stem: str) -> bool:
        """Whether this is obs.fil, or obs_0001.fits and its sequels, for the stem obs."""
        own = self.path.stem
        return stem in (own, self.path.name) or (len(self.files) > 1 and stem == re.sub(r"[_.-]?\d+$", "", own))

    def holds(self, mjd: float, slack_s: float = 0.0) -> bool:
        start = self.observation.start_mjd
        return start is not None and -slack_s <= (mjd - start) * DAY_S <= self.duration_s + slack_s


Pool = tuple[Timeline, ...]


class _Names:
    """Some files: the searches' `lists`, and the `others`, which `by_stem` finds by their stem or their whole name."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.lists: list[CandidateList] = []
        self.others: list[Path] = []
        self.by_stem: defaultdict[str, list[Path]] = defaultdict(list)
        for file in files:
            if is_search_name(file):
                self.lists.append(by_name(file))
            elif not file.name.startswith("."):
                self.others.append(file)
                for name in {file.stem, file.name}:
                    self.by_stem[name].append(file)

    @classmethod
    def in_folder(cls, folder: Path) -> "_Names":
        try:
            return cls(sorted(folder.iterdir()))
        except OSError:
            return cls([])


class RawFiles:
    """Opens each header once.

    Attributes:
        given: The raw files among the inputs.
    """

    def __init__(self, inputs: Iterable[Path], options: Options) -> None:
        self.is_raw = cache(io.is_raw)
        self.given = list(filter(self.is_raw, dict.fromkeys(inputs)))
        self._options = Options(polarisation=options.polarisation)
        self.timeline = cache(self._timeline)
        self.names_in = cache(_Names.in_folder)
        self.given_names = _Names(self.given)
        self.given_in, self.beside, self._runs = cache(self._given_in), cache(self._beside), cache(self._group)

    def _given_in(self, folder: Path | None) -> Pool:
        """The observations among the inputs: those in `folder`, or all."""
        return self.timelines(file for file in self.given if folder in (None, file.parent))

    def _beside(self, folder: Path) -> Pool:
        return self.timelines(filter(self.is_raw, self.names_in(folder).others))

    def _group(self, folder: Path | None, suffix: str, like: str | None) -> dict[Path, tuple[Path, ...]]:
        """Each file's observation, among the given files or else among some of those in `folder`."""
        files: Sequence[Path] = self.given
        if folder is not None:
            files = self.names_in(folder).others
            files = [file for file in files if file.suffix == suffix and like in (None, _pattern(file.name))]
        return {file: run for run in io.consecutive([file for file in files if self.is_raw(file)]) for file in run}

    def observation_of(self, file: Path) -> tuple[Path, ...]:
        """All the consecutive files of which this is one."""
        like = _pattern(file.name) if len(self.names_in(file.parent).others) > _FEW_FILES else None
        runs = self._runs(file.parent, file.suffix, like), self._runs(None, "", None)
        return max((found.get(file, (file,)) for found in runs), key=len)

    def _timeline(self, file: Path) -> Timeline:
        run = self.observation_of(file)
        files = run[run.index(file) :]
        try:
            opened = io.open(files if files[1:] else file, self._options)
        except InputError as error:
            return Timeline(files, error=str(error))
        duration_s = opened.duration_s if isinstance(opened, Recording) else opened.data.shape[1] * opened.dt_s
        band_mhz = float(opened.freq_mhz.min()), float(opened.freq_mhz.max())
        return Timeline(files, opened.observation, band_mhz, opened.dt_s, duration_s)

    def timelines(self, files: Iterable[Path]) -> Pool:
        """One for each observation, from the first of `files` that it has."""
        chosen = {os.path.realpath(file): file for file in reversed(list(files))}
        wanted = set(chosen.values())
        firsts = {next(one for one in self.observation_of(file) if one in wanted) for file in wanted}
        return tuple(map(self.timeline, sorted(firsts)))
