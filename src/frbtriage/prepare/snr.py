"""A burst's matched-filter S/N, without a model of its shape."""

import numpy as np

from frbtriage.core.noise import beyond_chance
from frbtriage.prepare.find import Box
from frbtriage.prepare.off_pulse import OffPulseNoise, boxcar_variance
from frbtriage.prepare.resample import cut_window, regroup_channels


def matched_snr(data: np.ndarray, weight: np.ndarray, box: Box, on: slice, n_off: int) -> float:
    """The burst's excess power is the square of its matched-filter S/N in white noise, whatever its shape."""
    if box.snr < 7:  # here the excess is lost in the power's own scatter, or is not a burst's
        return box.snr
    pixels, live, step = _pixels(data, weight, box, on)
    n_pixels = int(np.count_nonzero(live)) * pixels.shape[1]
    missed = float(np.einsum("ij,ij->", pixels, pixels)) - n_pixels * (1 + step / n_off) - box.snr**2
    return (box.snr**2 + beyond_chance(missed, n_pixels)) ** 0.5


def matched_snr_in(noise: OffPulseNoise, factor: float, data: np.ndarray, box: Box, on: slice) -> float:
    """The same in noise that is not white: `factor` times as large in `box`, whose S/N allows for that."""
    if box.snr < 7 or not noise.widest:
        return matched_snr(data, noise.weight, box, on, noise.data.shape[1])
    pixels, live, step = _pixels(data, noise.weight, box, on)
    quiet, _ = regroup_channels(noise.data, noise.weight, len(pixels))
    variance = np.maximum(boxcar_variance(quiet[live > 0], min(step, noise.widest)), 1)
    power = np.vecdot(pixels, pixels)[live > 0] - pixels.shape[1] * variance * (1 + step / quiet.shape[1])
    # A sub-band that is noisier than the burst's counts for less. Noise like this scatters more than white noise does.
    missed = float((power / np.maximum(variance, factor**2)).sum()) - box.snr**2
    return (box.snr**2 + beyond_chance(missed, 3 * len(power) * pixels.shape[1])) ** 0.5


def _pixels(data: np.ndarray, weight: np.ndarray, box: Box, on: slice) -> tuple[np.ndarray, np.ndarray, int]:
    """The burst in sub-bands and steps of time, the sub-bands' weights, and the samples in a step.

    Each pixel adds noise, so the brighter the burst, the more finely its components and its band are followed.
    """
    budget, length = box.snr**2, on.stop - on.start
    step = max(min(box.width // 4, int(16 * length / budget) + 1), 1)
    n_steps = -(-length // step) + 2
    narrow = box.channels.stop - box.channels.start <= len(data) / 4
    n_bands = min(64 if narrow and budget > 48 * n_steps else 16, len(data))
    return *regroup_channels(cut_window(data, on.start - step, n_steps, step), weight, n_bands), step
