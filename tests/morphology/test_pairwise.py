import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.morphology.pairwise import Votes, equal_error_threshold, pairs_of


def test_row_sums_add_confidence_less_threshold():
    classes = ("I", "II", "III")
    assert pairs_of(classes) == [("I", "II"), ("I", "III"), ("II", "III")]
    votes = Votes.of_pairs(classes, np.array([0.9, 0.2, 0.3]), (0.6, 0.5, 0.4))
    assert votes.confidence[1, 0] == 0.9
    assert votes.confidence[0, 1] == pytest.approx(0.1)
    assert votes.sums == pytest.approx([-0.3 + 0.3, 0.3 + 0.1, -0.3 - 0.1])


def test_a_subset_uses_only_its_own_networks():
    votes = Votes.of_pairs(("I", "II", "III"), np.array([[0.9, 0.2, 0.3]]), (0.6, 0.5, 0.4)).among(("I", "III"))
    assert votes.sums[0] == pytest.approx([0.3, -0.3])


def test_a_single_networks_votes_rank_as_its_probabilities():
    chances = np.array([0.2, 0.0, 0.7, 0.1])
    assert list(Votes.of_probabilities(("I", "II", "III", "IV"), chances).sums.argsort()) == [1, 3, 0, 2]


@given(st.integers(1, 200), st.integers(1, 200), st.floats(-3, 3))
def test_false_positives_equal_false_negatives_at_the_threshold(n_negative, n_positive, bias):
    positive = np.arange(n_negative + n_positive) >= n_negative
    confidence = 1 / (1 + np.exp(-np.random.default_rng(0).normal(positive + bias)))
    called = confidence > equal_error_threshold(confidence, positive, sigmas=0)
    errors = np.count_nonzero(called & ~positive)
    assert errors == np.count_nonzero(~called & positive)
    called = confidence > equal_error_threshold(confidence, positive)
    assert abs(np.count_nonzero(called) - n_positive) <= (2 * errors) ** 0.5


def test_a_few_errors_do_not_move_the_threshold_but_a_bias_does():
    positive = np.arange(1000) >= 500
    confidence = np.where(positive, 0.99, 0.01)
    confidence[[0, 500, 501]] = 0.6, 0.1, 0.2
    assert equal_error_threshold(confidence, positive) == 0.5
    confidence[502:600] = 0.4
    assert equal_error_threshold(confidence, positive) < 0.4


def test_a_pair_without_errors_keeps_one_half():
    assert equal_error_threshold(np.array([0.1, 0.3, 0.99]), np.array([False, False, True])) == 0.5
