"""From the receiver's channels to at most 256 evenly spaced ones, with everything that is masked set apart."""

from dataclasses import dataclass

import numpy as np

from frbtriage.core.waterfall import MIN_CHANNELS, MIN_SAMPLES, Waterfall
from frbtriage.plumbing.errors import InputError

MAX_CHANNELS = 256
_BLOCK_VALUES = 2**18  # a block of this size stays in the processor's cache through all passes
_PADDING_RUN = 8


@dataclass(frozen=True)
class Channels:
    """`data` has zero mean in each row and is zero wherever `valid`, of the same shape, is False.

    Attributes:
        rows: For each of the waterfall's channels, the row that it went into; -1 if none.
        gain: What the waterfall's values were multiplied by.
    """

    data: np.ndarray
    valid: np.ndarray
    freq_mhz: np.ndarray
    rows: np.ndarray
    gain: float

    def cut(self, samples: slice) -> "Channels":
        return Channels(self.data[:, samples], self.valid[:, samples], self.freq_mhz, self.rows, self.gain)


def bin_channels(waterfall: Waterfall, max_channels: int = MAX_CHANNELS) -> Channels:
    """Average neighbouring channels, leaving out masked ones and turning down those far noisier than their group."""
    data, freq_mhz, places = _evenly_spaced(waterfall)
    factor = -(-len(data) // max_channels)
    n_rows, n_samples = len(data) // factor, data.shape[1]
    binned, valid = np.empty((n_rows, n_samples), np.float32), np.empty((n_rows, n_samples), bool)
    unit, step = _typical_size(data), max(_BLOCK_VALUES // (factor * n_samples), 1)
    gain, used = 1.0 if 1e-6 < unit < 1e6 else 1 / unit, np.zeros(len(data), bool)
    order = -1 if data.strides[0] < 0 else 1  # memory is read several times as fast forwards
    groups = data[: n_rows * factor][::order]
    with np.errstate(invalid="ignore", over="ignore"):
        for row in range(0, n_rows, step):
            rows = slice(row, row + step)
            block = groups[rows.start * factor : rows.stop * factor]
            binned[::order][rows], valid[::order][rows], live = _bin_block(block, factor, gain)
            used[: n_rows * factor][::order][rows.start * factor : rows.stop * factor] = live

    dropped = _dropped_samples(data, binned)
    if dropped.size:
        valid[:, dropped] = False
        binned = (binned - _row_means(binned, valid)[:, None]) * valid
    if np.count_nonzero(valid[:, 0]) < MIN_CHANNELS and np.count_nonzero(valid.any(axis=1)) < MIN_CHANNELS:
        raise InputError(
            f"wholly masked: fewer than {MIN_CHANNELS} channels hold {MIN_SAMPLES} samples that are finite and not "
            "constant (a noise-free model needs noise added)"
        )
    centres_mhz = freq_mhz[: n_rows * factor].reshape(n_rows, factor).mean(axis=1)
    return Channels(binned, valid, centres_mhz, np.where(used[places], places // factor, -1), gain)


def _evenly_spaced(waterfall: Waterfall) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Spliced bands and removed channels leave gaps in the axis, which become masked channels.

    Returns the data, their frequencies, and where each of the waterfall's channels lies in them.
    """
    data, freq_mhz = waterfall.data, waterfall.freq_mhz
    steps, span = freq_mhz[1:] - freq_mhz[:-1], freq_mhz[-1] - freq_mhz[0]
    if steps.max() < 1.2 * steps.min():
        return data, freq_mhz, np.arange(len(data))
    n_rows = min(round(span / np.median(steps)) + 1, 8 * len(data))
    spread = np.full((n_rows, data.shape[1]), np.nan, data.dtype)
    places = np.rint((freq_mhz - freq_mhz[0]) / span * (n_rows - 1)).astype(int)
    spread[places] = data
    return spread, np.linspace(freq_mhz[0], freq_mhz[-1], n_rows), places


def _typical_size(data: np.ndarray) -> float:
    """The data's unit is arbitrary, and squares of 1e-26 or 1e26 do not fit in single precision."""
    sizes = np.abs(data[:: max(len(data) // 128, 1), data.shape[1] // 2])
    sizes = np.sort(sizes[(sizes > 0) & (sizes < np.inf)])
    return float(sizes[len(sizes) // 2]) if sizes.size else 1.0


def _row_means(data: np.ndarray, valid: np.ndarray) -> np.ndarray:
    return (data.sum(axis=1, where=valid) / np.maximum(valid.sum(axis=1), 1)).astype(data.dtype)


def _bin_block(block: np.ndarray, factor: int, scale: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The binned rows, which of their samples are valid, and which channels went into them."""
    n_samples = block.shape[1]
    work = (block if scale == 1 else block * scale).astype(np.float32, order="C")
    first = work[:, 0].copy()
    blank = np.isnan(first)
    blank &= np.isnan(work[blank]).all()  # the usual mask, of whole channels, needs no closer look
    # Taking a channel's first sample off now, and its mean after binning, saves a pass over the data.
    work -= first[:, None]
    mean = work @ np.full(n_samples, 1 / n_samples, np.float32)
    variance = np.vecdot(work, work) / n_samples - mean * mean

    padded = ((work[:, 1] == 0) | (work[:, -1] == work[:, -2])) & (variance > 0)
    rounded = first * first > 1e8 * variance  # single precision may have lost the noise under the baseline
    partial = np.flatnonzero(padded | rounded | ~(np.isfinite(variance) | blank))
    if partial.size:
        usable = _usable_samples(block[partial])
        counts = np.count_nonzero(usable, axis=1)
        work[partial] = rest = np.where(
            usable, (block[partial] - _row_means(block[partial], usable)[:, None]) * scale, 0
        )
        mean[partial], variance[partial] = 0, np.vecdot(rest, rest) * (counts >= MIN_SAMPLES) / np.maximum(counts, 1)
    dead = ~((variance > 0) & (variance < np.inf))
    work[dead] = mean[dead] = variance[dead] = 0

    weight = _weights(variance.reshape(-1, factor))
    if factor > 1:
        weight /= np.maximum(weight.sum(axis=1, keepdims=True), 1e-30)
        work = np.matmul(weight[:, None], work.reshape(-1, factor, n_samples))[:, 0]
    work -= np.vecdot(weight, mean.reshape(-1, factor))[:, None]
    valid = weight.max(axis=1, keepdims=True) > 0
    if not partial.size:
        return work, valid, ~dead
    missing = np.zeros(block.shape, np.float32)
    missing[partial] = ~usable
    valid = valid & (np.matmul(weight[:, None], missing.reshape(-1, factor, n_samples))[:, 0] < 0.5)
    return work * valid, valid, ~dead


def _usable_samples(rows: np.ndarray) -> np.ndarray:
    """Finite samples, less the constant padding at either end. A constant channel is all padding."""
    usable = np.isfinite(rows)
    for direction in (1, -1):
        turned = rows[:, ::direction]
        padded = (turned[:, 0] == turned[:, 1]).nonzero()[0]
        if padded.size:
            padded = padded[(turned[padded, :_PADDING_RUN] == turned[padded, :1]).all(axis=1)]
            usable[padded, ::direction] &= np.logical_or.accumulate(turned[padded] != turned[padded, :1], axis=1)
    return usable


def _weights(variance: np.ndarray) -> np.ndarray:
    """Equal weights within a group, since a burst adds variance too, but inverse variance for clear outliers."""
    live = variance > 0
    if variance.shape[1] == 1:
        return live.astype(np.float32)
    middle = variance.shape[1] - 1 - live.sum(axis=1) // 2
    typical = np.sort(variance, axis=1)[np.arange(len(variance)), middle][:, None]
    excess = variance / np.maximum(typical, 1e-30)
    return (live / np.where(excess > 2.5, excess, 1)).astype(np.float32)


def _dropped_samples(data: np.ndarray, binned: np.ndarray) -> np.ndarray:
    """Times at which every channel reads exactly zero, as recorders write for lost packets."""
    strongest = int(np.abs(binned[:, 0]).argmax()) * (len(data) // len(binned))
    suspects = np.flatnonzero(~(np.abs(data[strongest]) > 0))
    for rows in (slice(None, None, max(len(data) // 16, 1)), slice(None)):
        if suspects.size:
            suspects = suspects[~(np.abs(data[rows][:, suspects]) > 0).any(axis=0)]
    return suspects
