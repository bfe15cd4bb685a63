"""The repeated 7:3 splits, and the permutation importances."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import ThreadpoolController

from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.repeaters.study import models
from frbtriage.repeaters.study.models import FEATURES, METHODS, f2_score

TEST_SHARE = 0.3
VOTES_NEEDED = 4
MAX_TRIALS_BY_SOURCE = 200  # enough for a standard error of 0.01
_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Sample:
    """The rows of the study: `x` has the paper's features, `y` marks repeaters, and `source` numbers the sources."""

    x: np.ndarray
    y: np.ndarray
    source: np.ndarray


@dataclass(frozen=True)
class Trials:
    """F2 by trial and method, for both kinds of split; each row's count of votes won; the first trial's confusion."""

    f2: np.ndarray
    f2_by_source: np.ndarray
    votes: np.ndarray
    confusion: np.ndarray  # method, truth, prediction


def draw_test_rows(y: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mark the rows of 30% of the repeaters' groups and of 30% of the others."""
    classes = [np.unique(groups[y == label]) for label in (False, True)]
    total = int(np.ceil(TEST_SHARE * sum(map(len, classes))))
    n_repeaters = max(round(TEST_SHARE * len(classes[1])), 1)
    counts = (total - n_repeaters, n_repeaters)
    return np.isin(groups, np.concatenate([rng.permutation(one)[:n] for one, n in zip(classes, counts, strict=True)]))


def _trial(sample: Sample, seed: int, job: tuple[int, bool]) -> tuple[np.ndarray, np.ndarray]:
    """The test rows, and each method's prediction for every row: one fit serves both the scores and the vote."""
    number, by_source = job
    rng = np.random.default_rng([seed, number, by_source])
    test = draw_test_rows(sample.y, sample.source if by_source else np.arange(len(sample.y)), rng)
    # One thread, so that sums are taken in the same order whatever the number of jobs.
    with _THREADS.limit(limits=1), sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        fitted = models.fit(sample.x[~test], sample.y[~test], rng)
        return test, np.array([fitted.predict(method, sample.x) for method in METHODS])


def run_trials(sample: Sample, trials: int, *, seed: int, jobs: int | None, scheduler: str | None) -> Trials:
    """Run `trials` of the paper's splits by row, and up to `MAX_TRIALS_BY_SOURCE` splits by source."""
    plan = [(n, False) for n in range(trials)] + [(n, True) for n in range(min(trials, MAX_TRIALS_BY_SOURCE))]
    answers = ordered_map(partial(_trial, sample, seed), plan, jobs=jobs, scheduler=scheduler)
    voters = [method.votes for method in METHODS]
    f2, votes = [], np.zeros(len(sample.y), int)
    for at, (test, predicted) in enumerate(track(answers, "Trials", len(plan))):
        f2.append(f2_score(sample.y[test], predicted[:, test]))
        if at < trials:
            votes += predicted[voters].sum(axis=0) >= VOTES_NEEDED
        if at == 0:
            confusion = np.array([np.bincount(2 * sample.y[test] + row[test], minlength=4) for row in predicted])
    return Trials(np.array(f2[:trials]), np.array(f2[trials:]), votes, confusion.reshape(-1, 2, 2))


def permutation_importances(
    sample: Sample, fitted: models.Fitted, repeats: int, rng: np.random.Generator
) -> pd.DataFrame:
    """How far each voting method's F2 on the whole sample falls when one feature is shuffled."""
    voters = [method for method in METHODS if method.votes]
    intact = {method.name: f2_score(sample.y, fitted.predict(method, sample.x)) for method in voters}
    rows = []
    for at, feature in enumerate(track(FEATURES, "Importances")):
        shuffled = np.tile(sample.x, (repeats, 1))
        shuffled[:, at] = rng.permuted(np.tile(sample.x[:, at], (repeats, 1)), axis=1).ravel()
        for method in voters:
            fall = intact[method.name] - f2_score(sample.y, fitted.predict(method, shuffled).reshape(repeats, -1))
            rows.append({"model": method.name, "feature": feature, "importance": fall.mean(), "sd": fall.std()})
    return pd.DataFrame(rows).sort_values(["model", "importance"], ascending=[True, False], ignore_index=True)
