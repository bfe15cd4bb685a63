"""Pulse shapes beyond the Gaussian: heavy-tailed, flat-topped, skewed, and those of real bursts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import fftconvolve

from frbtriage.core.burst import Burst
from frbtriage.plumbing.errors import InputError
from frbtriage.simulate.draws import log_uniform, pick

_FWHM = 2.355  # in sigmas
_MIN_SNR = 15.0


@dataclass(frozen=True, eq=False)
class Profile:
    """A real pulse: its heights at lags from its peak, which are in units of its FWHM."""

    lags: np.ndarray
    heights: np.ndarray
    snr: float


@lru_cache(maxsize=4)
def read_profiles(path: Path) -> tuple[Profile, ...]:
    """The bright ones among the band-summed profiles of single pulses in an npz file, one array for each."""
    try:
        with np.load(path) as stored:
            found = [_cut_out(np.asarray(stored[name], float)) for name in stored if stored[name].ndim == 1]
    except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{path}: expected an npz file with one array for each profile: {error}") from error
    if not (profiles := tuple(filter(None, found))):
        raise InputError(f"{path}: expected profiles of 16 samples or more, some above S/N {_MIN_SNR:g}; found none")
    return profiles


def _cut_out(series: np.ndarray) -> Profile | None:
    """The samples around the peak that stand above the noise."""
    if len(series) < 16 or not np.isfinite(series).all() or not (sigma := np.median(np.abs(np.diff(series))) / 0.954):
        return None
    series = (series - np.quantile(series, 0.35)) / sigma
    smooth = gaussian_filter1d(series, 0.7)
    peak, dark = int(smooth.argmax()), np.flatnonzero(np.pad(smooth, 1) < 0.7) - 1
    kept = np.arange(dark[dark < peak].max(initial=-1) + 1, dark[dark > peak].min(initial=len(series)))
    heights = np.maximum(series[kept], 0)
    if (snr := float(np.linalg.norm(heights))) < _MIN_SNR:
        return None
    lags = (np.arange(kept[0] - 1, kept[-1] + 2) - peak) / (heights.sum() / heights.max())
    return Profile(lags, np.pad(heights, 1), snr)


def _heights(rng: np.random.Generator, lag: np.ndarray, snr: float, profiles: Sequence[Profile]) -> np.ndarray:
    # A real profile brings its own noise, which must stay below that of the simulation.
    if rng.random() < 0.35 and (clear := [profile for profile in profiles if profile.snr > snr]):
        profile = pick(rng, clear)
        return np.interp(lag, profile.lags, profile.heights, 0, 0)
    skew = pick(rng, (1.0, 1.0, log_uniform(rng, 0.4, 5)))
    distance = np.abs(lag) * (1 + skew) / np.where(lag > 0, skew, 1)  # 1 at half maximum
    power = pick(rng, (0, 0, rng.uniform(0.9, 2), log_uniform(rng, 2, 8), log_uniform(rng, 6, 60)))
    if power == 0:  # a Lorentzian, or near one
        return 1 / (1 + distance ** pick(rng, (2, rng.uniform(1.7, 4))))
    return 0.5 ** np.minimum(np.minimum(distance, 50) ** power, 50)


def render_reshaped(
    rng: np.random.Generator,
    burst: Burst,
    freq_mhz: np.ndarray,
    dt_s: float,
    n_samples: int,
    *,
    snr: float,
    profiles: Sequence[Profile] = (),
) -> np.ndarray:
    """`burst.render`, with pulses of the same FWHM and fluence but another shape."""
    width_s = min(part.width_s for part in burst.components) * pick(rng, (0.999, rng.uniform(0.9, 0.999)))
    cores = tuple(replace(part, width_s=(part.width_s**2 - width_s**2) ** 0.5) for part in burst.components)
    fwhm = _FWHM * width_s / dt_s
    reach = min(int(12 * fwhm) + 1, n_samples)
    lags = (np.arange(-reach, reach + 1)[:, None] + np.array([-1 / 3, 0, 1 / 3])) / max(fwhm, 0.5)
    kernel = _heights(rng, lags, snr, profiles).sum(axis=1).astype(np.float32)
    image = replace(burst, components=cores).render(freq_mhz, dt_s, n_samples)
    return np.ascontiguousarray(fftconvolve(image, kernel[None] / kernel.sum(), "same", axes=1))
