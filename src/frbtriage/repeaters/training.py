"""Fitting the repeater model, and calibrating it on first bursts of sources held out."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from frbtriage.catalogues.chime import Catalogue, current_names, read_catalogue, require_columns
from frbtriage.plumbing.errors import InputError
from frbtriage.repeaters.bursts import Bursts, gather
from frbtriage.repeaters.model import RepeaterModel, Variant, fingerprints
from frbtriage.repeaters.scorer import Detection, Scorer, similarity

FOLDS = 5
MIN_SOURCES = 5
MAX_BURSTS = 200_000
GAMMA = 1.6
REPEATER_WEIGHT = 10.0
_CALIBRATION_SPLITS = 3
_CENTRES = 128
_LINEAR_SHARE = 0.1  # the inputs enter beside the kernel at this scale, so their slopes are held back more
_PRIOR = Detection(log_rate=-3.0, score_slope=1.0, exposure_power=0.5, log_floor=-7.0, floor_power=1.0)
_PRIOR_SD = (5.0, 0.5, 0.5, 1.5, 0.5)


def folds(bursts: Bursts, seed: int) -> Iterator[np.ndarray]:
    """Mark the bursts of each fifth of the sources in turn, with repeaters spread evenly."""
    source = bursts.source
    sources, at = np.unique(source, return_index=True)
    for _, held in StratifiedKFold(FOLDS, shuffle=True, random_state=seed % 2**32).split(sources, bursts.y[at]):
        yield np.isin(source, sources[held])


def source_weights(bursts: Bursts, repeater_weight: float = REPEATER_WEIGHT) -> np.ndarray:
    """A repeater's bursts share one weight, so that a prolific source does not stand for all."""
    source = bursts.source
    return np.where(bursts.y, repeater_weight, 1) / np.bincount(source)[source]


def fit_scorer(x: np.ndarray, y: np.ndarray, weight: np.ndarray, seed: int, gamma: float = GAMMA) -> Scorer:
    """Fit a logistic regression on the inputs and on their similarity to centres strewn over both classes."""
    known = np.where(np.isnan(x).all(axis=0), 0, x)
    low, typical, high = np.nanquantile(known, [0.001, 0.5, 0.999], axis=0)
    spread = np.maximum(np.nanstd(known, axis=0), 0.05)
    blank = Scorer(typical, spread, low, high, np.empty(0), gamma, np.empty(0), np.empty(0), 0.0)
    scaled, rng = blank.scale(x), np.random.default_rng(seed)
    chance = weight / np.where(y, weight[y].sum(), weight[~y].sum()) / 2
    centres = rng.choice(scaled, _CENTRES, p=chance)
    centres = np.round(centres + 0.5 * rng.normal(size=centres.shape), 3)
    # Whitened thus (the Nystrom method), the usual penalty is the kernel's own.
    values, vectors = np.linalg.eigh(similarity(centres, centres, gamma))
    whiten = vectors / np.sqrt(values + 1e-6)
    design = np.hstack([similarity(scaled, centres, gamma) @ whiten, _LINEAR_SHARE * scaled])
    fitted = LogisticRegression(C=0.5, max_iter=500).fit(design, y, weight)
    curved, straight = np.split(fitted.coef_[0], [_CENTRES])
    return replace(
        blank,
        centres=centres,
        centre_weights=whiten @ curved,
        slopes=_LINEAR_SHARE * straight,
        intercept=float(fitted.intercept_[0]),
    )


def fit_detection(score: np.ndarray, relative_exposure: np.ndarray, y: np.ndarray) -> Detection:
    """Calibrate held-out scores, one per source. A weak prior holds what a small catalogue leaves open."""
    relative_exposure = np.nan_to_num(relative_exposure, nan=1.0)
    prior = np.array(astuple(_PRIOR))

    def loss(values: np.ndarray) -> float:
        repeats = Detection(*values).expected_repeats(score, relative_exposure)
        misfit = repeats[~y].sum() - np.log(-np.expm1(-repeats[y])).sum()
        return float(misfit + 0.5 * (((values - prior) / _PRIOR_SD) ** 2).sum())

    # The chance never falls as the score or the exposure rises.
    bounds = [(-30, 10), (0.01, 10), (0, 2), (-30, 0), (0, 3)]
    return Detection(*minimize(loss, prior, bounds=bounds).x.tolist())


def _fit_variant(bursts: Bursts, x: np.ndarray, exposure: np.ndarray, seed: int) -> Variant:
    y, first, weight = bursts.y, bursts.is_first, source_weights(bursts)
    score = np.zeros(len(y))
    for split in range(_CALIBRATION_SPLITS):
        for held in folds(bursts, seed + split):
            score[held] += fit_scorer(x[~held], y[~held], weight[~held], seed).score(x[held]) / _CALIBRATION_SPLITS
    return Variant(fit_scorer(x, y, weight, seed), fit_detection(score[first], exposure[first], y[first]))


def fit_model(bursts: Bursts, *, seed: int = 0, origin: str = "the table") -> RepeaterModel:
    """Fit the model to those of `bursts` that can be scored. `origin` names them in messages and in the card."""
    left_out, bursts = int((bursts.problem != "").sum()), bursts[bursts.problem == ""]
    first = bursts[bursts.is_first]
    repeaters, one_offs = int(first.y.sum()), int((~first.y).sum())
    if min(repeaters, one_offs) < MIN_SOURCES or len(bursts.name) > MAX_BURSTS:
        raise InputError(
            f"{origin}: has {len(bursts.name):,} bursts that can be scored, from {repeaters} repeaters and {one_offs} "
            f"one-offs; training needs at least {MIN_SOURCES} of each, and at most {MAX_BURSTS:,} bursts"
        )
    exposures_h = first.exposure_h[first.exposure_h > 0]
    reference_h = float(f"{np.median(exposures_h):.2g}") if len(exposures_h) > len(first.name) / 2 else None
    exposure = bursts.exposure_h / (reference_h or np.nan)
    with threadpool_limits(1):
        with_dm, without_dm = (_fit_variant(bursts, x, exposure, seed) for x in (bursts.x, bursts.x[:, :-1]))
    about = {
        "catalogue": origin,
        "seed": seed,
        "bursts": len(bursts.name),
        "bursts_left_out": left_out,
        "repeaters": repeaters,
        "one_offs": one_offs,
    }
    names = frozenset(fingerprints(current_names(pd.Series(bursts.name))))
    return RepeaterModel(with_dm, without_dm, reference_h, names, about)


def labelled_bursts(catalogue: Catalogue) -> Bursts:
    """The bursts of a catalogue that says which are repeaters'."""
    table = read_catalogue(catalogue, needed=["repeater_name"])
    require_columns(table, "repeater_name", purpose="the labels")
    return gather(table)


def train(catalogue: Catalogue, *, seed: int = 0) -> RepeaterModel:
    """Fit the model to a labelled catalogue, or to some rows of one."""
    origin = "the table" if isinstance(catalogue, pd.DataFrame) else Path(catalogue).name
    return fit_model(labelled_bursts(catalogue), seed=seed, origin=origin)
