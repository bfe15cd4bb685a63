"""The cold-plasma delay, in the convention of the CHIME catalogues and of pulsar software."""

import numpy as np
from numpy.typing import ArrayLike

DISPERSION_CONSTANT = 1 / 2.41e-4  # s MHz^2 per pc cm^-3


def delay_s(dm: float, freq_mhz: ArrayLike, ref_freq_mhz: float) -> np.ndarray:
    """How much later than at `ref_freq_mhz` a pulse arrives at each frequency."""
    return DISPERSION_CONSTANT * dm * (np.asarray(freq_mhz, dtype=float) ** -2 - ref_freq_mhz**-2)


def smearing_s(dm: float, freq_mhz: ArrayLike, channel_mhz: float) -> np.ndarray:
    """The sweep across a channel at each frequency, which shifting whole channels cannot remove."""
    return np.abs(2 * DISPERSION_CONSTANT * dm * channel_mhz * np.asarray(freq_mhz, dtype=float) ** -3)


def shift_channels(data: np.ndarray, shifts: np.ndarray, *, fill: float = 0, wrap: bool = False) -> np.ndarray:
    """Move each channel of (..., frequency, time) data earlier by its whole number of samples.

    Where nothing was recorded the result holds `fill`, unless the data are folded and so `wrap` round.
    """
    n_samples = data.shape[-1]
    if wrap:
        padded, starts = np.concatenate([data, data], axis=-1), shifts % n_samples
    else:
        before, after = (int(np.clip(reach, 0, n_samples)) for reach in (-shifts.min(), shifts.max()))
        padded = np.full((*data.shape[:-1], before + n_samples + after), fill, data.dtype)
        padded[..., before : before + n_samples] = data
        starts = before + np.clip(shifts, -before, after)
    windows = np.lib.stride_tricks.sliding_window_view(padded, n_samples, axis=-1)
    return windows[..., np.arange(len(shifts)), starts.astype(int), :]
