"""Where the burst and its neighbours seem to lie, before the baseline under them is known."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.thresholds import BURST_SNR
from frbtriage.prepare.compact import compact_boxes, compact_emission, finding_series
from frbtriage.prepare.extent import (
    extent,
    neighbours,
    relative_snrs,
    run_snr,
    runs,
    without_rfi,
)
from frbtriage.prepare.find import Box, sub_band_series
from frbtriage.prepare.located import NEAR_S, Target

_FURTHEST_S, _FURTHEST_SAMPLES = 0.1, 16  # how far from the candidate's time its burst is looked for


@dataclass(frozen=True)
class Sighting:
    """The burst's box and its samples, the user's window or else all samples, and the samples to be masked."""

    box: Box
    on: slice
    window: slice
    others: np.ndarray
    other_pulses: tuple[float, ...]

    def cut(self, kept: slice) -> "Sighting":
        def moved(samples: slice) -> slice:
            return slice(max(samples.start - kept.start, 0), min(samples.stop, kept.stop) - kept.start)

        box = replace(self.box, start=self.box.start - kept.start)
        return Sighting(box, moved(self.on), moved(self.window), self.others[kept], self.other_pulses)


def sight(rough: np.ndarray, stepped: np.ndarray, weight: np.ndarray, target: Target) -> Sighting:
    """The burst that `target` asks for, given the data by `rough_normalise` and by `step_normalise`."""
    n_channels, n_samples = rough.shape
    box = target.box or _candidate(finding_series(rough, stepped, weight), n_channels, target)
    lit, series = compact_emission(sub_band_series(stepped, weight), box, n_channels)
    lit = without_rfi(lit, series, stepped, weight, box)
    box = replace(box, snr=max(run_snr(series, box.samples), 0))

    window, others = slice(0, n_samples), np.zeros(n_samples, bool)
    if target.window:
        window = _window(box.centre if target.expected is None else target.expected, target.window, n_samples)
        start = int(np.clip(box.start, window.start, window.stop - 1))
        box = replace(box, start=start, width=max(min(box.start + box.width, window.stop) - start, 1))
        lit[box.samples] = True
    on = extent_in(series, lit, box, window if target.window else None, target.dt_s)
    pulses = neighbours(series, lit, box, on, target.dt_s)
    for samples in pulses:
        others[samples] = True
    if target.window:
        others |= lit
        others[window] = False
    others[on] = False
    return Sighting(box, on, window, others, relative_snrs(pulses, stepped, weight, box))


def _window(centre: float, n_wanted: int, n_samples: int) -> slice:
    start = round(centre + 0.5 - n_wanted / 2)
    return slice(int(np.clip(start, 0, n_samples - 1)), int(np.clip(start + n_wanted, 1, n_samples)))


def _candidate(series: np.ndarray, n_channels: int, target: Target) -> Box:
    """The brightest pulse at the candidate's time, or else the nearest one, or else whatever noise has made there."""
    n_samples = series.shape[1]
    if target.expected is None:
        return compact_boxes(series, n_channels, slice(0, n_samples))[0]
    if target.window:
        return compact_boxes(series, n_channels, _window(target.expected, target.window, n_samples))[0]
    furthest_s = max(_FURTHEST_S, _FURTHEST_SAMPLES * target.dt_s)
    boxes = compact_boxes(series, n_channels, _window(target.expected, round(6 * furthest_s / target.dt_s), n_samples))
    if pulses := [box for box in boxes if box.snr >= BURST_SNR and target.miss_s(box) <= furthest_s]:
        return min(pulses, key=lambda box: max(target.miss_s(box), NEAR_S))
    near = _window(target.expected, 2 * max(round(NEAR_S / target.dt_s), 2), n_samples)
    return compact_boxes(series, n_channels, near)[0]


def extent_in(series: np.ndarray, lit: np.ndarray, box: Box, window: slice | None, dt_s: float) -> slice:
    """The burst's samples. In a window that the user gave, every pulse is one of its components."""
    if window is None:
        return extent(series, lit, box, dt_s)
    inside = np.zeros_like(lit)
    inside[window] = lit[window]
    inside[box.samples] = True
    parts = [extent(series, inside, box, dt_s), *(run for run in runs(inside) if run_snr(series, run) > BURST_SNR)]
    return slice(min(part.start for part in parts), max(part.stop for part in parts))
