import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import Waterfall
from frbtriage.morphology.gaps import fill_gaps, pad_with_noise
from frbtriage.morphology.paper_input import paper_image, scaled
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe


@given(st.lists(st.booleans(), min_size=2, max_size=60).filter(lambda masked: not all(masked)), st.booleans())
def test_filled_values_are_near_neighbours_within_one_mad(masked, whole_numbers):
    rng = np.random.default_rng(1)
    data = rng.integers(0, 3, (len(masked), 5)).astype(float) if whole_numbers else rng.normal(size=(len(masked), 5))
    data[masked] = np.nan
    filled = fill_gaps(data, rng)
    assert np.array_equal(filled[~np.array(masked)], data[~np.array(masked)])
    for start, stop in np.flatnonzero(np.diff(masked, prepend=False, append=False)).reshape(-1, 2):
        reach = int(np.ceil(1.5 * (stop - start)))
        for column, values in zip(data.T, filled[start:stop].T, strict=True):
            near = column[max(start - reach, 0) : stop + reach]
            offset = np.abs(near - np.nanmedian(near))
            assert set(values) <= set(near[offset <= np.nanmedian(offset) + 1e-12])


def test_every_allowed_neighbour_is_drawn_equally_often():
    column = np.array([1, 2, 3, np.nan, np.nan, 4, 5, 100])
    filled = fill_gaps(np.tile(column[:, None], 2000), np.random.default_rng(0))
    values, counts = np.unique(filled[3:5], return_counts=True)
    assert list(values) == [2, 3, 4, 5]
    assert counts == pytest.approx(1000, rel=0.1)


def test_padding_matches_the_noise_and_keeps_the_data():
    rng = np.random.default_rng(0)
    data = rng.normal(5, 2, (200, 19))
    padded = pad_with_noise(data, -90, 256, data, rng)
    assert np.array_equal(padded[:, 90:109], data)
    assert (padded[:, 109:].mean(), padded[:, :90].std()) == pytest.approx((5, 2), abs=0.1)


@pytest.mark.parametrize(("n_channels", "n_samples", "peak"), [(2048, 19, 6), (256, 256, 200), (48, 3000, 2500)])
@pytest.mark.parametrize("shape", [(256, 256), (32, 128)])
def test_the_burst_lands_in_one_place_with_its_true_time(n_channels, n_samples, peak, shape):
    data = np.random.default_rng(0).normal(50, 1, (n_channels, n_samples))
    data[:, peak] += 60 / n_channels**0.5
    data[n_channels // 4 : n_channels // 3] = np.nan
    waterfall = Waterfall(data, np.linspace(400, 800, n_channels), 1e-3, start_s=7)
    image = paper_image(waterfall, prepare(waterfall), shape)
    column = image.data.sum(axis=0).argmax()
    assert image.data.shape == shape
    assert column == 96 * shape[1] // 256
    assert image.start_s + column * image.dt_s == pytest.approx(7 + peak * 1e-3)
    assert image.data[shape[0] * 7 // 24, column] > image.sigma  # the burst is carried across the gap
    assert scaled(image.data).max() == pytest.approx(255)
    assert np.array_equal(image.data, paper_image(waterfall, prepare(waterfall), shape).data)


@given(st.integers(0, 10**6))
def test_any_survey_waterfall_gives_a_finite_image(number):
    waterfall = Recipe().draw(0, number).waterfall
    assert np.isfinite(scaled(paper_image(waterfall, prepare(waterfall), (64, 64)).data).astype("f2")).all()
