"""Correcting a slightly wrong DM, without straightening a drifting burst."""

from functools import lru_cache

import numpy as np

from frbtriage.prepare.resample import regroup_channels

N_BANDS = 32
N_SAMPLES = 128
_N_HARMONICS = 48
_SWEEPS = 1.5 * np.sinh(np.linspace(-5.2, 5.2, 105))  # samples across the band: fine near zero, up to 136
_HARMONICS = np.arange(1, _N_HARMONICS + 1)
_SMOOTH = np.exp(-0.5 * ((_HARMONICS[:, None] - _HARMONICS) / (1 + _HARMONICS / 6)) ** 2)
_SMOOTH /= _SMOOTH.sum(axis=0)


_smoothing = lru_cache(np.hanning)


def sweep_shape(freq_mhz: np.ndarray) -> np.ndarray:
    """The dispersive delay of each channel, from 1 at the bottom of the band to 0 at the top."""
    delay = freq_mhz**-2
    return (delay - delay[-1]) / (delay[0] - delay[-1])


@lru_cache(maxsize=16)
def _phases(n_bands: int, band_ratio: float) -> np.ndarray:
    centres = 1 + (band_ratio - 1) * (np.arange(n_bands) + 0.5) / n_bands
    shape = sweep_shape(np.concatenate([[1], centres, [band_ratio]]))[1:-1]
    angle = (2 * np.pi / N_SAMPLES * _HARMONICS[:, None, None] * _SWEEPS[:, None] * shape).astype(np.float32)
    return np.cos(angle) + np.complex64(1j) * np.sin(angle)


def residual_sweep(window: np.ndarray, weight: np.ndarray, freq_mhz: np.ndarray, on: slice) -> float:
    """The delay across the band, in samples, that is clearly left in a window of `N_SAMPLES`; else 0.

    The trial that gives the highest S/N would stack the sub-bursts of a drifting burst. This takes the one that makes
    the profile sharpest, as far as the data show sharp structure (after Hessels et al. 2019), and keeps it only when
    it sharpens the profile by far more than noise or drift does.
    """
    n_bands = min(N_BANDS, len(window))
    margin = 2 + (on.stop - on.start) // 2
    start, stop = max(on.start - margin, 0), min(on.stop + margin, N_SAMPLES)
    bands, _ = regroup_channels(window[:, start:stop], weight, n_bands)
    fluence = np.maximum(np.convolve(bands.sum(axis=1), _smoothing(min(7, n_bands)), "same"), 0)
    if not fluence.any():
        return 0.0
    lit = np.minimum(fluence / fluence.max() * 2, 1) + 0.1
    lit /= np.sqrt(lit @ lit * (stop - start))

    harmonics = np.fft.rfft(bands * lit.astype(np.float32)[:, None], N_SAMPLES)[:, 1 : _N_HARMONICS + 1]
    phases = _phases(n_bands, max(round(float(freq_mhz[-1] / freq_mhz[0]), 2), 1.01))
    coherent = np.abs(np.matmul(phases, np.ascontiguousarray(harmonics.T)[:, :, None])[:, :, 0]) ** 2  # noise gives 1
    signal = np.maximum(coherent.max(axis=1) @ _SMOOTH - 4, 0)
    emphasis = _HARMONICS**2 * signal / (signal + 12)
    if not emphasis.any():
        return 0.0
    emphasis /= emphasis.sum()
    sharpness = emphasis @ coherent - 1
    best, unmoved = int(sharpness.argmax()), max(float(sharpness[len(_SWEEPS) // 2]), 0)
    independent = (stop - start) / N_SAMPLES / (emphasis @ emphasis)
    gain = (sharpness[best] - unmoved) * max(independent, 1)
    return float(_SWEEPS[best]) if gain > 14 and sharpness[best] > 1.5 * unmoved else 0.0


def sharpest_shifts(burst: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """Whole samples for `delays`, rounded so that a brief pulse falls into one sample, and not by turns into two."""
    trials = np.rint(delays + np.array([0, -0.25, 0.25, 0.5])[:, None]).astype(int)
    places = np.arange(burst.shape[1]) - trials[..., None] + trials.max()
    return trials[np.argmax([np.square(np.bincount(one.ravel(), burst.ravel())).sum() for one in places])]
