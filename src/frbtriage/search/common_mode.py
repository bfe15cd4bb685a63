"""The steps and drifts that the whole band shares. Dedispersion spreads them into slopes, which look like signal."""

import numpy as np

from frbtriage.core.noise import median, robust_sigma, running_median
from frbtriage.search.dedisperse import N_SUB_BANDS, Dedisperser

_N_PROBED = 128  # channels enough to see what the whole band does
_MAX_VALUES = 2**24


def remove_common_changes(
    image: np.ndarray, channels: np.ndarray, data: Dedisperser, start: int, factor: int, width: int
) -> bool:
    """Subtract them from what `data.cut` gave, and say whether there were any.

    A burst of this `width` is safe only if its sweep is much longer, and otherwise nothing is done.
    """
    if np.median(data.shifts) < 4 * max(width, 8):
        return False
    step = 8 * factor
    probed = data.ascending[:: -(-len(data.shifts) // _N_PROBED)]
    length = int(data.shifts.max() + image.shape[1] * factor) // step + 2
    if length < 32 or length * len(probed) > _MAX_VALUES:
        return False
    probe = data.cut_raw(probed, start, length, step)
    known = np.isfinite(probe).mean(axis=0) > 0.1
    probe = probe[:, known]
    probe = probe[np.isfinite(probe).all(axis=1)]
    if known.sum() < 32 or len(probe := probe[(noise := _noise(probe)) > 0]) < N_SUB_BANDS // 2:
        return False
    probe = (probe - probe.mean(axis=1, keepdims=True)) / noise[noise > 0, None]
    groups = np.array([group.mean(axis=0) for group in np.array_split(probe, min(len(probe), N_SUB_BANDS))])
    common = median(groups.T)
    level = running_median(common, 8, 1)
    if level.std() < 0.8 * robust_sigma(np.diff(common)) / 2**0.5:  # white noise gives 0.4
        return False
    times = (np.flatnonzero(known) + 0.5) * step
    level = np.interp(np.arange(length * 8) * factor + factor / 2, times, level / 8**0.5).astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(level, image.shape[1])
    image -= windows[np.maximum(data.shifts[channels], 0) // factor] * _noise(image)[:, None]
    return True


def _noise(image: np.ndarray) -> np.ndarray:
    """Each channel's white noise, from neighbouring samples."""
    steps = np.abs(np.diff(image, axis=1))
    return np.nansum(steps, axis=1) / np.maximum(np.isfinite(steps).sum(axis=1, dtype=np.float32), 1) / 1.128
