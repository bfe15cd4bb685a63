"""Finding a burst in time and sub-band, in data of zero mean and unit noise."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from frbtriage.core.noise import lower_sigma

N_FINEST = 16  # the narrowest sub-bands, of which the others are made
_SHARED_BAND, _SHARED_TIME = 0.55, 0.25  # the least that like boxes have in common, of what they cover together


@dataclass(frozen=True)
class Box:
    """The rectangle of channels and samples with the highest S/N."""

    channels: slice
    start: int
    width: int
    snr: float

    @property
    def samples(self) -> slice:
        return slice(self.start, self.start + self.width)

    @property
    def centre(self) -> float:
        return self.start + (self.width - 1) / 2

    def lies_inside(self, n_samples: int) -> bool:
        """Whether there are samples on both sides. At an end, a slope of the baseline looks like a pulse."""
        return self.start > self.width // 2 and self.samples.stop + self.width // 2 < n_samples


def are_alike(box: Box, other: Box) -> bool:
    """Whether two searches may have made these boxes of one burst, or of a burst and one of its parts."""
    in_time = _shared(box.start, box.samples.stop, other.samples, margin=1) > _SHARED_TIME
    return bool(in_time and _shared(box.channels.start, box.channels.stop, other.channels) > _SHARED_BAND)


def _shared(start: ArrayLike, stop: ArrayLike, other: slice, margin: int = 0) -> np.ndarray:
    """The intersection of two ranges over their union."""
    both = np.minimum(stop, other.stop) - np.maximum(start, other.start) + margin
    return np.maximum(both, 0) / (np.maximum(stop, other.stop) - np.minimum(start, other.start))


def _like_bands(channels: slice, n_channels: int) -> np.ndarray:
    """What each of `sub_bands` shares with these channels."""
    low, high = sub_bands(n_channels).limits.T
    return _shared(low, high, channels)


class SubBands(NamedTuple):
    """Overlapping sub-bands, from the whole band down to a sixteenth of it.

    Attributes:
        finest, members: Which channels make each sixteenth, and which sixteenths each sub-band.
        limits: Each sub-band's first channel, and the one after its last.
        discount: What S/N is multiplied by when sub-bands are compared. Narrow ones are many, and RFI lives in them.
    """

    finest: np.ndarray
    members: np.ndarray
    limits: np.ndarray
    discount: np.ndarray


@lru_cache(maxsize=64)
def sub_bands(n_channels: int) -> SubBands:
    edges = np.rint(np.arange(N_FINEST + 1) * n_channels / N_FINEST).astype(int)
    spans = [(0, N_FINEST), (0, 11), (5, N_FINEST)]
    for size in (8, 4, 2, 1):
        spans += [(low, low + size) for low in range(0, N_FINEST - size + 1, max(size // 2, 1))]
    low, high = np.array([span for span in spans if edges[span[1]] - edges[span[0]] >= 2]).T
    channel, part = np.arange(n_channels), np.arange(N_FINEST)
    return SubBands(
        ((channel >= edges[:-1, None]) & (channel < edges[1:, None])).astype(np.float32),
        ((part >= low[:, None]) & (part < high[:, None])).astype(np.float32),
        edges[np.column_stack([low, high])],
        (((edges[high] - edges[low]) / n_channels) ** 0.09).astype(np.float32),
    )


def band_of(channels: slice, n_channels: int) -> int:
    """Which of `sub_bands` is most like these channels."""
    return int(_like_bands(channels, n_channels).argmax())


def sub_band_series(data: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The time series of every sub-band, each with unit noise. `weight` is zero for masked channels."""
    bands = sub_bands(len(data))
    weight = weight.astype(np.float32, copy=False)
    if len(data) % N_FINEST or len(data) < 4 * N_FINEST:
        finest = (bands.finest * weight) @ data
    else:  # a sixteenth of the work
        finest = (weight.reshape(N_FINEST, 1, -1) @ data.reshape(N_FINEST, -1, data.shape[1]))[:, 0]
    power = bands.members @ (bands.finest @ weight**2)
    return (bands.members / np.sqrt(np.maximum(power, 1.5))[:, None]) @ finest


def brightest_box(series: np.ndarray, n_channels: int) -> Box:
    """Search `sub_band_series` with boxcars of 1, 2, 3, 4, 6, 8, 12 ... samples, up to half the window."""
    _, _, limits, discount = sub_bands(n_channels)
    trials: list[tuple[np.ndarray, int, int]] = []  # the sums of so many steps of so many samples
    excesses: list[np.ndarray] = []
    step, excess = 1, np.ones(len(series), np.float32)
    while series.shape[1] >= 4:
        if series.shape[1] >= 16:
            excess = np.maximum(excess, lower_sigma(series))
        pairs = series[:, :-1] + series[:, 1:]
        trials += [(series, 1, step), (pairs, 2, step)] if step == 1 else [(pairs, 2, step)]
        if series.shape[1] >= 6:
            trials.append((pairs[:, :-1] + series[:, 2:], 3, step))
        excesses += [excess] * (len(trials) - len(excesses))
        series, step = pairs[:, ::2] * 0.5**0.5, 2 * step
    if not trials:
        return Box(slice(0, n_channels), 0, 1, 0.0)

    sums, lengths, steps = zip(*trials, strict=True)
    starts = list(accumulate((one.shape[1] for one in sums[:-1]), initial=0))
    peaks = np.maximum.reduceat(np.concatenate(sums, axis=1), starts, axis=1).T
    snr = peaks / (np.array(excesses) * np.sqrt(lengths, dtype=np.float32)[:, None])
    trial, band = divmod(int((snr * discount).argmax()), len(discount))
    start, width = int(sums[trial][band].argmax()) * steps[trial], lengths[trial] * steps[trial]
    return Box(slice(*limits[band].tolist()), start, width, float(snr[trial, band]))


def best_box_in(series: np.ndarray, n_channels: int, like: Box | None = None) -> Box:
    """The box of highest S/N in a short piece of `sub_band_series`, given that its noise is white.

    It has any width and band, or else `are_alike` with the box that it must be `like`.
    """
    _, _, limits, discount = sub_bands(n_channels)
    total = np.zeros((len(series), series.shape[1] + 1), np.float32)
    np.cumsum(series * discount[:, None], axis=1, out=total[:, 1:])
    trials = []
    for width in (n << octave for octave in range(series.shape[1].bit_length()) for n in (1, 3)):
        if width <= series.shape[1]:
            sums = total[:, width:] - total[:, :-width]
            if like:
                starts = np.arange(sums.shape[1])
                sums[:, _shared(starts, starts + width, like.samples, margin=1) <= _SHARED_TIME] = -np.inf
                sums[_like_bands(like.channels, n_channels) <= _SHARED_BAND] = -np.inf
            band, start = divmod(int(sums.argmax()), sums.shape[1])
            trials.append((float(sums[band, start]) / width**0.5, band, start, width))
    merit, band, start, width = max(trials)
    return Box(slice(*limits[band].tolist()), start, width, merit / float(discount[band]))
