import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import writers
from scenes import part, scene, with_data

import frbtriage
from frbtriage.measure import COLUMNS, FitError, measure
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe


def fitted(waterfall, dm=None):
    return measure(prepare(waterfall), dm=dm)


def assert_near(values, name, truth):
    assert abs(values[name] - truth) < 3.5 * values[f"{name}_err"]


def test_a_scattered_burst_at_a_wrong_dm_is_recovered():
    burst = scene(part(60, 2, peak_mhz=600, sigma_mhz=60), snr=80, scattering_s=0.02, dm_error=0.8)
    values = fitted(burst, dm=300).columns()
    assert tuple(values) == COLUMNS
    assert (values["n_components"], values["width_is_limit"], values["scattering_is_limit"]) == (1, False, False)
    assert_near(values, "dm", 300.8)
    assert_near(values, "width_ms", 2)
    assert_near(values, "scattering_ms", 20 * (values["scattering_freq_mhz"] / 400) ** -4)
    assert_near(values, "peak_freq_mhz", 600)
    assert_near(values, "low_freq_mhz", 600 * np.exp(-0.2146))
    assert_near(values, "high_freq_mhz", 600 * np.exp(0.2146))
    assert_near(values, "arrival_s", 0.060 - 0.8 * 4149.4 * (400**-2 - 799.2**-2))
    assert values["width_ms_err"] < 0.2 and values["drift_mhz_per_ms"] is None
    assert 0.8 < values["reduced_chi2"] < 1.25


def test_an_unknown_dm_leaves_only_the_offset():
    values = fitted(scene(part(60), dm_error=0.3)).columns()
    assert values["dm"] is None
    assert values["dm_offset"] == pytest.approx(0.3, abs=0.04)


def test_drifting_components_are_told_apart_from_a_wrong_dm():
    parts = [part(50 + 8 * n, 1.5, peak_mhz=700 - 80 * n, sigma_mhz=35) for n in range(3)]
    measurement = fitted(scene(*parts, snr=60), dm=0)
    assert [one["peak_freq_mhz"] for one in measurement.components] == pytest.approx([700, 620, 540], abs=8)
    assert_near(measurement.values, "drift_mhz_per_ms", -10)
    assert_near(measurement.values, "dm", 0)


def test_what_cannot_be_resolved_is_a_limit():
    values = fitted(scene(part(60.5, 0.02))).columns()
    assert values["width_is_limit"] and values["scattering_is_limit"]
    assert values["width_ms_err"] is None and values["scattering_ms_err"] is None
    assert 0.02 < values["width_ms"] < 0.5 and 0 < values["scattering_ms"] < 0.5


@pytest.mark.parametrize("seed", range(5))
def test_scintillation_adds_no_component(seed):
    noise, rng = scene(seed=seed), np.random.default_rng(seed)
    signal = scene(part(60, 2), snr=200, seed=seed, scattering_s=0.01).data - noise.data
    gain = np.repeat(rng.exponential(size=32), 8)[:, None]
    measurement = fitted(with_data(noise, noise.data + gain * signal))
    assert measurement.values["n_components"] == 1 and not measurement.flags
    assert measurement.modulation > 0.4
    assert_near(measurement.values, "width_ms", 2)


def test_a_flash_of_interference_is_no_component():
    waterfall = scene(part(60, 1.5))
    waterfall.data[100:103, 67:70] += 8
    assert fitted(waterfall).values["n_components"] == 1


def test_a_flash_in_another_band_is_no_component_of_a_narrow_burst():
    waterfall = scene(part(60, 2.5, peak_mhz=560, sigma_mhz=25))
    waterfall.data[18:23, 35:38] += 9
    assert fitted(waterfall).values["n_components"] == 1


def test_a_saturated_burst_is_flagged_and_stays_whole():
    waterfall = scene(part(60, 3), snr=500)
    measurement = fitted(with_data(waterfall, np.minimum(waterfall.data, 5)))
    assert measurement.values["n_components"] == 1 and "saturated" in measurement.flags


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_off_top_does_not_widen_the_pulse(seed):
    waterfall = scene(part(60, 3), snr=220, seed=seed)
    clipped = np.minimum(waterfall.data, 4)
    assert waterfall.data[:, 60].mean() > 1.4 * clipped[:, 60].mean()
    assert fitted(with_data(waterfall, clipped)).values["width_ms"] == pytest.approx(3, rel=0.06)


