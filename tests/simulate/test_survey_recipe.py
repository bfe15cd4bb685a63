from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from frbtriage.core.burst import Burst, Component
from frbtriage.morphology.types import TYPES
from frbtriage.simulate import Recipe, load_telescope
from frbtriage.simulate.sky import draw_burst, roughened
from frbtriage.simulate.twins import published_fits


@pytest.fixture(scope="module")
def drawn():
    return [Recipe().draw(3, number) for number in range(1400)]


def test_every_type_band_and_nuisance_occurs(drawn):
    assert Counter(one.type for one in drawn) == dict.fromkeys(TYPES, 200)
    bands = np.array([one.waterfall.band_mhz for one in drawn])
    assert bands.min() < 120
    assert bands.max() > 7000
    assert {16, 256} <= {len(one.waterfall.data) for one in drawn}
    assert np.mean([one.waterfall.data.shape[1] <= 38 for one in drawn]) > 0.12
    effects = {effect for one in drawn for effect in one.effects}
    assert {"masks", "uneven_noise", "rfi", "scintillation", "ripple", "reshaped", "undershoot"} <= effects
    assert {"impulse", "block", "chirp", "periodic", "storm"} <= effects
    assert all(np.isfinite(np.nan_to_num(one.waterfall.data, posinf=np.inf)).all() for one in drawn)


def test_single_chime_bursts_resemble_catalog_2():
    recipe = Recipe(telescope=load_telescope("chime"), types=("I", "II", "II", "III"))
    drawn = [recipe.draw(1, number) for number in range(500)]
    widths_ms = [one.burst.components[0].width_s * 1e3 for one in drawn]
    assert np.log(np.percentile(widths_ms, [5, 50, 95])) == pytest.approx(np.log([0.14, 0.8, 6.4]), abs=0.4)
    snr = [one.snr for one in drawn]
    assert min(snr) >= 6.5
    assert np.median(snr) == pytest.approx(23, rel=0.2)
    assert max(snr) > 300
    places = [one.burst.components[0].arrival_s / one.waterfall.dt_s / one.waterfall.data.shape[1] for one in drawn]
    assert np.histogram(places, 5, (0, 1))[0].min() > 15


def test_the_stored_truth_is_what_was_put_in(drawn):
    plain = [one for one in drawn if one.burst and not one.effects]
    assert len(plain) > 20
    for one in plain:
        waterfall = one.waterfall
        model = one.burst.render(waterfall.freq_mhz, waterfall.dt_s, waterfall.data.shape[1])
        assert (waterfall.data - model).std() == pytest.approx(1, abs=0.1)
        assert np.vdot(waterfall.data, model) / np.linalg.norm(model) == pytest.approx(one.snr, abs=4)


def test_a_rough_pulse_has_the_centre_width_and_fluence_of_its_truth():
    def moments(burst):
        profile, time = burst.render(np.linspace(400, 800, 4), 1e-3, 200).mean(axis=0), np.arange(200)
        centre = np.average(time, weights=profile)
        return profile.sum(), centre, np.average((time - centre) ** 2, weights=profile)

    for seed in range(20):
        rough, truth = roughened(np.random.default_rng(seed), Burst((Component(0.1, 0.005),), 400))
        assert len(truth.components) == 1
        assert moments(rough) == pytest.approx(moments(truth), rel=1e-3)


def test_types_go_by_share_of_the_band_and_by_drift(drawn):
    for one in drawn:
        if one.type in ("I", "III", "V"):
            spectra = one.burst.spectra(np.linspace(*one.waterfall.band_mhz, 200))
            share = np.mean(spectra[0] > 0.1 * spectra[0].max())
            centroids = spectra @ np.arange(200) / spectra.sum(axis=1)
            assert {"I": share > 0.3, "III": share < 0.5, "V": centroids[-1] < centroids[0]}[one.type]


def test_faint_like_components_lie_further_apart_than_bright_ones():
    def closest(snr):
        rng, telescope = np.random.default_rng(0), load_telescope("chime")
        pairs = (pair for _ in range(400) for pair in pairwise(draw_burst(rng, telescope, snr, multi=True).components))
        like = [(a, b) for a, b in pairs if 0.5 < a.width_s / b.width_s < 2]
        return min(2 * (b.arrival_s - a.arrival_s) / (a.width_s + b.width_s) for a, b in like)

    assert closest(12) > 3.8
    assert 2.3 <= closest(300) < 2.6


def test_some_drifting_bursts_are_long_trains_and_some_windows_long(drawn):
    assert np.mean([len(one.burst.components) >= 4 for one in drawn if one.type == "V"]) > 0.15
    assert np.mean([one.waterfall.data.shape[1] >= 400 for one in drawn if one.burst]) > 0.1


def test_training_streams_never_repeat_a_test_burst():
    assert Recipe().draw(0, 0).snr != Recipe().draw(0, 0, stream=1).snr


def test_a_twin_has_its_catalogue_rows_values(shared_data):
    twin = published_fits(shared_data / "catalogs" / "chimefrbcat1.csv")["FRB20180725A"].twin()
    assert twin.waterfall.data.shape == (256, 38)
    assert np.isnan(twin.waterfall.data).mean() == pytest.approx(0.403, abs=0.03)
    assert twin.burst.scattering_s * (600 / twin.burst.ref_freq_mhz) ** -4 == pytest.approx(0.0011)
    assert (twin.snr, twin.burst.components[0].width_s) == pytest.approx((33.2, 0.000296))
