"""Gathering bursts into groups that seem to have one source, known or not."""

import math
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from frbtriage.catalogues.known import Known
from frbtriage.core.dispersion import delay_s, smearing_s
from frbtriage.core.rows import Row, best_dm
from frbtriage.plumbing.mjd import DAY_S
from frbtriage.triage.associate import Coincidence, Match, Place, Places
from frbtriage.triage.events import own_clock, position_of
from frbtriage.triage.period import LEAST_PULSES, common_period

_APART_S = 1.0  # bursts closer than this may be parts of one, and do not show that a source repeats
_REMEMBERED = 256  # arrival times of a group
LIKELY_COINCIDENCE = 0.3  # a match that is likelier than this to be one names no FRB, and makes no repeater
_SAME_TIME_S = 0.05
_DRIFT_SHARE = 0.02  # of the DM, at most
_LOWEST_MHZ = 400.0  # a list's time may be for any frequency down to CHIME's


@dataclass(eq=False)
class Group:
    """The bursts of one source.

    Attributes:
        members: The credible rows.
        bursts: Those of them that are far enough apart to be separate bursts.
        agreement: For an unknown source, the match of its second burst with its first.
    """

    name: str
    members: int = 0
    bursts: int = 0
    period_s: float | None = None
    agreement: tuple[Places, Place, Match] | None = None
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

    def coincidence(self, span_days: float) -> Coincidence | None:
        """The chance that all the bursts of an unknown source agree by coincidence, given every other burst so far.

        Over a survey of `span_days`, it counts too that a repeater's bursts come together in time.
        """
        if self.agreement is None:
            return None
        places, place, match = self.agreement
        on_sky, in_beam, with_neighbours = places.coincidence(place, match)
        dated_s = [time_s for clock, time_s, _ in self._times if clock is None]
        if len(dated_s) > 1:
            with_neighbours = min(with_neighbours / _clustering((max(dated_s) - min(dated_s)) / DAY_S, span_days), 1)
        return Coincidence(*(chance ** max(self.bursts - 1, 1) for chance in (on_sky, in_beam, with_neighbours)))

    def search_period(self) -> None:
        """Search whenever the group has grown by a fifth, so that the cost for each burst is bounded."""
        if self.period_s is None and self.members >= self._next_search:
            self._next_search = self.members + max(self.members // 5, 1)
            latest = self._times[-1][0]
            self.period_s = common_period(time_s for clock, time_s, _ in self._times if clock == latest)


def _clustering(wait_days: float, span_days: float) -> float:
    """How much likelier this wait is for one source than for two: half of a repeater's are even in their logarithm."""
    if span_days <= 1:
        return 1.0
    return 0.5 + 0.5 * span_days / (2 * (1 + wait_days) * math.log1p(span_days))


def _arrival(row: Row) -> tuple[Hashable, float]:
    """A clock and the time on it. The top of the band is used, where an error in the DM moves a pulse least."""
    if row.get("mjd") is None:
        return own_clock(row), row["time_s"]
    offset = 0 if row.get("mjd_bary") is None else row["mjd_bary"] - row["mjd_inf"]
    return None, (row["mjd"] + offset) * DAY_S


@dataclass(frozen=True)
class KnownSource:
    """What the catalogues' entries that match a burst say, taken together.

    Attributes:
        chance: That the match is a coincidence.
        z: The host's redshift, from whichever list has it.
        is_one_off: It has been seen to burst only once.
        lists_this_burst: The burst is itself among the entries.
    """

    chance: float
    is_frb: bool
    is_pulsar: bool
    z: float | None
    is_one_off: bool
    lists_this_burst: bool


class Membership(NamedTuple):
    group: Group
    known: KnownSource | None = None


class Groups:
    """The groups of a night. Bursts with no position are compared within their own file and beam."""

    def __init__(self, known: Known) -> None:
        self._known = known
        self._recognised: set[int] = set()  # the entries that have turned up among the bursts
        self._first_mjd, self._last_mjd = math.inf, -math.inf
        self._by_name: dict[str, Group] = {}
        self._unknown: dict[Hashable, tuple[Places, list[Group]]] = defaultdict(lambda: (Places(), []))

    @cached_property
    def _catalogue(self) -> Places:
        places, sources = Places(), self._known.sources
        numbers = np.unique(sources["name"], return_inverse=True)[1]
        places.add(np.column_stack([sources[name] for name in Place._fields]), numbers)
        return places

    @property
    def span_days(self) -> float:
        """From the first dated burst to the last."""
        return max(self._last_mjd - self._first_mjd, 0)

    def join(self, row: Row, *, credible: bool) -> Membership | None:
        """Find the row's group. Only a credible burst is counted, or starts a group of an unknown source."""
        if (dm := best_dm(row)) is None:
            return None
        position = position_of(row)
        ra_deg, dec_deg, radius_deg = position or (0.0, 0.0, 0.0)
        place = Place(ra_deg, dec_deg, radius_deg, dm, _dm_err(row, dm))
        found = self._in_catalogue(row, place) if position else None
        found = found or self._in_night(row, place, None if position else (own_clock(row), row.get("beam")), credible)
        if found and credible:
            found.group.count(row)
            if (mjd := row.get("mjd")) is not None:
                self._first_mjd, self._last_mjd = min(self._first_mjd, mjd), max(self._last_mjd, mjd)
        return found

    def _in_catalogue(self, row: Row, place: Place) -> Membership | None:
        sources = self._known.sources
        if not len(sources) or not (matches := self._catalogue.matches(place)):
            return None
        entries = np.array([match.entry for match in matches])
        found = sources[entries]
        # A list's time may be good only to a day, in which a repeater bursts often. It is one burst all the same.
        listed = _is_listed(row, found, _SAME_TIME_S)
        listed |= _is_listed(row, found, found["time_err_s"]) & [entry not in self._recognised for entry in entries]
        # A repeater goes by the name of its first burst; of other sources, the closest is taken.
        best = np.lexsort((np.where(found["is_frb"], found["name"], ""), ~found["repeats"], ~listed))[0]
        is_pulsar, chance = bool(found["is_pulsar"][best]), self._catalogue.coincidence(place, matches[best]).on_sky
        if not is_pulsar and chance > LIKELY_COINCIDENCE and not listed.any():
            return None
        self._recognised.update(entries[listed].tolist())
        # Two lists may hold the same burst.
        is_one_off = found["is_one_off"].all() and not np.ptp(found["mjd"]) * DAY_S > 2 * found["time_err_s"].max()
        z = next((float(z) for z in (found["z"][best], *found["z"]) if z > 0), None)
        is_frb = not is_pulsar and bool(found["is_frb"].any())
        known = KnownSource(chance, is_frb, is_pulsar, z, bool(is_one_off), bool(listed.any()))
        return Membership(self._named(str(found["name"][best])), known)

    def _in_night(self, row: Row, place: Place, pointing: Hashable, credible: bool) -> Membership | None:
        places, groups = self._unknown[pointing]
        if groups and (matches := places.matches(place)):
            group = groups[matches[0].entry]
            if group.members < 2:
                group.agreement = places, place, matches[0]
            return Membership(group)
        if not credible:
            return None
        groups.append(self._named(row.get("group") or row["id"]))
        places.add(np.array([place]), np.array([len(groups)]))
        return Membership(groups[-1])

    def _named(self, name: str) -> Group:
        """Lists differ on whether a space follows "FRB"."""
        return self._by_name.setdefault(name.replace(" ", ""), Group(name))


def _dm_err(row: Row, dm: float) -> float:
    """The fit's error, and for a drifting burst half the DM that its drift could be taken for."""
    dm_err, drift = row.get("dm_err") or 0.0, row.get("drift_mhz_per_ms") or 0.0
    if row["type"] != "V" or drift >= 0:
        return dm_err
    drift_dm = 1e-3 / -drift / float(smearing_s(1, row["peak_freq_mhz"], 1))
    return math.hypot(dm_err, min(drift_dm / 2, _DRIFT_SHARE * dm))


def _is_listed(row: Row, sources: np.ndarray, within_s: float | np.ndarray) -> np.ndarray:
    """Which of these entries are this very burst."""
    same = sources["id"] == row["id"]
    if row.get("mjd_inf") is None:
        return same
    late_s = (sources["mjd"] - row["mjd_inf"]) * DAY_S
    sweep_s = delay_s(best_dm(row) or 0, min(row.get("band_low_mhz") or _LOWEST_MHZ, _LOWEST_MHZ), np.inf)
    return same | ((-within_s <= late_s) & (late_s <= within_s + sweep_s))
