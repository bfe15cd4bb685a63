import drawn
import numpy as np
import pytest

from frbtriage.core.observation import Observation
from frbtriage.measure.flux import energy_columns, measure_flux
from frbtriage.measure.scintillation import measure_scintillation
from frbtriage.sky.cosmology import isotropic_energy_erg

SEFD = Observation(sefd_jy=40)


def noise_jy(n_channels):
    return 40 / np.sqrt(2 * 300e6 / n_channels * drawn.DT_S)


@pytest.mark.parametrize("shape", drawn.SHAPES)
@pytest.mark.parametrize(("n_channels", "masked_share"), [(64, 0), (1024, 0.5)])
def test_the_radiometer_equation_gives_back_the_fluence_and_the_peak(shape, n_channels, masked_share):
    rng, freq_mhz = np.random.default_rng(n_channels), drawn.channels(n_channels)
    masked = drawn.mask(rng, n_channels, masked_share)
    image = drawn.at_snr(drawn.pulse(freq_mhz, shape), 70, masked)
    gain = 2 + np.sin(freq_mhz / 40)
    flux = measure_flux(
        *drawn.fitted(drawn.observed(rng, image, freq_mhz, masked=masked, gain=gain, level=30, observation=SEFD))
    )
    profile_jy = image.mean(axis=0) * noise_jy(n_channels)
    assert flux.fluence_jy_ms == pytest.approx(profile_jy.sum() * 1e3 * drawn.DT_S, rel=0.1)
    assert flux.peak_flux_jy == pytest.approx(profile_jy.max(), rel=0.15)


def test_data_in_jy_need_no_sefd_and_overrule_one():
    rng, freq_mhz = np.random.default_rng(0), drawn.channels(512)
    image, gain = drawn.at_snr(drawn.pulse(freq_mhz), 80), np.linspace(2, 6, 512)
    waterfall = drawn.observed(rng, image, freq_mhz, gain=gain, in_jy=True, observation=SEFD)
    truth = (image * gain[:, None]).mean(axis=0).sum() * 1e3 * drawn.DT_S
    assert measure_flux(*drawn.fitted(waterfall)).fluence_jy_ms == pytest.approx(truth, rel=0.05)


def test_noisy_channels_do_not_dim_the_burst():
    rng, freq_mhz = np.random.default_rng(0), drawn.channels(128)
    image = drawn.at_snr(drawn.pulse(freq_mhz), 80)
    waterfall = drawn.observed(rng, image, freq_mhz, observation=SEFD)
    waterfall.data[::5] += 3 * rng.standard_normal(image[::5].shape)
    truth = image.mean(axis=0).sum() * noise_jy(128) * 1e3 * drawn.DT_S
    assert measure_flux(*drawn.fitted(waterfall)).fluence_jy_ms == pytest.approx(truth, rel=0.07)


def test_the_error_grows_where_the_fit_must_guess_half_the_band():
    freq_mhz, errors = drawn.channels(64), []
    for masked in (np.arange(64) % 2 == 0, np.arange(64) < 32):
        image = drawn.at_snr(drawn.pulse(freq_mhz), 40, masked)
        waterfall = drawn.observed(np.random.default_rng(0), image, freq_mhz, masked=masked, observation=SEFD)
        errors.append(measure_flux(*drawn.fitted(waterfall)).fluence_jy_ms_err)
    assert errors[1] > 2 * errors[0]


def test_a_gap_in_the_brightest_scintle_is_filled_from_its_flanks():
    rng, freq_mhz, lost, unfilled = np.random.default_rng(0), drawn.channels(256), [], []
    for _ in range(6):
        gain = drawn.scintles(rng, 256, 8)
        image = drawn.at_snr(drawn.pulse(freq_mhz) * gain[:, None], 200)
        masked = abs(np.arange(256) - gain.argmax()) <= 4
        fit = drawn.fitted(drawn.observed(rng, image, freq_mhz, masked=masked, observation=SEFD))
        truth = image.mean(axis=0).sum() * noise_jy(256) * 1e3 * drawn.DT_S
        lost.append(1 - measure_flux(*fit, measure_scintillation(*fit)).fluence_jy_ms / truth)
        unfilled.append(1 - gain[~masked].mean())
    assert np.mean(np.abs(lost)) < np.mean(unfilled) / 3


def test_without_a_scale_there_is_no_flux():
    freq_mhz = drawn.channels(64)
    waterfall = drawn.observed(np.random.default_rng(0), drawn.pulse(freq_mhz), freq_mhz)
    assert measure_flux(*drawn.fitted(waterfall)) is None


def test_the_energy_follows_what_is_known_of_the_redshift():
    row = {"fluence_jy_ms": 2.0, "fluence_jy_ms_err": 0.2, "band_low_mhz": 400, "band_high_mhz": 800}
    low, middle, high = isotropic_energy_erg(2, 400, [0.1, 0.3, 0.5])
    from_dm = row | {"z": 0.3, "z_low": 0.1, "z_high": 0.5}
    assert list(energy_columns(from_dm).values()) == [middle, None, low, high]
    measured = energy_columns(row | dict.fromkeys(("z", "z_low", "z_high"), 0.3))
    assert list(measured.values()) == [middle, pytest.approx(middle / 10), None, None]
    assert energy_columns(from_dm | {"z_low": 0.0})["energy_erg_low"] == 0
    for unknown in (row, from_dm | {"origin": "galactic"}, from_dm | {"fluence_jy_ms": None}):
        assert set(energy_columns(unknown).values()) == {None}
