"""Levelling raw spectra, and finding the interference that only undedispersed data show."""

from collections.abc import Iterable, Iterator

import numpy as np

_IMPULSE_SIGMA = 4.5
_N_BANDS = 16
_N_PROBED = 256  # channels enough to see what the whole band does
_RUNNING = 128


def standardise(block: np.ndarray) -> np.ndarray:
    """Give each channel of a (time, channel) block zero mean and unit variance, in place, and say which are live.

    Masked samples become zero. Interference counts towards its own channel's variance, which caps it.
    """
    mean = block.mean(axis=0)
    counts: int | np.ndarray = len(block)
    if np.isfinite(mean).all():
        block -= mean
    else:
        masked = ~np.isfinite(block)
        np.copyto(block, 0, where=masked)
        counts = np.maximum(len(block) - masked.sum(axis=0, dtype=np.float32), 1)
        mean = block.sum(axis=0) / counts
        block -= mean
        np.copyto(block, 0, where=masked)
    unit = float(np.abs(block[:: max(len(block) // 4, 1)]).mean())
    if unit and not 1e-12 < unit < 1e12:  # the squares would not fit in single precision
        block /= unit
    variance = np.einsum("ij,ij->j", block, block) / counts
    # In a constant channel, rounding leaves the same small value everywhere.
    live = (variance > 1.01 * (block.sum(axis=0) / counts) ** 2) & np.isfinite(variance)
    block *= np.where(live, variance**-0.5, 0)
    if not np.isfinite(variance).all():
        block[:, ~live] = 0
    return live


def means_of_eight(series: np.ndarray) -> np.ndarray:
    """Each row, averaged eight samples at a time."""
    return series[:, : series.shape[1] // 8 * 8].reshape(len(series), -1, 8) @ np.full(8, 1 / 8, np.float32)


def running_median(series: np.ndarray, length: int) -> np.ndarray:
    """Each row's level over about `length` samples. Unlike a mean, it follows a step and ignores a pulse."""
    half = length // 16
    means = np.pad(means_of_eight(series), ((0, 0), (half, half + 1)), mode="reflect")
    medians = np.sort(np.lib.stride_tricks.sliding_window_view(means, 2 * half + 1, axis=1), axis=2)[:, :, half]
    return np.repeat(medians, 8, axis=1)[:, : series.shape[1]]


def mask_impulses(block: np.ndarray) -> None:
    """Mask the spectra in which most of the band jumps at once, which a well-dispersed burst cannot cause."""
    probe = block[:, :: -(-block.shape[1] // _N_PROBED)].copy()
    live = standardise(probe)
    probe = probe if live.all() else probe[:, live]
    if probe.shape[1] < _N_BANDS // 2 or len(block) < 32:
        return
    common = _common(probe)
    # Against a running level, so that a step or a slow drift neither counts nor hides what does.
    jump = np.abs(common - running_median(common[None], _RUNNING)[0])
    if (held := np.sort(jump[common != 0])).size:
        # With few bits and channels the median takes few values, and so shows less spread than it has.
        least = 1.25 / probe.shape[1] ** 0.5
        block[jump > _IMPULSE_SIGMA * max(held[len(held) * 9 // 10] / 1.645, least)] = np.nan


def _common(levelled: np.ndarray) -> np.ndarray:
    """What most of the band does at each time: the median of its sub-bands' means."""
    n_channels, n_bands = levelled.shape[1], min(levelled.shape[1], _N_BANDS)
    members = np.eye(n_bands, dtype=np.float32)[np.arange(n_channels) * n_bands // n_channels]
    return np.sort(levelled @ (members / members.sum(axis=0)), axis=1)[:, n_bands // 2]


def without_common_changes(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Blocks with impulses masked, and less the steps and drifts that the whole band shares.

    Dedispersion would spread these into slopes and streaks that no longer look like interference.
    """
    probed = np.empty(0, int)
    for block in blocks:
        mask_impulses(block)
        if probed.size < _N_BANDS // 2 and len(whole := block[np.isfinite(block).any(axis=1)][:256]) >= 32:
            mean, noise = whole.mean(axis=0), np.nan_to_num(np.abs(np.diff(whole, axis=0)).mean(axis=0), posinf=0)
            probed = np.flatnonzero(noise)[:: -(-len(noise) // _N_PROBED)]
        if probed.size >= _N_BANDS // 2 and len(block) >= 8:
            common = _common((block[:, probed] - mean[probed]) / noise[probed])
            if (known := np.flatnonzero(np.isfinite(common))).size:
                common = np.interp(np.arange(len(block)), known, common[known]).astype(np.float32)
                block -= running_median(common[None], _RUNNING).T * noise
        yield block
