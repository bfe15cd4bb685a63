"""Levelling raw spectra, and finding the interference that only undedispersed data show."""

import numpy as np

_IMPULSE_SIGMA = 4.5
_N_BANDS = 16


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


def mask_impulses(block: np.ndarray) -> None:
    """Mask the spectra in which most of the band jumps at once, which a well-dispersed burst cannot cause."""
    probe = block[:, :: -(-block.shape[1] // 512)].copy()
    probe = probe[:, standardise(probe)]
    if probe.shape[1] < _N_BANDS // 2 or len(block) < 32:
        return
    edges = np.unique(np.arange(_N_BANDS) * probe.shape[1] // _N_BANDS)
    common = np.sort(np.add.reduceat(probe, edges, axis=1), axis=1)[:, len(edges) // 2]
    held = np.sort(common[common != 0])
    if held.size:
        low, middle, high = held[np.arange(1, 4) * len(held) // 4]
        block[np.abs(common - middle) > _IMPULSE_SIGMA * (high - low) / 1.349] = np.nan
