import numpy as np
import pytest

from frbtriage.triage.period import common_period


@pytest.mark.parametrize(
    ("period_s", "one_in", "count"), [(0.7145, 1, 7), (0.0337, 20, 15), (4.26, 40, 10), (76, 2, 9)]
)
def test_sparse_pulses_give_their_period(period_s, one_in, count):
    rng = np.random.default_rng(1)
    turns = np.cumsum(rng.geometric(1 / one_in, count))
    assert common_period(5e9 + period_s * rng.normal(turns, 0.01)) == pytest.approx(period_s, rel=0.003)


def test_an_interpulse_and_a_stray_do_not_hide_it():
    times_s = 1.3 * np.array([0, 1, 3, 4, 4.5, 7, 8, 11, 12.27, 13, 15, 16.5, 18, 19, 23, 24])
    assert common_period(times_s) == pytest.approx(1.3, rel=0.003)


def test_random_and_clustered_times_have_none():
    rng = np.random.default_rng(2)
    for count in rng.integers(0, 30, 60):
        assert common_period(np.cumsum(rng.exponential(3, count))) is None
        assert common_period(np.cumsum(10 * rng.weibull(0.4, count))) is None
    assert common_period([7.0] * 9) is None
    daily_transits_s = 86164 * np.arange(20) + rng.uniform(0, 300, 20)
    assert common_period(daily_transits_s) is None
