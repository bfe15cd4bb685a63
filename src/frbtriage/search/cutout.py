"""The dedispersed surroundings of one burst, with nothing else in them."""

import numpy as np

from frbtriage.core.candidate import Boxcar
from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall
from frbtriage.search.common_mode import remove_common_changes
from frbtriage.search.detections import Detection, Findings
from frbtriage.search.vetting import Pulse

_SIDE_SAMPLES, _SIDE_S, _SIDE_WIDTHS = 192, 0.05, 20  # the least that is kept on either side
_MAX_SAMPLES, _MAX_VALUES = 4096, 2**25


def cut_out(burst: Detection, found: Findings, options: Options, *, mask_flashes: bool = True) -> Waterfall:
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

    flashes = found.series.flashes if mask_flashes else []
    image = data.cut(channels, start, length, factor, flashes)
    remove_common_changes(image, channels, start, factor, 2 * (burst.stop - burst.start), found.series)
    if (stokes := data.cut_stokes(start, length, factor, flashes)) is not None:
        stokes[:, np.isnan(image)] = np.nan
        stokes = recording.merged(stokes)[0]
    image, freq_mhz = recording.merged(image)
    waterfall = Waterfall(
        image,
        freq_mhz,
        data.dt_s * factor,
        name=recording.name,
        dm=data.dm,
        start_s=start * data.dt_s,
        expected_s=peak.centre * data.dt_s,
        boxcar=Boxcar(peak.width * data.dt_s, peak.band_mhz, peak.snr) if peak.band_mhz else None,
        observation=recording.observation,
        stokes=stokes,
        in_jy=recording.in_jy,
        flags=recording.flags,
    ).smeared_in(recording.channel_mhz)
    return waterfall.flagged(Flag.SWEEP_OUTSIDE_FILE) if data.covered(peak.centre) < 0.9 else waterfall


def cut_out_at(
    sample: float, width: float, found: Findings, options: Options, *, mask_flashes: bool = True
) -> Waterfall:
    """The same around a place where there is no burst."""
    width = int(np.clip(width, 1, found.data.n_samples))
    place = Pulse(0, found.data.n_bands, int(sample - width / 2), width, 0.0)
    return cut_out(Detection(place, [place]), found, options, mask_flashes=mask_flashes)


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
