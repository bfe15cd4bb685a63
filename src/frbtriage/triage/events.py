"""Telling which finished rows are one event, from what was measured: it catches what sifting a list could not."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from frbtriage.core.dispersion import delay_s
from frbtriage.core.rows import Row, best_dm
from frbtriage.plumbing.mjd import DAY_S
from frbtriage.sky.coordinates import direction, separation_deg
from frbtriage.triage.associate import USUAL_RADIUS_DEG, reach_deg
from frbtriage.triage.sift import Detection, explains

_SLOT_S, _LONGEST_S = 4.0, 300.0
_BOXCAR_SIGMAS = 2.8  # the boxcar that best fits a Gaussian
_LEAST_WIDTH_S = 0.01  # with no fit, or when two cut-outs disagree on which part is the brightest
_MOST_SMEARED = 6  # a fit finds a smeared pulse's whole width, so a narrow one has a DM of its own
_STRAY_WIDTHS = 10  # a burst that swept over this many of its widths was only crossing another candidate's cut-out
_SAME_DM, _SAME_DM_SHARE = 10.0, 0.03
_USUAL_BAND_MHZ = (1200.0, 1500.0)  # for rows that give none


@dataclass(eq=False)
class Event:
    """A row's detection, with those that turned out to be its duplicates.

    Attributes:
        clock: None where times are dates, and else that of `own_clock`.
        cut_dm: The DM at which it was cut out.
        stray_s: Where that was far from its own, the sweep that was left, within which its time is uncertain; else 0.
    """

    id: str
    name: str | None
    clock: Hashable
    detection: Detection
    band_mhz: tuple[float, float]
    beam: Hashable
    position: tuple[float, float, float] | None
    credible: bool
    cut_dm: float | None
    stray_s: float
    alerted: bool = False
    beams: list[tuple[Hashable, float]] = field(default_factory=list)

    @classmethod
    def of(cls, row: Row, *, credible: bool) -> "Event | None":
        """None for a row with no time or no DM."""
        dm, dated = best_dm(row), row.get("mjd") is not None
        time_s = row["mjd"] * DAY_S if dated else row.get("time_s")
        if dm is None or time_s is None:
            return None
        band_mhz = (row["band_low_mhz"], row["band_high_mhz"]) if row.get("band_low_mhz") else _USUAL_BAND_MHZ
        tail_ms = 0 if row.get("scattering_is_limit") else row.get("scattering_ms") or 0
        width_s = (_BOXCAR_SIGMAS * (row.get("width_ms") or 0) + tail_ms) / 1e3
        detection = Detection(time_s, dm, max(width_s, _LEAST_WIDTH_S), row["snr"])
        beam = None if row.get("beam") is None else (row.get("telescope"), row["beam"])
        clock = None if dated else own_clock(row)
        cut_dm = row.get("dm_data")
        sweep_s = 0.0 if cut_dm is None else float(delay_s(abs(dm - cut_dm), *band_mhz))
        stray_s = sweep_s if sweep_s > _STRAY_WIDTHS * detection.width_s else 0.0
        position = position_of(row)
        return cls(row["id"], row.get("name"), clock, detection, band_mhz, beam, position, credible, cut_dm, stray_s)

    @cached_property
    def span_s(self) -> tuple[float, float]:
        """From its arrival at infinite frequency to that at the bottom of the band. Duplicates' spans overlap."""
        time_s, dm, width_s, _ = self.detection
        early_s, late_s = delay_s(abs(dm), [math.inf, self.band_mhz[0]], self.band_mhz[1]).tolist()
        slack_s = width_s + self.stray_s
        return time_s + max(early_s - slack_s, -_LONGEST_S), time_s + min(late_s + slack_s, _LONGEST_S)

    def strays_from(self, other: "Event") -> bool:
        """Whether this may be the other burst, caught on its way through a cut-out at another DM."""
        (time_s, dm, *_), (other_s, other_dm, *_) = self.detection, other.detection
        return (
            self.stray_s > other.stray_s
            and self.cut_dm != other.cut_dm
            and abs(time_s - other_s) <= self.stray_s
            and abs(dm - other_dm) <= _SAME_DM + _SAME_DM_SHARE * other_dm
        )

    def outranks(self, other: "Event") -> bool:
        """Of two detections of one event. A stray's S/N may be that of the RFI for which it was cut out."""
        return other.strays_from(self) or (not self.strays_from(other) and self.detection.snr >= other.detection.snr)

    def is_same(self, other: "Event") -> bool:
        if self.id == other.id or (self.clock is not None and self.name == other.name):
            return False  # an undated file that was written anew under its old name
        bright, faint = (self, other) if self.detection.snr >= other.detection.snr else (other, self)
        low_mhz, top_mhz = min(bright.band_mhz[0], faint.band_mhz[0]), bright.band_mhz[1]
        moved_s = faint.detection.time_s + delay_s(faint.detection.dm, top_mhz, faint.band_mhz[1])
        sweep_s = delay_s(1, low_mhz, top_mhz)
        on_track = explains(bright.detection, faint.detection._replace(time_s=moved_s), sweep_s, _MOST_SMEARED)
        if not (on_track or self.strays_from(other) or other.strays_from(self)):
            return False
        if self.beam != other.beam or self.position is None or other.position is None:
            return True
        apart_deg = separation_deg(direction(*self.position[:2]), direction(*other.position[:2]))
        return bool(apart_deg <= reach_deg(self.position[2], other.position[2]))


def own_clock(row: Row) -> Hashable:
    """What an undated row's time counts from. A simulated set holds many sources, each with a start of its own."""
    return row["file"], row.get("source_name")


def position_of(row: Row) -> tuple[float, float, float] | None:
    """A row's right ascension, declination and radius."""
    if row.get("ra_deg") is None or row.get("dec_deg") is None:
        return None
    return row["ra_deg"], row["dec_deg"], USUAL_RADIUS_DEG if row.get("radius_deg") is None else row["radius_deg"]


class Events:
    """Events filed by time, so that a look-up costs the same however many there are."""

    def __init__(self) -> None:
        self._slots: dict[tuple[Hashable, int], list[Event]] = defaultdict(list)

    def add(self, event: Event) -> None:
        for slot in self._slots_of(event):
            self._slots[slot].append(event)

    def same_as(self, event: Event) -> Event | None:
        """The brightest event of which this is another detection. What may be RFI cannot claim a credible burst."""
        return max(self._same(event), key=lambda one: (one.alerted, one.detection.snr), default=None)

    def hold_source_of(self, stray: Event) -> bool:
        return any(map(stray.strays_from, self._same(stray)))

    def _same(self, event: Event) -> list[Event]:
        near = dict.fromkeys(one for slot in self._slots_of(event) for one in self._slots.get(slot, ()))
        start_s, stop_s = event.span_s
        near_enough = (one for one in near if one.span_s[0] <= stop_s and start_s <= one.span_s[1])
        return [one for one in near_enough if (one.credible or not event.credible) and one.is_same(event)]

    @staticmethod
    def _slots_of(event: Event) -> list[tuple[Hashable, int]]:
        first, last = (math.floor(time_s / _SLOT_S) for time_s in event.span_s)
        return [(event.clock, slot) for slot in range(first, last + 1)]


def strays_last(events: list[tuple[Row, Event]]) -> list[tuple[Row, Event]]:
    """In the same order, but for those that strayed from another of them."""
    if not any(event.stray_s for _, event in events):
        return events
    every = Events()
    for _, event in events:
        every.add(event)
    return sorted(events, key=lambda pair: pair[1].stray_s if pair[1].stray_s and every.hold_source_of(pair[1]) else 0)
