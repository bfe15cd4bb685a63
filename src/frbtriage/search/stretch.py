"""Every burst in one stretch of a recording.

Boxcars over sub-bands raise candidates cheaply. Undispersed flashes are subtracted, and what is left is vetted from
the channels themselves. RFI can hide a burst, so the boxcars run again once it is gone.
"""

from dataclasses import astuple, dataclass, field, replace

import numpy as np

from frbtriage.core.noise import block_sums, running_median
from frbtriage.core.thresholds import BURST_SNR, SEARCH_SNR
from frbtriage.core.waterfall import MIN_SAMPLES
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare.neighbours import are_two_bursts
from frbtriage.search.boxcars import Box, brightest_boxes
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.flashes import remove_flashes
from frbtriage.search.significance import boxcar_snr
from frbtriage.search.sub_bands import SubBands
from frbtriage.search.vetting import NARROW_BAND, UNDISPERSED, WIDEST_S, Pulse, vet

MIN_COVERED = 0.2  # the share of the band whose sweep must lie in the file
MAX_MARGIN = 2**16  # samples
_BOXCAR_LOSS = 0.5  # in S/N: a boxcar over whole sub-bands reads lower than the vetting does
_WIDE_S = 0.03
_LONGEST_S = 1.0  # a train of close pulses, such as a fast pulsar's, is cut into bursts of this length
_NARROW_BANDS = 2
_ALARMS_S = 2.0  # how long false alarms count against their band
_FLASH_ROUNDS, _ROUNDS = 2, 5


@dataclass
class Detection:
    """One burst: its brightest pulse, and the boxes of all its parts."""

    peak: Pulse
    parts: list[Box]

    @property
    def start(self) -> int:
        return min(part.start for part in self.parts)

    @property
    def stop(self) -> int:
        return max(part.stop for part in self.parts)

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


def check_sweep(data: Dedisperser, time_s: float) -> None:
    """Refuse a DM at which a burst at this time would hardly be in the recording."""
    if data.n_samples < MIN_SAMPLES or data.covered(time_s / data.dt_s) < MIN_COVERED:
        raise InputError(
            f"the burst is swept out of the file: at DM {data.dm:g} it takes {np.ptp(data.shifts) * data.dt_s:.4g} s "
            f"to cross the band from {time_s:g} s on, and the file lasts {data.recording.duration_s:.6g} s"
        )


def search_stretch(data: Dedisperser, start: int, stop: int, threshold: float = BURST_SNR) -> Findings:
    """The bursts from `start` to `stop` that reach an S/N of `threshold`, in order of time."""
    ordered, few = np.sort(data.shifts), int(MIN_COVERED * len(data.shifts))
    start, stop = max(start, -int(ordered[-1 - few])), min(stop, data.n_samples - int(ordered[few]))
    stop = max(stop, start + 1)
    series, widest = SubBands(data, start, stop), max(int(WIDEST_S / data.dt_s), 8)
    found, judged, alarms = Findings(series), set[Box](), list[Box]()
    for attempt in range(_ROUNDS):
        window = slice(start - series.origin, stop - series.origin)
        if 10 * (window.stop - window.start) > 9 * series.dedispersed.shape[1]:  # a copy would cost more than it saves
            window = slice(0, None)
        columns = np.ascontiguousarray(series.dedispersed[:, window])
        boxes = brightest_boxes(columns, series.origin + window.start, series.n_live, threshold - _BOXCAR_LOSS, widest)
        boxes = [box for box in boxes if start <= box.centre < stop and box not in judged]
        if attempt == 0 and _is_one_swept_burst(boxes, found, threshold):
            break
        if attempt < _FLASH_ROUNDS and not judged and (streaks := remove_flashes(boxes, series)):
            found.rfi += [Pulse(*astuple(streak), rfi=UNDISPERSED) for streak in streaks]
            continue
        judged.update(boxes)
        turned_down = [box for box in boxes if _is_baseline(box, series) or not _accept(box, found, threshold)]
        alarms += turned_down
        for box in turned_down:
            _flatten(box, series)
        if all(box.snr < BURST_SNR + 1 for box in turned_down):
            break
    doubtful = [burst for burst in found.bursts if _is_among_rfi(burst.peak, found, alarms)]
    found.rfi += [replace(burst.peak, rfi=NARROW_BAND) for burst in doubtful]
    found.bursts = [burst for burst in found.bursts if burst not in doubtful]
    found.bursts.sort(key=lambda burst: burst.peak.centre)
    return found


