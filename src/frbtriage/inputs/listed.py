"""From the lines of a list to Sources: each on its own data, at its time on their clock, with its own options."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

from frbtriage.core.candidate import Candidate
from frbtriage.core.mask import Mask
from frbtriage.core.observation import UNKNOWN
from frbtriage.core.observatory import load_observatory
from frbtriage.core.options import Options
from frbtriage.inputs import simulated
from frbtriage.inputs.beams import beam_by_name
from frbtriage.inputs.clocks import Clock, Timing
from frbtriage.inputs.locate import locate
from frbtriage.inputs.pairing import Pairing
from frbtriage.inputs.source import Source
from frbtriage.inputs.timelines import NoData, RawFiles, Timeline
from frbtriage.io.lists import CandidateList, Line
from frbtriage.plumbing.errors import InputError

_log = logging.getLogger(__name__)


class ListSources:
    """The `sources` of a list, one for each line, and the raw files that it speaks for."""

    def __init__(
        self, listed: CandidateList, options: Options, raw: RawFiles, named: Collection[Path], *, growing: bool
    ) -> None:
        self._listed, self._options, self._given, self._raw = listed, options, options.given(), raw
        self._pairing = Pairing(listed, raw, named, growing=growing)
        names = {line.file for line in listed.lines if line.file}
        self._homonyms = Counter(PureWindowsPath(name).name for name in names)
        self._file, self._option, self._set = cache(self._locate), cache(self._parse_option), cache(simulated.indices)
        self._beam_by_name = cache(partial(beam_by_name, raw=raw))
        self._timelines: set[Timeline] = set()

        lines = [line for line in listed.lines if not self._is_commented_out(line)]
        if left_out := len(listed.lines) - len(lines):
            _log.warning("%s: rows left out as comments: %d", listed.path, left_out)
        self._per_file = Counter(line.file for line in lines)
        self._clock = Clock(listed)
        self.sources = [self._source(line) for line in lines]

    @property
    def raw_files(self) -> set[Path]:
        """Those of its lines. Also those in which its search found nothing, unless the user gave a DM to try."""
        timelines = self._timelines
        if self._options.dm is None and self._raw.given:
            timelines = timelines | set(self._pairing.searched_in_vain(timelines))
        return {file for timeline in timelines for file in timeline.files}

    def _locate(self, name: str) -> tuple[Path, bool]:
        """The file of this name, and whether it is there."""
        last = PureWindowsPath(name).name
        path = locate(name, self._listed, self._raw.given_names.by_stem[last], may_have_moved=self._homonyms[last] < 2)
        return path, os.path.exists(path)  # noqa: PTH110 (Path's raises for a name that is too long)

    def _is_commented_out(self, line: Line) -> bool:
        return bool(line.file and line.file.startswith("#") and not self._file(line.file)[1])

    def _source(self, line: Line) -> Source:
        path, timeline, when = self._listed.path, None, Timing(line.time_s)
        try:
            if line.file is not None:
                path = self._file(line.file)[0]
            if line.error is not None and line.file is None:
                raise InputError(line.error)
            timeline = self._timeline(line)
            if timeline is not None:
                path = timeline.path
                self._timelines.add(timeline)
            if line.error is not None:
                raise InputError(line.error)
            stated = self._stated(line)
            if timeline is not None:
                when = self._clock.timing(line, timeline, stated)
            return self._sound_source(line, path, timeline, when, stated)
        except InputError as error:
            return Source(
                path,
                Options(time_s=when.time_s if 0 <= (when.time_s or 0) < 1e8 else None),
                name=self._name(line, path, when.time_s),
                error=f"{self._listed.place(line)}: {line.error or error}",
                awaits_data=isinstance(error, NoData) and line.error is None,
                listed_in=self._listed.path,
                line=line.number,
            )

    def _timeline(self, line: Line) -> Timeline | None:
        """None for data that are not raw."""
        if line.bad_date and line.time_s is None and (line.file is None or self._raw.is_raw(self._file(line.file)[0])):
            raise InputError(line.bad_date)
        if line.file is None:
            return self._pairing.timeline(line)
        path, is_there = self._file(line.file)
        if not is_there:
            raise NoData(f"no such file: {path}")
        if not self._raw.is_raw(path):
            if path.is_file() and not path.stat().st_size:
                raise NoData(f"{path} is empty")
            return None
        timeline = self._raw.timeline(path)
        if line.time_s is None and line.mjd is not None and not timeline.holds(line.mjd):
            whole = self._raw.timeline(self._raw.observation_of(path)[0])
            return whole if whole.holds(line.mjd) else timeline
        return timeline

    def _stated(self, line: Line) -> dict[str, Any]:
        """A line's options go before the command's, but what earlier results merely record does not."""
        own = {name: self._option(name, cell) for name, cell in line.options.items()}
        return own | self._given if self._listed.is_results else self._given | own

    def _sound_source(
        self, line: Line, path: Path, timeline: Timeline | None, when: Timing, stated: dict[str, Any]
    ) -> Source:
        width_s = line.width_s or (line.width_samples or 0) * (timeline.dt_s if timeline else 0)
        own = {"dm": line.dm, "time_s": when.time_s, "time_error_s": when.error_s, "beam": line.beam}
        if timeline is not None:
            own["width_s"] = width_s if 0 < width_s < 1e3 else None
            own["beam"] = line.beam or stated.get("beam") or self._beam_by_name(timeline.path)
        stated |= {name: value for name, value in own.items() if value is not None}
        later = timeline.files[1:] if timeline else ()
        if timeline is not None and "time_s" not in stated:
            if self._listed.no_time and not stated.get("brightest"):
                raise InputError(self._listed.no_time)
            stated["brightest"] = True
            if line.file is not None:  # of that file, not of those that follow
                later = later[: max(int(line.n_files or 1) - 1, 0)]
        options = Options(**stated)
        is_whole = options.time_s is not None and options.dm is not None
        return Source(
            path,
            options,
            later=later,
            name=self._name(line, path, when.time_s),
            index=self._set(path).get(line.name or "") if self._listed.is_results and not timeline else None,
            listed_in=self._listed.path,
            line=line.number,
            candidate=Candidate(stated["time_s"], stated["dm"], options.width_s, line.snr) if is_whole else None,
            observation=timeline.observation if timeline else UNKNOWN,
            band_mhz=timeline.band_mhz if timeline else None,
        )

    def _name(self, line: Line, path: Path, time_s: float | None) -> str | None:
        is_lone = self._per_file[line.file] == 1
        return line.name or (None if is_lone or time_s is None else f"{path.stem}_{time_s:.3f}s")

    def _parse_option(self, name: str, cell: Any) -> Any:
        """A cell as `Options` takes it. The files that it names are looked for as data files are."""
        if name == "mask":
            file = locate(cell, self._listed)
            return Mask.parse(file if os.path.exists(file) else cell)  # noqa: PTH110
        if name == "band_mhz":
            return tuple(map(float, re.findall(r"\d+(?:\.\d+)?", cell)))
        if name == "telescope":
            if cell.lower().endswith(".toml"):
                return load_observatory(locate(cell, self._listed))
            try:
                return load_observatory(cell)
            except InputError as error:  # a table may well name a telescope only to label its rows
                if not self._listed.is_results:
                    _log.warning("%s: %s", self._listed.path, error)
                return self._options.telescope
        return cell
