"""What is a component and what is not. Each test is of a kind of input, drawn without the package's own model."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import ndtr
from scipy.stats import skewnorm

import frbtriage
from frbtriage import Waterfall, io
from frbtriage.core.dispersion import delay_s
from frbtriage.measure import measure
from frbtriage.prepare import prepare

FREQ = np.linspace(1200, 1500, 64)
TIME = np.arange(256) - 115.3
DT_S = 2.5e-4


def gaussian(x):
    return np.exp(-0.5 * x**2)


def fitted(image, snr, noise=0, seed=0):
    image = np.broadcast_to(image, (len(FREQ), len(TIME)))
    data = image * snr / np.linalg.norm(image) + noise + np.random.default_rng(seed).standard_normal(image.shape)
    return measure(prepare(Waterfall(data, FREQ, DT_S)))


def draws(count):
    """Seeds, with widths in samples and S/Ns that cover their ranges."""
    return zip(range(count), np.resize([2, 6, 3.5], count), np.geomspace(20, 300, count), strict=True)


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param(lambda x: 1 / (1 + x**2), id="lorentzian"),
        pytest.param(lambda x: ndtr(6 * (x + 1.5)) - ndtr(6 * (x - 1.5)), id="flat-topped"),
        pytest.param(lambda x: skewnorm.pdf(x / 1.7, 6), id="sharp rise"),
        pytest.param(lambda x: skewnorm.pdf(x / 1.7, -6), id="sharp fall"),
    ],
)
def test_a_plain_pulse_of_any_shape_is_one_component(shape):
    counts = [fitted(shape(TIME / width), snr, seed=seed).values["n_components"] for seed, width, snr in draws(10)]
    assert counts.count(1) >= 9


@pytest.mark.parametrize(("gap", "height"), [(4, 1), (5, 0.4), (12, 0.3)])
def test_a_second_peak_is_a_component(gap, height):
    counts = [
        fitted(gaussian(TIME / width) + height * gaussian(TIME / width - gap), 1.5 * snr, seed=seed).values
        for seed, width, snr in draws(10)
    ]
    assert [values["n_components"] for values in counts].count(2) >= 9


def test_parts_that_blend_in_the_profile_are_told_apart_by_their_spectra():
    upper, lower = (gaussian((FREQ[:, None] - centre) / 30) for centre in (1410, 1300))
    counts = [
        fitted(upper * gaussian(TIME / width) + lower * gaussian(TIME / width - 2), 60, seed=seed).values
        for seed, width, _ in draws(10)
    ]
    assert [values["n_components"] for values in counts].count(2) >= 9


def test_a_second_peak_that_fills_a_narrow_band_is_no_interference():
    wide, narrow = (gaussian((FREQ[:, None] - centre) / sigma) for centre, sigma in ((1380, 60), (1310, 12)))
    counts = [
        fitted(wide * gaussian(TIME / width) + 2 * narrow * gaussian(TIME / width - 8), 40, seed=seed).values
        for seed, width, _ in draws(10)
    ]
    assert [values["n_components"] for values in counts].count(2) >= 9


def test_a_faint_second_peak_lower_in_the_band_is_no_interference():
    upper, lower = (gaussian((FREQ[:, None] - centre) / 35) for centre in (1440, 1340))
    fits = [
        fitted(upper * gaussian(TIME / width) + 0.65 * lower * gaussian(TIME / width - 9), 14, seed=seed)
        for seed, width, _ in draws(10)
    ]
    assert sum(fit.values["n_components"] == 2 and fit.evidence.belonging > 0 for fit in fits) >= 9


def test_a_scattered_scintillating_pulse_in_16_channels_is_two_only_with_a_second_peak():
    freq_mhz, right = np.linspace(412, 788, 16), 0
    for seed, width, snr in draws(6):
        rng, keep = np.random.default_rng(seed), np.exp(-((freq_mhz / 600) ** 4) / width)
        for second in (0, 0.6):
            pulse = gaussian(TIME / width) + second * gaussian(TIME / width - 4.5)
            image = np.array([rng.gamma(2) * lfilter([1 - one], [1, -one], pulse) for one in keep])
            data = image * 2 * snr / np.linalg.norm(image) + rng.standard_normal(image.shape)
            right += measure(prepare(Waterfall(data, freq_mhz, DT_S))).values["n_components"] == 1 + bool(second)
    assert right >= 11


def wander(rng):
    return 0.15 * lfilter([0.3], [1, -0.95], rng.standard_normal(2 * len(TIME)))[len(TIME) :]


@pytest.mark.parametrize(
    "baseline",
    [
        pytest.param(lambda rng: wander(rng), id="wander"),
        pytest.param(lambda rng: np.repeat([2 * wander(rng) for _ in range(4)], 16, axis=0), id="stripes"),
        pytest.param(lambda rng: 0.25 * (rng.uniform(-80, 80) < TIME), id="step"),
    ],
)
def test_baseline_structure_is_no_component_and_no_width(baseline):
    good = []
    for seed, width, snr in draws(20):
        values = fitted(gaussian(TIME / width), snr, baseline(np.random.default_rng(seed + 100)), seed).values
        good.append(values["n_components"] == 1 and 0.8 < values["width_ms"] / (1e3 * width * DT_S) < 1.25)
    assert sum(good) >= 18


@pytest.mark.parametrize("samples", [20, 200])
def test_the_dip_behind_a_bright_pulse_is_no_component(samples):
    keep = np.exp(-1 / samples)
    for seed, width, snr in draws(5):
        pulse = gaussian(TIME / width)
        values = fitted(pulse - lfilter([0, 1 - keep], [1, -keep], pulse), 2 * snr, seed=seed).values
        assert values["n_components"] == 1
        assert values["width_ms"] == pytest.approx(1e3 * width * DT_S, rel=0.3)


@pytest.mark.parametrize("name", ["parkes_rfi_4bit.fil", "askap_frb20180417a.fil"])
def test_plain_pulses_in_real_noise(shared_data, name):
    recording = io.open(shared_data / "telescopes" / name)
    freq_mhz, dt_s = recording.freq_mhz, recording.dt_s
    spectra, good = recording.spectra(recording.n_samples - 2600, recording.n_samples).T, []
    for seed, width, _ in draws(12):
        starts = 100 * seed + np.rint(delay_s(60, freq_mhz, freq_mhz.max()) / dt_s).astype(int)
        noise = np.take_along_axis(spectra, starts[:, None] + np.arange(len(TIME)), axis=1)
        pulse = 30 * gaussian(TIME / width) / np.sqrt(len(freq_mhz) * width * np.pi**0.5)
        values = measure(prepare(Waterfall(noise + pulse * spectra.std(axis=1)[:, None], freq_mhz, dt_s))).values
        good.append(values["n_components"] == 1 and 1 / 1.5 < values["width_ms"] / (1e3 * width * dt_s) < 1.5)
    assert sum(good) >= 11


def test_a_faint_wide_part_does_not_ruin_the_width():
    for seed in range(3):
        measurement = fitted(gaussian(TIME / 2) + 0.12 * gaussian(TIME / 10 - 5), 80, seed=seed)
        assert measurement.values["n_components"] == 2
        assert measurement.values["width_ms"] == pytest.approx(2e3 * DT_S, rel=0.2)


def test_a_poor_fit_is_flagged_when_the_residual_shows_it():
    for seed in range(4):
        box, plain = (fitted(shape, 150, seed=seed) for shape in (1.0 * (np.abs(TIME) < 8), gaussian(TIME / 5)))
        assert box.flags == ("poor_fit",) and box.evidence.misfit_share > 0.02
        assert plain.flags == () and plain.evidence.misfit_share < 0.005


def test_a_real_bright_pulse_that_no_gaussians_fit_is_flagged(shared_data):
    measurement = measure(prepare(frbtriage.read(shared_data / "telescopes" / "gbt_three_components.h5")))
    assert measurement.values["n_components"] == 3 and "poor_fit" in measurement.flags
    assert measurement.values["low_freq_mhz"] < 1200 and measurement.values["high_freq_mhz"] > 1800  # as the eye sees
