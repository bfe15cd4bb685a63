"""Noticing that a recorder, or a published image, has cut off the top of a burst."""

import numpy as np

_SIGMAS = 4.0


def clipped_samples(data: np.ndarray, valid: np.ndarray, on: slice) -> np.ndarray | None:
    """The samples at their channel's ceiling, if they pile up there during the burst."""
    at_top = (data == data.max(axis=1, keepdims=True, where=valid.all() or valid, initial=-np.inf)) & valid
    if np.count_nonzero(at_top) < np.count_nonzero(at_top.any(axis=1)) + 3:
        return None
    at_top &= np.count_nonzero(at_top, axis=1)[:, None] > 1
    count = np.count_nonzero(at_top, axis=0)
    during = count[on]
    if not _exceeds(during.sum(), (count.sum() - during.sum()) / max(len(count) - len(during), 1) * len(during)):
        return None

    # Whole numbers tie too, but do not pile up: their highest value is no commoner than the next.
    data, ties = np.where(valid, data, -np.inf)[valid.any(axis=1)], []
    for _ in range(2):
        highest = (data == data.max(axis=1, keepdims=True)) & (data > -np.inf)
        ties.append(int(np.maximum(np.count_nonzero(highest, axis=1) - 1, 0).sum()))
        data[highest] = -np.inf
    return at_top if _exceeds(*ties) else None


def _exceeds(count: float, chance: float) -> bool:
    return count >= chance + 3 + _SIGMAS * chance**0.5
