"""The dip that a bright burst digs in its own baseline, where a running mean has been taken off the signal."""

import numpy as np

from frbtriage.prepare.find import Box

_MIN_SNR = 15.0  # beside a fainter burst, a dip is lost in the noise
_MIN_CHI2 = 30.0
_LENGTHS = np.geomspace(0.5, 300, 96)[:, None]  # of the running means that are tried, in widths of the burst
_DEPTHS = 0.3, 2.5  # against the depth that the burst's fluence accounts for


def dip(data: np.ndarray, present: np.ndarray, box: Box, on: slice) -> np.ndarray | None:
    """The dip in data of unit noise, or None if there is none. It has the burst's spectrum."""
    first = max(min(on.start, box.start - box.width // 2), 0)
    last = max(on.stop, box.samples.stop) + box.width // 2 + 1  # the dip hides the burst's end
    if np.count_nonzero(present[:first]) < 6 or np.count_nonzero(present[last:]) < 6:
        return None
    before = slice(max(first - max(8 * box.width, 48), 0), first)
    data = data - (data[:, before].sum(axis=1) / max(present[before].sum(), 1))[:, None]
    spectrum = data[:, box.samples].sum(axis=1)
    spectrum /= max(float(np.linalg.norm(spectrum)), 1e-9)
    profile = spectrum @ data * present
    if profile[box.samples].sum() ** 2 / box.width < _MIN_SNR**2 + len(data):  # each channel's noise adds one
        return None

    lengths, burst = np.maximum(_LENGTHS * box.width, 2), slice(first, last)
    shapes = np.vstack([_behind(profile, burst, lengths), _around(profile, burst, lengths)])
    beside = present.copy()
    beside[burst] = False
    seen, tried = profile[beside] - profile[beside].mean(), shapes[:, beside]
    tried = tried - tried.mean(axis=1, keepdims=True)
    match, power = tried @ seen, np.vecdot(tried, tried)
    depths = np.clip(match / np.maximum(power, 1e-9), *_DEPTHS)
    gains = depths * (2 * match - depths * power)
    best, chi2 = int(gains.argmax()), float(seen @ seen)
    # It must be significant in what is left, and explain most of what is not noise.
    if gains[best] < max(_MIN_CHI2 * max((chi2 - gains[best]) / len(seen), 1), (chi2 - len(seen)) / 2):
        return None
    return np.outer(spectrum, depths[best] * shapes[best]).astype(np.float32)


def _behind(profile: np.ndarray, burst: slice, time_constants: np.ndarray) -> np.ndarray:
    """A receiver's high-pass filter: the dip deepens as the fluence arrives, and then recovers exponentially."""
    arrived = np.zeros(len(profile))
    arrived[burst.start + 1 : burst.stop + 1] = np.cumsum(profile[burst])
    arrived[burst.stop :] = max(arrived[burst.stop], 0)
    return -arrived / time_constants * np.exp(-np.maximum(np.arange(len(profile)) - burst.stop, 0) / time_constants)


def _around(profile: np.ndarray, burst: slice, half_lengths: np.ndarray) -> np.ndarray:
    """Detrending in software: the fluence is spread evenly over both sides of the burst."""
    arrived, sample = np.cumsum(np.maximum(profile[burst], 0)), np.arange(len(profile)) - burst.start
    until, since = (
        np.interp(sample + side * half_lengths, np.arange(len(arrived)) + 0.5, arrived, left=0) for side in (1, -1)
    )
    return (since - until) / (2 * half_lengths)