@pytest.mark.parametrize("bits", [4, 8])
def test_whole_numbers_are_not_saturation(bits):
    for seed in range(10):
        waterfall = scene(part(60, 2), snr=30, shape=(128, 300), seed=seed)
        assert not fitted(with_data(waterfall, writers.digitised(waterfall.data, bits)[0])).flags


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("true_s", [0.03, 0])
def test_smearing_that_the_file_implies_is_neither_width_nor_tail_and_need_not_be_there(true_s, seed):
    waterfall = scene(part(60, 1.5), snr=70, band=(1200.0, 1500.0), smearing_s=true_s / 2, seed=seed)
    values = fitted(replace(waterfall, smearing_s=0.015), dm=0).values
    assert values["n_components"] == 1 and values["scattering_is_limit"]
    assert values["width_ms"] == pytest.approx(1.5, rel=0.3)
    assert_near(values, "dm", 0)


@pytest.mark.parametrize("seed", range(8))
def test_the_band_edges_hold_the_channels_in_which_the_burst_is_seen(seed):
    waterfall = scene(part(60, 2), seed=seed)
    waterfall.data[:128] = np.nan
    values = fitted(waterfall).values
    assert values["low_freq_mhz"] < 600 and values["high_freq_mhz"] == pytest.approx(800)


def test_a_pulse_that_is_no_gaussian_gets_a_wider_error_on_its_width():
    plain, winged = (fitted(scene(part(60, 2), part(60, width, fluence=0.4), snr=120)).values for width in (2, 3.6))
    assert winged["n_components"] == 1
    assert winged["width_ms_err"] > 2 * plain["width_ms_err"]


def test_the_model_image_follows_the_shifted_channels():
    prepared = prepare(scene(part(60, 0.5), part(75, 1), snr=300, dm_error=1.0))
    assert np.ptp(prepared.shifts) > 10
    residual = prepared.data - measure(prepared).model(prepared)
    assert residual[:, prepared.on].std() < 1.1 < 2 < prepared.data[:, prepared.on].std()


@pytest.mark.parametrize(
    ("shape", "band", "dt_s", "width"),
    [
        ((16, 12), (100.0, 190.0), 1e-2, 0.8),
        ((4, 64), (1200.0, 1500.0), 1e-3, 2),
        ((64, 19), (400.0, 800.0), 1e-3, 2),
        ((128, 4000), (4000.0, 8000.0), 1e-6, 120),
        ((2048, 100), (700.0, 4000.0), 6.4e-5, 3),
    ],
)
def test_any_band_sampling_and_window(shape, band, dt_s, width):
    values = fitted(scene(part(0.4 * shape[1], width, dt_s=dt_s), snr=50, shape=shape, band=band, dt_s=dt_s)).values
    assert values["n_components"] == 1
    assert values["width_ms"] == pytest.approx(1e3 * width * dt_s, rel=0.15)
    assert (values["low_freq_mhz"], values["high_freq_mhz"]) == pytest.approx(band)


def test_errors_cover_the_truth_about_two_times_in_three():
    truth = {"dm": 0.0, "width_ms": 1.5, "peak_freq_mhz": 560, "high_freq_mhz": 560 * np.exp(2.146 * 60 / 560)}
    hits = []
    for seed, steepness in enumerate(np.random.default_rng(0).normal(10, 5.8, 120)):
        burst = part(30.3, 1.5, peak_mhz=560, sigma_mhz=60).sloping(560, steepness)
        values = fitted(scene(burst, snr=30, shape=(64, 100), seed=seed, scattering_s=0.01), dm=0).values
        errors = {name: values[f"{name}_err"] for name in truth}
        hits += [errors[name] is not None and abs(values[name] - truth[name]) <= errors[name] for name in truth]
    assert 0.6 <= np.mean(hits) <= 0.76


def test_noise_gives_a_fit_error():
    with pytest.raises(FitError):
        fitted(scene(shape=(64, 64)))


def test_simulations_of_every_type_give_plain_finite_values():
    drawn = (Recipe(types=("I", "II", "III", "IV", "V")).draw(3, number) for number in range(40))
    bright = [one.waterfall for one in drawn if one.snr > 20]
    assert len(bright) >= 15
    for waterfall in bright:
        measurement = fitted(waterfall, dm=100)
        json.dumps([measurement.columns(), measurement.components, measurement.evidence], allow_nan=False)
        assert pickle.loads(pickle.dumps(measurement)).values == measurement.values
        values = measurement.values
        assert values["n_components"] == len(measurement.components) == len(measurement.burst.components)
        assert values["low_freq_mhz"] - 1e-6 <= values["peak_freq_mhz"] <= values["high_freq_mhz"] + 1e-6


