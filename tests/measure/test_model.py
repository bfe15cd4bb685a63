import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import part, scene
from scipy.stats import exponnorm

from frbtriage.core.burst import CumulativePulse, CumulativeSmearedPulse, pulse
from frbtriage.measure.grid import make_bands
from frbtriage.measure.model import Model, Pulses
from frbtriage.measure.quantities import spectrum_landmarks
from frbtriage.measure.solve import Fit, pixels_for
from frbtriage.prepare import prepare


@given(st.floats(0.1, 20), st.floats(0.01, 30))
def test_the_cumulative_pulse_is_scipys(sigma, sharpness):
    delay, tail = np.linspace(-5, 12, 50) * sigma, sharpness * sigma
    cumulative = CumulativePulse(delay, np.array(sigma), np.array(tail))
    arrived, by_centre = cumulative.arrived, cumulative.derivatives()[0]
    np.testing.assert_allclose(arrived, exponnorm.cdf(delay, sharpness, scale=sigma), atol=1e-7)
    np.testing.assert_allclose(-by_centre, exponnorm.pdf(delay, sharpness, scale=sigma), atol=1e-7)


@given(st.floats(0.1, 5), st.floats(0.01, 10), st.floats(2.1, 40))
def test_smearing_is_a_boxcar_in_the_fit_and_in_the_simulator(sigma, tail, sweep):
    sigma, delay = min(sigma, sweep / 2), np.arange(121) - 50.3
    lags = sweep * ((np.arange(2000) + 0.5) / 2000 - 0.5)[:, None]
    expected = exponnorm.cdf(delay + lags, tail / sigma, scale=sigma).mean(axis=0)
    fitted = CumulativeSmearedPulse(delay, np.array(sigma), np.array(tail), np.array(sweep)).arrived
    np.testing.assert_allclose(fitted, expected, atol=1e-4)
    np.testing.assert_allclose(pulse([50.3], [sigma], [tail], 120, [sweep])[0], np.diff(expected), atol=1e-4)


@pytest.mark.parametrize("smear", [0.01, 4.0])
def test_every_derivative_matches_a_finite_difference(smear):
    prepared = prepare(scene(part(60), dm_error=0.6, snr=80))
    assert prepared.shifts.any()
    params = np.array([0.7, 1.3, -3.8, smear, 5.0, 1.0, -4.0, 62.0, 1.5, 4.0, 3.0, -2.0, -9.0, 70.0, 0.6, -2.0])
    bands = make_bands(prepared)
    pixels = pixels_for(Pulses(bands, params))
    assert pixels.boxy == (smear > 1)
    model = Model(pixels, Pulses(bands, params))
    jacobian = np.einsum("pkcb,kcbt->pbt", model.rates(), model.changes())
    for derivative, step in zip(jacobian, 1e-5 * np.eye(len(params)), strict=True):
        above, below = (Model(pixels, Pulses(bands, params + sign * step)).images.sum(axis=0) for sign in (1, -1))
        np.testing.assert_allclose(derivative, (above - below) / 2e-5, atol=1e-5 * np.abs(derivative).max())


@given(st.floats(-40, 40), st.floats(-200, 6))
def test_band_edges_are_where_the_spectrum_falls_to_a_tenth(tilt, curvature):
    place = np.linspace(-0.3, 0.7, 20001)
    log_shape = place * (tilt + curvature * place)
    lit = place[log_shape >= log_shape.max() - np.log(10)]
    low, peak, high = spectrum_landmarks(np.array(tilt), np.array(curvature), -0.3, 0.7)
    assert (low, high) == pytest.approx((lit[0], lit[-1]), abs=1e-3)
    assert peak * (tilt + curvature * peak) == pytest.approx(log_shape.max(), abs=1e-3)


@pytest.mark.parametrize("smear", [0.01, 4.0])
def test_the_gradient_is_that_of_the_cost(smear):
    params = np.array([0.7, 1.3, -3.8, smear, 5.0, 1.0, -4.0, 62.0, 1.5, 4.0, 3.0, -2.0, -9.0, 70.0, 0.6, -2.0])
    pulses = Pulses(make_bands(prepare(scene(part(60), dm_error=0.6, snr=80))), params)
    fit = Fit(pixels_for(pulses), pulses)
    falls = [(fit.moved(params - step).cost - fit.moved(params + step).cost) / 4e-5 for step in 1e-5 * np.eye(16)]
    np.testing.assert_allclose(fit.normal_equations.gradient, falls, rtol=1e-3, atol=1e-3)
