"""The lines of a list that repeat a better one, which get their rows without being read."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from itertools import count

from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, detection_id, flags_with, rounded
from frbtriage.inputs import Source
from frbtriage.morphology.prediction import PROBABILITY_COLUMNS
from frbtriage.plumbing.mjd import DAY_S
from frbtriage.triage.sift import sift

_ATTEMPTS = 2  # when so many of an event's lines have failed, all the rest are tried at once
_OF_THE_EVENT = ("type", *PROBABILITY_COLUMNS, "model", "band_low_mhz", "band_high_mhz", "origin")
_OF_THE_BEAM = ("source_name", "telescope", "ra_deg", "dec_deg", "radius_deg", "gl_deg", "gb_deg")


class Sifting:
    """Which sources to read. They go by their places in `sources`.

    Attributes:
        better: For each line that repeats a better one, the best of its event.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self.better: dict[int, int] = {}
        self._in_many_beams: set[int] = set()

    def rounds(self, has_failed: Callable[[int], bool]) -> Iterator[list[int]]:
        """Yield what is to be read: each event's best line and then, where that has failed, its next best."""
        unread, alone = list(range(len(self._sources))), set[int]()
        for attempt in count(1):
            self._sift(alone)
            yield [place for place in unread if place not in self.better]
            unread = [place for place in unread if place in self.better]
            if not (failed := set(filter(has_failed, set(self.better.values())))):
                return
            alone |= failed
            if attempt >= _ATTEMPTS:
                alone.update(place for place, best in self.better.items() if best in failed)

    def flagged(self, place: int, row: Row) -> Row:
        """The row of a line that was read, with what the other lines say of it."""
        if place not in self._in_many_beams or row["status"] != "ok":
            return row
        return row | flags_with(row, Flag.MANY_BEAMS)

    def _sift(self, alone: Container[int]) -> None:
        by_clock: dict[Hashable, list[int]] = defaultdict(list)
        for place, source in enumerate(self._sources):
            if source.candidate is not None and source.candidate.snr is not None and place not in alone:
                by_clock[_clock(source)].append(place)
        self.better, self._in_many_beams = {}, set()
        for places in by_clock.values():
            lines = [self._sources[place] for place in places]
            if len(lines) < 2 or (band_mhz := lines[0].band_mhz) is None:
                continue
            first_mjd, found = _start_mjd(lines[0]) or 0, [line.candidate for line in lines if line.candidate]
            offsets_s = [DAY_S * ((_start_mjd(line) or 0) - first_mjd) for line in lines]
            sifted = sift(
                [one.time_s + offset_s for one, offset_s in zip(found, offsets_s, strict=True)],
                [one.dm for one in found],
                [one.width_s for one in found],
                [one.snr for one in found],
                band_mhz=band_mhz,
                beam=list(map(beam_of, lines)),
            )
            for place, best, many in zip(places, sifted.best.tolist(), sifted.many_beams.tolist(), strict=True):
                if places[best] != place:
                    self.better[place] = places[best]
                elif many:
                    self._in_many_beams.add(place)


def _start_mjd(source: Source) -> float | None:
    return source.options.start_mjd or source.observation.start_mjd


def beam_of(source: Source) -> str | None:
    return source.options.beam or source.observation.beam


def _clock(source: Source) -> Hashable:
    """Files are sifted together only as the beams of one telescope. Other overlaps show once the rows are there."""
    if beam_of(source) is None:
        return source.path
    undated = _start_mjd(source) is None
    return source.observation.telescope, source.band_mhz, source.listed_in if undated else None


def duplicate_row(source: Source, best: Row) -> Row:
    """What the list says of a line, with the type of its event. Other columns are left out."""
    assert source.candidate is not None
    line, file = source.candidate, str(source.path)
    start_mjd = _start_mjd(source)
    shared = _OF_THE_EVENT + _OF_THE_BEAM * (file == best["file"])
    row = {name: best.get(name) for name in shared} | {
        "file": file,
        "name": source.name or source.path.stem,
        "status": "ok",
        "message": "",
        "flags": "",
        "duplicate_of": best.get("duplicate_of") or best["id"],
        "priority": 0.0,
        "beam": beam_of(source),
    }
    row |= rounded({"snr": line.snr, "time_s": line.time_s, "dm_data": line.dm, "file": file, "name": row["name"]})
    row["mjd"] = start_mjd and start_mjd + line.time_s / DAY_S
    return row | {"id": detection_id(row)}