def test_the_evidence_shows_a_pulse_that_was_never_dispersed_and_a_sweep_that_bends():
    plain, undispersed = (fitted(scene(part(60, 2), dm_error=error), dm=2) for error in (0, -2))
    assert "zero_dm" in undispersed.flags and not plain.flags
    assert (plain.evidence.dm_ratio, undispersed.evidence.dm_ratio) == pytest.approx((1, 0), abs=0.05)
    straight = scene(part(60, 2), snr=60)
    bent = [np.roll(row, round(1.5 * np.sin(number / 15))) for number, row in enumerate(straight.data)]
    assert fitted(with_data(straight, np.array(bent))).evidence.bend > 0.3 > 3 * plain.evidence.bend


def test_the_column_names_need_no_scipy():
    code = "import sys; from frbtriage.measure import COLUMNS; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def real(shared_data, name, **options):
    return fitted(frbtriage.read(shared_data / "telescopes" / name, **options))


@pytest.mark.parametrize("name", ["askap_frb20180417a.fil", "askap_frb20180417a.fits"])
def test_the_askap_burst_is_one_broadband_component(shared_data, name):
    values = real(shared_data, name, dm=475.284).values
    assert values["n_components"] == 1 and values["high_freq_mhz"] - values["low_freq_mhz"] > 300
    assert values["arrival_s"] == pytest.approx(2.0289, abs=0.002)


def test_the_arecibo_bursts_have_their_published_bands(shared_data):
    values = real(shared_data, "arecibo_frb20121102a_b58.fil", dm=565.3).values
    assert values["n_components"] == 1 and values["arrival_s"] == pytest.approx(2.0, abs=0.002)
    assert values["peak_freq_mhz"] == pytest.approx(1462, abs=20)
    assert (values["high_freq_mhz"] - values["low_freq_mhz"]) / 4.292 == pytest.approx(78, rel=0.15)
    first, main = real(shared_data, "arecibo_frb20121102a_b6.npz").components  # two blended parts, as published
    assert (main["low_freq_mhz"], main["high_freq_mhz"]) == pytest.approx((1150, 1650), abs=50)
    assert first["peak_freq_mhz"] > main["peak_freq_mhz"]


def test_the_parkes_burst_has_two_drifting_parts(shared_data):
    first, second = real(shared_data, "parkes_drifting.rf.TSb4").components
    assert second["arrival_s"] - first["arrival_s"] == pytest.approx(3.2e-3, abs=4e-4)
    assert (first["peak_freq_mhz"], second["peak_freq_mhz"]) == pytest.approx((3550, 3200), abs=120)
    assert max(first["peak_freq_mhz_err"], second["peak_freq_mhz_err"]) < 150


@pytest.mark.parametrize(
    ("name", "options", "count", "scattered"),
    [
        ("askap_frb20220610a.npy", {"band_mhz": (1437.5, 1105.5), "dt_s": 5e-5}, 1, True),
        ("chime_b0355.npy", {"band_mhz": (400, 800), "dt_s": 0.98304e-3}, 1, False),
    ],
)
def test_bright_real_pulses_are_not_split_for_their_shape(shared_data, name, options, count, scattered):
    values = real(shared_data, name, **options).values
    assert values["n_components"] == count
    assert not (scattered and values["scattering_is_limit"])


def test_real_bursts_agree_with_catalog_2(shared_data):
    published = pd.read_csv(shared_data / "labels" / "chime_waterfalls.csv").dropna(subset="width_ms")
    edges, widths = [], []
    for row in published[published.set != "repeater"].itertuples():
        values = fitted(frbtriage.read(shared_data / "chime_waterfalls" / f"{row.name}.npz")).values
        edges.append(all(abs(values[edge] - getattr(row, edge)) <= 50 for edge in ("low_freq_mhz", "high_freq_mhz")))
        if row.n_components == 1 and 2.355 * row.width_ms >= 0.98304:  # resolved: its FWHM spans a sample
            widths.append(1 / 1.5 <= values["width_ms"] / row.width_ms <= 1.5)
    assert np.mean(edges) >= 0.75 and np.mean(widths) >= 0.75
