import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks
from scipy.stats import exponnorm

from frbtriage.core.burst import Burst, Component, Sidelobe, pulse

FREQ = 400 + 400 * (np.arange(256) + 0.5) / 256


@given(centre=st.floats(5, 40), sigma=st.floats(0.02, 8), tail=st.floats(0.01, 30))
def test_pulse_is_scipys_scattered_gaussian_integrated_over_each_sample(centre, sigma, tail):
    expected = np.diff(exponnorm.cdf(np.arange(101), tail / sigma, centre, sigma))
    assert pulse(np.array([centre]), np.array([sigma]), np.array([tail]), 100)[0] == pytest.approx(expected, abs=3e-5)


@given(phase=st.floats(0, 1), width_s=st.floats(1e-6, 3e-3))
def test_fluence_does_not_depend_on_where_a_narrow_pulse_falls(phase, width_s):
    data = Burst((Component((30 + phase) * 1e-3, width_s, 7.0, 2.0, -9.0),), 400).render(FREQ, 1e-3, 64)
    assert data.sum(axis=1).mean() == pytest.approx(7, rel=1e-3)


def test_dispersion_and_scattering_delay_low_frequencies():
    burst = Burst((Component(0.05, 1e-3),), 600, dm_error=1.5, scattering_s=2e-3)
    data = burst.render(FREQ, 1e-3, 256)
    mean_ms = data @ (np.arange(256) + 0.5) / data.sum(axis=1)
    assert mean_ms == pytest.approx(50 + 1.5 * 4.149378e6 * (FREQ**-2 - 600**-2) + 2 * (FREQ / 600) ** -4, abs=0.03)


def test_spectrum_follows_the_catalogues_formula():
    spectrum = Burst((Component(0, 1e-3, 1, 38.2, -45.8),), 400.1953125).spectra(FREQ)[0]
    lit = FREQ[spectrum > 0.1 * spectrum.max()]
    assert (lit[0], FREQ[spectrum.argmax()], lit[-1]) == pytest.approx((485.3, 607.4, 760.1), abs=2)  # FRB20180725A


def test_chime_grating_puts_spikes_at_the_known_spacing():
    spectrum = Burst((Component(0, 1e-3),), 400, sidelobe=Sidelobe(20, 22, 4)).spectra(FREQ)[0]
    spikes = FREQ[find_peaks(spectrum, height=0.5 * spectrum.max())[0]]
    assert np.diff(spikes).mean() == pytest.approx(13.6 / np.sin(np.radians(20)), rel=0.01)


def test_fringes_finer_than_a_channel_average_out_instead_of_aliasing():
    coarse = 400 + 400 * (np.arange(16) + 0.5) / 16
    spectrum = Burst((Component(0, 1e-3),), 400, sidelobe=Sidelobe(40, 80, 1)).spectra(coarse)[0] * coarse**2
    assert spectrum.std() / spectrum.mean() < 0.04


@given(st.floats(-30, 30))
def test_a_sloping_component_turns_about_its_centre(steepness):
    data = Burst((Component(0.1, 2e-3).sloping(550, steepness),), 400).render(FREQ, 1e-3, 200)
    mean_ms = data @ (np.arange(200) + 0.5) / data.sum(axis=1)
    assert mean_ms == pytest.approx(100 - steepness * 2 * (FREQ / 550 - 1), abs=0.02)
