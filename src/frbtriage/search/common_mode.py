"""The steps and drifts that the whole band shares. Dedispersion spreads them into slopes, which look like signal."""

import numpy as np

from frbtriage.core.noise import block_sums, chance_variance, median
from frbtriage.search.boxcars import Box, brightest_boxes, halved
from frbtriage.search.level_fit import FEWEST_BANDS, bridged, fit_level, known_median
from frbtriage.search.sub_bands import SubBands

_MAX_STEPS, _MAX_VALUES = 4096, 2**22  # of the common level, and of the channels from which it is taken
_SHORTEST = 8  # samples; what is briefer is a flash


def boxes_above_common_level(halvings: list[np.ndarray], start: int, series: SubBands, threshold: float) -> list[Box]:
    """The wide boxes that stand out once the median of the sub-bands, as they were recorded, is taken from each."""
    data, live = series.data, np.flatnonzero(series.n_live)
    level = max(data.widest // 48, _SHORTEST).bit_length() - 1
    if len(halvings) <= level + 3 or _is_steady(halvings[level + 3] * 2 ** (level / 2 + 1.5), series.n_live):
        return []
    step, counts = 2**level, series.n_live[live, None]
    rows = halvings[level] * np.float32(step**0.5)
    lags = (data.earliest + data.latest)[live] // (2 * step)
    places = np.arange(len(live))[:, None], (lags - lags.min())[:, None] + np.arange(rows.shape[1])
    recorded = np.full((len(live), rows.shape[1] + np.ptp(lags)), np.nan, np.float32)
    recorded[places] = np.where(rows[live] == 0, np.nan, rows[live] / counts)
    rows[live] -= known_median(recorded.T)[places[1]] * counts * (rows[live] != 0)
    boxes = brightest_boxes(halved(rows), 0, series.n_live, threshold, data.widest // step)
    return [Box(box.low, box.high, start + box.start * step, box.width * step, box.snr) for box in boxes]


def remove_common_level(
    image: np.ndarray, channels: np.ndarray, start: int, factor: int, width: int, series: SubBands, spared: Box | None
) -> bool:
    """Subtract it from an image that `Dedisperser.cut` gave, and say whether it mattered to a pulse of this `width`.

    The level is taken from outside the `spared` box, and interpolated where that covers most of the band at once.
    """
    data, stop = series.data, start + image.shape[1] * factor
    block, begin = max(min(width, (stop - start) // 32), _SHORTEST), max(start, series.origin)
    blocks = block_sums(series.dedispersed[:, begin - series.origin : max(stop - series.origin, 0)], block)
    if spared is not None:
        starts = begin + block * np.arange(blocks.shape[1])
        blocks = blocks[:, (starts + block < spared.start) | (starts > spared.stop)]
    if _is_steady(blocks, series.n_live):
        return False
    shifts = data.shifts[channels]
    first, last = start + shifts.min(), stop + shifts.max()
    most = np.clip(_MAX_VALUES // len(data.shifts), 256, _MAX_STEPS)
    step = int(max(min(width // 8, 2 * factor), factor, 4, (last - first) // most + 1))
    times = first + (np.arange((last - first) // step + 1) + 0.5) * step
    recorded = data.cut_raw(data.ascending, first, len(times), step, series.flashes)
    noise = _white_noise(recorded)
    rows, weights = _sub_bands(recorded, noise, data.edges)
    every = weights.sum(axis=0)
    band_mean = (rows * weights).sum(axis=0) / np.maximum(every, 1)
    if spared is not None:
        lit = slice(spared.low, spared.high)
        arrives, leaves = spared.start + data.earliest[lit, None], spared.stop + data.latest[lit, None]
        weights[lit] *= (times + step < arrives) | (times - step > leaves)
    if (common := fit_level(rows, weights)) is None:
        return False
    level, gains = bridged(common[0], band_mean, every), common[1]
    scale = noise[np.argsort(data.ascending)[channels]] * gains[data.bands[channels]]
    for shift in np.unique(shifts):
        lagging = shifts == shift
        along = np.interp(start + shift + (np.arange(image.shape[1]) + 0.5) * factor, times, level)
        image[lagging] -= scale[lagging, None] * along
    return True


def _is_steady(blocks: np.ndarray, n_live: np.ndarray) -> bool:
    """Whether the binned sub-bands, and their median, are white noise. It saves reading the channels again."""
    rows = blocks[n_live > 0] / n_live[n_live > 0, None] ** 0.5
    if len(rows) < FEWEST_BANDS or rows.shape[1] < 4:
        return True
    rows -= rows.mean(axis=1, keepdims=True)
    shared = np.minimum(median(rows.T) ** 2 * len(rows) / 1.5, 16).mean()  # a burst counts for little
    return float(np.maximum(median(rows.var(axis=1)), shared)) < 1.1 * chance_variance(rows.shape[1] - 1, 3)


def _white_noise(rows: np.ndarray) -> np.ndarray:
    """Of each row, from neighbouring samples, and little moved by RFI. It is zero where nothing is known."""
    steps = np.abs(np.diff(rows, axis=1))
    counts = np.maximum(np.isfinite(steps).sum(axis=1, keepdims=True, dtype=np.float32), 1)
    np.fmax(steps, 0, out=steps)
    for _ in range(3):
        np.minimum(steps, 3.5 * steps.sum(axis=1, keepdims=True) / counts, out=steps)
    return steps.sum(axis=1) / counts[:, 0] / 1.128


def _sub_bands(channels: np.ndarray, noise: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each sub-band's channels in units of their `noise`, and its inverse variance."""
    known = np.isfinite(channels) & (noise > 0)[:, None]
    channels = np.where(known, channels / np.where(noise > 0, noise, 1)[:, None], 0)
    counts = np.maximum(known.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    channels = (channels - channels.sum(axis=1, keepdims=True) / counts) * known
    variance = np.vecdot(channels, channels) / counts[:, 0]
    usable = variance < 2 * np.maximum(median(variance), 1)  # the others do something of their own
    members = np.eye(len(edges) - 1, dtype=np.float32).repeat(np.diff(edges), axis=1) * usable
    weights = members @ known.astype(np.float32)
    return members @ channels / np.maximum(weights, 1), weights
