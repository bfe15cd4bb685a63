"""The dedispersed surroundings of one burst, with nothing else in them."""

import numpy as np

from frbtriage.core.candidate import Boxcar
from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.thresholds import SEARCH_SNR
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall
from frbtriage.search.boxcars import Box
from frbtriage.search.common_mode import remove_common_level
from frbtriage.search.detections import Detection, Findings
from frbtriage.search.pulses import NARROW_BAND, Pulse, mask_rfi

_SIDE_SAMPLES, _SIDE_S, _SIDE_WIDTHS = 192, 0.05, 20  # the least that is kept on either side
_MAX_SAMPLES, _MAX_VALUES = 4096, 2**25


def cut_out(burst: Detection, found: Findings, options: Options, *, clean: bool = True) -> Waterfall:
    """All the channels around a burst, up to its neighbours. It is binned in time only if too wide to fit."""
    data, peak = found.data, burst.peak
    recording, channels = data.recording, np.arange(len(data.shifts))
    most = int(np.clip(_MAX_VALUES // len(channels), 256, _MAX_SAMPLES))
    asked = (options.window_ms or 0) * 1e-3 / data.dt_s
    factor = int(max(burst.stop - burst.start + 24 * peak.width, min(asked, data.n_samples)) // most) + 1
    side = max(_SIDE_SAMPLES * factor, _SIDE_S / data.dt_s, _SIDE_WIDTHS * peak.width, asked / 2)
    side = int(min(side, (most * factor - (burst.stop - burst.start)) // 2))
    start, stop = _limits(burst, found, side)
    length = max((stop - start) // factor, MIN_SAMPLES)

    flashes = found.series.flashes if clean else []
    image = data.cut(channels, start, length, factor, flashes)
    if clean:
        spared = _surroundings(burst, data.n_bands)
        remove_common_level(image, channels, start, factor, peak.width, found.series, spared)
        if foreign := [rfi for rfi in found.rfi if rfi.lit and _is_foreign(rfi, burst, spared)]:
            ascending = image[data.ascending]
            mask_rfi(ascending, 0, start, factor, foreign)
            image[data.ascending] = ascending
    if (stokes := data.cut_stokes(start, length, factor, flashes)) is not None:
        stokes[:, np.isnan(image)] = np.nan
        stokes = recording.merged(stokes)[0]
    image, freq_mhz = recording.merged(image)
    lit_mhz = recording.freq_mhz[data.ascending[peak.lit.start : peak.lit.stop]].tolist()
    waterfall = Waterfall(
        image,
        freq_mhz,
        data.dt_s * factor,
        name=recording.name,
        dm=data.dm,
        start_s=start * data.dt_s,
        expected_s=peak.centre * data.dt_s,
        boxcar=Boxcar(peak.width * data.dt_s, (lit_mhz[0], lit_mhz[-1]), peak.snr) if lit_mhz else None,
        observation=recording.observation,
        stokes=stokes,
        in_jy=recording.in_jy,
        flags=recording.flags,
    ).smeared_in(recording.channel_mhz)
    return waterfall.flagged(Flag.SWEEP_OUTSIDE_FILE) if data.covered(peak.centre) < 0.9 else waterfall


def cut_out_at(sample: float, width: float, found: Findings, options: Options, *, clean: bool = True) -> Waterfall:
    """The same around a place where there is no burst."""
    width = int(np.clip(width, 1, found.data.n_samples))
    place = Pulse(0, found.data.n_bands, int(sample - width / 2), width, 0.0)
    return cut_out(Detection(place, [place]), found, options, clean=clean)


def _surroundings(burst: Detection, n_bands: int) -> Box:
    """What may belong to a burst: the brighter it is, the further its wings and its tail show."""
    peak = burst.peak
    brightness = np.log(max(peak.snr / SEARCH_SNR, 1))
    width = peak.width / 3 if peak.drifts else peak.width  # of one sub-burst
    start = burst.start - int((0.5 + brightness / 3) * width) - 2
    stop = burst.stop + int((0.5 + 1.5 * brightness) * width) + 2
    beside = 2 + int(2 * brightness)
    low, high = min(part.low for part in burst.parts) - beside, max(part.high for part in burst.parts) + beside
    return Box(max(low, 0), min(high, n_bands), start, stop - start, peak.snr)


def _is_foreign(rfi: Pulse, burst: Detection, spared: Box) -> bool:
    """Whether what the vetting turned down can be neither a scintle nor a faint part of the burst."""
    is_beside = (
        rfi.rfi == NARROW_BAND and rfi.snr < burst.peak.snr / 2 and rfi.start < spared.stop and spared.start < rfi.stop
    )
    return not is_beside and not any(rfi.coincides_with(part) for part in burst.parts) and not _hides(rfi, burst.peak)


def _hides(rfi: Pulse, peak: Pulse) -> bool:
    return peak.lies_in_band_of(rfi) and abs(rfi.centre - peak.centre) < rfi.width > peak.width / 4


def _limits(burst: Detection, found: Findings, side: int) -> tuple[int, int]:
    """Where the window starts and stops: short of the next burst, and of the samples that no channel has."""
    data = found.data
    start = max(burst.start - side, min(burst.start - side // 4, 0), -int(data.shifts.max()))
    stop = min(burst.stop + side, data.n_samples)
    for other in found.bursts:
        margin = 4 * other.peak.width + 4
        if other.stop <= burst.start:
            start = max(start, other.stop + min(2 * margin, (burst.start - other.stop) // 2))  # longer, for its tail
        elif other.start >= burst.stop:
            stop = min(stop, other.start - min(margin, (other.start - burst.stop) // 2))
    return start, stop
