"""The burst in the waterfall's own channels, which the preparation bins: scintles and Faraday rotation need them."""

from dataclasses import dataclass

import numpy as np

from frbtriage.core.dispersion import shift_channels
from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.measurement import Measurement
from frbtriage.prepare import Prepared

_LIT = 0.01  # of the model's peak
_FEWEST_OFF = 6
_ORDINARY = 0.7  # a channel's weight, below which its noise is taken for interference


@dataclass(frozen=True, eq=False)
class OwnChannels:
    """A waterfall's channels that are neither masked nor noisy, over a window around the burst.

    Attributes:
        index: Which of the waterfall's channels these are.
        rows: The row of the prepared data that each went into.
        window: The samples of the prepared data that the window spans.
        on, off: The samples of the window that hold the burst, and those clear of it.
        template: The fit's smooth model over `on`, in proportion to what each channel shows in units of its noise.
    """

    prepared: Prepared
    index: np.ndarray
    rows: np.ndarray
    freq_mhz: np.ndarray
    channel_mhz: float
    window: slice
    on: slice
    off: np.ndarray
    template: np.ndarray

    @classmethod
    def of(
        cls, waterfall: Waterfall, prepared: Prepared, measurement: Measurement, *, n_off: int
    ) -> "OwnChannels | None":
        """With about `n_off` samples for the baseline and noise, or more for a long burst. None if there are few."""
        model = measurement.model(prepared)
        peaks = model.max(axis=0)
        lit = np.flatnonzero(peaks > _LIT * peaks.max())
        quiet = np.flatnonzero(prepared.off & (peaks <= 10 * _LIT * peaks.max()))
        if not lit.size or len(quiet) < _FEWEST_OFF:
            return None
        start, stop = int(lit[0]), int(lit[-1]) + 1
        quiet = quiet[np.abs(2 * quiet - start - stop).argsort()[: max(n_off, 2 * len(lit))]]
        window = slice(min(start, int(quiet.min())), max(stop, int(quiet.max()) + 1))
        off = np.zeros(window.stop - window.start, bool)
        off[quiet - window.start] = True

        index = np.flatnonzero(prepared.rows >= 0)
        # A row that lost channels to the mask weighs less for it, though the channels left in it are as good as any.
        counts = np.bincount(prepared.rows[index])[prepared.rows[index]]
        index = index[prepared.weight[prepared.rows[index]] > _ORDINARY * np.sqrt(counts / counts.max())]
        if not index.size:
            return None
        rows, freq_mhz = prepared.rows[index], waterfall.freq_mhz[index]
        template = model[rows, start:stop] / prepared.weight[rows, None]
        steps = np.sort(np.diff(waterfall.freq_mhz))
        on = slice(start - window.start, stop - window.start)
        return cls(prepared, index, rows, freq_mhz, float(steps[len(steps) // 2]), window, on, off, template)

    def aligned(self, plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The window of a plane shaped like the waterfall, less its baseline, and each channel's noise.

        What is masked is zero, and a channel whose noise cannot be measured has an infinite one.
        """
        prepared, shifts = self.prepared, self.prepared.shifts[self.rows]
        start, stop = prepared.kept.start + self.window.start, prepared.kept.start + self.window.stop
        if shifts.any():
            first, last = max(start + shifts.min(initial=0), 0), stop + shifts.max(initial=0)
            data = shift_channels(plane[self.index, first:last], shifts)[:, start - first : stop - first]
        else:
            data = plane[self.index, start:stop]
        masked = ~(prepared.valid[self.rows, self.window] & np.isfinite(data))
        off, whole = self.off.astype(data.dtype), not masked.any()
        counts = np.full(len(data), off.sum()) if whole else ~masked @ off
        if not whole:
            data[masked] = 0
        data -= (data @ off / np.maximum(counts, 1))[:, None]
        if not whole:
            data[masked] = 0
        size = max(float(np.abs(data[:, self.off.argmax()]).max()), 1e-35)  # squares of 1e-26 do not fit in float32
        # With three less than the count, the data over this noise have unit variance.
        sigma = size * np.sqrt(np.square(data / size) @ off / np.maximum(counts - 3, 1), dtype=float)
        return data, np.where((sigma > 0) & (counts >= _FEWEST_OFF), sigma, np.inf)

    @property
    def burst_samples(self) -> float:
        """The length of the boxcar that is as noisy as the template."""
        profile = self.template[:: len(self.template) // 256 + 1].sum(axis=0)
        return float(profile.sum() ** 2 / (profile @ profile))

    def off_pulse_sums(self, data: np.ndarray) -> np.ndarray:
        """The off-pulse samples in sums as long as the burst, scaled so that white noise keeps its variance."""
        quiet = np.flatnonzero(self.off)
        length = max(min(round(self.burst_samples), len(quiet) // 4), 1)
        n_sums = len(quiet) // length
        sums = np.zeros((len(self.off), n_sums), np.float32)
        sums[quiet[: n_sums * length], np.arange(n_sums).repeat(length)] = (length * (1 - length / len(quiet))) ** -0.5
        return data @ sums