def search_around(data: Dedisperser, sample: float, reach: float, width: float) -> Findings:
    """The bursts within `reach` samples of one, with enough on either side to judge a burst of this `width`."""
    margin = reach + min(max(256, 12 * width), MAX_MARGIN)
    return search_stretch(data, int(sample - margin), int(sample + margin))


def _is_one_swept_burst(boxes: list[Box], found: Findings, threshold: float) -> bool:
    """The usual case, which needs no look at the raw series. If it holds, the burst is entered in `found`."""
    if not boxes or any(abs(box.centre - boxes[0].centre) > 2 * boxes[0].width for box in boxes):
        return False
    trial = Findings(found.series)
    if all(_accept(box, trial, threshold) for box in boxes) and trial.bursts[0].peak.is_swept:
        found.bursts = trial.bursts
    return bool(found.bursts)


def _is_baseline(box: Box, series: SubBands) -> bool:
    """Whether the series alone show a wide box to be a step or a swell. Vetting it would mean reading much again."""
    if box.width * series.data.dt_s < _WIDE_S or not (factor := box.width // 4):
        return False
    start = box.start - series.origin
    before = min(start // factor, 80)
    profile = block_sums(series.dedispersed[box.low : box.high, start - before * factor : start + 84 * factor], factor)
    counts = (profile != 0).T @ series.n_live[box.low : box.high]
    return boxcar_snr(profile.sum(axis=0), counts, slice(before, before + 4)) < BURST_SNR / 2


def _accept(box: Box, found: Findings, threshold: float) -> bool:
    """Add a box to the burst that it is a part of, or as a new one, unless it is RFI or nothing."""
    data = found.data
    home = next((burst for burst in found.bursts if burst.takes(box, data.dt_s)), None)
    is_much_wider = home is not None and box.width > 4 * home.peak.width
    if home is not None and not is_much_wider and box.snr < 0.7 * home.peak.snr:
        home.parts.append(box)
        return True
    pulse = vet(box, found.series, [burst.peak for burst in found.bursts if burst is not home or is_much_wider])
    if pulse.rfi and pulse not in found.rfi:
        found.rfi.append(pulse)
    # A doubtful wide pulse would gather distant bursts into one.
    if pulse.rfi or pulse.snr < (max(threshold, SEARCH_SNR) if pulse.width * data.dt_s > _WIDE_S else threshold):
        return False
    if (home := next((burst for burst in found.bursts if burst.takes(pulse, data.dt_s)), None)) is None:
        found.bursts.append(Detection(pulse, [pulse]))
    else:
        home.parts.append(pulse)
        home.peak = max(home.peak, pulse, key=lambda one: one.snr)
    return True


def _flatten(box: Box, series: SubBands) -> None:
    """Take a box and its wings down to the baseline, but leave any much narrower pulse in it."""
    rows, wing = series.dedispersed[box.low : box.high], box.width // 2 + 1
    first, last = max(box.start - wing - series.origin, 0), box.stop + wing - series.origin
    context = 4 * box.width + 16
    level = np.median(rows[:, max(first - context, 0) : last + context], axis=1, keepdims=True)
    inside, block = rows[:, first:last], box.width // 24
    inside += level - (running_median(inside, 8 * block, block) if block else inside)


def _is_among_rfi(pulse: Pulse, found: Findings, turned_down: list[Box]) -> bool:
    """Whether a narrow-band pulse is a scrap of brighter RFI, or lies in a band that keeps raising false alarms.

    A clear sweep vouches for it, unless it is faint too.
    """
    if pulse.high - pulse.low > _NARROW_BANDS or (pulse.is_swept and pulse.snr > 2 * BURST_SNR):
        return False
    is_scrap = not pulse.is_swept and any(
        one.snr > pulse.snr and one.width < 12 * pulse.width
        for one in found.rfi
        if one.low <= pulse.high and pulse.low <= one.high
        if one.start - pulse.width < pulse.stop and pulse.start - pulse.width < one.stop
    )
    alike = {
        one.start // (4 * pulse.width)
        for one in (*found.rfi, *turned_down)
        if one.high - one.low <= _NARROW_BANDS and one.low < pulse.high and pulse.low < one.high
        if 2 * pulse.width < abs(one.centre - pulse.centre) < _ALARMS_S / found.data.dt_s
    }
    return is_scrap or len(alike) >= 2
