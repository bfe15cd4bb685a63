"""Which Gaussians are components, and which only mend the shape of another.

A plain pulse of any shape (skewed, Lorentzian, flat-topped, scattered) has one spectrum, and a profile that bends
downward in one stretch only. A second component must show a bend of its own, or a spectrum of its own.
"""

from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands
from frbtriage.measure.model import ARRIVAL, FLUENCE, SLOPE, SMEAR, SWEEP, TAIL, VARIANCE
from frbtriage.measure.solve import Fit

_RIPPLE = 0.015  # of a profile's height: what self-noise and quantisation leave in a bright pulse
# The sigmas by which a profile must bend, against the gap over the summed widths. A flat top is fitted by Gaussians at
# a gap near 1.1, and needs the strictest test.
_GAPS, _BEND_SIGMAS = (1.2, 2.2), (3.0, 2.4)
_APART = 0.66  # the least gap between two components that differ in spectrum
# The cosine below which two spectra differ. Broad ones must differ much, as scattering tilts them through a pulse;
# for band-limited ones a shift of 0.6 sigma is enough.
_UNLIKE_BROAD, _UNLIKE_LIMITED = 0.6, 0.92
_UNLIKE_CHI2 = 30.0
_LEAST_SHARE = 0.25  # of its neighbour's fluence, for a component that no dip sets apart


def held_in_place(fit: Fit, groups: list[list[int]]) -> Bands:
    """The bands, with limits that keep each group's Gaussian from leaving to mend the shape of a brighter one."""
    own = model.parts(fit.params)
    sigma = np.sqrt(own[:, VARIANCE] + fit.params[SMEAR] + 0.2) + 0.3 * fit.params[TAIL]
    first = np.array([(own[:, ARRIVAL] - sigma)[group].min() for group in groups])
    last = np.array([(own[:, ARRIVAL] + sigma)[group].max() for group in groups])
    return replace(fit.pixels.bands, spans=np.array([first, last]) if len(groups) > 1 else None)


def merged(fit: Fit, groups: list[list[int]]) -> np.ndarray:
    """The parameters with one Gaussian for each group."""
    own, power, rows = model.parts(fit.params), fit.component_power.sum(axis=1), []
    for group in groups:
        members, weight = own[group], power[group] / power[group].sum()
        one = weight @ members
        one[FLUENCE] = members[:, FLUENCE].sum()
        one[VARIANCE] = np.exp(weight @ np.log(members[:, VARIANCE] + (members[:, ARRIVAL] - one[ARRIVAL]) ** 2))
        rows.append(one)
    return model.joined(fit.params, np.array(rows))


