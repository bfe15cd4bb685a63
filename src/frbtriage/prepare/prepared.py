"""A waterfall made ready for the network and the fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.thresholds import BURST_SNR, FAINT_SNR
from frbtriage.prepare.clipping import clipped_samples
from frbtriage.prepare.find import Box
from frbtriage.prepare.off_pulse import OffPulseNoise
from frbtriage.prepare.resample import cut_window, regroup_channels

if TYPE_CHECKING:
    from frbtriage.core.burst import Burst


@dataclass(frozen=True, eq=False)
class Prepared:
    """At most 256 evenly spaced channels at the original sampling, with the burst located.

    Attributes:
        data: Shaped (frequency, time): `weight` times the burst, plus unit noise. It is 0 where not `valid`.
        valid: False where a sample is masked.
        weight: For each channel, 1 if ordinary, less if noisier than its neighbours, 0 if masked.
        start_s: The time of the first sample, counted from the start of the file.
        dm_offset: The DM (pc cm^-3) removed on top of the waterfall's own.
        shifts: The whole samples by which `dm_offset` moved each channel earlier.
        box: The brightest rectangle.
        on: The samples from the burst's first component to its last.
        scale: How many samples make one pixel of the network's window.
        snr: An estimate of the matched-filter S/N. Like that of `box`, it allows for `noise_factor`.
        off: Which samples gave the baseline and the noise.
        kept: The waterfall's samples that `data` spans, before `shifts`.
        rows: For each of the waterfall's channels, the row of `data` that it went into; -1 if it was masked there.
        gain: For each row, the units of `data` in one of the waterfall's; 0 if masked.
        binned: The rows before they were levelled and scaled, in which clipping still shows.
        baseline: The wander, and the dip behind a bright burst, that were taken from `data`; None if there were none.
        noise: The off-pulse samples, where they are not white noise.
        noise_factor: `noise_factor_at` the width of `box`.
        smearing_s: The waterfall's, at the lowest of `freq_mhz`, unless the burst is too short for it.
        other_pulses: For each pulse that lies too far off to be a component, its S/N over that of `box`.
    """

    data: np.ndarray
    valid: np.ndarray
    weight: np.ndarray
    freq_mhz: np.ndarray
    dt_s: float
    start_s: float
    dm_offset: float
    shifts: np.ndarray
    box: Box
    on: slice
    scale: int
    snr: float
    off: np.ndarray
    kept: slice
    rows: np.ndarray
    gain: np.ndarray
    binned: np.ndarray
    baseline: np.ndarray | None = None
    noise: OffPulseNoise | None = None
    noise_factor: float = 1.0
    smearing_s: float | None = None
    other_pulses: tuple[float, ...] = ()

    @property
    def band_mhz(self) -> tuple[float, float]:
        """The outer edges of the band. The lower stays above zero, since the fit takes its logarithm."""
        freq_mhz = self.freq_mhz
        half = (freq_mhz[-1] - freq_mhz[0]) / (len(freq_mhz) - 1) / 2
        return float(max(freq_mhz[0] - half, freq_mhz[0] / 2)), float(freq_mhz[-1] + half)

    def noise_factor_at(self, width_samples: float, channels: slice | None = None) -> float:
        """The noise in a boxcar of this width over `channels`, by default the burst's, over that of white noise."""
        return self.noise.factor(width_samples, channels or self.box.channels) if self.noise else 1.0

    @cached_property
    def present(self) -> np.ndarray:
        """Which samples any channel of `box` has."""
        return np.logical_or.reduce(self.valid[self.box.channels])

    @cached_property
    def clipped(self) -> np.ndarray | None:
        """Which samples of `data` lie at the recorder's ceiling, if the burst's top was cut off."""
        return clipped_samples(self.binned, self.valid, self.on)

    def as_recorded(self, burst: "Burst") -> np.ndarray:
        """A burst on the grid of `data`, weighted and masked as they are."""
        image = burst.render(self.freq_mhz, self.dt_s, self.data.shape[1], self.shifts)
        return image * (self.weight[:, None] * self.valid)

    def window_start(self, n_pixels: int) -> int:
        """The first sample of a window of `n_pixels` centred on the burst. It may lie before the data."""
        return (self.on.start + self.on.stop - n_pixels * self.scale) // 2

    def window(self, n_pixels: int) -> np.ndarray:
        """The data around the burst at `scale` samples a pixel, with unit noise at the burst's width."""
        window = cut_window(self.data, self.window_start(n_pixels), n_pixels, self.scale)
        return window / self.noise_factor if self.noise else window

    def bands_around_box(self, n_bands: int, reach: int, step: int) -> np.ndarray:
        """The data in so many sub-bands, for `reach` pixels of `step` samples on either side of the box's middle."""
        bands = regroup_channels(self.data, self.weight, n_bands)[0]
        return cut_window(bands, self.box.start + self.box.width // 2 - reach * step, 2 * reach, step)

    def pixels(self, samples: slice, n_pixels: int) -> slice:
        """Where `samples` lie in that window."""
        start = self.window_start(n_pixels)
        return slice(
            max((samples.start - start) // self.scale, 0), min(-((start - samples.stop) // self.scale), n_pixels)
        )

    @property
    def flags(self) -> tuple[Flag, ...]:
        """The cautions that apply: `faint`, `at_edge`, `mostly_masked`, `other_pulse`."""
        present = np.flatnonzero(self.present)
        conditions = {
            Flag.FAINT: self.snr < FAINT_SNR,
            Flag.AT_EDGE: self.snr >= BURST_SNR and (self.on.start <= present[0] or self.on.stop > present[-1]),
            Flag.MOSTLY_MASKED: np.count_nonzero(self.weight) < 0.3 * len(self.weight),
            Flag.OTHER_PULSE: bool(self.other_pulses),
        }
        return tuple(flag for flag, raised in conditions.items() if raised)
