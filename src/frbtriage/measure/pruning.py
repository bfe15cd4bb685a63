"""What counts as a component: it must explain enough, stand apart from the others, and not be interference."""

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands
from frbtriage.measure.grouping import Pairs, held_in_place, likeness, merged
from frbtriage.measure.model import ARRIVAL, SMEAR, TAIL, VARIANCE
from frbtriage.measure.solve import Fit, pixels_for, settle

_GAIN_CHI2 = 22.0  # what a further component must explain: five parameters, tried at many places
_GAIN_SHARE = 0.002  # and this share of its neighbours' power, since no bright pulse is exactly Gaussian
_FAR_GAIN_CHI2 = 38.0
_MIN_POWER = 4.5**2


def excess_noise(bands: Bands, params: np.ndarray, part: int) -> float:
    """The off-pulse variance at one component's width and band, over that of the bands taken one by one."""
    spectrum = (model.node_spectra(bands, params) @ bands.averages)[part]
    lit = np.flatnonzero(spectrum > 0.3 * spectrum.max())
    channels = np.flatnonzero(bands.members[lit].any(axis=0))
    width = 2.8 * np.sqrt(model.parts(params)[part, VARIANCE] + params[SMEAR]) + params[TAIL]
    if not hasattr(bands.prepared, "noise_factor_at"):
        return 1.0
    factor = bands.prepared.noise_factor_at(max(round(width), 1), slice(channels[0], channels[-1] + 1))
    return max(factor**2 / float(np.median(bands.levels[lit])), 1)


def needed_gain(fit: Fit, params: np.ndarray, part: int = -1) -> float:
    """What one component of `params` must explain, beside those of `fit`."""
    bands, own, arrival = fit.pixels.bands, model.parts(fit.params), model.parts(params)[part, ARRIVAL]
    close = np.abs(own[:, ARRIVAL] - arrival) < 3 * np.sqrt(own[:, VARIANCE]) + 4 * fit.params[TAIL] + 2
    neighbours = fit.component_power.sum(axis=1) @ np.where(close, 1, 0.05)
    within = close.any() or bands.on.start - 8 < arrival + bands.offset.mean() < bands.on.stop + 8
    return (_GAIN_CHI2 if within else _FAR_GAIN_CHI2) * excess_noise(bands, params, part) + _GAIN_SHARE * neighbours


def gain(richer: Fit, poorer: np.ndarray) -> float:
    """How much better `richer` describes the data than the parameters `poorer`, with the same scint_variance."""
    pixels = pixels_for(richer.pixels.bands, np.append(richer.params, model.parts(poorer)))
    first, second = Fit(pixels, richer.params), Fit(pixels, poorer)
    scint_variance = np.maximum(first.scint_variance, second.scint_variance)
    chi2 = [
        fit.shape_chi2 + float(((fit.found - fit.expected) ** 2 / (1 + scint_variance)).sum())
        for fit in (first, second)
    ]
    return chi2[1] - chi2[0]


def _spikiness(fit: Fit) -> np.ndarray:
    """The power in each component's few brightest channels over its power in the bands, which dilute a narrow flash."""
    bands, images = fit.pixels.bands, fit.by_sample.model.images
    profiles = images.sum(axis=1)
    found = (profiles / np.linalg.norm(profiles, axis=1, keepdims=True)).astype(np.float32) @ bands.prepared.data.T
    band = np.maximum(np.searchsorted(bands.edges, np.arange(found.shape[1]), "right") - 1, 0)
    power = fit.component_power
    lit = power > 0.05 * power.max(axis=1, keepdims=True)
    excess = np.sort(np.maximum(np.maximum(found, 0) ** 2 - 9, 0) * lit[:, band], axis=1)
    return excess[:, -max(len(band) // 32, 1) :].sum(axis=1) / power.sum(axis=1)


def _is_interference(fit: Fit) -> np.ndarray:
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
    arrival, unlike = model.parts(fit.params)[:, ARRIVAL], (likeness(fit) - np.eye(len(total))).max(axis=1) < 0.6
    nearest = np.sort(np.abs(arrival[:, None] - arrival), axis=1)[:, 1] / (variance[main] + 1) ** 0.5
    stray = (total < 7**2 + 1e-3 * total[main]) & (unlike | ((nearest > 30) & (total < 7**2)))
    slow = (variance > 50 * (variance[main] + 0.5)) & (total < 10**2 + 1e-3 * total[main])
    return (narrow | stray | slow) & (np.arange(len(total)) != main)


def without(params: np.ndarray, parts: int | np.ndarray) -> np.ndarray:
    return model.joined(params, np.delete(model.parts(params), parts, axis=0))


def without_interference(fit: Fit) -> Fit:
    """The fit with interference dropped from the model and masked in the data."""
    while (interference := _is_interference(fit)).any():
        images = fit.by_sample.model.images
        spoilt = images[interference].sum(axis=0) > np.maximum(images[~interference].sum(axis=0), 1)
        fit = settle(fit.pixels.bands.released().masked(~spoilt), without(fit.params, interference))
    return fit


def pruned(fit: Fit) -> Fit | None:
    """The fit with fewer Gaussians, if some are interference, part of another or no longer needed."""
    bands, power = fit.pixels.bands.released(), fit.component_power.sum(axis=1)
    if len(power) == 1:
        return None
    if (clean := without_interference(fit)) is not fit:
        return clean
    if len(groups := Pairs(fit).groups()) < len(power):
        return settle(held_in_place(fit, groups), merged(fit, groups))
    faintest = int(power.argmin())
    if power[faintest] < 4 * _GAIN_CHI2 and (len(power) > 2 or power[faintest] < _MIN_POWER):
        poorer = settle(bands, without(fit.params, faintest))
        if power[faintest] < _MIN_POWER or gain(fit, poorer.params) < needed_gain(poorer, fit.params, faintest):
            return poorer
    return None
