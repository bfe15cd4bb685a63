"""Which Gaussians are components, and which only mend the shape of another.

A plain pulse of any shape (skewed, Lorentzian, flat-topped, scattered) has one spectrum, and a profile that bends
downward in one stretch only. A second component shows a bend of its own, or a spectrum of its own.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands
from frbtriage.measure.model import ARRIVAL, FLUENCE, SLOPE, SMEAR, SWEEP, TAIL, VARIANCE
from frbtriage.measure.odds import Traits, log, log_odds
from frbtriage.measure.solve import Fit

_RIPPLE = 0.015  # of a profile's height: what self-noise and quantisation leave in a bright pulse
# The catalogues count no shoulder that is far fainter than its neighbour, unless a valley or its band sets it apart.
_LEAST_FLUENCE, _VALLEY, _OTHER_BAND = 0.3, 0.85, 0.6
_SLIGHT_ODDS = -1.0


def is_slight(traits: Traits) -> np.ndarray:
    """Whether a pair with these `Pairs.traits` is a pulse and such a shoulder."""
    faint = traits["power_ratio"] + traits["width_ratio"] < 2 * np.log(_LEAST_FLUENCE)
    return faint & (traits["valley"] > _VALLEY) & (traits["unlike"] < np.log(_OTHER_BAND))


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

    def traits(self, first: int, second: int) -> Traits:
        """What tells two components from one plain pulse. Ratios are of the lower Gaussian to the taller."""
        fit, power, sigma = self._fit, self._power, self._sigma
        low, tall = pair = sorted((first, second), key=lambda part: power[part] / sigma[part])
        lag = model.parts(fit.params)[:, ARRIVAL] - model.parts(fit.params)[tall, ARRIVAL]
        opposite = np.sqrt(power[(lag * lag[low] < 0) & (self.gap[tall] < 2)].max(initial=0))
        (bend, dip), (height, bandwidth) = self.bend(low, tall), fit.heights
        unlike, images = 1 - fit.likeness[low, tall], fit.model.images[pair]
        profiles = self._upright[1]
        (start, stop), whole = np.sort(peaks := profiles[pair].argmax(axis=1)), profiles.sum(axis=0) + 1e-9
        return {
            "gap": np.arcsinh(self.gap[low, tall]),
            "overlap": np.vdot(*images) / np.sqrt(np.vdot(images[0], images[0]) * np.vdot(images[1], images[1])),
            "bend": np.arcsinh(bend / 2),
            "dip": np.arcsinh(dip / 2),
            "valley": whole[start : stop + 1].min() / whole[peaks].min(),
            "own_share": profiles[low, peaks[0]] / whole[peaks[0]],
            "bridged": 1 - profiles[pair, start : stop + 1].sum(axis=0).min() / whole[start : stop + 1].min(),
            "later": np.sign(lag[low]),
            "other_wing": opposite / (opposite + np.sqrt(power[low])),
            "power": log(power[pair].min() / fit.excess_noise[pair].max()),
            "power_ratio": log(power[low] / power[tall]),
            "width": log(sigma[tall]),
            "width_ratio": log(sigma[low] / sigma[tall]),
            "tail": np.arcsinh(fit.params[TAIL] / sigma[tall]),
            "unlike": log(unlike + 0.002),
            "unlike_chi2": np.arcsinh(unlike * power[pair].min() / 5),
            "band_limited": fit.prior.limited[pair].min(),
            "fall": np.arcsinh(np.sign(lag[low]) * (height[tall] - height[low]) / bandwidth[tall]),
            "bandwidth_ratio": log(bandwidth[low] / bandwidth[tall]),
        }

    def odds(self, first: int, second: int) -> float:
        """The log odds that two Gaussians are two components."""
        odds = float(log_odds("apart", traits := self.traits(first, second)))
        return min(odds, _SLIGHT_ODDS) if is_slight(traits) else odds

    def groups(self, odds: Callable[[int, int], float]) -> tuple[list[list[int]], float]:
        """The Gaussians of each component, and the best `odds` that any had of starting a second.

        From the tallest down, each joins one beside it or starts its own.
        """
        profiles = self._upright[1]
        groups: list[list[int]] = []
        peaks, best = profiles.argmax(axis=1), -np.inf
        for part in np.argsort(-profiles.max(axis=1)).tolist():
            near = sorted(groups, key=lambda group: self.gap[part, group[0]])
            sides = [[group for group in near if side * (peaks[group[0]] - peaks[part]) >= 0] for side in (-1, 1)]
            beside = [min(side, key=lambda group: abs(peaks[group[0]] - peaks[part])) for side in sides if side]
            near = [group for group in near if group in beside or self.gap[part, group[0]] < 1]
            least, home = min(((odds(part, group[0]), group) for group in near), default=(-np.inf, []))
            best = max(best, least)
            if home and least < 0:
                home.append(part)
            else:
                groups.append([part])
        return groups, best

    def closest(self) -> tuple[int, int]:
        """The two neighbours in time that are hardest to tell apart."""
        order = model.parts(self._fit.params)[:, ARRIVAL].argsort().tolist()
        return min(pairwise(order), key=lambda pair: self.odds(*pair))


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
