"""The stretch of data that a figure shows, binned as finely as the burst's S/N allows."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.measure import Measurement
from frbtriage.prepare import Prepared
from frbtriage.prepare.resample import cut_window

_PIXEL_SNR = 2.5
_FEWEST_PIXELS, _MOST_PIXELS = 48, 400
_FEWEST_BANDS, _MOST_BANDS = 16, 128
_TRIALS = 97


@dataclass(frozen=True, eq=False)
class View:
    """A grid of pixels over the prepared data.

    Attributes:
        dm_offset: The DM removed on top of the waterfall's own.
        shifts: The samples by which that moves each channel earlier than in the prepared data.
        start, scale, n_pixels: The first sample, the samples in a pixel, and how many pixels.
        factor: The channels in a pixel.
        on, lit: The samples and the channels that hold the burst.
        zero: The sample, with its fraction, from which times are counted.
    """

    prepared: Prepared
    dm_offset: float
    shifts: np.ndarray
    start: int
    scale: int
    n_pixels: int
    factor: int
    on: slice
    lit: slice
    zero: float

    @classmethod
    def of(cls, prepared: Prepared, measurement: Measurement | None, *, dm_offset: float) -> "View":
        box, (n_channels, n_samples) = prepared.box, prepared.data.shape
        delays = delay_s(dm_offset, prepared.freq_mhz, prepared.freq_mhz[-1]) / prepared.dt_s - prepared.shifts
        shifts = np.rint(delays - delays[box.channels].mean()).astype(int) * (dm_offset != prepared.dm_offset)
        on, lit, width = prepared.on, box.channels, float(box.width)
        zero = box.start + box.width / 2
        if measurement is not None:
            model = shift_channels(measurement.model(prepared), shifts)
            zero = int(model.sum(axis=0).argmax()) + 0.5
            on, lit = (_span(np.linalg.norm(model, axis=axis), share) for axis, share in ((0, 0.05), (1, 0.1)))
            narrowest_ms = min(part["width_ms"] for part in measurement.components)
            width = min(width, 3e-3 * narrowest_ms / prepared.dt_s) if len(measurement.components) > 1 else width

        cells, length = max(prepared.snr / _PIXEL_SNR, 2) ** 2, on.stop - on.start
        scale = max(round(width / np.clip(cells**0.5 / 2, 2, 24)), -(-3 * length // _MOST_PIXELS))
        scale = max(min(scale, n_samples // 16), 1)
        n_bands = cells * scale / max(box.width, scale) * n_channels / (lit.stop - lit.start)
        factor = max(int(n_channels / np.clip(n_bands, _FEWEST_BANDS, _MOST_BANDS)), 1)
        n_pixels = min(max(3 * length // scale, _FEWEST_PIXELS), n_samples // scale)
        start = int(np.clip((on.start + on.stop - n_pixels * scale) // 2, 0, n_samples - n_pixels * scale))
        view = cls(prepared, dm_offset, shifts, start, scale, n_pixels, factor, on, lit, zero)
        return view._whole() if measurement is None and prepared.snr < BURST_SNR else view

    def _whole(self) -> "View":
        """The same over all the samples and channels, for data without a burst."""
        n_channels, n_samples = self.prepared.data.shape
        scale = -(-n_samples // 192)
        factor = max(n_channels // 64, 1)
        return replace(self, start=0, scale=scale, n_pixels=n_samples // scale, factor=factor, lit=slice(0, n_channels))

    def time_ms(self, samples: np.ndarray | float) -> np.ndarray:
        return 1e3 * self.prepared.dt_s * (np.asarray(samples) - self.zero)

    @property
    def zero_s(self) -> float:
        """When the zero of the time axis passes the top of the band, from the start of the file."""
        return float(
            self.prepared.start_s + (self.zero + self.prepared.shifts[-1] + self.shifts[-1]) * self.prepared.dt_s
        )

    @property
    def time_edges_ms(self) -> np.ndarray:
        return self.time_ms(self.start + self.scale * np.arange(self.n_pixels + 1))

    @property
    def channel_edges_mhz(self) -> np.ndarray:
        return np.linspace(*self.prepared.band_mhz, len(self.prepared.freq_mhz) + 1)

    @property
    def freq_edges_mhz(self) -> np.ndarray:
        """The last pixel may reach past the band."""
        low, second = self.channel_edges_mhz[:2]
        return low + (second - low) * self.factor * np.arange(len(self._groups) + 1)

    @property
    def _groups(self) -> np.ndarray:
        return np.arange(0, len(self.prepared.freq_mhz), self.factor)

    def _sums(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's weighted sum over each pixel's samples, and the variance of that."""
        weight = self.prepared.weight[:, None]
        sums, counts = (
            cut_window(shift_channels(part, self.shifts), self.start, self.n_pixels, self.scale) * self.scale**0.5
            for part in (image, self.prepared.valid)
        )
        return weight * sums, weight**2 * counts

    def pixels(self, image: np.ndarray) -> np.ndarray:
        """An image on the grid of the prepared data, as pixels in units of their noise. NaN is masked."""
        sums, variance = (np.add.reduceat(part, self._groups) for part in self._sums(image))
        return sums / np.sqrt(np.where(variance > 0, variance, np.nan))

    def profile(self, image: np.ndarray, jy_per_unit: np.ndarray | None = None) -> np.ndarray:
        """The sum over the burst's channels: in units of its noise, or in Jy as a mean over the whole band."""
        sums, variance = (part[self.lit] for part in self._sums(image))
        total = np.where(variance.any(axis=0), variance.sum(axis=0), np.nan)
        if jy_per_unit is None:
            return sums.sum(axis=0) / np.sqrt(total)
        return jy_per_unit[self.lit] @ sums / total * len(sums) / len(image)

    def spectrum(self, image: np.ndarray, jy_per_unit: np.ndarray | None = None) -> np.ndarray:
        """The sum over the burst's samples: in units of its noise, or in Jy ms."""
        length = self.on.stop - self.on.start
        sums, variance = (
            part[:, 0] for part in replace(self, start=self.on.start, scale=length, n_pixels=1)._sums(image)
        )
        total = np.add.reduceat(variance, self._groups)
        total[total == 0] = np.nan
        if jy_per_unit is None:
            return np.add.reduceat(sums, self._groups) / np.sqrt(total)
        return np.add.reduceat(sums * jy_per_unit, self._groups) / total * length * 1e3 * self.prepared.dt_s

    def dm_time(self) -> tuple[np.ndarray, np.ndarray]:
        """Trial DMs on top of the view's, and the profile's S/N at each, with the middle of the burst's band held."""
        freq_mhz = self.prepared.freq_mhz[self.lit]
        wide = replace(self, start=self.start - self.n_pixels * self.scale, n_pixels=3 * self.n_pixels)
        sums, variance = (part[self.lit] for part in wide._sums(self.prepared.data))
        delays = delay_s(1, freq_mhz, freq_mhz[-1]) / (self.prepared.dt_s * self.scale)
        trials = np.linspace(-1, 1, _TRIALS) * 0.8 * self.n_pixels / max(delays[0], 1e-9)
        starts = self.n_pixels + np.rint(np.outer(trials, delays - delays.mean())).astype(int)
        windows = np.lib.stride_tricks.sliding_window_view(np.array([sums, variance]), self.n_pixels, axis=2)
        sums, variance = np.stack([windows[:, np.arange(len(delays)), row].sum(axis=1) for row in starts], axis=1)
        return trials, sums / np.sqrt(np.where(variance > 0, variance, np.nan))


def _span(strength: np.ndarray, share: float) -> slice:
    """From the first value above a share of the peak to the last, and at least two long."""
    above = np.flatnonzero(strength >= share * strength.max())
    start = min(int(above[0]), len(strength) - 2)
    return slice(start, max(int(above[-1]) + 1, start + 2))
