"""What only a burst's sweep can tell about a file, and what the cut-out takes from it."""

import numpy as np
import pytest
import writers
from hypothesis import given, settings
from hypothesis import strategies as st
from nights import save_recording, spectra

from frbtriage import Waterfall, io, read, search
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.search import whole_file
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.peak import peak

FREQ, DT, DM = np.linspace(1500, 1246, 128), 1e-3, 300.0


def scene(dm=DM, **shape):
    return writers.burst(FREQ, DT, 2560, time_s=1, dm=dm, **shape)


@settings(max_examples=20)
@given(
    st.sampled_from([writers.filterbank, writers.psrfits_search]),
    st.sampled_from([1, 2, 4, 8, 16, 32]),
    st.sampled_from([24, 40, 128]),
    st.sampled_from([1, 2]),
    st.sampled_from([1, 3]),
)
def test_the_compiled_loops_read_what_the_reader_does(tmp_path_factory, write, bits, n_channels, n_products, factor):
    data = np.random.default_rng(0).standard_normal((n_products, n_channels, 1024))
    recording = io.open(write(tmp_path_factory.mktemp("raw") / "a", data, FREQ[:n_channels], DT, bits=bits))
    spectra, dedisperser = recording.spectra(0, 1024), Dedisperser(recording, DM)
    expected = [spectra[200 + shift :][:300, channel] for channel, shift in enumerate(dedisperser.shifts)]
    image = dedisperser.cut(np.arange(n_channels), 200, 300 // factor, factor)
    np.testing.assert_allclose(image, np.reshape(expected, (n_channels, -1, factor)).mean(axis=2), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"time_s": 1}])
@pytest.mark.parametrize("bits", [1, 2, 4])
def test_the_sweep_shows_the_bit_order(tmp_path, bits, options):
    swapped = np.arange(128) ^ (8 // bits - 1)
    data = scene(1000, width_s=1e-3)
    right, wrong = (
        read(writers.filterbank(tmp_path / "a", rows, FREQ, DT, bits=bits), dm=1000, **options)
        for rows in (data, data[swapped])
    )
    assert (right.flags, wrong.flags) == ((), ("bit_order_swapped",))
    np.testing.assert_array_equal(right.data, wrong.data)


def test_a_bit_order_that_the_burst_cannot_show_is_flagged_only_if_it_matters(tmp_path):
    def flags(dm, **shape):
        return read(writers.filterbank(tmp_path / "a", scene(dm, **shape), FREQ, DT, bits=2), dm=dm).flags

    assert flags(120, snr=12, width_s=4e-3) == ("bit_order_assumed",)
    assert flags(10, snr=15, width_s=4e-3) == ()


@pytest.mark.parametrize("options", [{}, {"dm": DM}, {"dm": DM, "time_s": 1}])
@pytest.mark.parametrize("left", [0, DM])
def test_a_file_with_refdm_may_be_dedispersed_or_not(tmp_path, left, options):
    waterfall = read(writers.filterbank(tmp_path / "a", scene(left) + 50, FREQ, DT, refdm=DM), **options)
    assert waterfall.dm == DM and waterfall.expected_s == pytest.approx(1, abs=DT) and peak(waterfall).snr > 33


@pytest.mark.parametrize("refdm", [100.0, 200.0, 280.0])
@pytest.mark.parametrize("options", [{}, {"time_s": 1}])
def test_a_file_may_be_dedispersed_at_another_dm_than_its_bursts(tmp_path, refdm, options):
    waterfall = read(save_recording(tmp_path / "a", spectra((1, DM - refdm, 60)), refdm=refdm), dm=DM, **options)
    assert waterfall.expected_s == pytest.approx(1, abs=2 * DT) and peak(waterfall).snr > 50


@pytest.mark.parametrize(("first_dm", "times_s"), [(300, [1]), (0, [1, 5])])
def test_a_sweep_anywhere_in_a_long_file_with_refdm_shows_undispersed_pulses_to_be_rfi(
    tmp_path, monkeypatch, first_dm, times_s
):
    monkeypatch.setattr(whole_file, "_MAX_SPAN", 3000)
    path = save_recording(tmp_path / "a.fil", spectra((1, first_dm, 30), (5, 0, 30), seconds=6), refdm=300.0)
    recording, options = io.open(path), Options(dm=300)
    found = [one for span in search.spans(recording, options) for one in search.every_burst(recording, options, span)]
    assert [one.expected_s for one in found] == pytest.approx(times_s, abs=0.003)


def test_the_cut_out_carries_stokes_and_the_observation(tmp_path):
    signal = scene(seed=None)
    stokes = np.array([0.6, -0.3, 0.1])[:, None, None] * signal + np.random.default_rng(1).normal(0, 1e-3, signal.shape)
    recording = Recording.of(Waterfall(scene(), FREQ, DT, stokes=stokes, in_jy=True))
    waterfall = search.burst(recording, Options(dm=DM))
    on = slice(int(peak(waterfall).centre) - 6, int(peak(waterfall).centre) + 6)
    np.testing.assert_allclose(waterfall.stokes[..., on].sum(axis=(1, 2)) / signal.sum(), [0.6, -0.3, 0.1], atol=0.01)
    assert waterfall.in_jy
    path = writers.filterbank(tmp_path / "a", scene(), FREQ, DT, tstart=60000.5)
    assert read(path, dm=DM).observation.start_mjd == 60000.5
