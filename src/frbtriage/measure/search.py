"""Finding the components, with no starting values from the user."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from frbtriage.measure import model, trains
from frbtriage.measure.grid import Bands
from frbtriage.measure.grouping import Pairs, merged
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
        separation: `Pairs.margin` of the closest two components or, of one, that between its brightest Gaussians.
    """

    fit: Fit
    n_merged: int
    n_interference: int
    next_gain: float
    separation: float


def _grown(fit: Fit) -> tuple[Fit | None, float]:
    """The fit with one more Gaussian if the data call for one, and how near the best trial came to that."""
    bands, nearest = fit.pixels.bands, 0.0
    for params in chain(with_residual_peaks(fit), with_split(fit), trains.at_own_dm(fit)):
        pulses = model.Pulses(bands, params)
        pixels, needed = pixels_for(pulses), needed_gain(fit, params)
        before = Fit(pixels, fit.pulses, prior=fit.prior)
        trial = minimise(Fit(pixels, pulses), tolerance=0.05 * needed, goal=before.cost - 0.7 * needed)
        share = (before.chi2 - trial.chi2) / needed
        if share > 0.6:
            trial = settle(bands, trial.params)
            share = chi2_gain(trial, fit.params) / needed_gain(fit, trial.params)
            if share > 1:
                return trial, share
        nearest = max(nearest, share)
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
        trial = settle(fit.pixels.bands, start)
        extra = len(trial.model.images) - len(fit.model.images)
        if chi2_gain(trial, fit.params) > (extra + 0.3) * needed_gain(fit, trial.params):
            fit = trial
    return fit


def _with_count(fit: Fit, count: int) -> Fit:
    """The best fit of exactly `count` Gaussians that is reached from `fit` by adding or removing one at a time."""
    bands = fit.pixels.bands.released()
    while (size := len(model.parts(fit.params))) != count:
        if size < count:
            starts = list(chain(with_residual_peaks(fit), with_split(fit, always=True)))
        else:
            pair = Pairs(fit).closest()[0]
            groups = [list(pair), *([part] for part in range(size) if part not in pair)]
            starts = [merged(fit, groups), model.without(fit.params, int(fit.component_power.sum(axis=1).argmin()))]
        trials = [settle(bands, start) for start in starts]
        fit = trials[int(np.argmax([chi2_gain(trial, fit.params) for trial in trials]))]
    return fit


def find_components(bands: Bands, count: int | None = None) -> SearchResult:
    """Fit every component that can be told apart, or `count` of them.

    Gaussians are added while they explain enough. Those that only mend the shape of another are then merged into it.
    """
    levels = noise_levels(bands, bands.sums)
    rich, next_gain = _grown_fully(settle(bands.reweighted(levels), first_guess(bands)))
    # A tail or a faint component passes for noise until it is fitted.
    refined = noise_levels(bands, rich.by_sample.residual * np.sqrt(bands.power * levels[:, None]))
    if np.average(np.abs(np.log(refined / levels)), weights=rich.component_power.sum(axis=0)) > 0.1:
        rich, next_gain = _grown_fully(settle(bands.reweighted(refined), rich.params))
    if (train := _unstacked(rich)) is not rich:
        rich, next_gain = _grown_fully(train)
    n_grown = len(model.parts(rich.params))
    fit = rich = without_interference(rich)
    while (poorer := pruned(fit)) is not None:
        fit = poorer

    n_rich, n_kept, separation = len(model.parts(rich.params)), len(model.parts(fit.params)), 0.0
    if n_kept > 1:
        separation = Pairs(fit).closest()[1]
    elif n_rich > 1:
        separation = min(Pairs(rich).margin(*rich.component_power.sum(axis=1).argsort()[-2:]), 1)
    if count is not None:
        fit = _with_count(fit if count <= n_kept else rich, count)
    return SearchResult(fit, max(n_rich - len(model.parts(fit.params)), 0), n_grown - n_rich, next_gain, separation)
