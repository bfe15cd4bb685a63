import numpy as np
import pytest
from scipy.stats import chi2, norm

from frbtriage.core import noise


@pytest.mark.parametrize(
    "measure", [noise.robust_sigma, noise.lower_sigma, lambda values: noise.clipped_variance(values) ** 0.5]
)
def test_a_bright_pulse_hardly_moves_the_noise(measure):
    values = 3 * np.random.default_rng(0).standard_normal((4, 5000))
    values[:, 100:120] += 1e4
    assert measure(values) == pytest.approx(3, rel=0.07)


def test_block_sums_keep_white_noise_as_large():
    sums = noise.block_sums(np.random.default_rng(0).standard_normal((3, 40003)), 8)
    assert sums.shape == (3, 5000)
    assert sums.std() == pytest.approx(1, rel=0.03)


def test_the_running_median_follows_a_step_and_ignores_a_pulse():
    level = np.where(np.arange(1003) < 600, 0.0, 5.0)
    series = level.copy()
    series[200:220] = 50
    assert noise.running_median(series[None], 128)[0] == pytest.approx(level, abs=1e-4)


@pytest.mark.parametrize("freedom", [10, 1000])
def test_chance_variance_is_that_of_chi_square(freedom):
    assert noise.chance_variance(freedom, 3) == pytest.approx(chi2.isf(norm.sf(3), freedom) / freedom, rel=0.02)
