"""The lines of a list that repeat a better one, which get their rows without being read."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, detection_id, rounded
from frbtriage.inputs import Source
from frbtriage.morphology.prediction import PROBABILITY_COLUMNS
from frbtriage.triage.sift import sift

_OF_THE_EVENT = ("type", *PROBABILITY_COLUMNS, "model", "band_low_mhz", "band_high_mhz", "origin")
_OF_THE_BEAM = ("source_name", "telescope", "ra_deg", "dec_deg", "radius_deg", "gl_deg", "gb_deg")


@dataclass
class Events:
    """By place among the sources: the best line for each line that is not one, and the best lines in many beams."""

    better: dict[int, int] = field(default_factory=dict)
    in_many_beams: set[int] = field(default_factory=set)

    def flagged(self, place: int, row: Row) -> Row:
        if place not in self.in_many_beams or row["status"] != "ok":
            return row
        return row | {"flags": f"{row['flags']} {Flag.MANY_BEAMS}".strip()}


def find_events(sources: Sequence[Source], failed: Collection[int] = ()) -> Events:
    """Sift each set of lines that share a clock. A line that `failed` cannot speak for others."""
    by_clock: dict[Hashable, list[int]] = defaultdict(list)
    for place, source in enumerate(sources):
        if source.candidate is not None and source.candidate.snr is not None and place not in failed:
            by_clock[_clock(source)].append(place)
    events = Events()
    for places in by_clock.values():
        lines = [sources[place] for place in places]
        if len(lines) < 2 or (band_mhz := lines[0].band_mhz) is None:
            continue
        start_mjd, found = lines[0].observation.start_mjd or 0, [line.candidate for line in lines if line.candidate]
        offsets_s = [86400 * ((line.observation.start_mjd or 0) - start_mjd) for line in lines]
        sifted = sift(
            [one.time_s + offset_s for one, offset_s in zip(found, offsets_s, strict=True)],
            [one.dm for one in found],
            [one.width_s for one in found],
            [one.snr for one in found],
            band_mhz=band_mhz,
            beam=list(map(_beam, lines)),
        )
        for place, best, many in zip(places, sifted.best.tolist(), sifted.many_beams.tolist(), strict=True):
            if places[best] != place:
                events.better[place] = places[best]
            elif many:
                events.in_many_beams.add(place)
    return events


def _beam(source: Source) -> str | None:
    return source.options.beam or source.observation.beam


def _clock(source: Source) -> Hashable:
    """Files are sifted together only as the beams of one telescope. Other overlaps show once the rows are there."""
    if _beam(source) is None:
        return source.path
    undated = source.observation.start_mjd is None
    return source.observation.telescope, source.band_mhz, source.listed_in if undated else None


def duplicate_row(source: Source, best: Row) -> Row:
    """What the list says of a line, with the type of its event. Other columns are left out."""
    assert source.candidate is not None
    line, file = source.candidate, str(source.path)
    start_mjd = source.options.start_mjd or source.observation.start_mjd
    row = {name: best.get(name) for name in _OF_THE_EVENT + _OF_THE_BEAM * (file == best["file"])} | {
        "file": file,
        "name": source.name or source.path.stem,
        "status": "ok",
        "message": "",
        "flags": "",
        "duplicate_of": best["id"],
        "priority": 0.0,
        "beam": _beam(source),
    }
    row |= rounded({"snr": line.snr, "time_s": line.time_s, "dm_data": line.dm, "file": file, "name": row["name"]})
    row["mjd"] = start_mjd and start_mjd + line.time_s / 86400
    return row | {"id": detection_id(row)}
