"""Searching a recording from end to end, in spans that are independent and of bounded memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.thresholds import BURST_SNR, SEARCH_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.prepare.neighbours import are_two_bursts
from frbtriage.search.boxcars import brightest_boxes, halved
from frbtriage.search.cutout import cut_out, cut_out_at
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.detections import Detection, Findings
from frbtriage.search.peak import brightness
from frbtriage.search.readings import best_reading, dedispersers
from frbtriage.search.stretch import MAX_MARGIN, check_sweep, search_around, search_stretch
from frbtriage.search.sub_bands import SubBands

_MAX_SPAN = 2**19  # samples
_SHORT_S = 30
_MIN_SPAN_VALUES = 2**24
_MOST_WITNESSES = 16  # spans that are searched to learn whether a file is dedispersed already


def spans(recording: Recording, options: Options) -> list[tuple[float, float]]:
    data = dedispersers(recording, options)[0]
    check_sweep(data, 0)
    overlap = 2 * _margin(data) + int(np.ptp(data.shifts))
    length = min(max(20 * overlap, _MIN_SPAN_VALUES // len(data.shifts)), _MAX_SPAN)
    starts = range(0, max(data.n_samples - length // 4, 1), length)  # they stay where they are if the recording grows
    return list(pairwise([*(start * data.dt_s for start in starts), recording.duration_s]))


def every_burst(recording: Recording, options: Options, span: tuple[float, float]) -> Iterator[Waterfall]:
    found = _search(recording, options, span)
    bursts, data = _listed(found, options), found.data
    start, stop = (_seam(data, edge_s, bursts, options) for edge_s in span)
    for burst in bursts:
        if start <= burst.peak.centre < stop:
            yield cut_out(burst, found, options)


def brightest(recording: Recording, options: Options) -> Waterfall:
    """The brightest burst, or else a quiet stretch."""

    def best_of(span: tuple[float, float], least: float) -> tuple[float, Waterfall] | None:
        found = _search(recording, options, span)
        burst = _brightest(found, options)
        return (burst.peak.snr, cut_out(burst, found, options)) if burst and burst.peak.snr > least else None

    best = None
    for span in spans(recording, options):
        best = best_of(span, best[0] if best else 0) or best
    return best[1] if best else quiet(recording, options)


def quiet(recording: Recording, options: Options) -> Waterfall:
    """The faintest of four stretches, so that what the search turned down as RFI does not come back as a burst."""
    data = dedispersers(recording, options)[0]
    length = max(data.n_samples - data.shifts.max(), data.n_samples / 10)
    stretches = (
        cut_out_at(sample, 1, search_around(data, sample, 0, 1), options) for sample in length * np.arange(1, 5) / 5
    )
    flags, message = (*recording.flags, Flag.NO_BURST_FOUND), _undispersed(data) if data.dm else ""
    return replace(min(stretches, key=brightness), expected_s=None, flags=flags, message=message)


def _undispersed(data: Dedisperser) -> str:
    """A short file whose one pulse is undispersed may well be a cut-out that has been dedispersed."""
    if data.n_samples > min(_SHORT_S / data.dt_s, _MAX_SPAN):
        return ""
    series = SubBands(data, 0, data.n_samples)
    raw = np.ascontiguousarray(series.raw(0, data.n_samples))
    boxes = brightest_boxes(halved(raw), 0, series.n_live, 10, data.widest // 8)
    boxes = [box for box in boxes if 4 * (box.high - box.low) >= data.n_bands]
    if not boxes or any(are_two_bursts((box.centre - boxes[0].centre) * data.dt_s, 0) for box in boxes):
        return ""
    return (
        f"no burst at DM {data.dm:g}, but an undispersed pulse of S/N {boxes[0].snr:.0f} at "
        f"{boxes[0].centre * data.dt_s:.3f} s: RFI, unless the file is dedispersed already, for which give `dm` as 0"
    )


def _margin(data: Dedisperser) -> int:
    """How many samples are searched beyond each end of a span, so that its widest bursts have their baseline."""
    return int(np.clip(6 * data.widest, 512, MAX_MARGIN))


def _threshold(options: Options) -> float:
    return options.min_snr or SEARCH_SNR


def _search(recording: Recording, options: Options, span: tuple[float, float]) -> Findings:
    readings = dedispersers(recording, options)
    found = _search_readings(readings, options, span)
    if found.data.recording.dm != recording.dm and _is_swept_somewhere(recording, options):  # so this one is RFI
        return _search_readings([one for one in readings if one.recording.dm == recording.dm], options, span)
    return found


def _search_readings(readings: list[Dedisperser], options: Options, span: tuple[float, float]) -> Findings:
    def search(data: Dedisperser) -> Findings:
        start = round(span[0] / data.dt_s) - _margin(data) if span[0] > 0 else -int(data.shifts.max())
        return search_stretch(data, start, round(span[1] / data.dt_s) + _margin(data), _faintest(options))

    return best_reading(readings, search, partial(_brightest, options=options))


@lru_cache(maxsize=4)
def _is_swept_somewhere(recording: Recording, options: Options) -> bool:
    """Whether a burst in any part of a long file shows that it is not dedispersed, whatever its header allows."""
    every = spans(recording, options)
    for span in every[:: -(-len(every) // _MOST_WITNESSES)] if len(every) > 1 else ():
        found = _search_readings(dedispersers(recording, options), options, span)
        clear = (burst.peak.is_swept and burst.peak.snr > 1.5 * SEARCH_SNR for burst in found.bursts)
        if found.data.recording.dm == recording.dm and any(clear):
            return True
    return False


def _faintest(options: Options) -> float:
    """Pulses too faint for a row still count as a burst's parts, and as neighbours to be kept out of its cut-out."""
    return min(_threshold(options), BURST_SNR)


def _listed(found: Findings, options: Options) -> list[Detection]:
    return [burst for burst in found.bursts if burst.peak.snr >= _threshold(options)]


def _brightest(found: Findings, options: Options) -> Detection | None:
    return max(_listed(found, options), key=lambda burst: burst.peak.snr, default=None)


def _seam(data: Dedisperser, edge_s: float, bursts: list[Detection], options: Options) -> float:
    """The sample at which one span hands over to the next: the one near their edge that is furthest from any burst.

    Two spans can place a burst a little differently. Both repeat the same small search here, and so agree.
    """
    if not 0 < edge_s < data.recording.duration_s:
        return np.inf if edge_s > 0 else -np.inf
    edge, reach = round(edge_s / data.dt_s), _margin(data) // 3
    if all(burst.stop < edge - 2 * reach or burst.start > edge + 2 * reach for burst in bursts):
        return edge
    near = search_stretch(data, edge - 3 * reach, edge + 3 * reach, _faintest(options)).bursts
    places = np.linspace(edge - reach, edge + reach, 129)
    clear = [np.maximum(burst.start - places, places - burst.stop) for burst in near]
    return float(places[np.min(clear, axis=0).argmax()]) if clear else edge
