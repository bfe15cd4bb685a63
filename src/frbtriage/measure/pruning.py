"""What counts as a component: it must explain enough, stand apart from the others, and not be interference."""

from itertools import pairwise

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.model import ARRIVAL, FLUENCE, TAIL, VARIANCE
from frbtriage.measure.solve import Fit, pixels_for, sample_by_sample, settle

_GAIN_CHI2 = 22.0  # what a further component must explain: five parameters, tried at many places
_GAIN_SHARE = 0.002  # and this share of its neighbours' power, since no bright pulse is exactly Gaussian
_FAR_GAIN_CHI2 = 38.0
_SHOULDER_SHARE = 0.02  # what one without a peak of its own must explain, of the power in its stretch of the profile
_MIN_POWER = 4.5**2
_APART = 0.66  # the least gap between two components, over the sum of their sigmas


def needed_gain(fit: Fit, arrival: float) -> float:
    """What a component at `arrival` must explain, beside those of `fit`."""
    own, on = model.parts(fit.params), fit.pixels.bands.on
    close = np.abs(own[:, ARRIVAL] - arrival) < 3 * np.sqrt(own[:, VARIANCE]) + 4 * fit.params[TAIL] + 2
    neighbours = fit.component_power.sum(axis=1) @ np.where(close, 1, 0.05)
    within = close.any() or on.start - 8 < arrival + fit.pixels.bands.offset.mean() < on.stop + 8
    return (_GAIN_CHI2 if within else _FAR_GAIN_CHI2) + _GAIN_SHARE * neighbours


def gain(richer: Fit, poorer: np.ndarray) -> float:
    """How much better `richer` describes the data than the parameters `poorer`, with the same leeway."""
    pixels = pixels_for(richer.pixels.bands, np.append(richer.params, model.parts(poorer)))
    first, second = Fit(pixels, richer.params), Fit(pixels, poorer)
    leeway = np.maximum(first.leeway, second.leeway)
    chi2 = [fit.shape_chi2 + float(((fit.found - fit.expected) ** 2 / (1 + leeway)).sum()) for fit in (first, second)]
    return chi2[1] - chi2[0]


def _likeness(fit: Fit) -> np.ndarray:
    """The cosine between each two components' spectra."""
    spectra = np.sqrt(fit.component_power / fit.component_power.sum(axis=1, keepdims=True))
    return spectra @ spectra.T


