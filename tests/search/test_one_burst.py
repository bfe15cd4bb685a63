"""Finding and cutting out a burst in raw data."""

import tracemalloc

import numpy as np
import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import Waterfall
from frbtriage.core.recording import Recording
from frbtriage.inputs import read
from frbtriage.plumbing.errors import InputError
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.peak import peak
from frbtriage.search.stretch import search_stretch

FREQ, DT, DM = np.linspace(1515, 1200, 64), 1e-3, 400.0


def arrival_s(waterfall):
    return waterfall.start_s + peak(waterfall).centre * waterfall.dt_s


def scene(time_s, n_samples=6000, **burst):
    return writers.burst(FREQ, DT, n_samples, time_s=time_s, **{"dm": DM} | burst)


@given(st.floats(0.02, 9.4), st.sampled_from([1, -1]))
def test_a_burst_is_found_anywhere(tmp_path_factory, time_s, order):
    path = tmp_path_factory.mktemp("raw") / "a"
    writers.filterbank(path, scene(time_s, 10_000, snr=15)[::order], FREQ[::order], DT, bits=8)
    assert arrival_s(read(path, dm=DM)) == pytest.approx(time_s, abs=2 * DT)


def test_a_narrow_band_burst_is_found_among_interference(tmp_path):
    data = scene(3.3, snr=16, band_mhz=(1400, 1450))
    data[:, [500, 2000, 3330, 5000]] += 30  # undispersed impulses, one across the burst
    data[10:25, 1500:1503] += 15  # the same in part of the band
    data[40, 4200:4215] += 200  # one channel
    data[:, 2500:] += 2  # a step
    data[50:] += np.sin(np.arange(6000) / 300)
    data = (data + 50) * np.geomspace(1, 30, 64)[:, None]
    data[5], data[:, 700:720] = 7, 0
    assert arrival_s(read(writers.filterbank(tmp_path / "a", data, FREQ, DT), dm=DM)) == pytest.approx(3.3, abs=3 * DT)


@pytest.mark.parametrize("options", [{}, {"time_s": 1.2}])
@pytest.mark.parametrize("kind", ["blob", "radar"])
def test_undispersed_flashes_in_part_of_the_band_leave_the_burst_alone(tmp_path, kind, options):
    freq_mhz, dt_s = np.linspace(1520, 1200, 256), 2.5e-4
    data, time = (
        writers.burst(freq_mhz, dt_s, 10_000, time_s=1.2, dm=DM, width_s=1e-3, snr=25),
        np.arange(10_000) * dt_s,
    )
    if kind == "blob":
        data[140:190] += 8 * np.exp(-0.5 * ((time - 1.9) / 0.003) ** 2)
    else:
        data[144:156] += 20 * (time % 0.1 < 0.002)
    waterfall = read(writers.filterbank(tmp_path / "a", data, freq_mhz, dt_s), dm=DM, **options)
    assert arrival_s(waterfall) == pytest.approx(1.2, abs=1e-3)
    assert peak(waterfall).snr == pytest.approx(25, rel=0.2)


@given(st.integers(0, 10**6))
def test_no_part_of_a_burst_is_taken_for_an_impulse(seed):
    rng = np.random.default_rng(seed)
    dm, width_s, snr, breadth_mhz = np.exp(rng.uniform(np.log([5, 3e-4, 15, 30]), np.log([1500, 0.1, 3000, 600])))
    centre_mhz = rng.uniform(1220, 1500)
    band_mhz = centre_mhz - breadth_mhz / 2, centre_mhz + breadth_mhz / 2
    data = scene(rng.uniform(0.5, 2), 4000, dm=dm, width_s=width_s, snr=snr, band_mhz=band_mhz, seed=seed)
    found = search_stretch(Dedisperser(Recording.of(Waterfall(data, FREQ, DT)), dm * rng.uniform(0.97, 1.03)), 0, 4000)
    assert not found.series.flashes


def test_the_cut_out_knows_its_smearing_and_keeps_a_wide_bursts_components(tmp_path):
    data = scene(2, width_s=0.02, snr=25) + scene(2.25, width_s=0.02, snr=35, seed=None)
    waterfall = read(writers.filterbank(tmp_path / "a", data, FREQ, DT), dm=DM, time_s=2)
    assert waterfall.start_s + waterfall.data.shape[1] * waterfall.dt_s > 2.35
    assert waterfall.smearing_s == pytest.approx(8.3e-6 * DM * 5 / 1.2**3, rel=0.01)


