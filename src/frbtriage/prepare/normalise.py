"""Each channel's baseline, noise and weight, and the masking of interference."""

import numpy as np

from frbtriage.core.noise import block_sums, lower_sigma, median, robust_sigma
from frbtriage.prepare.channels import Channels

_BLOCK = 8  # samples averaged to see slow interference
_FEW_BLOCKS = 16  # a burst may fill half of so short a window
_LEAST_MOVING = 0.2  # of its samples, or a channel is stuck and its glitches would be huge. One bit gives 0.5
_MIN_OFF_PULSE = 6
_MAX_OFF_PULSE, _MAX_ON_PULSE = 4, 1e5  # sigma


def _local_median(values: np.ndarray, live: np.ndarray, window: int) -> np.ndarray:
    """The running median over live channels, at every channel."""
    where = np.flatnonzero(live)
    window = min(window, len(where))
    starts = np.array([*range(0, len(where) - window, max(window // 4, 1)), len(where) - window])
    medians = np.sort(values[where][starts[:, None] + np.arange(window)], axis=1)[:, window // 2]
    return np.interp(np.arange(len(values)), where[starts + window // 2], medians)


def _counts(valid: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """How many valid samples each channel has. Counting bits is several times as fast as summing."""
    if valid.all():
        return np.full(len(valid), valid.shape[1] if among is None else np.count_nonzero(among))
    bits = np.packbits(valid, axis=1)
    return np.einsum("ij->i", np.bitwise_count(bits if among is None else bits & np.packbits(among)), dtype=int)


def rough_normalise(channels: Channels) -> tuple[np.ndarray, np.ndarray]:
    """Data and channel weights good enough to find the burst in, before the off-pulse samples are known.

    The noise includes the burst, which caps what one channel's interference can add. Only interference that lasts
    is turned down, so that a bright narrow-band burst is not.
    """
    counts = _counts(channels.valid)
    sigma = np.sqrt(np.vecdot(channels.data, channels.data) / np.maximum(counts, 1)).astype(np.float32)
    live = sigma > 0
    data = channels.data * (live / np.maximum(sigma, 1e-30))[:, None]
    weight = live.astype(np.float32)
    if data.shape[1] >= 6 * _BLOCK:
        blocks = block_sums(data, _BLOCK)
        spread = robust_sigma(blocks) if blocks.shape[1] > _FEW_BLOCKS else lower_sigma(blocks)
        weight /= np.where(spread > 1.2 + 3 / blocks.shape[1] ** 0.5, spread, 1) ** 2
    return data.clip(-_MAX_OFF_PULSE, _MAX_OFF_PULSE, out=data), weight


def step_normalise(channels: Channels, off: np.ndarray | bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Data in units of the noise from sample to sample, to which a burst or wander adds little; and each row's gain."""
    valid = channels.valid & off
    both = valid[:, 2:] & valid[:, :-2]  # two apart, since neighbours often correlate
    steps = np.abs(channels.data[:, 2:] - channels.data[:, :-2]) * both
    counts = np.maximum(both.sum(axis=1, dtype=np.float32), 1)
    typical = np.minimum(steps, 3 * (steps.sum(axis=1) / counts)[:, None]).sum(axis=1) / counts
    live = np.count_nonzero(steps, axis=1) > _LEAST_MOVING * counts
    gain = (live * 1.113 / np.maximum(typical, 1e-30)).astype(np.float32)
    return channels.data * gain[:, None], gain


def off_pulse_samples(on: np.ndarray, margin: int, profile: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Samples clear of the burst or, where it fills the window, the faintest ones."""
    total = np.concatenate([[0], np.cumsum(on)])
    sample = np.arange(len(on))
    # The margin is longer behind the burst, where its scattering tail lies.
    off = present & (total[np.minimum(sample + margin + 1, len(on))] == total[np.maximum(sample - 2 * margin, 0)])
    needed = max(_MIN_OFF_PULSE, min(int(present.sum()) // 3, 48))
    if np.count_nonzero(off) < needed:
        smooth = np.convolve(profile, np.hanning(min(2 * margin + 3, len(on))), "same")
        off[np.lexsort((smooth, on, ~off, ~present))[:needed]] = True
    return off


def normalise(channels: Channels, off: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Data with zero baseline and unit noise by the `off` samples, each channel's weight, and the gain that it got.

    The weight is the share of a burst's amplitude that a channel shows: 1 for an ordinary channel, less for one
    that is noisier than the band around it, and 0 for a masked one.
    """
    chosen, valid = off.astype(np.float32), channels.valid
    counts = _counts(valid, off)
    data = channels.data - (channels.data @ chosen / np.maximum(counts, 1, dtype=np.float32))[:, None]
    if not valid.all():
        data *= valid
    quiet = data.compress(off, axis=1)
    variance = np.vecdot(quiet, quiet) / np.maximum(counts - 1, 1)
    live = (counts >= _MIN_OFF_PULSE - 2) & (variance > 1e-10 * variance.max())
    if not live.any():
        return np.zeros_like(channels.data), np.zeros(len(live), np.float32), np.zeros(len(live), np.float32)

    log_variance = np.log(np.where(live, variance, 1))
    local = _local_median(log_variance, live, max(len(live) // 6, 5))
    excess = _shrunk(log_variance - local, live, 2 / np.maximum(counts - 1, 1))
    gain = np.exp(-0.5 * (local + excess)).astype(np.float32)
    quiet *= gain[:, None]
    wandering, size = _wandering(quiet, counts, live), np.abs(quiet, out=quiet)
    live &= ~wandering & ~_spiky(size, counts, np.sqrt(variance) * gain)

    gain *= live
    data *= gain[:, None]
    rows, places = np.divmod(np.flatnonzero(size > _MAX_OFF_PULSE), size.shape[1])
    spikes = rows, np.flatnonzero(off)[places]
    data[spikes] = np.sign(data[spikes]) * _MAX_OFF_PULSE
    if np.vdot(data, data) > _MAX_ON_PULSE**2:
        data.clip(-_MAX_ON_PULSE, _MAX_ON_PULSE, out=data)
    return data, (np.exp(-0.5 * np.maximum(excess, 0)) * live).astype(np.float32), gain


def _shrunk(excess: np.ndarray, live: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """A few samples measure a variance poorly: keep only as much of each departure as chance cannot explain."""
    true_scatter = max(float(median(excess[live] ** 2)) / 0.455 - float(scatter[live].mean()), 0.02)
    clear = excess**2 > 6 * (scatter + true_scatter)
    return np.where(clear, excess, excess * true_scatter / (true_scatter + scatter))


def _spiky(size: np.ndarray, counts: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Channels whose noise is a few spikes. For Gaussian noise the mean size is 0.8 of the standard deviation."""
    return (counts >= 3 * _BLOCK) & (np.einsum("ij->i", size) < 0.55 * counts * sigma)


def _wandering(quiet: np.ndarray, counts: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Channels whose off-pulse level moves far more than noise does, and more than the rest of the band."""
    if quiet.shape[1] < 3 * _BLOCK:
        return np.zeros(len(quiet), bool)
    blocks = block_sums(quiet, _BLOCK)
    n_blocks = np.maximum(counts // _BLOCK, 1)
    power = np.vecdot(blocks, blocks) / n_blocks
    ordinary = max(float(median(power[live])), 1)
    return power > ordinary * np.maximum(1 + 4.5 * np.sqrt(2 / n_blocks), 1.8)
