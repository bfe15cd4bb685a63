"""Gathering bursts into groups that seem to have one source, known or not."""

import math
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from frbtriage.catalogues.known import Known
from frbtriage.core.dispersion import delay_s, smearing_s
from frbtriage.core.rows import Row, best_dm
from frbtriage.sky.times import DAY_S
from frbtriage.triage.associate import Place, Places
from frbtriage.triage.events import position_of
from frbtriage.triage.period import LEAST_PULSES, common_period

_APART_S = 1.0  # bursts closer than this may be parts of one, and do not show that a source repeats
_REMEMBERED = 256  # arrival times of a group
_UNLIKELY = 0.3  # no source but a pulsar is named for a match that is likelier than this to be a coincidence
_DRIFT_SHARE = 0.02  # of the DM, at most
_LOWEST_MHZ = 400.0  # a list's time may be for any frequency down to CHIME's


@dataclass(eq=False)
class Group:
    """The bursts of one source. `known` is its number in the catalogue."""

    name: str
    known: int | None = None
    members: int = 0
    bursts: int = 0
    period_s: float | None = None
    _times: deque[tuple[Hashable, float, float]] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    _next_search: int = LEAST_PULSES

    def count(self, row: Row) -> None:
        """Take in a credible burst."""
        self.members += 1
        clock, time_s = _arrival(row)
        # Undated copies of one burst are known by their S/N.
        self.bursts += not any(
            abs(time_s - other_s) < _APART_S and (clock == other or snr == row["snr"])
            for other, other_s, snr in self._times
        )
        self._times.append((clock, time_s, row["snr"]))

    def search_period(self) -> None:
        """Search whenever the group has grown by a fifth, so that the cost for each burst is bounded."""
        if self.period_s is None and self.members >= self._next_search:
            self._next_search = self.members + max(self.members // 5, 1)
            latest = self._times[-1][0]
            self.period_s = common_period(time_s for clock, time_s, _ in self._times if clock == latest)


def _arrival(row: Row) -> tuple[Hashable, float]:
    """A clock and the time on it. The top of the band is used, where an error in the DM moves a pulse least."""
    if row.get("mjd") is None:
        return row["file"], row["time_s"]
    offset = 0 if row.get("mjd_bary") is None else row["mjd_bary"] - row["mjd_inf"]
    return None, (row["mjd"] + offset) * DAY_S


@dataclass(frozen=True)
class Membership:
    """A burst's group, and the chance that they agree by coincidence."""

    group: Group
    chance: float | None = None
    listed: bool = False  # the burst is itself in the catalogue
    several: bool = False  # the catalogue has more than one burst here


class Groups:
    """The groups of a night. Bursts with no position are compared within their own file and beam."""

    def __init__(self, known: Known) -> None:
        self.known = known
        self._by_name: dict[str, Group] = {}
        self._unknown: dict[Hashable, tuple[Places, list[Group]]] = defaultdict(lambda: (Places(), []))

    @cached_property
    def _catalogue(self) -> Places:
        places, sources = Places(), self.known.sources
        numbers = np.unique(sources["name"], return_inverse=True)[1]
        places.add(np.column_stack([sources[name] for name in Place._fields]), numbers)
        return places

    def join(self, row: Row, *, credible: bool) -> Membership | None:
        """Find the row's group. Only a credible burst is counted, or starts a group of an unknown source."""
        if (dm := best_dm(row)) is None:
            return None
        position = position_of(row)
        ra_deg, dec_deg, radius_deg = position or (0.0, 0.0, 0.0)
        place = Place(ra_deg, dec_deg, radius_deg, dm, _dm_err(row, dm))
        found = self._in_catalogue(row, place) if position else None
        found = found or self._in_night(row, place, None if position else (row["file"], row.get("beam")), credible)
        if found and credible:
            found.group.count(row)
        return found

    def _in_catalogue(self, row: Row, place: Place) -> Membership | None:
        sources = self.known.sources
        if not len(sources) or not (matches := self._catalogue.matches(place)):
            return None
        found = sources[[match.entry for match in matches]]
        listed = _is_listed(row, found)
        # A repeater goes by the name of its first burst; of other sources, the closest is taken.
        order = np.lexsort((np.where(found["is_frb"], found["name"], ""), ~found["repeats"], ~listed))
        match, source = matches[order[0]], found[order[0]]
        chance = self._catalogue.coincidence(place, match)
        if not source["is_pulsar"] and chance > _UNLIKELY and not listed.any():
            return None
        name = str(source["name"])
        group = self._by_name.setdefault(name, Group(name, match.entry))
        # Two lists may hold the same burst.
        several = source["repeats"] or np.ptp(found["mjd"]) * DAY_S > 2 * found["time_err_s"].max()
        return Membership(group, chance, bool(listed.any()), bool(several))

    def _in_night(self, row: Row, place: Place, pointing: Hashable, credible: bool) -> Membership | None:
        places, groups = self._unknown[pointing]
        if groups and (matches := places.matches(place)):
            return Membership(groups[matches[0].entry], places.coincidence(place, matches[0], pointed=True))
        if not credible:
            return None
        name = row.get("group") or row["id"]
        groups.append(self._by_name.setdefault(name, Group(name)))
        places.add(np.array([place]), np.array([len(groups)]))
        return Membership(groups[-1])


def _dm_err(row: Row, dm: float) -> float:
    """The fit's error, and for a drifting burst half the DM that its drift could be taken for."""
    dm_err, drift = row.get("dm_err") or 0.0, row.get("drift_mhz_per_ms") or 0.0
    if row["type"] != "V" or drift >= 0:
        return dm_err
    drift_dm = 1e-3 / -drift / float(smearing_s(1, row["peak_freq_mhz"], 1))
    return math.hypot(dm_err, min(drift_dm / 2, _DRIFT_SHARE * dm))


def _is_listed(row: Row, sources: np.ndarray) -> np.ndarray:
    """Which of these entries are this very burst."""
    same = sources["id"] == row["id"]
    if row.get("mjd_inf") is None:
        return same
    late_s = (sources["mjd"] - row["mjd_inf"]) * DAY_S
    sweep_s = delay_s(best_dm(row) or 0, min(row.get("band_low_mhz") or _LOWEST_MHZ, _LOWEST_MHZ), np.inf)
    return same | ((-sources["time_err_s"] <= late_s) & (late_s <= sources["time_err_s"] + sweep_s))
