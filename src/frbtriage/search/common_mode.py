"""The steps and drifts that the whole band shares. Dedispersion spreads them into slopes, which look like signal."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.noise import block_sums, median, robust_sigma, running_median
from frbtriage.search.dedisperse import N_SUB_BANDS
from frbtriage.search.sub_bands import SubBands

_STEP = 8  # pixels of the image for one of the common level
_N_PROBED = 128  # channels enough to see what the whole band does
_MAX_VALUES = 2**24


def remove_common_changes(
    image: np.ndarray, channels: np.ndarray, start: int, factor: int, width: int, series: SubBands
) -> bool:
    """Subtract them from an image that `Dedisperser.cut` gave, and say whether there were any.

    A burst of this `width` is safe only if its sweep is much longer, and otherwise nothing is done.
    """
    data, step = series.data, _STEP * factor
    length = int(data.shifts.max() + image.shape[1] * factor) // step + 2
    probed = data.ascending[:: -(-len(data.shifts) // _N_PROBED)]
    if data.shifts[data.ascending[len(data.shifts) // 2]] < 4 * max(width, 8) or length * len(probed) > _MAX_VALUES:
        return False
    # The sub-bands tell at no cost, but they have lost the slowest changes, so the level comes from the channels.
    if _is_steady(series, start, start + image.shape[1] * factor, step):
        return False
    probe = data.cut_raw(probed, start, length, step)
    known = np.isfinite(probe).mean(axis=0) > 0.1
    probe = probe[:, known]
    if (level := _common_level(probe[np.isfinite(probe).all(axis=1)])) is None:
        return False
    level = np.interp(np.arange(length * _STEP) + 0.5, (np.flatnonzero(known) + 0.5) * _STEP, level / _STEP**0.5)
    windows = sliding_window_view(level.astype(np.float32), image.shape[1])
    image -= windows[data.shifts[channels] // factor] * _white_noise(image)[:, None]
    return True


def _is_steady(series: SubBands, start: int, stop: int, step: int) -> bool:
    live = series.n_live > 0
    window = series.dedispersed[:, max(start - series.origin, 0) : max(stop - series.origin, 0)]
    if window.shape[1] < 16 * step or not live.any():
        return not live.any()
    rows = block_sums(window, step)[live] / series.n_live[live, None] ** 0.5
    return bool(running_median(rows, 8, 1).std(axis=1).mean() < 0.5)  # white noise gives under 0.4


def _common_level(rows: np.ndarray) -> np.ndarray | None:
    """What most of the band does at each time, smoothed and in units of a row's noise, if that is more than noise."""
    noise = _white_noise(rows)
    if rows.shape[1] < 32 or len(rows := rows[noise > 0]) < N_SUB_BANDS // 2:
        return None
    rows = (rows - rows.mean(axis=1, keepdims=True)) / noise[noise > 0, None]
    n_groups = min(len(rows), N_SUB_BANDS)
    members = np.eye(n_groups, dtype=np.float32)[np.arange(len(rows)) * n_groups // len(rows)]
    common = median(rows.T @ (members / members.sum(axis=0)))
    level = running_median(common, 8, 1)
    return level if level.std() > 0.8 * robust_sigma(np.diff(common)) / 2**0.5 else None  # white noise gives 0.4


def _white_noise(rows: np.ndarray) -> np.ndarray:
    """Of each row, from neighbouring samples."""
    steps = np.abs(np.diff(rows, axis=1))
    return np.nansum(steps, axis=1) / np.maximum(np.isfinite(steps).sum(axis=1, dtype=np.float32), 1) / 1.128
