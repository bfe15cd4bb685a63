"""Undispersed RFI in any part of the band, which dedispersion spreads into streaks that would pass for bursts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from frbtriage.core.thresholds import SEARCH_SNR
from frbtriage.search.boxcars import Box, brightest_boxes, halved
from frbtriage.search.dedisperse import Flash
from frbtriage.search.sub_bands import SubBands

_GAIN = 1.5  # how much brighter a flash is as recorded than anywhere along its streak; a burst is never brighter
_CONTEXT = 128  # samples on either side that give the noise and the baseline
_MAX_VALUES = 2**21  # a larger flash is left to the vetting


def remove_flashes(boxes: list[Box], series: SubBands) -> list[Box]:
    """Subtract the flashes on the sweeps of these boxes, and return the streak of each on the dedispersed clock."""
    streaks = []
    for flash, box in list(_flashes(boxes, series)):
        if series.subtract(flash):
            earliest, latest = _shifts(box, series)
            streaks.append(replace(box, start=box.start - latest, width=box.width + latest - earliest))
    return streaks


def _flashes(boxes: list[Box], series: SubBands) -> Iterator[tuple[Flash, Box]]:
    # Taking out a longer one, such as a swell of the baseline, could take a whole burst with it.
    widest = min(series.data.widest // 8, _MAX_VALUES // len(series.data.shifts))
    for start, stop in _sweeps(boxes, series):
        raw = np.ascontiguousarray(series.raw(start, stop))
        for box in brightest_boxes(halved(raw), max(start, series.origin), series.n_live, SEARCH_SNR, widest):
            earliest, latest = _shifts(box, series)
            if latest - earliest < box.width + 4:
                continue
            context = 4 * box.width + 32
            level = np.median(series.raw(box.start - context, box.stop + context), axis=1)
            excess = series.raw(box.start, box.stop).sum(axis=1) - box.width * level
            if excess[box.low : box.high].sum() > _GAIN * _along_streak(box, series, context):
                yield _extent(box, excess, series), box


def _sweeps(boxes: list[Box], series: SubBands) -> list[list[int]]:
    """The raw samples from which boxes draw, merged. Boxes whose sweep is too short to tell are left out."""
    stretches, sweep = [], np.ptp(series.data.shifts)
    for box in boxes:
        if sweep > box.width // 2 + 4:
            context = _CONTEXT + 8 * box.width
            earliest, latest = _shifts(box, series)
            stretches.append([box.start + earliest - context, box.stop + latest + context])
    merged: list[list[int]] = []
    for start, stop in sorted(stretches):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], stop)
        else:
            merged.append([start, stop])
    return merged


def _shifts(box: Box, series: SubBands) -> tuple[int, int]:
    return int(series.data.earliest[box.low : box.high].min()), int(series.data.latest[box.low : box.high].max())


def _along_streak(box: Box, series: SubBands, context: int) -> float:
    """The greatest sum over a box of this size anywhere that dedispersion may have moved its samples."""
    earliest, latest = _shifts(box, series)
    start = box.start - series.origin
    first, last = max(start - latest - box.width, 0), max(start - earliest + 2 * box.width, 1)
    before = min(context, first)
    around = series.dedispersed[box.low : box.high, first - before : last + context].sum(axis=0)
    total = np.cumsum(around[before:][: last - first] - np.median(around), dtype=float)
    return float((total[box.width :] - total[: -box.width]).max(initial=0))


def _extent(box: Box, excess: np.ndarray, series: SubBands) -> Flash:
    """The box with its wings, and with the neighbouring sub-bands that are lit too."""
    lit = (excess > 2.5 * np.sqrt(series.n_live * box.width)) | (series.n_live == 0)
    low, high = box.low, box.high
    while low > 0 and lit[low - 1]:
        low -= 1
    while high < len(lit) and lit[high]:
        high += 1
    wing = box.width if box.snr > 50 else -(-box.width // 2)
    return Flash(low, high, max(box.start - wing, series.origin), min(box.stop + wing, series.end))
