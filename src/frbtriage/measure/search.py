"""Finding the components, with no starting values from the user."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from frbtriage.measure import model, trains
from frbtriage.measure.grid import Bands
from frbtriage.measure.grouping import Pairs, held_in_place, merged
from frbtriage.measure.guesses import first_guess, with_residual_peaks, with_split
from frbtriage.measure.interference import without_interference
from frbtriage.measure.noise import noise_levels
from frbtriage.measure.pruning import chi2_gain, needed_gain, pruned
from frbtriage.measure.solve import Fit, minimise, pixels_for, settle

MAX_COMPONENTS = 12


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The fit with one Gaussian a component, and what the search left out of it.

    Attributes:
        n_merged: How many more Gaussians the components' shapes called for.
        n_interference: How many were interference or baseline.
        next_gain: What the best Gaussian that was turned down would have explained, over what it needed to.
        belongs_odds: The log odds that a second Gaussian is part of the burst.
        apart_odds: The best log odds that one of the burst's Gaussians had of being a second component.
    """

    fit: Fit
    n_merged: int
    n_interference: int
    next_gain: float
    belongs_odds: float
    apart_odds: float


def _tried(fit: Fit, params: np.ndarray, worth: float = 1) -> tuple[Fit, float]:
    """A fit from other starting values, and its gain in `needed_gain`s. It ends early if that cannot reach `worth`."""
    bands = fit.pixels.bands
    pulses = model.Pulses(bands, params)
    pixels, needed = pixels_for(pulses), needed_gain(fit, params)
    before = Fit(pixels, fit.pulses, prior=fit.prior)
    trial = minimise(Fit(pixels, pulses), tolerance=0.05 * needed, goal=before.cost - (worth - 0.3) * needed)
    if (gain := (before.chi2 - trial.chi2) / needed) > worth - 0.4:
        trial = settle(bands, trial.params)
        gain = chi2_gain(trial, fit.params) / needed_gain(fit, trial.params)
    return trial, gain


def _grown(fit: Fit) -> tuple[Fit | None, float]:
    """The fit with one more Gaussian if the data call for one, and how near the best trial came to that."""
    nearest = 0.0
    for params in chain(with_residual_peaks(fit), with_split(fit), trains.at_own_dm(fit)):
        trial, gain = _tried(fit, params)
        if gain > 1:
            return trial, gain
        nearest = max(nearest, gain)
    return None, nearest


def _grown_fully(fit: Fit) -> tuple[Fit, float]:
    while len(model.parts(fit.params)) < MAX_COMPONENTS:
        grown, nearest = _grown(fit)
        if grown is None:
            return fit, nearest
        fit = grown
    return fit, 1.0


def _unstacked(fit: Fit) -> Fit:
    """The fit or, if it explains more for its number of Gaussians, a drifting train at a lower DM."""
    for start in trains.unstacked(fit):
        worth = len(model.parts(start)) - len(fit.model.images) + 0.3
        trial, gain = _tried(fit, start, worth)
        if gain > worth:
            fit = trial
    return fit


def _with_count(fit: Fit, count: int) -> Fit:
    """The best fit of exactly `count` Gaussians that is reached from `fit` by adding or removing one at a time."""
    bands = fit.pixels.bands.released()
    while (size := len(model.parts(fit.params))) != count:
        if size < count:
            starts = list(chain(with_residual_peaks(fit), with_split(fit, always=True)))
        else:
            pair = Pairs(fit).closest()
            groups = [list(pair), *([part] for part in range(size) if part not in pair)]
            starts = [merged(fit, groups), model.without(fit.params, int(fit.component_power.sum(axis=1).argmin()))]
        trials = [settle(bands, start) for start in starts]
        fit = trials[int(np.argmax([chi2_gain(trial, fit.params) for trial in trials]))]
    return fit


def all_gaussians(bands: Bands) -> tuple[Fit, float]:
    """A fit of as many Gaussians as explain enough, whatever they are, and how near one more came to that."""
    levels = noise_levels(bands, bands.sums)
    rich, next_gain = _grown_fully(settle(bands.reweighted(levels), first_guess(bands)))
    # A tail or a faint component passes for noise until it is fitted.
    refined = noise_levels(bands, rich.by_sample.residual * np.sqrt(bands.power * levels[:, None]))
    if np.average(np.abs(np.log(refined / levels)), weights=rich.component_power.sum(axis=0)) > 0.1:
        rich, next_gain = _grown_fully(settle(bands.reweighted(refined), rich.params))
    train = _unstacked(rich)
    return (rich, next_gain) if train is rich else _grown_fully(train)


def _reduced(fit: Fit) -> tuple[Fit, float]:
    """The fit with one Gaussian a component, and `SearchResult.apart_odds`."""
    if len(fit.model.images) == 1:
        return fit, -np.inf
    pairs = Pairs(fit)
    groups, odds = pairs.groups(pairs.odds)
    if len(groups) < len(fit.model.images):
        fit = settle(held_in_place(fit, groups), merged(fit, groups))
    while len(fit.model.images) > 1 and (poorer := pruned(fit)) is not None:
        fit = poorer
    return fit, odds if len(fit.model.images) > 1 else min(odds, 0)


def find_components(bands: Bands, count: int | None = None) -> SearchResult:
    """Fit every component that can be told apart, or `count` of them.

    Of `all_gaussians`, interference is set aside, and those that only mend the shape of another are merged into it.
    """
    rich, next_gain = all_gaussians(bands)
    n_grown = len(rich.model.images)
    rich, belongs_odds = without_interference(rich)
    (fit, apart_odds), n_rich = _reduced(rich), len(rich.model.images)
    if count is not None:
        fit = _with_count(fit if count <= len(fit.model.images) else rich, count)
    n_merged = max(n_rich - len(fit.model.images), 0)
    return SearchResult(fit, n_merged, n_grown - n_rich, next_gain, belongs_odds, apart_odds)
