import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from frbtriage.evaluation.pairs import Contest
from frbtriage.evaluation.scores import accuracy_by_snr, score
from frbtriage.morphology.types import TYPES


def calibrated(count):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([0.3] * len(TYPES), count)
    return [TYPES[place] for place in rng.multinomial(1, probabilities).argmax(axis=1)], probabilities


def test_scores_agree_with_scikit_learn():
    labels, probabilities = calibrated(300)
    scores, answers = score(labels, probabilities), np.array(TYPES)[probabilities.argmax(axis=1)]
    assert scores.metrics["accuracy"].value == pytest.approx(metrics.accuracy_score(labels, answers))
    assert scores.metrics["balanced_accuracy"].value == pytest.approx(metrics.balanced_accuracy_score(labels, answers))
    assert scores.metrics["macro_f1"].value == pytest.approx(metrics.f1_score(labels, answers, average="macro"))
    assert np.array_equal(scores.confusion, metrics.confusion_matrix(labels, answers, labels=TYPES))


def test_calibration_error_shows_overconfidence():
    labels, probabilities = calibrated(3000)
    sharpened = probabilities**4 / (probabilities**4).sum(axis=1, keepdims=True)
    assert score(labels, probabilities).metrics["calibration_error"].value < 0.03
    assert score(labels, sharpened).metrics["calibration_error"].value > 0.2


def test_repeated_draws_of_a_burst_do_not_narrow_the_interval():
    labels, probabilities = calibrated(100)
    once = score(labels, probabilities).metrics["accuracy"]
    often = score(labels * 9, np.tile(probabilities, (9, 1)), list(map(str, range(100))) * 9).metrics["accuracy"]
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.2)


def test_accuracy_by_snr_has_wilson_intervals():
    faint, bright = accuracy_by_snr(np.repeat([15, 100], 20), np.arange(40) >= 5, list(map(str, range(40))))
    assert (faint["snr"], faint["accuracy"], bright["accuracy"]) == (15, 0.75, 1)
    assert (faint["low"], faint["high"]) == pytest.approx(binomtest(15, 20).proportion_ci(method="wilson"), abs=1e-3)


def test_a_pairs_error_rates_and_scores():
    contest = Contest(("I", "II"), np.array([0.1, 0.6, 0.4, 0.7, 0.9]), np.array([0, 0, 1, 1, 1], bool), 0.5)
    assert (contest.accuracy, contest.f1) == pytest.approx((0.6, 2 / 3))
    assert np.array(contest.error_rates(np.array([0.2, 0.65]))) == pytest.approx(np.array([[0.5, 0], [0, 1 / 3]]))
