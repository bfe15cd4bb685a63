"""A night's rows seen together: duplicates, known sources, groups, and the priorities that follow from them."""

from collections.abc import Hashable, Iterable

from frbtriage.catalogues.known import Known
from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, best_dm, flags_with, is_burst
from frbtriage.sky.milky_way import Origin
from frbtriage.triage.associate import Coincidence
from frbtriage.triage.events import Event, Events, strays_last
from frbtriage.triage.gain import has_measured_redshift
from frbtriage.triage.groups import LIKELY_COINCIDENCE, Group, Groups, KnownSource, Membership
from frbtriage.triage.priority import ALERT_ABOVE, Weights, priority_columns
from frbtriage.triage.sift import in_many_beams
from frbtriage.triage.standing import CREDIBLE, Kind, Standing, extragalactic_factor, is_credible, real_factor, rfi_sign

_PULSAR_DMS = 3.0  # a nebula can give a pulsar this many times the Galaxy's DM
# About 2% of a survey's sources are seen to repeat. At this limit 0.1% of CHIME/FRB's one-offs pair up by chance.
_SURVEY_COINCIDENCE = 0.0007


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
        groups = {one.group for one in found.values() if one}
        chances = {group: group.coincidence(self._groups.span_days) for group in groups}
        for group in chances:
            group.search_period()
        better = {row["id"]: row["duplicate_of"] for row in bursts if row.get("duplicate_of")}
        for row in rows:
            if row["status"] == "ok":
                if row.get("duplicate_of") in better:  # a sifted line, whose best has itself proved a duplicate
                    row["duplicate_of"] = better[row["duplicate_of"]]
                membership = found.get(id(row))
                standing = self._describe(row, membership, chances[membership.group]) if membership else Standing()
                row |= priority_columns(row, self._weights, standing)
        for row, event in events:
            event.alerted = row["priority"] > self._alert_above
        return rows

    def remember(self, rows: Iterable[Row]) -> None:
        """Take in rows that are final, such as a log's of any version."""
        for row in filter(_stands, rows):
            if event := Event.of(row, credible=is_credible(row)):
                event.alerted = row["priority"] > self._alert_above
                self._events.add(event)
            if event and event.beam:
                self._beams.add(event.beam)
            if found := self._join(row):
                found.group.period_s = found.group.period_s or row.get("period_s")

    def _merge(self, bursts: list[Row]) -> list[tuple[Row, Event]]:
        """Mark duplicates, and events in many beams. Return the rows that are new events."""
        fresh: dict[Event, Row] = {}
        timed = [(row, event) for row in bursts if (event := Event.of(row, credible=is_credible(row)))]
        for row, event in strays_last(timed):
            best = self._events.same_as(event)
            stands = best and (best in fresh or best.alerted or best.outranks(event))
            if best and stands and best.id != row.get("replaces"):
                row["duplicate_of"], event.beams = best.id, best.beams
            else:
                event.beams = best.beams if best else []
                fresh[event] = row
                self._events.add(event)
            if event.beam:
                event.beams.append((event.beam, row["snr"]))
        for event, row in fresh.items():
            if event.beams and in_many_beams(event.beams, len(self._beams)):
                row |= flags_with(row, Flag.MANY_BEAMS)
        return [(row, event) for event, row in fresh.items()]

    def _join(self, row: Row) -> Membership | None:
        return None if rfi_sign(row) else self._groups.join(row, credible=is_credible(row))

    def _describe(self, row: Row, membership: Membership, coincidence: Coincidence | None) -> Standing:
        """Write what the row's group says of it."""
        group, known = membership
        if self._ongoing or known or coincidence:
            row["group"] = group.name
        row["known_source"], row["period_s"] = known and group.name, group.period_s
        if group.period_s:
            row |= flags_with(row, Flag.PERIODIC)
        if known:
            row["p_coincidence"], kind = known.chance, _kind_of_known(row, known)
        else:
            row["p_coincidence"], kind = coincidence and max(coincidence), _kind_of_unknown(row, group, coincidence)
        if kind is Kind.PULSAR:
            _set_redshift(row, None)
            return Standing(kind, group.members)
        if known and known.z and not has_measured_redshift(row):
            _set_redshift(row, known.z)
        return Standing(kind, group.bursts, bool(known and known.is_frb))


def _stands(row: Row) -> bool:
    return not row.get("duplicate_of") and is_burst(row)


def _set_redshift(row: Row, z: float | None) -> None:
    row |= dict.fromkeys(("z", "z_low", "z_high"), z)
    if row.get("fluence_jy_ms") is not None:
        from frbtriage.measure.flux import energy_columns  # loads SciPy

        row |= energy_columns(row)


def _kind_of_known(row: Row, known: KnownSource) -> Kind:
    if known.is_pulsar or not (known.is_frb or row.get("origin") == Origin.EXTRAGALACTIC):
        return Kind.PULSAR
    if known.lists_this_burst:
        return Kind.LISTED
    # With no date, it may be the listed burst itself.
    return Kind.NEW_REPEATER if known.is_one_off and row.get("mjd") is not None else Kind.REPEATER


def _kind_of_unknown(row: Row, group: Group, coincidence: Coincidence | None) -> Kind:
    extragalactic = row.get("origin") == Origin.EXTRAGALACTIC
    if group.period_s and (not extragalactic or (best_dm(row) or 0) < _PULSAR_DMS * (row.get("dm_galactic") or 0)):
        return Kind.PULSAR
    if group.bursts < 2 or not is_credible(row) or not coincidence or max(coincidence) > LIKELY_COINCIDENCE:
        return Kind.UNKNOWN
    if extragalactic and row.get("gl_deg") is not None and coincidence.with_neighbours < _SURVEY_COINCIDENCE:
        return Kind.NEW_REPEATER
    return Kind.REPEATER if extragalactic_factor(row) > CREDIBLE else Kind.UNKNOWN