def test_a_wide_burst_is_found_and_binned(tmp_path):
    data = writers.burst(FREQ[::2], 1e-4, 50_000, time_s=2.5, dm=DM, width_s=0.04, snr=30)
    waterfall = read(writers.filterbank(tmp_path / "a", data, FREQ[::2], 1e-4, bits=8), dm=DM, time_s=2.46)
    assert arrival_s(waterfall) == pytest.approx(2.5, abs=0.02)
    assert waterfall.data.shape[1] <= 4096 and waterfall.data.shape[1] * waterfall.dt_s > 1


def test_a_bright_undispersed_burst_is_not_taken_for_interference(tmp_path):
    path = writers.filterbank(tmp_path / "a", scene(2, dm=3, snr=300), FREQ, DT)
    assert peak(read(path, dm=3)).snr > 200


@pytest.mark.parametrize("other_s", [1.8, 2.2, 4])
def test_the_time_picks_its_burst_beside_a_brighter_one(tmp_path, other_s):
    path = writers.filterbank(tmp_path / "a", scene(2, snr=15) + scene(other_s, snr=100, seed=None), FREQ, DT)
    assert arrival_s(read(path, dm=DM, time_s=2.04)) == pytest.approx(2, abs=2 * DT)
    assert arrival_s(read(path, dm=DM)) == pytest.approx(other_s, abs=2 * DT)


@pytest.mark.parametrize("options", [{"time_s": 2.2}, {"time_s": 5}])
def test_a_burst_outside_the_window_is_not_returned(tmp_path, options):
    assert peak(read(writers.filterbank(tmp_path / "a", scene(2), FREQ, DT), dm=DM, **options)).snr < 6


def test_a_file_without_a_burst_gives_noise(tmp_path):
    waterfall = read(writers.filterbank(tmp_path / "a", scene(2, snr=0), FREQ, DT), dm=DM)
    assert peak(waterfall).snr < 6 and waterfall.flags == ("no_burst_found",)


def test_what_the_sweep_takes_out_of_the_file_is_masked(tmp_path):
    path = writers.filterbank(tmp_path / "a", scene(5.8), FREQ, DT)
    waterfall = read(path, dm=DM, time_s=5.8)
    at_burst = waterfall.data[:, int(peak(waterfall).centre)]
    assert np.isnan(at_burst[:20]).all() and np.isfinite(at_burst[-20:]).all()
    assert waterfall.flags == ("sweep_outside_file",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "`dm`"), ({"dm": DM, "time_s": 7}, "outside the file"), ({"dm": DM, "time_s": 5.99}, "swept out")],
)
def test_what_cannot_be_cut_out(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read(writers.filterbank(tmp_path / "a", scene(2), FREQ, DT), **options)


def peak_bytes(path, **options):
    tracemalloc.start()
    try:
        return read(path, **options), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = writers.filterbank(tmp_path / "a", scene(2), FREQ, DT, bits=8)
    read(path, dm=DM)
    _, small = peak_bytes(path, dm=DM, time_s=2)
    with path.open("r+b") as file:
        file.truncate(2**32)
    waterfall, large = peak_bytes(path, dm=DM, time_s=2)
    assert large < 3 * small and arrival_s(waterfall) == pytest.approx(2, abs=2 * DT)
    searching = []
    for size in (2**25, 2**26):
        with path.open("r+b") as file:
            file.truncate(size)
        searching.append(peak_bytes(path, dm=DM)[1])
    assert searching[1] < 1.3 * searching[0]


def test_16384_by_2048_takes_little_more_than_its_own_size(tmp_path):
    freq_mhz, data = np.linspace(400, 800, 16384), np.ones((16384, 2048), np.float32)
    waterfall, used = peak_bytes(writers.npy(tmp_path / "a", data), band_mhz=freq_mhz[[-1, 0]], dt_s=DT)
    assert waterfall.data.shape == data.shape and used < 1.1 * data.nbytes
