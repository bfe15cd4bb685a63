"""Each kind of trouble that real data hold, drawn many times over with plain pulses of known time, width and S/N."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import lfilter

from frbtriage import Waterfall
from frbtriage.core.candidate import Boxcar
from frbtriage.prepare import prepare

DT_S = 5e-4
SEEDS = range(20)


@dataclass
class Draw:
    """White noise and, apart from it, a pulse of `sigma` samples at `sample`."""

    rng: np.random.Generator
    noise: np.ndarray
    pulse: np.ndarray
    sample: float
    sigma: float
    snr: float

    def prepared(self, data):
        return prepare(Waterfall(data, np.linspace(1200, 1500, len(data)), DT_S))

    def is_found(self, prepared):
        near = abs(prepared.kept.start + prepared.box.centre - self.sample) < 2 * self.sigma + 1
        return near and prepared.on.stop - prepared.on.start < 12 * self.sigma + 10


def draw(seed, snr=25):
    rng = np.random.default_rng(seed)
    n_channels, n_samples = rng.choice([16, 64]), rng.choice([400, 800])
    sample, sigma = n_samples * rng.uniform(0.4, 0.6), rng.uniform(1, 5)
    spectrum = np.exp(-0.5 * ((np.linspace(0, 1, n_channels) - rng.uniform(0.2, 0.8)) / rng.choice([0.2, 9])) ** 2)
    pulse = np.outer(spectrum, np.exp(-0.5 * ((np.arange(n_samples) - sample) / sigma) ** 2))
    return Draw(rng, rng.standard_normal(pulse.shape), pulse * snr / np.linalg.norm(pulse), sample, sigma, snr)


def stripes(rng, shape):
    band, time = np.linspace(0, 1, shape[0])[:, None], np.linspace(0, 1, shape[1])
    offsets = (time - rng.random() - rng.uniform(0.7, 4) * (band - rng.random()) for _ in range(2))
    return sum(rng.uniform(1, 3) * np.exp(-0.5 * (offset * shape[1] / rng.uniform(30, 80)) ** 2) for offset in offsets)


def crests_and_troughs(rng, shape):
    """Broadband wander once it is dedispersed, with a sweep of several windows."""
    delays = (np.linspace(1, 0, shape[0]) * shape[1] * rng.uniform(3, 10)).astype(int)
    level = gaussian_filter1d(rng.standard_normal(shape[1] + delays[0]), rng.uniform(60, 200))
    return (level / level.std() * rng.uniform(0.2, 0.5))[delays[:, None] + np.arange(shape[1])]


def wander(rng, shape):
    return rng.standard_normal(shape[1]).cumsum() * 0.15 / shape[0] ** 0.5


def step(rng, shape):
    place = shape[1] * rng.choice([0.15, 0.3, 0.7, 0.85])
    return (np.arange(shape[1]) > place) * rng.choice([-1, 1]) * rng.uniform(2, 8) / shape[0] ** 0.5


def one_channel_block(rng, shape):
    block, start = np.zeros(shape), rng.integers(shape[1] // 4)
    block[rng.integers(shape[0]), start : start + rng.integers(3, 30)] = rng.uniform(5, 50)
    return block


@pytest.mark.parametrize("trouble", [stripes, crests_and_troughs, wander, step, one_channel_block])
def test_the_compact_burst_is_found_and_keeps_its_fluence(trouble):
    found, fluences, snrs = [], [], []
    for one in map(draw, SEEDS):
        prepared = one.prepared(one.noise + one.pulse + trouble(one.rng, one.noise.shape))
        found.append(one.is_found(prepared))
        expected = one.pulse[:, prepared.kept] * prepared.gain[:, None] * prepared.valid
        fluences.append(np.vdot(prepared.data, expected) / max(np.vdot(expected, expected), 1))
        snrs.append(prepared.snr / one.snr)
    assert np.mean(found) >= 0.9
    assert np.median(fluences) == pytest.approx(1, abs=0.07)
    assert 0.7 < np.median(snrs) < 1.05


@pytest.mark.parametrize("trouble", [stripes, wander, step])
def test_a_baseline_alone_seldom_leaves_a_compact_burst(trouble):
    boxes = [one.prepared(one.noise + trouble(one.rng, one.noise.shape)).box for one in map(draw, SEEDS)]
    assert sum(box.snr > 6 and box.width < 32 for box in boxes) <= 1


@pytest.mark.parametrize("correlation", [0.2, 0.6])
def test_the_snr_allows_for_noise_that_correlates(correlation):
    factor, results = ((1 + correlation) / (1 - correlation)) ** 0.5, []
    for seed in SEEDS:
        one = draw(seed, 30 * factor)
        prepared = one.prepared(lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], one.noise) + one.pulse)
        results.append((prepared.snr, prepared.noise_factor_at(1), prepared.noise_factor_at(20)))
    assert np.median(results, axis=0) == pytest.approx([30, 1, factor], rel=0.15)


@pytest.mark.parametrize("time_constant", [20, 200])
def test_the_dip_behind_a_bright_pulse_is_filled(time_constant):
    keep, worst = np.exp(-1 / time_constant), []
    for seed in SEEDS:
        one = draw(seed, 300)
        prepared = one.prepared(one.noise + one.pulse - lfilter([0, 1 - keep], [1, -keep], one.pulse))
        left = prepared.data - one.pulse[:, prepared.kept] * prepared.gain[:, None]
        worst.append(np.abs(np.convolve(left.sum(axis=0), np.ones(16))).max() / (16 * len(left)) ** 0.5)
    assert np.median(worst) < 4.5  # sigma, where the dip was ten or more deep


@pytest.mark.parametrize("length", [41, 101])
def test_the_dip_around_a_detrended_pulse_is_not_taken_for_noise(length):
    snrs = []
    for seed in SEEDS:
        one = draw(seed, 300)
        snrs.append(one.prepared(one.noise + one.pulse - uniform_filter1d(one.pulse, length)).snr)
    assert np.median(snrs) == pytest.approx(300, rel=0.2)
    assert min(snrs) > 60


def test_white_noise_is_left_as_it_is():
    for one in map(draw, SEEDS):
        prepared = one.prepared(one.noise + one.pulse)
        assert prepared.baseline is None
        assert prepared.noise_factor == prepared.noise_factor_at(50) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_long_burst_is_not_taken_for_wander_beside_its_sharpest_part(seed):
    rng, time = np.random.default_rng(seed), np.arange(300)
    profile = np.exp(-0.5 * ((time - 110) / 18) ** 2) + 2 * np.exp(-0.5 * ((time - 165) / 6) ** 2)
    data = lfilter([1], [1, -0.3], rng.standard_normal((64, 300))) + 1.5 * profile
    prepared = prepare(Waterfall(data, np.linspace(1200, 1500, 64), DT_S))
    assert prepared.on.start < 85
    assert prepared.data[:, 100:120].mean() == pytest.approx(1.5 * profile[100:120].mean(), rel=0.2)


def test_only_a_cut_off_top_counts_as_clipped():
    for one in map(draw, SEEDS):
        noise = one.noise + wander(one.rng, one.noise.shape)
        for levels_per_sigma in (1, 12):
            assert one.prepared(np.round(levels_per_sigma * (noise + one.pulse))).clipped is None
        data = np.minimum(np.round(12 * (noise + 20 * one.pulse / one.pulse.max())), 80)
        prepared = one.prepared(data)
        assert (data[:, prepared.kept][prepared.clipped] == 80).mean() > 0.9
        assert prepared.clipped[:, prepared.on].sum() > 0.8 * (data == 80).sum()


@pytest.mark.parametrize("n_samples", [64, 100])
def test_a_long_burst_in_a_few_channels_of_a_short_window_is_kept(n_samples):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        spectrum = np.exp(-0.5 * (np.arange(16) - rng.uniform(3, 12)) ** 2)
        pulse = np.outer(spectrum, np.exp(-0.5 * ((np.arange(n_samples) / n_samples - 0.4) / 0.1) ** 2))
        data = rng.standard_normal(pulse.shape) + 50 * pulse / np.linalg.norm(pulse)
        assert prepare(Waterfall(data, np.linspace(1200, 1500, 16), 1e-3)).snr > 25


@pytest.mark.parametrize("seed", range(8))
def test_the_box_of_the_search_holds_against_brighter_rfi_beside_it(seed):
    rng, freq_mhz = np.random.default_rng(seed), np.linspace(1200, 1500, 128)
    data = rng.standard_normal((128, 1200))
    data[:64] += 0.45 * np.exp(-0.5 * ((np.arange(1200) - 600) / 12) ** 2)
    data[100:108, rng.integers(560, 640) :][:, :6] += 8
    found = Waterfall(data, freq_mhz, 1e-3, expected_s=0.6, boxcar=Boxcar(0.03, (1200, 1350), 15))
    box = (prepared := prepare(found)).box
    assert box.channels.stop <= 90
    assert prepared.start_s + 1e-3 * box.centre == pytest.approx(0.6, abs=0.012)


@pytest.mark.parametrize("seed", range(6))
def test_glitches_in_stuck_channels_are_neither_baseline_nor_other_pulses(seed):
    one = draw(seed, 40)
    data = one.noise + one.pulse + wander(one.rng, one.noise.shape) * 2
    for channel in one.rng.choice(len(data), len(data) // 8, replace=False):
        data[channel] = 0
        data[channel, one.rng.choice(data.shape[1], 3) % 7 * (data.shape[1] // 7) + 2] = 1
    prepared = one.prepared(data)
    assert one.is_found(prepared)
    assert not prepared.other_pulses
    assert np.abs(prepared.data[:, prepared.off].mean(axis=0)).max() < 5 / len(data) ** 0.5


@pytest.mark.parametrize("length", [60, 90])
def test_a_long_burst_with_a_sharp_peak_is_not_its_own_neighbour(length):
    data = np.random.default_rng(length).standard_normal((128, 500))
    data[:, 250:252] += 8
    data[np.arange(128), 250 - np.arange(128) * length // 128] += 8
    prepared = prepare(Waterfall(data, np.linspace(1200, 1500, 128), 2e-3), refine_dm=False)
    assert not prepared.other_pulses
    assert prepared.valid[:, prepared.on].all()


def test_any_box_of_the_search_on_any_small_array_gives_a_burst_inside_it():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        n_channels, n_samples = (int(low * 30 ** rng.random()) for low in (4, 12))
        freq_mhz, time = np.linspace(400, 800, n_channels), np.arange(n_samples)
        arrival = rng.uniform(0, n_samples) + rng.normal(0, 8) * ((400 / freq_mhz[:, None]) ** 2 - 0.5)
        data = rng.standard_normal((n_channels, n_samples)) + rng.choice([0, 1]) * wander(rng, (1, n_samples))
        data += 30 ** rng.random() * np.exp(-0.5 * ((time - arrival) / 20 ** rng.random()) ** 2)
        boxcar = Boxcar(1e-3 * 200 ** rng.random(), tuple(np.sort(rng.choice(freq_mhz, 2))), 10) if seed % 3 else None
        expected_s = 1e-3 * rng.uniform(-2, n_samples + 2) if seed % 6 else None
        prepared = prepare(Waterfall(data, freq_mhz, 1e-3, expected_s=expected_s, boxcar=boxcar))
        assert 0 <= prepared.on.start < prepared.on.stop <= prepared.data.shape[1]
        assert 0 <= prepared.snr < np.inf and np.isfinite(prepared.data).all()
