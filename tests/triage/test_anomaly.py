import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import part, scene, with_data

import frbtriage
from frbtriage.core.dispersion import delay_s
from frbtriage.measure import measure
from frbtriage.morphology.card import NETWORK_FILE, SHIPPED_MODEL
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare
from frbtriage.simulate.interference import high_passed
from frbtriage.simulate.oddities import KINDS, draw_oddity
from frbtriage.simulate.random_shapes import draw_random_shape
from frbtriage.training.reference import ORDINARY, appearance
from frbtriage.triage.anomaly import Reference
from frbtriage.triage.anomaly.parameters import march
from frbtriage.triage.anomaly.reference import REFERENCE_FILE, Appearance
from frbtriage.triage.anomaly.signs import SIGNS


def oddness(waterfall):
    return Reference.load().judge(appearance(waterfall))


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(SHIPPED_MODEL, tmp_path / "model")


def test_the_shipped_reference_was_made_with_the_shipped_weights():
    assert Reference.load().network and Reference.load().shape_folder is None, (
        "run: frbtriage reference -o src/frbtriage/morphology/model"
    )


@pytest.mark.parametrize(
    ("waterfall", "words"),
    [
        (scene(*(part(30 + 11 * n) for n in range(8)), snr=50), ("periodic", "evenly", "many", "echo")),
        (scene(*(part(60 + 7 * n, peak_mhz=480 + 90 * n, sigma_mhz=40) for n in range(3))), ("upward",)),
        (scene(part(40, 1.5, 600), part(70, 1.5, 600, fluence=0.6), snr=70), ("echo",)),
        (scene(part(500, 80), shape=(64, 1200), snr=60), ("long",)),
    ],
)
def test_odd_bursts_score_high_and_are_named(waterfall, words):
    odd = oddness(waterfall)
    assert odd.anomaly > 0.95
    assert any(word in odd.phrase for word in words)


@pytest.mark.parametrize("kind", ["reversed tail", "inverted scattering", "rising chirp"])
def test_shapes_that_a_few_gaussians_can_imitate_are_odd_all_the_same(kind):
    drawn = (draw_oddity(np.random.default_rng([7, number]), kind, 60) for number in range(10))
    assert sum((frbtriage.classify(one.waterfall).anomaly or 0) > 0.95 for one in drawn) >= 8


@pytest.mark.parametrize(("kind", "word"), [("dip after", "dip"), ("spike on plateau", "broad emission")])
def test_what_preparation_takes_for_baseline_is_still_seen_and_named(kind, word):
    seen = [appearance(draw_oddity(np.random.default_rng([7, number]), kind, 60).waterfall) for number in range(10)]
    judged = [Reference.load().judge(burst) for burst in seen if burst]
    assert sum(odd.anomaly > 0.95 for odd in judged) >= 7
    assert sum(word in odd.phrase for odd in judged) >= 4


def sign(name, waterfall):
    return appearance(waterfall).signs[list(SIGNS).index(name)]


@pytest.mark.parametrize("n_lit", [1, 2, 4])
def test_a_glow_in_however_few_channels_is_odd_only_if_it_begins_at_the_burst(n_lit):
    def glowing(start):
        burst = scene(part(120), shape=(64, 320), snr=40)
        data = burst.data.copy()
        data[30 : 30 + n_lit, start : start + 60] += 30 / (60 * n_lit) ** 0.5
        return with_data(burst, data)

    after, across = oddness(glowing(120)), oddness(glowing(80))
    assert after.anomaly > 0.95 and "lingers" in after.phrase
    assert "lingers" not in across.phrase


@pytest.mark.parametrize("n_samples", [76, 240])
@pytest.mark.parametrize("time_constant", [15, 40])
def test_a_receivers_dip_is_not_odd_even_where_the_data_end_in_it(time_constant, n_samples):
    noise = scene(shape=(64, n_samples))
    signal = scene(part(60, 2), shape=(64, n_samples), snr=150).data - noise.data
    burst = with_data(noise, noise.data + high_passed(signal, time_constant))
    assert sign("dip", burst) == 0 and oddness(burst).anomaly < 0.95


def test_a_second_band_makes_a_gap_unless_it_is_lit_at_other_times_too():
    def with_blips(*samples):
        burst = scene(part(80, 2, 460, 20), shape=(64, 240), snr=50)
        data = burst.data.copy()
        for sample in samples:
            data[48:56, sample - 2 : sample + 3] += 3
        return with_data(burst, data)

    assert sign("spectral_gap", with_blips(80)) > 0.2 > 0.05 > sign("spectral_gap", with_blips(*range(5, 240, 25)))


