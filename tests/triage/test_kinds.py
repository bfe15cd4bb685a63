"""Whole kinds of RFI and of awkward bursts, drawn here and not by the simulator that the model was trained on."""

import numpy as np
import pytest
from scipy.signal import lfilter
from writers import filterbank

import frbtriage

CHIME, L_BAND = np.linspace(400.8, 799.2, 128), np.linspace(1246, 1500, 128)
DRAWS = 10


def observed(rng, image, freq_mhz, snr=None, dm=None):
    data = rng.standard_normal(image.shape) + (image if snr is None else image * snr / np.linalg.norm(image))
    return frbtriage.Waterfall(data, freq_mhz, 1e-3, dm=dm)


def answers(draw, count=DRAWS, **options):
    return [frbtriage.classify(draw(np.random.default_rng(seed)), **options) for seed in range(count)]


def delay(dm, freq_mhz):
    return dm / 2.41e-4 * (freq_mhz**-2.0 - freq_mhz.max() ** -2.0) / 1e-3


def track(arrival, width, n_samples=300):
    return (np.abs(np.arange(n_samples) - arrival[:, None]) < width).astype(float)


def narrow_block(rng):
    image, first, dm = np.zeros((128, 400)), rng.integers(124), rng.uniform(50, 900)
    rows = slice(first, first + rng.integers(1, 4))
    image[rows] = track(200 - delay(dm, L_BAND)[rows] + delay(dm, L_BAND)[first], rng.uniform(3, 70), 400)
    return observed(rng, image * rng.uniform(2, 8), L_BAND, dm=dm)


def square_pulse_in_one_channel(rng):
    image, start = np.zeros((16, 250)), rng.integers(60, 160)
    image[rng.integers(16), start : start + rng.integers(5, 40)] = rng.uniform(5, 80)
    return observed(rng, image, np.linspace(412.5, 787.5, 16))


def undispersed_flash(rng):
    dm = rng.uniform(15, 150)
    return observed(rng, track(200 - delay(dm, L_BAND), rng.uniform(1, 3)), L_BAND, rng.uniform(20, 200), dm)


def upward_sweep(rng):
    dm, arrival = rng.uniform(10, 50), np.linspace(-0.5, 0.5, 128) * rng.uniform(40, 150)
    return observed(rng, track(170 + arrival - delay(dm, L_BAND), 2), L_BAND, rng.uniform(30, 200), dm)


def radar(rng):
    lit = (np.arange(400) % rng.integers(12, 60) < 3) * (np.abs(np.arange(128) - rng.integers(128)) < 4)[:, None]
    return observed(rng, lit.astype(float), L_BAND, rng.uniform(30, 200), rng.uniform(50, 500))


@pytest.mark.parametrize("fit", [True, False])
@pytest.mark.parametrize("kind", [narrow_block, square_pulse_in_one_channel, undispersed_flash, upward_sweep, radar])
def test_rfi_is_none(kind, fit):
    assert [result.type for result in answers(kind, fit=fit)].count("none") >= DRAWS - 1


def test_narrow_blocks_in_a_recording_are_none_at_the_dm_that_a_search_reports(tmp_path):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        data, channel, dm = rng.standard_normal((128, 3000)), rng.integers(124), rng.uniform(50, 900)
        data[channel : channel + rng.integers(1, 4), 2000 : 2000 + rng.integers(3, 80)] += rng.uniform(2, 8)
        filterbank(tmp_path / "a.fil", data, L_BAND, 1e-3, bits=8)
        time_s = 2 - delay(dm, L_BAND)[channel] / 1e3
        assert frbtriage.classify(tmp_path / "a.fil", dm=dm, time_s=time_s).type == "none"


def plain(profile):
    def draw(rng):
        lag = (np.arange(256) - 115.3) / rng.uniform(2, 6)
        return observed(rng, np.tile(profile(rng, lag), (128, 1)), CHIME, 20 * 20 ** rng.random())

    return draw


def undershoot(rng, lag):
    keep, pulse = np.exp(-1 / rng.choice([20, 50, 200])), np.exp(-0.5 * (1.5 * lag) ** 2)
    return pulse - lfilter([0, 1 - keep], [1, -keep], pulse)


PROFILES = {
    "undershoot": undershoot,
    "lorentzian": lambda rng, lag: 1 / (1 + lag**2),
    "flat top": lambda rng, lag: np.exp(-((lag / 1.3) ** 8)),
    "skewed": lambda rng, lag: np.exp(-0.5 * np.where(lag > 0, lag / 1.6, lag / 0.5) ** 2),
}


@pytest.mark.parametrize("shape", PROFILES)
def test_a_plain_pulse_of_any_shape_is_one_ordinary_component(shape):
    results = answers(plain(PROFILES[shape]))
    assert [(result.type in ("I", "II"), result.n_components) for result in results] == [(True, 1)] * DRAWS
    assert sum(result.anomaly > 0.95 for result in results) <= 2


def gaussian(centre, sigma=2.0, n_samples=1024):
    return np.exp(-0.5 * ((np.arange(n_samples) - np.reshape(centre, (-1, 1))) / sigma) ** 2) * np.ones((128, 1))


def with_neighbour(rng):
    image = gaussian(300) + gaussian(300 + rng.uniform(70, 500)) * rng.uniform(0.5, 0.9)
    return observed(rng, image, CHIME, rng.uniform(30, 80))


def in_a_pulsars_train(rng):
    pulses = (gaussian(time) * rng.lognormal(0, 0.4) for time in np.arange(40, 1000, rng.uniform(70, 200)))
    return observed(rng, sum(pulses), CHIME, rng.uniform(50, 150))


def on_a_wandering_baseline(rng):
    wander = np.sin(np.arange(1024) / rng.uniform(20, 80) + rng.random()) * rng.uniform(0.03, 0.2)
    return observed(rng, gaussian(500) * rng.uniform(1, 3) + wander, CHIME)


def at_a_wrong_dm(rng):
    return observed(rng, gaussian(150 + delay(rng.uniform(-1, 1), CHIME), 2, 300), CHIME, rng.uniform(25, 100), 400)


@pytest.mark.parametrize("kind", [with_neighbour, in_a_pulsars_train, on_a_wandering_baseline, at_a_wrong_dm])
def test_circumstances_make_a_burst_neither_multiple_nor_odd(kind):
    results = answers(kind)
    assert sum(result.type in ("I", "II") and result.anomaly <= 0.95 for result in results) >= DRAWS - 1
