"""What the shipped model must do on simulations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import part, scene, with_data

import frbtriage
from frbtriage.core.burst import Sidelobe
from frbtriage.morphology.card import NETWORK_FILE, SHIPPED_MODEL
from frbtriage.simulate import Recipe


def type_of(waterfall):
    return frbtriage.classify(waterfall, fit=False).type


def plain(type_name, *, band=(400.0, 800.0), dt_s=1e-3, **options):
    """A textbook burst, placed by its share of the band."""

    def at(sample, place=None, share=0.0):
        span = band[1] - band[0]
        return part(sample, 1.2, place and band[0] + place * span, share * span, ref_mhz=band[0], dt_s=dt_s)

    parts = {
        "I": [at(70)],
        "II": [at(70, 0.5, 0.14)],
        "III": [at(70, 0.3, 0.04)],
        "IV": [at(65, 0.5, 0.25), at(78, 0.5, 0.25)],
        "V": [at(60, 0.75, 0.1), at(68, 0.55, 0.1), at(76, 0.35, 0.1)],
        "none": [],
    }[type_name]
    return scene(*parts, band=band, dt_s=dt_s, **options)


PLAIN_TYPES = ["I", "II", "III", "IV", "V", "none"]


def test_the_network_is_compact():
    assert (SHIPPED_MODEL / NETWORK_FILE).stat().st_size < 5e6


@pytest.mark.parametrize(
    ("band", "n_channels", "dt_s"),
    [((100, 190), 64, 1e-2), ((400, 800), 16384, 1e-3), ((1200, 1500), 16, 1e-4), ((4000, 8000), 1000, 1e-6)],
)
def test_any_band_and_resolution(band, n_channels, dt_s):
    answers = [type_of(plain(name, band=band, dt_s=dt_s, shape=(n_channels, 160), snr=50)) for name in PLAIN_TYPES]
    assert answers == PLAIN_TYPES


@given(
    type_name=st.sampled_from(PLAIN_TYPES),
    scale=st.floats(-9, 9),
    start=st.integers(0, 45),
    stop=st.integers(95, 160),
    seed=st.integers(0, 999),
)
def test_flipping_rescaling_offsets_and_shifts_leave_the_type_alone(type_name, scale, start, stop, seed):
    waterfall = plain(type_name, seed=seed)
    data = (waterfall.data + np.random.default_rng(seed).normal(0, 50, (256, 1))) * 10**scale
    assert type_of(frbtriage.Waterfall(data[::-1, start:stop], waterfall.freq_mhz[::-1], waterfall.dt_s)) == type_name


@pytest.mark.parametrize("seed", range(4))
def test_the_flat_top_of_a_smeared_pulse_is_one_component(seed):
    waterfall = scene(part(150, 2), band=(1200.0, 1500.0), shape=(96, 300), smearing_s=0.06, seed=seed)
    assert type_of(replace(waterfall, smearing_s=0.06)) == "I"


def test_pure_noise_is_none():
    shapes = [(256, 19), (256, 38), (64, 162), (16, 500), (128, 256)]
    answers = [type_of(scene(shape=shapes[seed % 5], seed=seed)) for seed in range(500)]
    assert answers.count("none") >= 495


def test_ordinary_bursts_are_seldom_called_sidelobe_events():
    recipe = Recipe(types=("I", "II", "III", "IV", "V"))
    assert [type_of(recipe.draw(11, number).waterfall) for number in range(800)].count("VI") < 8


@pytest.mark.parametrize("angle_deg", [12, 25, 50])
def test_a_sidelobe_is_recognised(angle_deg):
    assert type_of(scene(part(70), sidelobe=Sidelobe(angle_deg, 22, 4))) == "VI"


def test_scintillation_is_not_a_sidelobe():
    answers = []
    for seed, scintle_channels in enumerate([1, 3, 8] * 40):
        noise, rng = scene(seed=seed), np.random.default_rng(seed)
        field = rng.standard_normal(256) + 1j * rng.standard_normal(256)
        scintles = np.abs(np.convolve(field, np.hanning(2 * scintle_channels + 1), "same")) ** 2
        burst = scene(part(70), seed=seed).data - noise.data
        answers.append(type_of(with_data(noise, noise.data + burst * (scintles / scintles.mean())[:, None])))
    assert set(answers) <= {"I", "II"}


@given(dm_error=st.floats(-2.5, 2.5), type_name=st.sampled_from(["I", "II", "III"]), seed=st.integers(0, 99))
def test_a_wrong_dm_is_not_drift(dm_error, type_name, seed):
    assert type_of(plain(type_name, dm_error=dm_error, seed=seed)) == type_name
