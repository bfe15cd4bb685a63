import drawn
import numpy as np
import pytest

from frbtriage import Waterfall
from frbtriage.measure.scintillation import measure_scintillation


def measured(seed, n_channels, width, *, shape="gaussian", snr=80, depth=1.0):
    rng, freq_mhz = np.random.default_rng(seed), drawn.channels(n_channels)
    image = drawn.pulse(freq_mhz, shape, n_samples=128)
    if width:
        image = image * (1 - depth + depth * drawn.scintles(rng, n_channels, width)[:, None])
    masked, gain = drawn.mask(rng, n_channels, 0.2), 2 + np.sin(freq_mhz / 3)
    waterfall = drawn.observed(rng, drawn.at_snr(image, snr, masked), freq_mhz, masked=masked, gain=gain, level=20)
    return measure_scintillation(*drawn.fitted(waterfall))


@pytest.mark.parametrize(
    ("n_channels", "width", "shape", "depth"),
    [(256, 256 / 20, "gaussian", 1), (4096, 5, "scattered", 1), (1024, 4, "narrow", 1), (512, 6, "gaussian", 0.5)],
)
def test_the_bandwidth_and_the_index_are_recovered(n_channels, width, shape, depth):
    found = [measured(seed, n_channels, width, shape=shape, depth=depth) for seed in range(7)]
    found = [one for one in found if one and not one.scintillation_is_limit]
    assert len(found) >= 6
    assert np.median([one.scintillation_mhz for one in found]) == pytest.approx(width * 300 / n_channels, rel=0.25)
    assert np.median([one.modulation_index for one in found]) == pytest.approx(depth, rel=0.25)


def test_scintles_narrower_than_a_channel_give_a_limit():
    found = measured(0, 512, 0.1)
    assert (found.scintillation_is_limit, found.scintillation_mhz) == (True, pytest.approx(300 / 512))
    assert found.modulation_index == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("shape", drawn.SHAPES)
def test_a_smooth_spectrum_gives_only_a_limit(shape):
    found = measured(1, 336, None, shape=shape, snr=150)
    assert (found.scintillation_is_limit, found.modulation_index) == (True, None)


def test_a_sharp_edge_is_no_scintle():
    found = [measured(seed, 336, None, shape="cut", snr=150) for seed in range(5)]
    assert [one for one in found if one and not one.scintillation_is_limit] == []


def test_a_fainter_burst_has_a_wider_limit():
    assert measured(0, 4096, None, snr=13).scintillation_mhz > 3 * measured(0, 4096, None, snr=80).scintillation_mhz


def test_noise_that_neighbouring_channels_share_is_no_scintle():
    rng, freq_mhz = np.random.default_rng(0), drawn.channels(1024)
    noise = rng.standard_normal((1027, 128))
    noise = (noise[3:] + noise[2:-1] + noise[1:-2] + noise[:-3]) / 2
    waterfall = Waterfall(drawn.at_snr(drawn.pulse(freq_mhz, n_samples=128), 50) + noise, freq_mhz, drawn.DT_S)
    assert measure_scintillation(*drawn.fitted(waterfall)).scintillation_is_limit


def test_too_few_channels_say_nothing():
    assert measured(0, 16, 2) is None


def test_the_bandwidth_is_given_at_its_own_frequency_where_it_grows_across_the_band():
    rng, freq_mhz = np.random.default_rng(0), drawn.channels(1024, (900, 1500))
    image = drawn.pulse(freq_mhz, n_samples=96) * drawn.scintles(rng, 1024, 5, freq_mhz=freq_mhz)[:, None]
    found = measure_scintillation(*drawn.fitted(drawn.observed(rng, drawn.at_snr(image, 150), freq_mhz)))
    truth_mhz = 5 * 600 / 1024 * (found.scintillation_freq_mhz / 1200) ** 4
    assert found.scintillation_mhz == pytest.approx(truth_mhz, rel=0.2)


def test_one_bright_scintle_is_not_taken_for_the_whole_of_a_smooth_burst():
    found = [measured(seed, 256, 256 / 15, snr=100) for seed in range(20)]
    assert [one for one in found if one and one.scintillation_is_limit] == []


def test_a_bright_burst_with_few_scintles_lies_within_its_errors():
    found = [one for seed in range(20) if (one := measured(seed, 256, 256 / 20, snr=300))]
    misses = np.array([abs(one.scintillation_mhz - 15) / one.scintillation_mhz_err for one in found])
    assert sum(abs(one.scintillation_mhz / 15 - 1) < 0.25 for one in found) >= 14
    assert 0.3 < np.median(misses) < 1.1