def _spikiness(fit: Fit) -> np.ndarray:
    """The power in each component's few brightest channels over its power in the bands, which dilute a narrow flash."""
    bands, images = fit.pixels.bands, sample_by_sample(fit).model.images
    profiles = images.sum(axis=1)
    found = (profiles / np.linalg.norm(profiles, axis=1, keepdims=True)).astype(np.float32) @ bands.channels.T
    band = np.maximum(np.searchsorted(bands.edges, np.arange(found.shape[1]), "right") - 1, 0)
    power = fit.component_power
    lit = power > 0.05 * power.max(axis=1, keepdims=True)
    excess = np.sort(np.maximum(np.maximum(found, 0) ** 2 - 9, 0) * lit[:, band], axis=1)
    return excess[:, -max(len(band) // 32, 1) :].sum(axis=1) / power.sum(axis=1)


def is_interference(fit: Fit) -> np.ndarray:
    """Which components are far narrower than the burst, faint and apart from it, or as slow as a baseline."""
    power, variance = fit.component_power, model.parts(fit.params)[:, VARIANCE]
    total = power.sum(axis=1)
    if len(total) == 1:
        return np.zeros(1, bool)
    n_bands = total**2 / (power**2).sum(axis=1)
    breadth = total**2 / (power**2 / fit.pixels.bands.breadth).sum(axis=1)
    main = int((total * breadth**0.7).argmax())
    cut_off = power[:, [0, -1]].max(axis=1) > 0.2 * total  # most of its spectrum may lie outside the band
    narrow = (breadth < 0.3 * breadth[main]) & (((breadth < 0.035) & ~cut_off) | (n_bands < 1.5))
    narrow |= (breadth < 0.25 * breadth[main]) & ((breadth < 0.06) | (n_bands < 2.4)) & ~cut_off
    if np.any(few := (n_bands < 3) & (n_bands < 0.6 * n_bands[main])):
        spikiness = _spikiness(fit)
        narrow |= few & (spikiness > max(1.1, 2 * spikiness[main]))
    arrival, unlike = model.parts(fit.params)[:, ARRIVAL], (_likeness(fit) - np.eye(len(total))).max(axis=1) < 0.6
    nearest = np.sort(np.abs(arrival[:, None] - arrival), axis=1)[:, 1] / (variance[main] + 1) ** 0.5
    stray = (total < 7**2 + 1e-3 * total[main]) & (unlike | ((nearest > 30) & (total < 7**2)))
    slow = (variance > 50 * (variance[main] + 0.5)) & (total < 10**2 + 1e-3 * total[main])
    return (narrow | stray | slow) & (np.arange(len(total)) != main)


def _merged(params: np.ndarray, pair: tuple[int, int], weight: np.ndarray) -> np.ndarray:
    own = model.parts(params)
    two, weight = own[list(pair)], weight[list(pair)] / weight[list(pair)].sum()
    one = weight @ two
    one[FLUENCE] = two[:, FLUENCE].sum()
    one[VARIANCE] += weight @ (two[:, ARRIVAL] - one[ARRIVAL]) ** 2
    return model.joined(params, np.vstack([np.delete(own, pair, axis=0), one]))


def _dips(fit: Fit) -> np.ndarray:
    """For each two components, whether the profile falls between them."""
    images = sample_by_sample(fit).model.images
    profile, peaks = images.sum(axis=(0, 1)), images.sum(axis=1).argmax(axis=1)
    between = [[profile[min(a, b) : max(a, b) + 1] for a in peaks] for b in peaks]
    return np.array([[run.min() < 0.85 * min(run[0], run[-1]) for run in row] for row in between])


def _closest_pair(fit: Fit, saturated: bool) -> tuple[tuple[int, int], float]:
    """The two components that are hardest to tell apart, and their distance in time and spectrum."""
    own = model.parts(fit.params)
    sigma = np.sqrt(own[:, VARIANCE] + fit.params[model.SMEAR] + 0.3)
    distance = np.abs(own[:, ARRIVAL, None] - own[:, ARRIVAL]) / (sigma[:, None] + sigma)
    if saturated:  # a flat top looks like a row of components
        distance *= np.where(_dips(fit), 1, 0.45)
    distance += np.clip(0.75 - _likeness(fit), 0, 0.5)
    np.fill_diagonal(distance, np.inf)
    first, second = divmod(int(distance.argmin()), len(own))
    return (first, second), float(distance.min())


def _without_shoulder(fit: Fit) -> Fit | None:
    """The fit with two neighbours merged that the profile does not separate, if that costs little."""
    if _SHOULDER_SHARE * fit.snr**2 < _GAIN_CHI2:
        return None
    own, power, joined = model.parts(fit.params), fit.component_power.sum(axis=1), ~_dips(fit)
    order = own[:, ARRIVAL].argsort().tolist()
    for pair in sorted(pairwise(order), key=lambda pair: power[list(pair)].min()):
        if not joined[pair]:
            continue
        image = fit.model.images[joined[pair[0]] | joined[pair[1]]].sum(axis=0)
        allowed = _SHOULDER_SHARE * max(float(np.vdot(image, image)), power[list(pair)].sum())
        if allowed > _GAIN_CHI2:
            poorer = settle(fit.pixels.bands, _merged(fit.params, pair, power))
            # A merged part that slid under another would be lost in it at the next step, at any cost.
            if gain(fit, poorer.params) < allowed and _closest_pair(poorer, False)[1] >= _APART:
                return poorer
    return None


def pruned(fit: Fit, saturated: bool) -> Fit | None:
    """The fit with one component fewer, if one is blended with another or no longer needed."""
    bands, own, power = fit.pixels.bands, model.parts(fit.params), fit.component_power.sum(axis=1)
    if len(own) == 1:
        return None
    if (interference := is_interference(fit)).any():
        images = sample_by_sample(fit).model.images
        spoilt = images[interference].sum(axis=0) > np.maximum(images[~interference].sum(axis=0), 1)
        return settle(bands.masked(~spoilt), model.joined(fit.params, own[~interference]))
    pair, distance = _closest_pair(fit, saturated)
    if distance < _APART:
        return settle(bands, _merged(fit.params, pair, power))
    faintest, trials = int(power.argmin()), []
    if power[faintest] < 4 * _GAIN_CHI2 and (len(own) > 2 or power[faintest] < _MIN_POWER):
        trials.append((faintest, model.joined(fit.params, np.delete(own, faintest, axis=0))))
    if distance < 1.3 and len(own) > 2:
        trials.append((pair[0], _merged(fit.params, pair, power)))
    for lost, params in trials:
        poorer = settle(bands, params)
        if power[lost] < _MIN_POWER or gain(fit, poorer.params) < needed_gain(poorer, own[lost, ARRIVAL]):
            return poorer
    return _without_shoulder(fit)
