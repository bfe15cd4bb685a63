from dataclasses import replace

import drawn
import numpy as np
import pytest
from rm_tools import rm_tools
from scenes import part

from frbtriage import Waterfall
from frbtriage.core.burst import Burst
from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.measure.polarisation import measure_polarisation
from frbtriage.plumbing.errors import InputError
from frbtriage.simulate.polarisation import Polarised

FREQ_MHZ = drawn.channels(336)


def polarised(rm, linear=0.7, circular=-0.2, pa_deg=20.0, *, shape="gaussian", snr=60, freq_mhz=FREQ_MHZ, seed=0):
    rng = np.random.default_rng(seed)
    masked, gain = drawn.mask(rng, len(freq_mhz), 0.2), 2 + np.sin(freq_mhz / 9)
    image = drawn.at_snr(drawn.pulse(freq_mhz, shape), snr, masked)
    planes = drawn.stokes(image, freq_mhz, rm, linear, circular, pa_deg)
    return drawn.observed(rng, image, freq_mhz, masked=masked, gain=gain, level=30, planes=planes)


def columns(waterfall):
    return measure_polarisation(*drawn.fitted(waterfall)).columns()


def holds(found, **truths):
    for name, truth in truths.items():
        assert found[name] == pytest.approx(truth, abs=3.5 * found[f"{name}_err"]), name


def agrees_with_rm_tools(waterfall):
    fit = drawn.fitted(waterfall)
    ours = measure_polarisation(*fit).columns()
    theirs = rm_tools(*fit, min(ours["rm_max"], 6000))
    error = np.hypot(ours["rm_err"], theirs["dPhiPeakPIfit_rm2"])
    assert ours["rm"] == pytest.approx(theirs["phiPeakPIfit_rm2"], abs=2 * error)
    assert ours["linear_fraction"] == pytest.approx(theirs["fracPol"], abs=0.07)
    return ours


@pytest.mark.parametrize(("rm", "shape"), [(0, "gaussian"), (-350, "scattered"), (4000, "narrow"), (90, "double")])
def test_the_polarisation_is_recovered_as_by_rm_tools(rm, shape):
    found = agrees_with_rm_tools(polarised(rm, shape=shape))
    holds(found, rm=rm, linear_fraction=0.7, circular_fraction=-0.2)
    assert (found["pa_shape"], found["linear_fraction_err"] < 0.03) == ("flat", True)
    assert abs((found["pa_deg"] - 20 + 90) % 180 - 90) < 3.5 * found["pa_deg_err"]


def test_the_real_askap_burst_agrees_with_rm_tools_and_its_source(shared_data):
    planes = np.load(shared_data / "real" / "askap_frb20220610a_iquv.npy")
    found = agrees_with_rm_tools(Waterfall(planes[0], np.linspace(1105.5, 1437.5, 84), 5e-5, stokes=planes[1:]))
    assert found["rm"] == pytest.approx(217.9, abs=5)
    assert found["rm_err"] > 3  # the angles stray from one RM by far more than the noise


@pytest.mark.parametrize(("band", "n_channels", "rm"), [((1200, 1500), 336, -25_000), ((400, 800), 2048, 3000)])
def test_rotation_within_the_channels_is_allowed_for(band, n_channels, rm):
    found = columns(polarised(rm, freq_mhz=drawn.channels(n_channels, band)))
    holds(found, rm=rm, linear_fraction=0.7)


@pytest.mark.parametrize("shape", ["flat", "double"])
def test_an_angle_that_swings_is_told_and_spoils_neither_rm_nor_fraction(shape):
    found = columns(polarised(500, pa_deg=15 * np.arange(256).clip(96, 112), shape=shape, snr=100))
    holds(found, rm=500)
    assert (found["pa_shape"], found["pa_swing_deg"] > 60) == ("swings", True)
    assert found["linear_fraction"] == pytest.approx(0.7, abs=0.06)


def test_the_errors_of_the_rm_are_its_scatter():
    found = [columns(polarised(100, snr=20, freq_mhz=drawn.channels(64), seed=seed)) for seed in range(40)]
    assert np.std([(one["rm"] - 100) / one["rm_err"] for one in found]) == pytest.approx(1, abs=0.3)
    assert np.mean([one["linear_fraction"] for one in found]) == pytest.approx(0.7, abs=0.03)


def test_an_unpolarised_burst_gets_a_limit_and_no_rm():
    for seed in range(5):
        found = columns(polarised(0, 0, 0, seed=seed))
        assert not {"rm", "linear_fraction", "pa_deg"} & set(found)
        assert 0.08 < found["linear_fraction_limit"] < 0.2


def test_polarised_interference_gives_no_rm():
    waterfall = polarised(0, 0, 0)
    waterfall.stokes[0] += np.convolve(np.random.default_rng(1).standard_normal(256), np.ones(9) / 3, "same")
    assert "rm" not in columns(waterfall)


def test_a_wrong_dm_is_followed_in_every_plane():
    waterfall, shifts = polarised(700), -np.rint(delay_s(12, FREQ_MHZ, 1500) / drawn.DT_S).astype(int)
    data, stokes = (shift_channels(planes, shifts, wrap=True) for planes in (waterfall.data, waterfall.stokes))
    holds(columns(replace(waterfall, data=data, stokes=stokes)), rm=700, linear_fraction=0.7)


def test_empty_planes_give_nothing():
    waterfall = polarised(0)
    assert measure_polarisation(*drawn.fitted(replace(waterfall, stokes=0 * waterfall.stokes))) is None
    assert measure_polarisation(*drawn.fitted(replace(waterfall, stokes=None))) is None


def test_the_simulator_agrees_with_the_independent_drawing():
    burst = Burst((part(100, 3),), 1200, scattering_s=2e-3)
    expected = drawn.stokes(burst.render(FREQ_MHZ, 1e-3, 256), FREQ_MHZ, -9000, 0.6, 0.3, 40)
    assert Polarised(-9000, 0.6, 0.3, 40).render(burst, FREQ_MHZ, 1e-3, 256) == pytest.approx(expected, abs=2e-4)


def test_a_simulated_swing_is_measured_at_its_rate():
    rng, burst = np.random.default_rng(0), Burst((part(100, 4, fluence=30),), 1200)
    waterfall = Waterfall(burst.render(FREQ_MHZ, 1e-3, 256) + rng.standard_normal((336, 256)), FREQ_MHZ, 1e-3)
    angles = columns(Polarised(200, swing_deg_per_ms=-5).observe(waterfall, burst, rng))["position_angles"]
    time_s, pa_deg = np.array([(one["time_s"], one["pa_deg"]) for one in angles]).T
    assert np.polyfit(1e3 * time_s, np.unwrap(pa_deg, period=180), 1)[0] == pytest.approx(-5, rel=0.1)


def test_more_than_full_polarisation_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        Polarised(0, 0.9, 0.9)
