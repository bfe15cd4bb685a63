"""What the samples beside a burst say about its noise, at the burst's own width and in its own band."""

from dataclasses import dataclass

import numpy as np

from frbtriage.core.noise import beyond_chance, block_sums, chance_variance, clipped_variance, median
from frbtriage.prepare.find import N_FINEST, sub_bands

_WIDTHS_NEEDED = 18  # of off-pulse data, to measure the noise at one width
_SIGMAS = 4.2  # about one waterfall of white noise in 500 passes this somewhere
_WHITE_ENOUGH = 1.15, 1.4  # the variance of the finest sub-bands on average, and of any one sub-band


def is_white(series: np.ndarray) -> bool:
    """Whether the off-pulse samples of `sub_band_series` add up as white noise does, over 1, 4, 16 ... samples."""
    single = 0.0
    while (n_blocks := series.shape[1]) >= 3:
        variance = np.vecdot(series, series) / n_blocks
        finest = variance[-N_FINEST:]
        single = single or max(float(finest.sum()), 1e-9)  # masked sub-bands add to neither
        if variance.max() > max(chance_variance(n_blocks, _SIGMAS), _WHITE_ENOUGH[1]):
            return False
        if finest.sum() / single > max(chance_variance(n_blocks * single * 0.7, 3.3), _WHITE_ENOUGH[0]):
            return False
        series = block_sums(series, 4)
    return True


def boxcar_variance(series: np.ndarray, width: int) -> np.ndarray:
    """The variance of a boxcar about the level on either side of it, which is 1 for white noise of unit variance.

    A slope does not count, since it is taken out under a burst too.
    """
    total = np.zeros((len(series), series.shape[1] + 1), np.float32)
    np.cumsum(series, axis=1, out=total[:, 1:])
    n_places, stride = series.shape[1] - 7 * width + 1, max(width // 3, 1)
    a, b, c, d, e, f = (total[:, n * width : n * width + n_places : stride] for n in (0, 2, 3, 4, 5, 7))
    return clipped_variance(d - c - (b - a + f - e) / 4) / (1.25 * width)


@dataclass(frozen=True, eq=False)
class OffPulseNoise:
    """`data` holds the off-pulse samples end to end, with their wander, and `weight` is each channel's."""

    data: np.ndarray
    weight: np.ndarray

    @property
    def widest(self) -> int:
        """The widest boxcar whose noise these samples can measure; 0 if none."""
        return self.data.shape[1] // _WIDTHS_NEEDED

    def factor(self, width: float, channels: slice) -> float:
        """The noise in a boxcar of `width` samples over `channels`, over that of white noise. It is at least 1."""
        if not self.widest:
            return 1.0
        band = np.zeros_like(self.weight)
        band[channels] = self.weight[channels]
        weights = np.vstack([band, sub_bands(len(band)).finest * self.weight])
        norms = np.linalg.norm(weights, axis=1)
        if not norms[0]:
            return 1.0
        series = (weights[norms > 0] / norms[norms > 0, None]) @ self.data
        measured = int(np.clip(round(width), 1, self.widest))
        variance = self._variance(series, measured)
        if width > measured >= 4:  # noise that has clearly grown up to here is taken to grow on alike
            growth = variance / self._variance(series, measured // 4)
            if growth > chance_variance(self._freedom(measured), 4):
                variance *= (width / measured) ** min(np.log(growth) / np.log(4), 1)
        return float(variance**0.5)

    def _freedom(self, width: int) -> float:
        return float(self.data.shape[1] / width - 6)

    def _variance(self, series: np.ndarray, width: int) -> float:
        """A few boxcars measure a variance poorly, so it starts from what all the finest sub-bands show."""
        single, wide = boxcar_variance(series, 1), boxcar_variance(series, width)
        freedom = self._freedom(width)
        growth = float(median(wide[1:] / np.maximum(single[1:], 1e-9))) / chance_variance(freedom, 0)
        expected = max(float(single[0]) * growth, 1)
        return expected * (1 + beyond_chance(freedom * (float(wide[0]) / expected - 1), freedom) / freedom)

    def channel_factors(self, width: int) -> np.ndarray:
        """How much noisier each channel is in a boxcar than most are; 1 unless that is beyond chance."""
        width, live = min(width, self.widest), self.weight > 0
        if width < 1 or not live.any():
            return np.ones(len(live), np.float32)
        variance = boxcar_variance(self.data, width)
        variance /= max(float(median(variance[live])), 1)
        limit = max(chance_variance(self._freedom(width), 3.5), 1.5)
        return np.sqrt(np.where(variance > limit, variance, 1), dtype=np.float32)
