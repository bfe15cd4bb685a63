"""A night's rows seen together: duplicates, known sources, groups, and the priorities that follow from them."""

from collections.abc import Hashable, Iterable

import numpy as np

from frbtriage.catalogues.known import Known
from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, best_dm, is_burst
from frbtriage.measure.flux import energy_columns
from frbtriage.sky.milky_way import Origin
from frbtriage.triage.events import Event, Events
from frbtriage.triage.groups import Groups, Membership
from frbtriage.triage.priority import (
    ALERT_ABOVE,
    CREDIBLE,
    Kind,
    Standing,
    Weights,
    extragalactic_factor,
    priority_columns,
    real_factor,
    rfi_sign,
)
from frbtriage.triage.sift import in_many_beams

_PULSAR_DMS = 3.0  # a nebula can give a pulsar this many times the Galaxy's DM
_UNLIKELY = 0.3  # bursts that are likelier than this to agree by chance make no new repeater


class Night:
    """What has been seen so far. `add` takes a whole night's rows at once, or each as it comes, at a constant cost.

    Args:
        known: The catalogued sources.
        ongoing: More rows may follow. A lone burst then gets a `group` too, for later ones to share.
        alert_above: A later, better detection of an event is its duplicate only if the earlier one passed this.
    """

    def __init__(
        self,
        weights: Weights | None = None,
        *,
        known: Known | None = None,
        ongoing: bool = False,
        alert_above: float | None = None,
    ) -> None:
        self._weights, self._ongoing = weights or Weights(), ongoing
        self._alert_above = ALERT_ABOVE if alert_above is None else alert_above
        self._events, self._groups = Events(), Groups(known or Known())
        self._beams: set[Hashable] = set()

    def add(self, rows: Iterable[Row]) -> list[Row]:
        """Copies of the rows, in the same order, with their triage columns filled in."""
        rows = [dict(row) for row in rows]
        self._beams.update((row.get("telescope"), row["beam"]) for row in rows if row.get("beam") is not None)
        bursts = [row for row in rows if _stands(row)]
        bursts.sort(key=lambda row: -row["snr"] * real_factor(row))
        events = self._merge(bursts)
        found = {id(row): self._join(row) for row in bursts if _stands(row)}
        for group in {one.group for one in found.values() if one}:
            group.search_period()
        chances = {one.group: one.chance for one in reversed(found.values()) if one and one.chance is not None}
        better = {row["id"]: row["duplicate_of"] for row in bursts if row.get("duplicate_of")}
        for row in rows:
            if row["status"] == "ok":
                if row.get("duplicate_of") in better:  # a sifted line, whose best has itself proved a duplicate
                    row["duplicate_of"] = better[row["duplicate_of"]]
                membership = found.get(id(row))
                standing = self._describe(row, membership, chances.get(membership.group)) if membership else Standing()
                row |= priority_columns(row, self._weights, standing)
        for row, event in events:
            event.alerted = row["priority"] > self._alert_above
        return rows

    def remember(self, rows: Iterable[Row]) -> None:
        """Take in rows that are final, such as a log's of any version."""
        for row in filter(_stands, rows):
            credible = real_factor(row) >= CREDIBLE
            if event := Event.of(row, credible=credible):
                event.alerted = row["priority"] > self._alert_above
                self._events.add(event)
            if event and event.beam:
                self._beams.add(event.beam)
            if found := self._join(row):
                found.group.period_s = found.group.period_s or row.get("period_s")

    def _merge(self, bursts: list[Row]) -> list[tuple[Row, Event]]:
        """Mark duplicates, and events in many beams. Return the rows that are new events."""
        fresh: dict[Event, Row] = {}
        for row in bursts:
            if not (event := Event.of(row, credible=real_factor(row) >= CREDIBLE)):
                continue
            best = self._events.same_as(event)
            if best and (best in fresh or best.alerted or best.detection.snr >= row["snr"]):
                row["duplicate_of"], event.beams = best.id, best.beams
            else:
                event.beams = best.beams if best else []
                fresh[event] = row
                self._events.add(event)
            if event.beam:
                event.beams.append((event.beam, row["snr"]))
        for event, row in fresh.items():
            if event.beams and in_many_beams(event.beams, len(self._beams)) and Flag.MANY_BEAMS not in row["flags"]:
                row["flags"] = f"{row['flags']} {Flag.MANY_BEAMS}".strip()
        return [(row, event) for event, row in fresh.items()]

    def _join(self, row: Row) -> Membership | None:
        return None if rfi_sign(row) else self._groups.join(row, credible=real_factor(row) >= CREDIBLE)

    def _describe(self, row: Row, membership: Membership, group_chance: float | None) -> Standing:
        """Write what the row's group says of it."""
        group = membership.group
        source = None if group.known is None else self._groups.known.sources[group.known]
        if self._ongoing or source is not None or group.members > 1 or membership.chance is not None:
            row["group"] = group.name
        row["known_source"] = None if source is None else group.name
        row["p_coincidence"] = group_chance if membership.chance is None else membership.chance
        if source is None and group.bursts > 2 and row["p_coincidence"]:
            row["p_coincidence"] **= group.bursts - 1
        row["period_s"] = group.period_s
        kind = _kind(row, membership, source)
        from_dm = row.get("z") is None or row.get("z_low") not in (None, row["z"])
        if kind is Kind.PULSAR:
            _set_redshift(row, None)
            return Standing(kind, group.members)
        if source is not None and source["z"] > 0 and from_dm:
            _set_redshift(row, float(source["z"]))
        return Standing(kind, group.bursts, source is not None and bool(source["is_frb"]))


def _stands(row: Row) -> bool:
    return not row.get("duplicate_of") and is_burst(row)


def _set_redshift(row: Row, z: float | None) -> None:
    row |= dict.fromkeys(("z", "z_low", "z_high"), z)
    if row.get("fluence_jy_ms") is not None:
        row |= energy_columns(row)


def _kind(row: Row, membership: Membership, source: np.void | None) -> Kind:
    group = membership.group
    extragalactic = row.get("origin") == Origin.EXTRAGALACTIC
    if source is not None:
        if source["is_pulsar"] or not (source["is_frb"] or extragalactic):
            return Kind.PULSAR
        if membership.listed:
            return Kind.LISTED
        may_be_it = row.get("mjd") is None or np.isnan(source["mjd"])
        return Kind.REPEATER if membership.several or may_be_it else Kind.NEW_REPEATER
    if group.period_s and (not extragalactic or (best_dm(row) or 0) < _PULSAR_DMS * (row.get("dm_galactic") or 0)):
        return Kind.PULSAR
    if group.bursts < 2 or real_factor(row) < CREDIBLE or (row["p_coincidence"] or 0) > _UNLIKELY:
        return Kind.UNKNOWN
    if extragalactic and row.get("gl_deg") is not None:
        return Kind.NEW_REPEATER
    return Kind.REPEATER if extragalactic_factor(row) > CREDIBLE else Kind.UNKNOWN
