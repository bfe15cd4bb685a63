"""Undispersed RFI in any part of the band, which dedispersion spreads into streaks that would pass for bursts."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from frbtriage.core.thresholds import SEARCH_SNR
from frbtriage.search.boxcars import Box, brightest_boxes
from frbtriage.search.dedisperse import Dedisperser, Flash, SubBands

_GAIN = 1.5  # how much brighter a flash is as recorded than anywhere along its streak; a burst is never brighter
_CONTEXT = 256  # samples on either side that give the noise and the baseline
_MAX_VALUES = 2**21  # a larger flash is left to the vetting


def flashes_behind(boxes: list[Box], series: SubBands, data: Dedisperser) -> Iterator[tuple[Flash, Box]]:
    """The flashes on the sweeps of these boxes, each with the box in which the raw series show it."""
    widest = _MAX_VALUES // len(data.shifts)
    for start, stop in _sweeps(boxes, data):
        first = max(start - series.origin, 0)
        raw = np.ascontiguousarray(series.raw[:, first : stop - series.origin])
        for box in brightest_boxes(raw, series.origin + first, series.n_live, SEARCH_SNR, widest):
            if _is_undispersed(box, series, data):
                yield _extent(box, series), box


def subtract(flash: Flash, series: SubBands, data: Dedisperser, gone: np.ndarray) -> None:
    """Take a flash out of the series, and leave a burst that crosses its streak. `gone` is what was taken before."""
    channels, width = data.channels(flash.low, flash.high), flash.stop - flash.start
    flank = max(width // 2, 16)
    spectra = data.cut_raw(channels, flash.start - flank, width + 2 * flank)
    beside = np.hstack([spectra[:, :flank], spectra[:, -flank:]])
    level = np.nansum(beside, axis=1) / np.maximum(np.isfinite(beside).sum(axis=1), 1)
    weights = series.weights[max(bisect_right(series.starts, (flash.start + flash.stop) // 2) - 1, 0)][channels]
    excess = np.nan_to_num((spectra[:, flank:-flank] - level[:, None]) * weights[:, None], posinf=0, neginf=0)
    excess[gone[np.maximum(data.bands[channels] - flash.low, 0)]] = 0
    length, first = series.raw.shape[1], flash.start - series.origin
    rows = np.maximum(data.bands[channels], 0) * length + first
    for target, starts in ((series.raw, rows), (series.dedispersed, rows - data.shifts[channels])):
        places = np.clip(starts[:, None] + np.arange(width), 0, target.size - 1)
        np.subtract.at(target.reshape(-1), places.ravel(), excess.ravel())


def _sweeps(boxes: list[Box], data: Dedisperser) -> list[list[int]]:
    """The raw samples from which boxes draw, merged. Boxes whose sweep is too short to tell are left out."""
    stretches: list[list[int]] = []
    for box in boxes:
        if data.latest.max() - data.earliest.min() > box.width // 2 + 4:
            context = _CONTEXT + 8 * box.width
            earliest, latest = _shifts(box, data)
            stretches.append([box.start + earliest - context, box.stop + latest + context])
    merged: list[list[int]] = []
    for start, stop in sorted(stretches):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], stop)
        else:
            merged.append([start, stop])
    return merged


def _shifts(box: Box, data: Dedisperser) -> tuple[int, int]:
    return int(data.earliest[box.low : box.high].min()), int(data.latest[box.low : box.high].max())


def _is_undispersed(box: Box, series: SubBands, data: Dedisperser) -> bool:
    earliest, latest = _shifts(box, data)
    if latest - earliest < box.width + 4:
        return False
    rows, start, context = slice(box.low, box.high), box.start - series.origin, 4 * box.width + 32
    raw = series.raw[rows, max(start - context, 0) : start + box.width + context].sum(axis=0)
    as_recorded = series.raw[rows, start : start + box.width].sum() - box.width * np.median(raw)
    first, last = start - latest - box.width, start - earliest + 2 * box.width
    around = series.dedispersed[rows, max(first - context, 0) : last + context].sum(axis=0)
    streak = around[min(context, max(first, 0)) :][: last - first]
    total = np.cumsum(streak - np.median(around), dtype=float)
    swept = (total[box.width :] - total[: -box.width]).max(initial=0)
    return bool(as_recorded > _GAIN * swept)


def _extent(box: Box, series: SubBands) -> Flash:
    """The box with its wings, and with the neighbouring sub-bands that are lit too."""
    start, context = box.start - series.origin, 4 * box.width + 32
    level = np.median(series.raw[:, max(start - context, 0) : start + box.width + context], axis=1)
    excess = series.raw[:, start : start + box.width].sum(axis=1) - box.width * level
    lit = (excess > 2.5 * np.sqrt(series.n_live * box.width)) | (series.n_live == 0)
    low, high = box.low, box.high
    while low > 0 and lit[low - 1]:
        low -= 1
    while high < len(lit) and lit[high]:
        high += 1
    wing = box.width if box.snr > 50 else -(-box.width // 2)
    return Flash(
        low, high, max(box.start - wing, series.origin), min(box.stop + wing, series.origin + series.raw.shape[1])
    )
