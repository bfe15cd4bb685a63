"""What the paper's networks see of a burst: a filled and padded image, scaled by its maximum."""

import zlib
from dataclasses import dataclass

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.gaps import fill_gaps, pad_with_noise
from frbtriage.prepare import Prepared
from frbtriage.prepare.channels import bin_channels
from frbtriage.prepare.resample import cut_window, regroup_channels

FULL_SIZE = 256
SIZES = (32, 64, 128, 256)
_FILLED_CHANNELS = 1024
_PEAK_SAMPLE = 96
_PAPER_DT_S = 1e-3


@dataclass(frozen=True, eq=False)
class PaperImage:
    """`data` is shaped (frequency, time) and spans the band. `on` is the burst's columns, `sigma` the noise."""

    data: np.ndarray
    start_s: float
    dt_s: float
    on: slice
    sigma: float


def paper_image(waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> PaperImage:
    """256 samples around the burst, averaged down to `shape`. Of `prepared`, only the burst's position is used.

    Data finer than the paper's millisecond are binned as far as the burst needs to fit.
    """
    channels = bin_channels(waterfall, _FILLED_CHANNELS)
    lead = round((prepared.start_s - waterfall.start_s) / waterfall.dt_s)
    extent = prepared.on.stop - prepared.on.start
    factor = max(min(-(-2 * extent // FULL_SIZE), round(_PAPER_DT_S / waterfall.dt_s)), 1)
    peak = lead + prepared.box.start + prepared.box.width // 2
    start = peak // factor - _PEAK_SAMPLE
    first, last = max(start, 0), min(start + FULL_SIZE, channels.data.shape[1] // factor)
    data, valid = (cut_window(part, first * factor, last - first, factor) for part in (channels.data, channels.valid))

    on = np.array([prepared.on.start, prepared.on.stop - 1]) + lead
    off = np.ones(last - first, bool)
    off[max(on[0] // factor - first, 0) : on[1] // factor - first + 1] = False
    off |= np.count_nonzero(off) < 4
    present = valid > 0
    data -= (data @ off / np.maximum(np.count_nonzero(present & off, axis=1), 1)).astype(np.float32)[:, None]

    rng = np.random.default_rng(
        zlib.crc32(np.packbits(data > 0).tobytes())
    )  # the same burst always gets the same noise
    live = np.logical_or.reduce(present, axis=1)
    if not present[live].all():
        holes = ~present & live[:, None]
        data[holes] = rng.normal(0, data[present & off].std() if (present & off).any() else 0, np.count_nonzero(holes))
    if live.any() and not live.all():
        data[~live] = np.nan
        data = fill_gaps(data, rng)

    data = regroup_channels(data, np.ones(len(data), np.float32), shape[0])[0]
    noise, step = data[:, off], FULL_SIZE // shape[1]
    image = cut_window(pad_with_noise(data, start - first, FULL_SIZE, noise, rng), 0, shape[1], step)
    left, right = np.clip((on // factor - start) // step, 0, shape[1] - 1).tolist()
    dt_s = waterfall.dt_s * factor
    return PaperImage(image, waterfall.start_s + start * dt_s, dt_s * step, slice(left, right + 1), float(noise.std()))


def scaled(image: np.ndarray) -> np.ndarray:
    """The network's input: 255 at the maximum."""
    return np.maximum(image * np.float32(255 / max(image.max(), 1e-30)), -3e4)  # examples are kept in half precision
