"""The burst that a list or a user promises at a time and DM, or an account of what is there in its place."""

from dataclasses import replace

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.thresholds import SEARCH_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.plumbing.errors import InputError
from frbtriage.search.align import TIME_TOLERANCE_S
from frbtriage.search.cutout import cut_out, cut_out_at
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.detections import Detection, Findings
from frbtriage.search.other_dms import MAX_SAMPLES, best_sweep
from frbtriage.search.readings import best_reading, dedispersers
from frbtriage.search.stretch import MAX_MARGIN, check_sweep, search_around

_MAX_REACH = 2**19  # samples


def burst_at(recording: Recording, time_s: float, options: Options) -> Waterfall:
    """The burst nearest `time_s`, or the brightest within `options.time_error_s` of it."""
    error_s = options.time_error_s or 0
    if time_s - error_s > recording.duration_s:
        raise InputError(f"the time {time_s:g} s is outside the file, which lasts {recording.duration_s:.6g} s")
    readings = dedispersers(recording, options)
    check_sweep(min(readings, key=lambda data: data.shifts.max()), max(time_s - error_s, 0))
    if min(error_s, recording.duration_s) / readings[0].dt_s > _MAX_REACH:
        raise InputError(f"`time_error_s` of {error_s:g} s is over {_MAX_REACH} samples; search without `time_s`")

    def distance_s(start: int, stop: int, data: Dedisperser) -> float:
        return max(start * data.dt_s - time_s, time_s - stop * data.dt_s, error_s) - error_s

    def choose(found: Findings) -> Detection | None:
        def rank(burst: Detection) -> tuple[float, float]:
            return distance_s(burst.start, burst.stop, found.data), -burst.peak.snr

        return min((burst for burst in found.bursts if rank(burst)[0] <= TIME_TOLERANCE_S), key=rank, default=None)

    def search(data: Dedisperser) -> Findings:
        tolerance = min(TIME_TOLERANCE_S / data.dt_s, MAX_MARGIN)
        sample, reach = time_s / data.dt_s, tolerance + error_s / data.dt_s
        width = max((options.width_s or 0) / data.dt_s, tolerance / 12)
        found = search_around(data, sample, reach, width)
        if (burst := choose(found)) is None or burst.peak.width > max(width, 16):
            return search_around(data, sample, reach, max(width, data.widest / 2))
        return found

    found = best_reading(readings, search, choose, is_promised=True)
    data, burst = found.data, choose(found)
    rfi = [one for one in found.rfi if distance_s(one.start, one.stop, data) <= TIME_TOLERANCE_S]
    culprit = max(rfi, key=lambda pulse: pulse.snr, default=None)
    if burst is not None and (culprit is None or burst.peak.is_swept or burst.peak.snr >= SEARCH_SNR):
        return cut_out(burst, found, options)

    promised = f"no burst at {time_s:.3f} s and DM {data.dm:g}"
    if culprit is not None:
        waterfall = cut_out_at(culprit.centre, culprit.width, found, options, clean=False)
        seen = f"a signal of S/N {culprit.snr:.0f} there is {culprit.rfi}"
        return replace(waterfall, message=f"{promised}: {seen}").flagged(Flag.RFI)
    sample = min(time_s / data.dt_s, data.n_samples - 1)
    waterfall = cut_out_at(sample, (options.width_s or 0) / data.dt_s, found, options)
    return replace(waterfall, message=f"{promised}: {_nearby(found, sample)}").flagged(Flag.NO_BURST_FOUND)


def _nearby(found: Findings, sample: float) -> str:
    data = found.data
    if bursts := [burst.peak for burst in found.bursts if burst.peak.snr >= SEARCH_SNR]:
        peak = min(bursts, key=lambda pulse: abs(pulse.centre - sample))
        return f"the nearest at that DM is at {peak.centre * data.dt_s:.3f} s, with S/N {peak.snr:.0f}"
    sweep = int(np.ptp(data.shifts))
    start = max(int(sample) - sweep - 256, 0)
    length = min(int(sample) + 3 * sweep + 256, data.n_samples) - start
    factor = length // MAX_SAMPLES + 1
    image = data.cut_raw(data.ascending, start, length // factor, factor)
    if other := best_sweep(image, data.recording.freq_mhz[data.ascending], data.dt_s * factor):
        time_s, dm = start * data.dt_s + other.time_s, data.recording.dm + other.dm
        return f"there is a pulse of S/N {other.snr:.0f} at {time_s:.3f} s near DM {dm:.0f}"
    return "only noise was found near it"