class Pairs:
    """How the Gaussians of a fit stand to one another.

    Attributes:
        gap: The time between each two, over the sum of their sigmas.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit, own = fit, model.parts(fit.params)
        self._power = fit.component_power.sum(axis=1)
        self._sigma = np.sqrt(own[:, VARIANCE] + fit.params[SMEAR] + (0.3 * fit.params[TAIL]) ** 2 + 0.2)
        self._fluence = np.sqrt(self._power * self._sigma)
        self.gap = np.abs(own[:, ARRIVAL, None] - own[:, ARRIVAL]) / (self._sigma[:, None] + self._sigma)

    @cached_property
    def _upright(self) -> tuple[np.ndarray, np.ndarray]:
        """The data and each Gaussian's profile, with the bands shifted to take out the sweep and the mean slope."""
        fit, bands = self._fit.by_sample, self._fit.pixels.bands
        slope = np.average(model.parts(fit.params)[:, SLOPE], weights=self._power)
        delay = bands.offset + fit.params[SWEEP] * bands.delay - slope * bands.log_ratio
        shifts = np.rint(delay - np.average(delay, weights=fit.component_power.sum(axis=0))).astype(int)
        rows = np.arange(len(shifts))[:, None]
        samples = np.clip(np.arange(bands.n_samples) + shifts[:, None], 0, bands.n_samples - 1)
        images = fit.model.images * np.maximum(fit.taken / fit.expected, 0)[:, None]
        data = fit.residual + images.sum(axis=0)
        return data[rows, samples], np.einsum("cb,cbt->ct", fit.spectra, images[:, rows, samples])

    def bend(self, first: int, second: int) -> np.ndarray:
        """The sigmas by which the profile bulges at both peaks and sags between them, and by which it also dips."""
        data, profiles = self._upright
        early, late = sorted((first, second), key=lambda part: profiles[part].argmax())
        start, stop = int(profiles[early].argmax()), int(profiles[late].argmax())
        if stop - start < 2:
            return np.zeros(2)
        fainter = min(early, late, key=self._power.__getitem__)
        series = self._fit.spectra[fainter] @ data / np.sqrt(self._fit.excess_noise[fainter])
        spans = self._sigma[[early, late], None]
        steps = np.ceil(spans * (1.2, 2, 3.5)).astype(int)
        before, after = start - steps[0, :, None], stop + steps[1, :, None]
        between = np.unique(np.linspace(start + 1, stop - 1, 9).round().astype(int))
        margin = int(steps.max())
        smoothing = np.geomspace(0.35 * spans.min(), 0.8 * min(spans.max(), (stop - start) / 3), 3)
        smooth = np.zeros((len(smoothing), len(series) + 2 * margin))
        smooth[:, margin:-margin] = [_smoothed(series, sigma) for sigma in smoothing]
        chords: list[tuple] = [(before, start, between), (start, between, stop), (between, stop, after)]
        chords += [(between, peak, between) for peak in (start, stop)]
        times = np.array(np.broadcast_arrays(*chain(*chords))).reshape(len(chords), 3, len(before), -1) + margin
        rise, sag, fall, *dips = _above_chord(smooth, smoothing, *times.swapaxes(0, 1)).max(axis=2).swapaxes(0, 1)
        bend = np.min([rise, -sag, fall], axis=0)
        dip = np.where(smooth[:, [start + margin]] < smooth[:, [stop + margin]], *dips)
        return np.maximum([bend.max(), np.minimum(bend, dip).max()], 0)

    def margin(self, first: int, second: int) -> float:
        """How clearly two Gaussians are two components. They are from 1 upward."""
        gap, alike = self.gap[first, second], self._fit.likeness[first, second]
        fainter = self._power[[first, second]].min()
        less, more = np.sort(self._fluence[[first, second]])
        limited = self._fit.prior.limited[[first, second]].min()
        bend, dip = self.bend(first, second) / np.interp(gap, _GAPS, _BEND_SIGMAS)
        by_spectrum = min(
            (1 - alike) / (1 - _UNLIKE_BROAD - limited * (_UNLIKE_LIMITED - _UNLIKE_BROAD)),
            2 * (1 - alike) * fainter / _UNLIKE_CHI2,
            (gap + np.clip(0.75 - alike, 0, 0.5)) / _APART,
        )
        least = _LEAST_SHARE * min(alike / _UNLIKE_BROAD, 1) ** 2 + 1e-3
        return float(max(dip, min(max(bend, by_spectrum), less / (least * more))))

    def groups(self) -> list[list[int]]:
        """The Gaussians of each component. From the tallest down, each joins one beside it or starts its own."""
        profiles = self._upright[1]
        groups: list[list[int]] = []
        peaks = profiles.argmax(axis=1)
        for part in np.argsort(-profiles.max(axis=1)).tolist():
            near = sorted(groups, key=lambda group: self.gap[part, group[0]])
            sides = [[group for group in near if side * (peaks[group[0]] - peaks[part]) >= 0] for side in (-1, 1)]
            beside = [min(side, key=lambda group: abs(peaks[group[0]] - peaks[part])) for side in sides if side]
            near = [group for group in near if group in beside or self.gap[part, group[0]] < 1]
            home = next((group for group in near if self.margin(part, group[0]) < 1), None)
            if home is None:
                groups.append([part])
            else:
                home.append(part)
        return groups

    def closest(self) -> tuple[tuple[int, int], float]:
        """The two neighbours in time that are hardest to tell apart, and their margin."""
        order = model.parts(self._fit.params)[:, ARRIVAL].argsort().tolist()
        return min((((a, b), self.margin(a, b)) for a, b in pairwise(order)), key=lambda x: x[1])


def _smoothed(series: np.ndarray, sigma: float) -> np.ndarray:
    """`series` under a Gaussian, with zeros beyond its ends."""
    reach = int(4 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(series, kernel / kernel.sum())[reach : reach + len(series)]


def _above_chord(smooth: np.ndarray, smoothing: np.ndarray, *times: np.ndarray) -> np.ndarray:
    """The sigmas by which smoothed series of unit noise stand, at the second time, above the other two's chord.

    Where those two are one time, the chord is the series' value there. The first axis is that of `smoothing`.
    """
    left, middle, right = times
    smoothing = smoothing.reshape(-1, *[1] * middle.ndim)
    late = (middle - left) / np.maximum(right - left, 1) * (right > left)
    early, variance = 1 - late, 1 / np.sqrt(1 + 4 * np.pi * np.maximum(smoothing**2 - 0.08, 0))

    def alike(lag: np.ndarray) -> np.ndarray:
        return np.exp(-np.square(lag / (2 * smoothing)))

    share = 1 + early**2 + late**2
    share = share + 2 * (
        early * late * alike(right - left) - early * alike(middle - left) - late * alike(right - middle)
    )
    chord, height = early * smooth[:, left] + late * smooth[:, right], smooth[:, middle]
    ripple = _RIPPLE * np.maximum(chord, height)
    return (height - chord) / np.sqrt(variance * share + ripple**2)