@given(st.integers(0, 10**6))
def test_any_random_shape_adds_a_bounded_signal_to_the_noise(seed):
    loud, quiet = (draw_random_shape(np.random.default_rng(seed), snr).data for snr in (14, 0))
    assert np.isfinite(loud).any() and not np.isinf(loud).any()
    assert 0 < np.nansum((loud - quiet) ** 2) ** 0.5 < 14 * 5


def test_downward_drift_is_ordinary():
    parts = part(60, 1, 660, 40), part(66, 1.6, 590, 50, 1.5), part(76, 2.2, 500, 45)
    assert oddness(scene(*parts)).anomaly < 0.9


def test_a_train_that_a_search_has_stacked_still_marches():
    for seed in range(4):
        parts = [part(80 + 8 * n, 1.4, 600 - 90 * n, 25) for n in (-1, 0, 1)]
        prepared = prepare(scene(*parts, snr=60, seed=seed, dm_error=-16e-3 / delay_s(1, 510, 690)))
        assert march(prepared, measure(prepared)) > 0.9


def test_a_regular_train_is_ordinary_if_it_drifts_down_and_odd_if_up():
    def train(seed, sense):
        rng = np.random.default_rng(seed)
        count, width, sigma_mhz = rng.integers(3, 7), rng.uniform(0.8, 2), rng.uniform(30, 55)
        gap, step_mhz = width * rng.uniform(4, 6), sense * sigma_mhz * rng.uniform(0.7, 1.1)
        places = np.arange(count) - (count - 1) / 2
        parts = (part(80 + gap * n, width, 600 + step_mhz * n, sigma_mhz, rng.lognormal(0, 0.3)) for n in places)
        return scene(*parts, snr=rng.uniform(40, 120), seed=seed)

    down, up = (sum(oddness(train(seed, sense)).anomaly > 0.95 for seed in range(10)) for sense in (-1, 1))
    assert down <= 1 and up >= 9


@pytest.mark.parametrize("spoiler", ["bright", "scintillation", "masks", "interference"])
def test_circumstances_alone_make_nothing_odd(spoiler):
    noise, rng = scene(), np.random.default_rng(1)
    signal = scene(part(60, 1.2, 550, 120), scattering_s=0.004).data - noise.data
    gain = {"bright": 30, "scintillation": np.repeat(rng.exponential(size=64), 4)[:, None]}.get(spoiler, 1)
    data = noise.data + gain * signal
    if spoiler == "masks":
        data[rng.random(256) < 0.5] = data[90:130] = np.nan
    if spoiler == "interference":
        data[200:203] += 4 * np.sin(np.arange(160) / 5)
        data[40:42, 70:74] += 9
    assert oddness(with_data(noise, data)).anomaly < 0.9


def test_ordinary_bursts_score_evenly_with_the_embedding_or_without():
    seen = list(filter(None, (appearance(ORDINARY.draw(11, number).waterfall) for number in range(160))))
    for bursts in (seen, [replace(burst, embedding=None) for burst in seen]):
        scores = [replace(Reference.load(), offset=0).judge(burst).anomaly for burst in bursts]
        assert np.quantile(scores, [0.25, 0.5, 0.9]) == pytest.approx([0.25, 0.5, 0.9], abs=0.13)


def test_few_real_random_bursts_are_odd(shared_data):
    names = pd.read_csv(shared_data / "labels" / "chime_waterfalls.csv").query("set == 'random'")["name"]
    seen = filter(
        None, (appearance(frbtriage.read(shared_data / "chime_waterfalls" / f"{name}.npz")) for name in names)
    )
    assert np.mean([Reference.load().judge(burst).anomaly > 0.95 for burst in seen]) <= 0.1


def test_a_clean_long_pulse_is_not_left_for_rfi():
    for seed, width in enumerate((30, 50, 70)):
        result = frbtriage.classify(scene(part(400, width), shape=(64, 900), snr=60, seed=seed))
        assert (result.type, result.width_ms) == ("I", pytest.approx(width, rel=0.15))


def test_calibration_brings_ordinary_real_bursts_down_to_the_references_own():
    reference = replace(Reference.load(), offset=0)
    bursts = [
        Appearance(snr, 1.5 * signs[:-1], None) for snr, signs in zip(reference.snr, reference.signs.T, strict=True)
    ]
    before, after = (
        np.mean([one.judge(burst).anomaly > 0.95 for burst in bursts[1::15]])
        for one in (reference, reference.calibrated(bursts[::15]))
    )
    assert before > 0.15 and after == pytest.approx(0.05, abs=0.04)


