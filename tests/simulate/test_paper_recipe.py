from collections import Counter

import numpy as np
import pytest
from scipy import stats

from frbtriage.core.burst import Burst, Component
from frbtriage.simulate import Recipe
from frbtriage.simulate.draws import white_noise
from frbtriage.simulate.paper import FREQ_MHZ, FWHM_PER_SIGMA, is_resolved


@pytest.fixture(scope="module")
def drawn():
    return [Recipe("paper").draw(3, number) for number in range(900)]


def bursts(drawn, type_name):
    return [one.burst for one in drawn if one.type == type_name]


def gaussian(part):
    """The centre and FWHM in MHz."""
    return 600 * (1 - part.spectral_index / (2 * part.spectral_running)), 600 * FWHM_PER_SIGMA / np.sqrt(
        -2 * part.spectral_running
    )


def is_uniform(values, low, high):
    return (
        low <= min(values)
        and max(values) <= high
        and stats.kstest(values, stats.uniform(low, high - low).cdf)[1] > 1e-3
    )


def test_six_types_at_five_levels(drawn):
    assert Counter(one.type for one in drawn) == dict.fromkeys(["I", "II", "III", "IV", "V", "VI"], 150)
    assert {one.snr for one in drawn} == {15, 25, 35, 50, 100}
    assert {one.waterfall.data.shape for one in drawn} == {(256, 256)}


def test_spectra_follow_table_1(drawn):
    assert is_uniform([burst.components[0].spectral_index for burst in bursts(drawn, "I")], -3, 3)
    assert is_uniform([burst.sidelobe.angle_deg for burst in bursts(drawn, "VI")], 2, 40)
    for type_name, centres, widths in (("II", (450, 750), (100, 400)), ("III", (425, 775), (10, 50))):
        centre, fwhm = np.transpose([gaussian(burst.components[0]) for burst in bursts(drawn, type_name)])
        assert is_uniform(centre, *centres)
        assert is_uniform(fwhm, *widths)


def test_one_width_in_ten_is_wide(drawn):
    fwhm_ms = [one.burst.components[0].width_s * 1e3 * FWHM_PER_SIGMA for one in drawn if one.type not in ("IV", "V")]
    assert 1 <= min(fwhm_ms) < max(fwhm_ms) <= 30
    assert np.mean(np.array(fwhm_ms) > 10) == pytest.approx(0.11, abs=0.04)


def test_components_follow_section_2(drawn):
    assert {len(burst.components) for burst in bursts(drawn, "IV")} == {2, 3}
    assert {len(burst.components) for burst in bursts(drawn, "V")} == {2, 3, 4, 5}
    for burst in bursts(drawn, "IV") + bursts(drawn, "V"):
        first, *others = burst.components
        gaps_ms = np.diff([part.arrival_s for part in burst.components]) * 1e3
        assert np.all((gaps_ms >= 5) & (gaps_ms <= 25))
        assert all(0.2 <= p.fluence / first.fluence <= 1 and 0.8 <= p.width_s / first.width_s <= 1.2 for p in others)
    for burst in bursts(drawn, "V"):
        first, last = burst.components[0], burst.components[-1]
        assert -1 <= (gaussian(first)[0] - gaussian(last)[0]) / (last.arrival_s - first.arrival_s) / 1e3 <= 20


def test_snr_is_fluence_over_noise_and_root_t90(drawn):
    for one in drawn[:24]:
        model = one.burst.render(FREQ_MHZ, 1e-3, 256)
        fine = one.burst.render(FREQ_MHZ, 1e-4, 2560).mean(axis=0).cumsum()
        t90_ms = np.diff(np.searchsorted(fine, [0.05 * fine[-1], 0.95 * fine[-1]]))[0] / 10
        noise = (one.waterfall.data - model).std() / 16
        assert fine[-1] / (noise * t90_ms**0.5) == pytest.approx(one.snr, rel=0.06)


def test_blended_pairs_are_rejected():
    def pair(gap_ms, width_ms):
        return Burst((Component(0.08, width_ms / 1e3), Component(0.08 + gap_ms / 1e3, width_ms / 1e3, 0.6)), 600)

    assert is_resolved(pair(20, 2), snr=15)
    assert not is_resolved(pair(8, 5), snr=100)


def test_the_noise_is_white_and_gaussian():
    noise = white_noise(np.random.default_rng(0), 256, 256)
    assert stats.kstest(noise.ravel(), stats.norm.cdf)[1] > 0.01
    for other in (np.roll(noise, 1, axis=0), np.roll(noise, 1, axis=1), np.roll(noise, 128, axis=0)):
        assert abs(np.mean(noise * other)) < 0.02
        assert np.mean(noise**2 * other**2) == pytest.approx(1, abs=0.05)
