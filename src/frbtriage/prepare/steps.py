"""The steps from a waterfall to a prepared burst, in order."""

from dataclasses import replace

import numpy as np

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import refine
from frbtriage.prepare.channels import Channels, bin_channels
from frbtriage.prepare.coloured_noise import locate_in_coloured_noise
from frbtriage.prepare.find import Box, band_of, sub_bands
from frbtriage.prepare.located import Target
from frbtriage.prepare.normalise import rough_normalise
from frbtriage.prepare.prepared import Prepared
from frbtriage.prepare.white_noise import locate_in_white_noise

_EXTENT_PIXELS = 72  # the most that a burst may span in the network's window
_WIDTH_PIXELS = 12
_KEPT_SNR = 0.7  # a DM at which less than this share is left has sharpened only one part
_SWEEP_PIXELS = 2.5  # smearing leaves no finer detail, and its flat top would pass for components


def prepare(waterfall: Waterfall, *, refine_dm: bool = True, window_ms: float | None = None) -> Prepared:
    """Mask RFI, find the burst, normalise by the samples beside it, refine its DM and choose a time scale.

    Args:
        waterfall: The burst is the pulse at its `expected_s` or, without that, the one that stands out most.
        refine_dm: False holds the waterfall's DM.
        window_ms: The burst is whatever lies in a window this long, centred on `expected_s` or on the brightest pulse.
            Pulses outside it are masked; the rest of the data still gives the baseline and the noise.
    """
    channels = bin_channels(waterfall)
    target = _target(waterfall, channels.freq_mhz, window_ms)
    prepared = _locate(channels, waterfall, target)
    if not refine_dm or prepared.box.snr < BURST_SNR:
        return prepared

    freq_mhz = channels.freq_mhz
    on = prepared.pixels(prepared.on, refine.N_SAMPLES)
    sweep = prepared.scale * refine.residual_sweep(prepared.window(refine.N_SAMPLES), prepared.weight, freq_mhz, on)
    if abs(sweep) < 2:  # whole-sample shifts would blur as much as they sharpen
        return prepared
    delays = sweep * refine.sweep_shape(freq_mhz)
    delays -= delays[prepared.box.channels].mean()  # so that the burst stays where it is
    shifts = refine.sharpest_shifts(prepared.data[:, prepared.on] * prepared.weight[:, None], delays)
    moved = replace(channels, data=shift_channels(channels.data, shifts), valid=shift_channels(channels.valid, shifts))
    dm_offset = sweep * waterfall.dt_s / float(delay_s(1, freq_mhz[0], freq_mhz[-1]))
    if target.expected is not None and not target.window:  # the candidate's time is at the top of the band
        box = replace(prepared.box, start=prepared.kept.start + prepared.box.start)
        target = replace(target, expected=box.centre, box=target.box and box)
    refined = replace(_locate(moved, waterfall, target), dm_offset=dm_offset, shifts=shifts)
    return refined if refined.snr > _KEPT_SNR * prepared.snr else prepared


def _locate(channels: Channels, waterfall: Waterfall, target: Target) -> Prepared:
    rough, weight = rough_normalise(channels)
    found, holds = locate_in_white_noise(channels, rough, weight, target)
    if not holds:
        found = locate_in_coloured_noise(channels, rough, weight, target, found)
    box, on = found.box, found.on
    smearing_s, sweep = _smearing(waterfall, channels.freq_mhz, box)
    return Prepared(
        **vars(found) | {"gain": found.gain * channels.gain},
        freq_mhz=channels.freq_mhz,
        dt_s=waterfall.dt_s,
        start_s=waterfall.start_s + found.kept.start * waterfall.dt_s,
        dm_offset=0.0,
        shifts=np.zeros(len(weight), int),
        scale=max(-((on.start - on.stop) // _EXTENT_PIXELS), box.width // _WIDTH_PIXELS, int(sweep / _SWEEP_PIXELS)),
        rows=np.where(found.weight[channels.rows] > 0, channels.rows, -1),
        binned=channels.data[:, found.kept],
        smearing_s=smearing_s,
    )


def _target(waterfall: Waterfall, freq_mhz: np.ndarray, window_ms: float | None) -> Target:
    if window_ms is not None and not 0 < window_ms < np.inf:
        raise InputError(f"expected a `window_ms` above zero, found {window_ms:g}")
    dt_s, n_samples = waterfall.dt_s, waterfall.data.shape[1]
    expected = None if waterfall.expected_s is None else (waterfall.expected_s - waterfall.start_s) / dt_s
    if expected is not None and not -n_samples < expected < 2 * n_samples:  # a time on another clock says nothing
        expected = None
    if window_ms is not None:
        return Target(dt_s, expected, max(round(window_ms * 1e-3 / dt_s), 1))
    if (found := waterfall.boxcar) is None or expected is None:
        return Target(dt_s, expected, None)
    width = int(np.clip(round(found.width_s / dt_s), 1, n_samples))
    start = int(np.clip(round(expected - (width - 1) / 2), 0, n_samples - width))
    low, high = np.interp(found.band_mhz, freq_mhz, np.arange(len(freq_mhz)))
    limits = sub_bands(len(freq_mhz)).limits[band_of(slice(round(low), round(high) + 1), len(freq_mhz))]
    return Target(dt_s, expected, None, Box(slice(*limits.tolist()), start, width, found.snr))


def _smearing(waterfall: Waterfall, freq_mhz: np.ndarray, box: Box) -> tuple[float | None, float]:
    """The smearing in seconds at the lowest of `freq_mhz`, and in samples at the burst.

    A burst far shorter than that shows that the data were dedispersed more finely than the file says.
    """
    if waterfall.smearing_s is None:
        return None, 0
    lowest_s = waterfall.smearing_s * float(waterfall.freq_mhz[0] / freq_mhz[0]) ** 3
    sweep = lowest_s / waterfall.dt_s * float(freq_mhz[0] / freq_mhz[box.channels].mean()) ** 3
    return (lowest_s, sweep) if sweep < 1.7 * box.width + 2 else (None, 0)