def test_a_failed_fit_is_odd_only_for_a_bright_burst():
    seen = (Appearance.of(prepare(scene(part(60), snr=snr)), None, -5, None) for snr in (6, 80))
    faint, bright = map(Reference.load().judge, seen)
    assert 0 <= faint.anomaly < bright.anomaly < 1


@given(st.sampled_from(KINDS), st.integers(0, 10**6))
def test_every_oddity_can_be_drawn_and_has_finite_signs(kind, seed):
    result = frbtriage.classify(draw_oddity(np.random.default_rng(seed), kind, 40).waterfall)
    assert np.isfinite(Appearance.of(result.prepared, result.measurement, result.prediction.odd, None).signs).all()


@given(st.integers(0, len(SIGNS) - 1), st.floats(0, 100))
def test_a_stronger_sign_never_lowers_the_score(sign, rise):
    signs = np.median(Reference.load().signs[:-1], axis=1)
    plain, raised = (Appearance(30, values, None) for values in (signs, signs + rise * np.eye(len(SIGNS))[sign]))
    assert Reference.load().judge(plain).anomaly <= Reference.load().judge(raised).anomaly < 1


@pytest.mark.parametrize("keeps_reference", [True, False])
def test_other_weights_are_scored_without_their_embedding(model, keeps_reference):
    with (model / NETWORK_FILE).open("ab") as network:
        network.write(b"retrained")
    if not keeps_reference:
        (model / REFERENCE_FILE).unlink()
    burst = appearance(scene(part(60)))
    expected = Reference.load().judge(replace(burst, embedding=None))
    assert Reference.load(model).shape_folder == SHIPPED_MODEL
    assert Reference.load(model).judge(replace(burst, embedding=np.ones(5))) == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99}, "newer"),
        ({"names": ["other"]}, "another version"),
        ({"points": np.zeros((3, 3))}, "belong together"),
        ({"signs": np.array([{}])}, "cannot be used"),
    ],
)
def test_a_newer_or_altered_reference_is_refused(model, changes, message):
    with np.load(model / REFERENCE_FILE) as stored:
        arrays = dict(stored)
    np.savez(model / REFERENCE_FILE, **arrays | changes)
    with pytest.raises(InputError, match=message):
        Reference.load(model)


def test_a_truncated_reference_is_refused(model):
    (model / REFERENCE_FILE).write_bytes((model / REFERENCE_FILE).read_bytes()[:1000])
    with pytest.raises(InputError, match="frbtriage reference"):
        Reference.load(model)


def test_users_bursts_set_what_is_ordinary(cli, tmp_path):
    def rising(seed):
        step = np.random.default_rng(seed).uniform(80, 160)
        return scene(part(20, 1, 500, 40), part(28, 1.5, 500 + step, 50), shape=(32, 64), seed=seed)

    bursts, folder = tmp_path / "bursts", tmp_path / "mine"
    bursts.mkdir()
    for seed in range(105):
        burst = rising(seed)
        np.savez(bursts / f"{seed}.npz", wfall=burst.data, center_freq_mhz=burst.freq_mhz, dt_s=burst.dt_s)
    (bursts / "broken.npz").write_bytes(b"PK")
    run = cli("reference", bursts, "-o", folder, "--jobs", 1)
    assert run.status == 1 and "broken.npz" in run.err and "105 bursts" in run.err

    mine = Reference.load(folder)
    fresh = [appearance(rising(seed), folder) for seed in range(200, 209)]
    assert mine.network
    assert np.median([mine.judge(burst).anomaly for burst in fresh]) < 0.8
    assert np.median([Reference.load().judge(burst).anomaly for burst in fresh]) > 0.95


def test_too_few_bursts_write_nothing(cli, tmp_path):
    run = cli("reference", "--count", 20, "-o", tmp_path / "mine")
    assert run.status == 1 and "found 20" in run.err and not (tmp_path / "mine").exists()


def test_another_model_is_never_replaced(cli, model):
    (model / NETWORK_FILE).write_bytes(b"mine")
    run = cli("reference", "--model", SHIPPED_MODEL, "-o", model)
    assert run.status == 2 and (model / NETWORK_FILE).read_bytes() == b"mine"
