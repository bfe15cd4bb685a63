"""Finding the components, with no starting values from the user."""

from itertools import chain

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands, noise_levels
from frbtriage.measure.guesses import first_guess, with_residual_peaks, with_split
from frbtriage.measure.model import ARRIVAL
from frbtriage.measure.pruning import gain, is_interference, needed_gain, pruned
from frbtriage.measure.solve import Fit, minimise, pixels_for, sample_by_sample, settle
from frbtriage.prepare import Prepared

MAX_COMPONENTS = 12


def _grown(fit: Fit) -> Fit | None:
    """The fit with one more component, if the data call for one."""
    bands = fit.pixels.bands
    for params in chain(with_residual_peaks(fit), with_split(fit)):
        pixels, needed = pixels_for(bands, params), needed_gain(fit, model.parts(params)[-1, ARRIVAL])
        before = Fit(pixels, fit.params)
        start = Fit(pixels, params)
        trial = minimise(start, tolerance=0.05 * needed, goal=before.cost - 0.7 * needed)
        if trial.chi2 > before.chi2 - 0.6 * needed:
            continue
        trial = settle(bands, trial.params)
        if gain(trial, fit.params) > needed_gain(fit, model.parts(trial.params)[-1, ARRIVAL]):
            return trial
    return None


def _grown_fully(fit: Fit) -> Fit:
    while len(model.parts(fit.params)) < MAX_COMPONENTS and (grown := _grown(fit)) is not None:
        fit = grown
    return fit


def find_components(bands: Bands, prepared: Prepared, *, saturated: bool) -> tuple[Fit, int]:
    """The fit with every component that can be told apart, and how many more were blended with those.

    Components are added while they explain enough. Those that only mend the shape of another are then merged into it.
    """
    levels = noise_levels(bands, bands.sums)
    fit = _grown_fully(settle(bands.reweighted(levels), first_guess(bands, prepared)))
    # A tail or a faint component passes for noise until it is fitted.
    refined = noise_levels(bands, sample_by_sample(fit).residual * np.sqrt(bands.power * levels[:, None]))
    if np.average(np.abs(np.log(refined / levels)), weights=fit.component_power.sum(axis=0)) > 0.1:
        fit = _grown_fully(settle(bands.reweighted(refined), fit.params))
    n_found = np.count_nonzero(~is_interference(fit))
    while (poorer := pruned(fit, saturated)) is not None:
        fit = poorer
    return fit, max(int(n_found) - len(model.parts(fit.params)), 0)
