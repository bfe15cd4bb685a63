"""Every burst in one stretch of a recording.

Boxcars over sub-bands raise candidates cheaply. Undispersed flashes are subtracted, and what is left is vetted from
the channels themselves. RFI can hide a burst, so the boxcars run again once it is gone.
"""

import threading
from dataclasses import replace

import numpy as np

from frbtriage.core.noise import block_sums, running_median
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import MIN_SAMPLES
from frbtriage.plumbing.errors import InputError
from frbtriage.search.boxcars import Box, brightest_boxes, halved, siblings_of
from frbtriage.search.common_mode import boxes_above_common_level
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.detections import Findings, accept, drop_those_among_rfi
from frbtriage.search.flashes import remove_flashes
from frbtriage.search.pulses import UNDISPERSED, Pulse
from frbtriage.search.significance import boxcar_snr
from frbtriage.search.sub_bands import SubBands

MIN_COVERED = 0.2  # the share of the band whose sweep must lie in the file
MAX_MARGIN = 2**16  # samples
_BOXCAR_LOSS = 0.5  # in S/N: a boxcar over whole sub-bands reads lower than the vetting does
_MOST_HOSTS = 50  # the brightest boxes, on whose flanks lesser ones are not taken for baseline
_FLASH_ROUNDS, _ROUNDS = 2, 5

_kept = threading.local()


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
    series = SubBands(data, start, stop)
    found, judged, alarms = Findings(series), set[Box](), list[Box]()
    flattened = None
    for attempt in range(_ROUNDS):
        boxes, baselines = _boxes(series, flattened, start, stop, threshold - _BOXCAR_LOSS)
        boxes = [box for box in boxes if replace(box, snr=0) not in judged]
        if attempt == 0 and not baselines and _is_one_swept_burst(boxes, found, threshold):
            break
        if attempt < _FLASH_ROUNDS and not judged and (streaks := remove_flashes(boxes + baselines, series)):
            found.rfi += [Pulse(**vars(streak), rfi=UNDISPERSED) for streak in streaks]
            continue
        judged.update(replace(box, snr=0) for box in boxes)
        turned_down = [box for box, near in siblings_of(boxes).items() if not accept(box, found, threshold, near)]
        alarms += turned_down
        if all(box.snr < BURST_SNR + 1 for box in turned_down + baselines):
            break
        flattened = series.dedispersed.copy() if flattened is None else flattened
        for box in turned_down + baselines:
            _flatten(box, flattened, series.origin)
    drop_those_among_rfi(found, alarms)
    found.bursts.sort(key=lambda burst: burst.peak.centre)
    return found


def search_around(data: Dedisperser, sample: float, reach: float, width: float) -> Findings:
    """The bursts within `reach` samples of one, with enough on either side to judge a burst of this `width`."""
    margin = reach + min(max(256, 12 * width), MAX_MARGIN)
    return search_stretch(data, int(sample - margin), int(sample + margin))


def _boxes(
    series: SubBands, flattened: np.ndarray | None, start: int, stop: int, threshold: float
) -> tuple[list[Box], list[Box]]:
    """The boxes that are worth vetting, and those that are steps or swells of the baseline."""
    columns, first = series.dedispersed if flattened is None else flattened, series.origin
    if stop - start < 0.9 * columns.shape[1]:  # otherwise the copy would cost more than it saves
        columns, first = np.ascontiguousarray(columns[:, start - first : stop - first]), start
    halvings, boxes, baselines = halved(columns, _room(columns.size)), list[Box](), list[Box]()
    raised = brightest_boxes(halvings, first, series.n_live, threshold, series.data.widest)
    for box, siblings in siblings_of(raised).items():
        if start <= box.centre < stop:
            is_part = any(abs(box.centre - one.centre) < 2 * one.width > 3 * box.width for one in boxes[:_MOST_HOSTS])
            (baselines if not is_part and _is_baseline(box, series, siblings) else boxes).append(box)
    for wide in boxes_above_common_level(halvings, first, series, threshold + 0.3) if flattened is None else ():
        if start <= wide.centre < stop and not any(_explains(box, wide) for box in boxes):
            boxes.append(wide)
    return boxes, baselines


def _room(size: int) -> np.ndarray:
    """Memory that is valid until this thread asks again. Fresh pages for each span would cost a fifth of the search."""
    if len(getattr(_kept, "room", ())) < size:
        _kept.room = np.empty(size, np.float32)
    return _kept.room


def _explains(box: Box, wide: Box) -> bool:
    is_inside = box.snr > wide.snr and box.width < wide.width and wide.start <= box.centre <= wide.stop
    return wide.low < box.high and box.low < wide.high and (is_inside or wide.coincides_with(box))


def _is_one_swept_burst(boxes: list[Box], found: Findings, threshold: float) -> bool:
    """The usual case, which needs no look at the raw series. If it holds, the burst is entered in `found`."""
    if not boxes or any(abs(box.centre - boxes[0].centre) > 2 * boxes[0].width for box in boxes):
        return False
    trial = Findings(found.series)
    if all(accept(box, trial, threshold, ()) for box in boxes) and trial.bursts[0].peak.is_swept:
        found.bursts = trial.bursts
    return bool(found.bursts)


def _is_baseline(box: Box, series: SubBands, siblings: list[Box]) -> bool:
    """Whether the series alone show a box to be a step or a swell. Vetting it would mean reading much again."""
    if (factor := box.width // 4) < 2:
        return False
    start = box.start - series.origin
    before = min(start // factor, 80)
    profile = block_sums(series.dedispersed[box.low : box.high, start - before * factor : start + 84 * factor], factor)
    if profile.shape[1] < before + 4:  # at the very end
        return False
    for one in siblings:
        first, last = ((sample - box.start) // factor + before for sample in (one.start, one.stop))
        profile[:, max(first - 2, 0) : max(last + 2, 0)] = 0
    counts = (profile != 0).T @ series.n_live[box.low : box.high]
    return boxcar_snr(profile.sum(axis=0), counts, slice(before, before + 4)) < BURST_SNR / 2


def _flatten(box: Box, series: np.ndarray, origin: int) -> None:
    """Take a box and its wings down to the baseline, but leave any much narrower pulse in it."""
    rows, wing = series[box.low : box.high], box.width // 2 + 1
    first, last = max(box.start - wing - origin, 0), box.stop + wing - origin
    context = 4 * box.width + 16
    level = np.median(rows[:, max(first - context, 0) : last + context], axis=1, keepdims=True)
    inside, block = rows[:, first:last], box.width // 24
    inside += level - (running_median(inside, 8 * block, block) if block else inside)
