"""Gathering vetted pulses into bursts, by the one rule for when two pulses are two bursts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from frbtriage.core.thresholds import BURST_SNR, SEARCH_SNR
from frbtriage.prepare.neighbours import are_two_bursts
from frbtriage.search.boxcars import Box
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.pulses import NARROW_BAND, UNDISPERSED, Pulse
from frbtriage.search.sub_bands import SubBands
from frbtriage.search.vetting import vet

_LONGEST_S = 1.0  # a train of close pulses, such as a fast pulsar's, is cut into bursts of this length
_NARROW_BANDS = 2
_ALARMS_S = 2.0  # how long false alarms count against their band


@dataclass(eq=False)
class Detection:
    """One burst: its brightest pulse, and the boxes of all its parts."""

    peak: Pulse
    parts: list[Box]

    @property
    def start(self) -> int:
        return min(part.start for part in (self.peak, *self.parts))

    @property
    def stop(self) -> int:
        return max(part.stop for part in (self.peak, *self.parts))

    def takes(self, box: Box, dt_s: float) -> bool:
        """Whether a box is one more part of this burst."""
        reach = max(_LONGEST_S / dt_s, 12 * self.peak.width, 12 * box.width)
        return abs(box.centre - self.peak.centre) < reach and any(
            not are_two_bursts(abs(box.centre - part.centre) * dt_s, max(box.width, part.width) * dt_s)
            for part in self.parts
        )


@dataclass
class Findings:
    """What a stretch holds: its bursts, and the `rfi` that passed for bursts at first."""

    series: SubBands
    bursts: list[Detection] = field(default_factory=list)
    rfi: list[Pulse] = field(default_factory=list)

    @property
    def data(self) -> Dedisperser:
        return self.series.data

    def add(self, pulse: Pulse, part: Box) -> None:
        """Enter a pulse as a burst, or as a part of the bursts that are near it, which it then joins into one.

        Nearness is judged by `part`: the pulse itself, or one sub-burst of a drifting train.
        """
        joined = Detection(pulse, [part])
        for place, burst in enumerate([burst for burst in self.bursts if burst.takes(part, self.data.dt_s)]):
            length = max(burst.stop, joined.stop) - min(burst.start, joined.start)
            if place == 0 or length * self.data.dt_s < _LONGEST_S:
                joined = Detection(max(burst.peak, joined.peak, key=lambda one: one.snr), burst.parts + joined.parts)
                self.bursts.remove(burst)
        self.bursts.append(joined)


def accept(box: Box, found: Findings, threshold: float, siblings: Sequence[Box]) -> bool:
    """Add a box to the burst that it is a part of, or as a new one, unless it is RFI or nothing."""
    data = found.data
    homes = [burst for burst in found.bursts if burst.takes(box, data.dt_s)]
    peak = homes[0].peak if len(homes) == 1 else None
    is_lesser = peak is not None and box.width <= 4 * peak.width and box.snr < 0.7 * peak.snr
    if peak and is_lesser and box.width <= peak.width and abs(box.centre - peak.centre) < 3 * peak.width:
        homes[0].parts.append(box)
        return True
    in_box = Pulse(**vars(box), lit=range(data.edges[box.low], data.edges[box.high]))
    if any(map(in_box.is_scrap_of, (one for one in found.rfi if one.snr > 2 * box.snr))):
        return False
    pulse = vet(box, found.series, [*(burst.peak for burst in found.bursts), *siblings], found.rfi)
    if is_lesser and pulse.rfi != UNDISPERSED and pulse.snr > 0.75 * min(box.snr, SEARCH_SNR):
        homes[0].parts.append(min(box, pulse, key=lambda one: one.width))
        return True
    if pulse.under and not pulse.under.coincides_with(pulse):
        found.rfi.append(pulse.under)
    if pulse.rfi and pulse not in found.rfi:
        found.rfi.append(pulse)
    # A doubtful wide pulse would gather distant bursts into one.
    if pulse.rfi or pulse.snr < (max(threshold, SEARCH_SNR) if 8 * pulse.width > data.widest else threshold):
        return False
    found.add(pulse, box if pulse.drifts else pulse)
    return True


def drop_those_among_rfi(found: Findings, turned_down: list[Box]) -> None:
    """Move to the RFI the narrow-band bursts that their surroundings discredit."""
    while doubtful := [burst for burst in found.bursts if _is_among_rfi(burst.peak, found, turned_down)]:
        found.rfi += [replace(burst.peak, rfi=NARROW_BAND) for burst in doubtful]
        found.bursts = [burst for burst in found.bursts if burst not in doubtful]
        for burst in doubtful:  # a real pulse may have been taken for one of its parts
            for part in burst.parts:
                if isinstance(part, Pulse) and part != burst.peak and not part.rfi and part.snr >= BURST_SNR:
                    found.add(part, part)


def _is_among_rfi(pulse: Pulse, found: Findings, turned_down: list[Box]) -> bool:
    """Whether a narrow-band pulse is a scrap of brighter RFI, or lies in a band that keeps raising false alarms.

    A clear sweep vouches for it, unless it is faint too.
    """
    if any(pulse.is_scrap_of(one) for one in found.rfi if not pulse.is_swept or one.snr > 1.5 * pulse.snr):
        return True
    is_broad = pulse.high - pulse.low > _NARROW_BANDS or pulse.share > 1.5 * _NARROW_BANDS / found.data.n_bands
    if is_broad or (pulse.is_swept and pulse.snr > 1.5 * BURST_SNR):
        return False
    is_scrap = not pulse.is_swept and any(
        one.snr > pulse.snr and one.width < 12 * pulse.width
        for one in found.rfi
        if one.low <= pulse.high and pulse.low <= one.high
        if abs(one.centre - pulse.centre) < (one.width + pulse.width + min(one.width, pulse.width)) / 2
    )
    alike = {
        one.start // (4 * pulse.width)
        for one in (*found.rfi, *turned_down)
        if one.high - one.low <= _NARROW_BANDS and one.low < pulse.high and pulse.low < one.high
        if max(one.width, pulse.width) < 12 * min(one.width, pulse.width)
        if 2 * pulse.width < abs(one.centre - pulse.centre) < _ALARMS_S / found.data.dt_s
    }
    return is_scrap or len(alike) >= 2
