"""What finding a burst yields, and what it may be told beforehand."""

from dataclasses import dataclass

import numpy as np

from frbtriage.core.noise import block_sums
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.prepare.find import N_FINEST, Box, are_alike, best_box_in, sub_band_series
from frbtriage.prepare.off_pulse import OffPulseNoise

REACH = 192  # the fewest samples that are kept on either side of a burst
_TROUGH_SHARE = 0.3
_SLANT = 0.25  # the correlation of frequency with time
NEAR_S = 0.02  # a pulse this near the candidate's time is the candidate, whatever else there is


@dataclass(frozen=True)
class Target:
    """The sampling time and, in samples, the candidate's time and the length of the window that the user gave.

    `box` is where our own search found the burst, having ruled out the RFI around it.
    """

    dt_s: float
    expected: float | None
    window: int | None
    box: Box | None = None

    def admits(self, box: Box) -> bool:
        """Whether `box` may be the burst that is asked for."""
        if self.window:
            return False
        return self.miss_s(box) <= NEAR_S if self.box is None else are_alike(box, self.box)

    def miss_s(self, box: Box) -> float:
        """How far the candidate's time lies from `box`, beyond what a search's own sampling and boxcar explain."""
        if self.expected is None:
            return 0.0
        return max(abs(box.centre - self.expected) - box.width - 1, 0) * self.dt_s


@dataclass(frozen=True, eq=False)
class Located:
    """The `kept` samples with unit noise, and the burst in them. `Prepared` describes the fields."""

    kept: slice
    data: np.ndarray
    valid: np.ndarray
    weight: np.ndarray
    gain: np.ndarray
    box: Box
    on: slice
    off: np.ndarray
    snr: float
    other_pulses: tuple[float, ...]
    baseline: np.ndarray | None = None
    noise: OffPulseNoise | None = None
    noise_factor: float = 1.0

    def is_baseline(self) -> bool:
        """Whether a wide box has a trough beside it that is not much shallower than it is high, as stripes have."""
        series = sub_band_series(self.data[:, self.on], self.weight)
        step = max(self.box.width // 16, 1)
        trough = best_box_in(-block_sums(series, step), len(self.data)).snr / self.noise_factor
        return trough > max(_TROUGH_SHARE * self.box.snr, BURST_SNR)

    def is_slanted(self) -> bool:
        """Whether the emission comes later at higher frequencies, as dedispersed RFI does."""
        image = np.maximum(sub_band_series(self.data[:, self.on], self.weight)[-N_FINEST:], 0) ** 2
        band, time = np.indices(image.shape).reshape(2, -1)
        spread = np.cov(band, time, aweights=np.maximum(image.ravel() - 1, 0) + 1e-9)
        return bool(spread[0, 1] > _SLANT * np.sqrt(spread[0, 0] * spread[1, 1]))


def surroundings(on: slice, n_samples: int, least: int = REACH) -> slice:
    """The samples to keep. Baselines wander, so a long recording is cut to the burst's surroundings."""
    reach = max(least, 4 * (on.stop - on.start))
    return slice(max(on.start - reach, 0), min(on.stop + reach, n_samples))
