"""The filling of masked channels and the padding with noise of Frabjous, section 5.1."""

import numpy as np

_REACH = 1.5  # in widths of the gap, on either side


def fill_gaps(data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A copy of (frequency, time) `data` in which each run of wholly NaN channels is filled from its neighbours.

    At each time, values are drawn with replacement from the live channels within 1.5 gap widths, leaving out those
    more than one median absolute deviation from their median. Other channels must hold no NaN.
    """
    filled = data.copy()
    masked = np.isnan(data[:, 0])
    live = np.flatnonzero(~masked)
    starts, stops = np.flatnonzero(np.diff(masked, prepend=False, append=False)).reshape(-1, 2).T
    reach = np.ceil(_REACH * (stops - starts)).astype(int)
    first, last = np.searchsorted(live, starts - reach), np.searchsorted(live, stops + reach)
    shapes = np.column_stack([stops - starts, last - first])

    # Gaps of one width, with as many neighbours, are filled together. Arrays are (gap, time, channel).
    for width, n_near in np.unique(shapes, axis=0):
        alike = np.flatnonzero((shapes == (width, n_near)).all(axis=1))
        near = np.sort(data[live[first[alike, None] + np.arange(n_near)]].transpose(0, 2, 1), axis=2)
        offset = near - _middle(near)
        limit = _middle(np.sort(np.abs(offset), axis=2))
        # In sorted order the values that are kept lie side by side.
        n_below = np.count_nonzero(offset < -limit, axis=2, keepdims=True)
        n_kept = np.count_nonzero(offset <= limit, axis=2, keepdims=True) - n_below
        chosen = n_below + (rng.random((*near.shape[:2], width)) * n_kept).astype(int)
        filled[starts[alike, None] + np.arange(width)] = np.take_along_axis(near, chosen, axis=2).transpose(0, 2, 1)
    return filled


def _middle(ordered: np.ndarray) -> np.ndarray:
    size = ordered.shape[-1]
    return (ordered[..., (size - 1) // 2, None] + ordered[..., size // 2, None]) / 2


def pad_with_noise(
    data: np.ndarray, start: int, n_samples: int, noise: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """`n_samples` of `data` from `start` on. Past its ends lies Gaussian noise with the mean and spread of `noise`."""
    first, last = max(start, 0), min(start + n_samples, data.shape[1])
    padding = rng.standard_normal((len(data), n_samples - (last - first)), np.float32) * noise.std() + noise.mean()
    return np.hstack([padding[:, : first - start], data[:, first:last], padding[:, first - start :]])
