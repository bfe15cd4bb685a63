"""Which recording a list is about, where it names none. A wrong guess reports another burst, so doubt is a refusal."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from frbtriage.inputs.beams import Beam, beam_in_name, beam_key, numberings
from frbtriage.inputs.timelines import NoData, Pool, RawFiles, Timeline
from frbtriage.io.lists import CandidateList, Line
from frbtriage.io.lists.names import are_siblings, parts
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S

_NAME_SLACK_S = 1.0  # Heimdall's names give whole seconds
_TIME_ZONE_S = DAY_S  # and some builds give them in local time
_BARYCENTRE_S = 600  # the light's travel time, and the leap seconds
_NAMES_NO_FILE = re.compile(
    r"(?i)([\W\d_]|all|beam|cand(idate)?s?|events|giants|heimdall|list|out|pulses|results|search)*"
)
_CANNOT_TELL = "cannot tell which data these candidates are from"


class Pairing:
    """Finds the recording for each line of one list.

    Args:
        named: The files that the user named one by one.
        growing: More files may come, so that the only raw file so far need not be the one.
    """

    def __init__(self, listed: CandidateList, raw: RawFiles, named: Collection[Path], *, growing: bool) -> None:
        self._listed, self._raw, self._named, self._growing = listed, raw, named, growing
        self._beams = {beam_key(line.beam) for line in listed.lines if not line.file} - {None}
        self._pools, self._spans, self._choice = cache(self._pools_of), cache(self._spans_of), cache(self._choose)

    def timeline(self, line: Line) -> Timeline:
        """Raises InputError where several recordings fit, and NoData where none does."""
        beam = beam_key(line.beam)
        found = self._choice(beam) if line.time_s is not None or line.mjd is None else self._holding(beam, line.mjd)
        if isinstance(found, InputError):
            raise found.with_traceback(None)
        return found

    def searched_in_vain(self, with_candidates: Collection[Timeline]) -> list[Timeline]:
        """The recordings behind an empty list, and the other beams behind a list of all beams."""
        if not self._listed.lines:
            if isinstance(found := self._choice(None), Timeline):
                return [found]
            return [] if isinstance(found, NoData) else list(self._raw.given_in(self._listed.path.parent))
        if not self._beams:
            return []
        starts, pool = {one.observation.start_mjd for one in with_candidates}, self._raw.given_in(None)
        of_beams = [one for one, beam in zip(pool, numberings(pool)[0], strict=True) if beam is not None]
        return [one for one in of_beams if one.observation.start_mjd in starts]

    def _within_reach(self) -> Iterator[Pool]:
        """Ever wider choices: the list's namesakes, the inputs, and what lies beside it."""
        stem, folder, raw = self._listed.data_stem, self._listed.path.parent, self._raw
        given, here = raw.given_names.by_stem[stem], list(filter(raw.is_raw, raw.names_in(folder).by_stem[stem]))
        yield raw.timelines(file for file in given if file.parent == folder)
        yield raw.timelines(file for file in given if file in self._named)
        yield raw.timelines(here)
        if len(here) != 1 or self._beams:
            yield from (raw.timelines(given), raw.given_in(folder), raw.given_in(None), raw.beside(folder))

    def _pools_of(self, beam: Beam | None) -> list[Sequence[Timeline]]:
        return [fitting for pool in self._within_reach() if pool and (fitting := self._of_beam(pool, beam))]

    def _of_beam(self, pool: Pool, beam: Beam | None) -> Sequence[Timeline]:
        """Those that may be of the line's beam or, if it has none, of the beam in the list's name."""
        listed = self._listed
        if beam is None:
            beam = beam_key(listed.beam) if listed.beam else beam_in_name(listed.data_stem)
            # Heimdall names its lists after beam 1 where the header has no beam.
            is_default = listed.beam and beam == 1 and len(pool) == 1 and not beam_key(pool[0].observation.beam)
            if beam is None or is_default or all(one.is_called(listed.data_stem) for one in pool):
                return pool
        choices = [self._as_listed(beams) for beams in numberings(pool)]
        if set(choices[0]) == {None}:
            return self._of_unknown_beam(pool, beam)
        # Where headers and names count differently, the list's own beams may show which it follows.
        choices = [beams for beams in choices if self._beams <= set(beams)] or choices
        return [one for one, *own in zip(pool, *choices, strict=True) if beam in own]

    def _as_listed(self, beams: Sequence[Beam | None]) -> Sequence[Beam | None]:
        """The files' beams, counted from 1 if they start at 0 and the list's program does not."""
        if self._listed.first_beam == 1 and 0 in beams:
            return [beam + 1 if isinstance(beam, int) else beam for beam in beams]
        return beams

    def _of_unknown_beam(self, pool: Pool, beam: Beam) -> Sequence[Timeline]:
        """A header's beam 0 may be a placeholder, but is no reason to take the file for a later beam's."""
        if len(self._beams) > 1:
            return ()
        return [
            one
            for one in pool
            if beam in (0, 1)
            or one.observation.beam is None
            or one.path in self._named
            or one.is_called(self._listed.data_stem)
        ]

    def _spans_of(self, beam: Beam | None) -> list[tuple[np.ndarray, np.ndarray]]:
        """The first and the last MJD of each recording, pool by pool."""
        spans = []
        for pool in self._pools(beam):
            starts = np.array([one.observation.start_mjd or np.nan for one in pool])
            spans.append((starts, starts + [one.duration_s / DAY_S for one in pool]))
        return spans

    def _holding(self, beam: Beam | None, mjd: float) -> Timeline | InputError:
        for pool, (starts, ends) in zip(self._pools(beam), self._spans(beam), strict=True):
            if holding := [pool[at] for at in np.flatnonzero((starts <= mjd) & (mjd <= ends)).tolist()]:
                return self._doubt(holding) if holding[1:] else holding[0]
        found = self._choice(beam)
        if isinstance(found, Timeline) and not (self._growing and found.observation.start_mjd):
            return found  # which may be given its date by an option
        return NoData(f"no raw file{_of(beam)} holds MJD {mjd:.8f}")

    def _choose(self, beam: Beam | None) -> Timeline | InputError:
        date = self._listed.mjd or self._listed.start_mjd
        for pool in self._pools(beam):
            on_date = [one for one in pool if date and one.holds(date, _NAME_SLACK_S)]
            if len(on_date) == 1:
                return self._from_date(on_date[0])
            called = [one for one in pool if one.is_called(self._listed.data_stem)]
            if len(choices := on_date or called or pool) > 1:
                if free := [one for one in choices if not self._is_anothers(one)]:
                    return self._doubt(choices if len(free) == 1 else free)
            elif not self._is_anothers(choices[0]):
                return choices[0]
        return NoData(f"{_CANNOT_TELL}: no raw file{_of(beam)} fits. {self._remedy}")

    def _is_anothers(self, one: Timeline) -> bool:
        """Whether the list seems to be about some other file than this."""
        listed, file, is_named = self._listed, one.path, one.path in self._named
        if one.is_called(listed.data_stem):
            if file.parent == listed.path.parent or is_named:
                return False
            if are_siblings(listed.path.parent.name, file.parent.name):
                return True
        elif len(self._beams) > 1:  # the line's beam has chosen it
            return False
        elif are_siblings(listed.data_stem, file.stem, by_start=not is_named):
            return not (is_named and listed.mjd)
        elif not is_named and self._points_elsewhere(one):
            return True
        return not self._beams and any(
            _is_about(other, one)
            for other in self._raw.names_in(file.parent).lists
            if (other.path in self._named or not is_named) and other.path != listed.path
        )

    def _points_elsewhere(self, one: Timeline) -> bool:
        """Whether the list's date, or a name that is more than a word such as "candidates", does not fit this file."""
        listed = self._listed
        date, slack_s = (listed.mjd, _TIME_ZONE_S) if listed.mjd else (listed.epoch_mjd, _BARYCENTRE_S)
        is_dated = date is not None and one.observation.start_mjd is not None
        if date is not None and is_dated and not one.holds(date, slack_s):
            return True
        if _NAMES_NO_FILE.fullmatch(listed.data_stem):
            return False
        # PRESTO's lists are named after their data, while other lists may be called anything.
        is_after_data = f"{listed.data_stem}_DM" in listed.path.name and not is_dated
        return self._growing or (is_after_data and set(parts(listed.data_stem)).isdisjoint(parts(one.path.stem)))

    def _from_date(self, whole: Timeline) -> Timeline:
        """Heimdall may have searched the files one by one: its times count from the file that puts them at its date."""
        times_s = [line.time_s for line in self._listed.lines if line.time_s is not None]
        if self._listed.mjd and times_s:
            for one in map(self._raw.timeline, whole.files):
                date_s = (self._listed.mjd - (one.observation.start_mjd or 0)) * DAY_S
                if -_NAME_SLACK_S <= date_s <= min(times_s) + 1e-3:
                    return one
        return whole

    def _doubt(self, pool: Sequence[Timeline]) -> InputError:
        return InputError(f"{_CANNOT_TELL}: {pool[0].path}, {pool[1].path}{', ...' * (len(pool) > 2)}. {self._remedy}")

    @property
    def _remedy(self) -> str:
        return (
            f"Give the one raw file with the list, or put it beside the list as {self._listed.data_stem}.fil or .fits"
        )


def _is_about(listed: CandidateList, one: Timeline) -> bool:
    return one.is_called(listed.data_stem) or bool(listed.mjd and one.holds(listed.mjd, _NAME_SLACK_S))


def _of(beam: Beam | None) -> str:
    return "" if beam is None else f" of beam {beam}"
