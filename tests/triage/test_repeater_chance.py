import pytest
from scenes import part, scene

from frbtriage.measure import measure
from frbtriage.prepare import prepare
from frbtriage.repeaters.model import RepeaterModel
from frbtriage.triage.repeater import repeater_chance


def chance(waterfall, dm=None):
    prepared = prepare(waterfall)
    return repeater_chance(measure(prepared, dm=dm), prepared)


@pytest.mark.parametrize("dm", [None, 400])
def test_a_wide_narrow_band_burst_is_likelier_to_repeat(dm):
    likely = chance(scene(part(60, 3, peak_mhz=520, sigma_mhz=30), snr=25), dm)
    unlikely = chance(scene(part(60, 0.5), snr=25), dm)
    assert 1 > likely > 5 * unlikely > 0


def test_the_fit_gives_what_the_true_parameters_would():
    true = part(60, 2, peak_mhz=600, sigma_mhz=50)
    expected = RepeaterModel.load().score_burst(
        width_ms=[2],
        sp_idx=[true.spectral_index],
        sp_run=[true.spectral_running],
        ref_freq_mhz=400,
        scattering_ms=15 / 1.5**4,
        snr=100,
        dm=350,
    )
    assert chance(scene(true, snr=100, scattering_s=0.015), 350) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("band", [(1200.0, 1500.0), (400.0, 600.0), (300.0, 900.0)])
def test_another_band_gets_no_chance(band):
    assert chance(scene(part(60), band=band)) is None
