"""Every burst of a recording, each once."""

from itertools import pairwise

import numpy as np
import pytest
import sweeps
import writers
from hypothesis import given, settings
from hypothesis import strategies as st

from frbtriage import Waterfall, io, search
from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.search.peak import peak

FREQ, DT, DM = np.linspace(1500, 1200, 64), 1e-3, 300.0


def scene(*bursts, n_samples=6000, freq_mhz=FREQ, seed=0, dm=DM):
    """Each burst is (time, S/N), and may go on with its FWHM and kind."""
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((len(freq_mhz), n_samples), np.float32)
    for time_s, snr, *shape in bursts:
        sweeps.add_burst(data, freq_mhz, DT, dm, time_s, snr, *(shape or [2e-3]), rng=rng)
    return data


def found_in(data, spans=None, freq_mhz=FREQ, **options):
    recording = data if isinstance(data, Recording) else Recording.of(Waterfall(data, freq_mhz, DT))
    options = Options(**{"dm": DM} | options)
    spans = spans or search.spans(recording, options)
    return [one for span in spans for one in search.every_burst(recording, options, span)]


def times(*args, **options):
    return [one.expected_s for one in found_in(*args, **options)]


def test_bursts_of_every_kind_and_brightness_come_in_order():
    kinds = zip(np.arange(16) + 0.5, [20, 3000, 25, 100] * 4, np.repeat(sweeps.KINDS, 4), strict=True)
    bursts = [(time_s, snr, 3e-3, kind) for time_s, snr, kind in kinds]
    assert times(scene(*bursts, n_samples=17_000)) == pytest.approx([burst[0] for burst in bursts], abs=0.02)


@settings(max_examples=15)
@given(st.floats(-0.02, 0.02), st.sampled_from([15, 300]), st.sampled_from(sweeps.KINDS), st.integers(0, 999))
def test_a_burst_on_the_edge_of_two_spans_is_in_one(offset_s, snr, kind, seed):
    data = scene((3 + offset_s, snr, 4e-3, kind), (2.8, 30), (3.2, 30), seed=seed)
    assert times(data, [(0, 3), (3, 6)]) == pytest.approx(times(data, [(0, 6)]), abs=0.025)


def test_a_train_of_bursts_does_not_depend_on_the_spans():
    arrivals = np.arange(0.05, 5.5, 0.1)
    data = scene(*[(time_s, 20) for time_s in arrivals])
    assert times(data, list(pairwise([0, 1.55, 3.35, 6]))) == pytest.approx(arrivals, abs=2 * DT)


def test_spans_tile_a_long_recording_and_are_bounded():
    recording = Recording(FREQ, DT, 10**8, lambda start, stop: np.zeros((stop - start, 64), np.float32))
    starts, stops = np.transpose(search.spans(recording, Options(dm=DM)))
    assert starts[0] == 0 and stops[-1] == recording.duration_s and (starts[1:] == stops[:-1]).all()
    assert (stops - starts).max() <= 2**19 * DT
    assert len(search.spans(recording, Options(dm=DM, brightest=True))) == 1


@pytest.mark.parametrize(("gap_s", "n_bursts"), [(0.01, 1), (0.03, 1), (0.06, 2), (0.09, 2)])
@pytest.mark.parametrize("snrs", [(40, 25), (15, 1000)])
def test_the_gap_decides_between_one_burst_and_two(gap_s, n_bursts, snrs):
    assert len(times(scene((2, snrs[0]), (2 + gap_s, snrs[1]), n_samples=4000))) == n_bursts


def test_a_faint_part_between_two_bright_ones_makes_them_one_burst():
    assert len(times(scene((2, 60), (2.033, 12), (2.066, 50), n_samples=4000))) == 1


def test_a_cut_out_holds_only_its_own_burst_and_a_time_picks_it():
    arrivals, data = (2, 2.06, 2.12), scene((2, 300), (2.06, 15), (2.12, 80), n_samples=4000)
    asked = [found_in(data, time_s=time_s + 0.01)[0] for time_s in arrivals]
    for waterfall, time_s in zip(found_in(data) + asked, arrivals * 2, strict=True):
        inside = [waterfall.start_s < other < waterfall.start_s + waterfall.data.shape[1] * DT for other in arrivals]
        assert inside == [other == time_s for other in arrivals]
        assert waterfall.start_s + peak(waterfall).centre * DT == pytest.approx(time_s, abs=2 * DT)


@pytest.mark.parametrize("error", [0.8, 1.25])
def test_a_bright_burst_at_another_dm_is_one_row(error):
    assert len(times(scene((2, 500)), dm=DM * error)) == 1


def test_the_threshold_and_the_brightest():
    data = scene((1, 12), (2, 60), (3, 30))
    assert times(data, min_snr=20) == pytest.approx([2, 3], abs=2 * DT)
    assert times(data, brightest=True) == pytest.approx([2], abs=2 * DT)


def test_a_burst_whose_top_came_before_the_recording_is_found():
    (waterfall,) = found_in(scene((-0.1, 40)))
    assert waterfall.expected_s == pytest.approx(-0.1, abs=2 * DT) and waterfall.flags == ("sweep_outside_file",)


@pytest.mark.parametrize("kind", sweeps.RFI_KINDS)
def test_rfi_gives_no_row_and_hides_no_burst(kind):
    freq_mhz, rng = np.linspace(1500, 1200, 256), np.random.default_rng(3)
    data = scene((1.5, 20), (4.2, 20), freq_mhz=freq_mhz)
    for at in (700, 1650, 3000, 4300):
        sweeps.add_rfi(data, DT, kind, rng, at)
    assert times(data, freq_mhz=freq_mhz) == pytest.approx([1.5, 4.2], abs=2 * DT)


@pytest.mark.parametrize("width", [100, 250])
def test_a_burst_inside_a_long_undispersed_swell_is_kept(width):
    data = scene(dm=2000)
    data[:16] += writers.burst(FREQ, DT, 6000, time_s=2, dm=2000, snr=60, seed=None)[:16]
    data += 0.7 * np.exp(-0.5 * ((np.arange(6000) - 2200) / width) ** 2)
    assert times(data, dm=2000) == pytest.approx([2], abs=2 * DT)


@pytest.mark.parametrize("kind", sweeps.KINDS)
def test_a_wide_faint_burst_is_found_among_steps_and_swells(kind):
    data = scene((3, 17, 0.05, kind), dm=150)
    data[:, 3600:] -= 0.4
    data[:, :2000] += 0.3 * np.sin(np.arange(2000) * np.pi / 2000) ** 2
    assert times(data, dm=150) == pytest.approx([3.05], abs=0.2)


def cut_out_less(waterfall, wanted, dm):
    """What a cut-out holds besides `wanted`, in which each row has a median of zero."""
    shifts = np.rint(delay_s(dm, FREQ, FREQ.max()) / DT).astype(int) + round(waterfall.start_s / DT)
    wanted = shift_channels(wanted, shifts, fill=np.nan)[::-1, : waterfall.data.shape[1]]
    left = waterfall.data - wanted
    return left - np.nanmedian(left, axis=1, keepdims=True), wanted


@settings(max_examples=12)
@given(st.sampled_from([2, 30, 300]), st.sampled_from([40, 2000]), st.sampled_from(sweeps.KINDS), st.integers(0, 99))
def test_a_cut_out_loses_a_step_and_keeps_the_fluence(dm, snr, kind, seed):
    clean, noise = scene((2, snr, 5e-3, kind), n_samples=4000, dm=dm, seed=seed), scene(n_samples=4000, seed=seed)
    (waterfall,) = found_in(clean + (np.arange(4000) > 1900), dm=dm)
    left, burst = cut_out_less(waterfall, clean, dm)[0], cut_out_less(waterfall, clean - noise, dm)[1]
    assert np.nanstd(left) < 0.15
    assert abs(np.nansum(left[burst > 0.01 * np.nanmax(burst)])) < 0.1 * np.nansum(burst)


def test_rfi_beside_a_burst_is_masked_in_its_cut_out():
    clean = scene((2, 20), n_samples=4000)
    data = clean.copy()
    data[0, 2080:2130] += 8
    (waterfall,) = found_in(data)
    left, _ = cut_out_less(waterfall, clean, DM)
    assert np.nanmax(left) < 1 and np.isnan(left).mean() < 0.02
    assert waterfall.boxcar.snr == pytest.approx(20, rel=0.2) and np.ptp(waterfall.boxcar.band_mhz) > 200


def test_a_mask_is_applied_before_the_search(tmp_path):
    data = scene((1, 30))
    data[:16] += writers.burst(FREQ, DT, 6000, time_s=3, dm=DM, snr=200, seed=None)[:16]
    recording = io.open(writers.filterbank(tmp_path / "a", data, FREQ, DT))
    (tmp_path / "mask.txt").write_text("0:15")
    assert len(times(recording)) == 2
    for mask in (tmp_path / "mask.txt", "1425-1510"):
        (waterfall,) = found_in(recording, mask=mask)
        assert np.isnan(waterfall.data).all(axis=1).tolist() == [False] * 48 + [True] * 16


def test_noise_gives_nothing_but_a_quiet_stretch():
    recording = Recording.of(Waterfall(scene(n_samples=60_000), FREQ, DT))
    waterfall = search.quiet(recording, Options(dm=DM))
    assert not found_in(recording)
    assert (waterfall.flags, waterfall.expected_s, waterfall.message) == (("no_burst_found",), None, "")


@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_the_unit_does_not_matter(unit):
    assert times((scene((2, 20)) + 100) * np.float32(unit)) == pytest.approx([2], abs=2 * DT)


def test_a_recording_without_a_live_sample_is_no_error():
    for value in (0, 7, np.nan):
        recording = Recording.of(Waterfall(np.full((64, 3000), value, np.float32), FREQ, DT))
        assert search.burst(recording, Options(dm=DM)).flags == ("no_burst_found",)
        assert "no_burst_found" in search.burst(recording, Options(dm=DM, time_s=1)).flags


def test_a_very_long_sweep_is_binned(monkeypatch):
    monkeypatch.setattr("frbtriage.search.dedisperse.MAX_SWEEP", 100)
    (waterfall,) = found_in(scene((2, 30, 0.01)))
    assert waterfall.dt_s == pytest.approx(4 * DT) and waterfall.expected_s == pytest.approx(2, abs=4 * DT)


@pytest.mark.parametrize(
    ("name", "dm", "expected"),
    [
        ("askap_frb20180417a.fil", 475.284, [2.0289]),
        ("askap_frb20180417a.fits", 475.284, [2.0289]),
        ("arecibo_frb20121102a_b58.fil", 565.3, [2.0]),
        ("noise_iquv.fits", 0, []),
        *[(f"parkes_rfi_{end}", dm, []) for end in ("1bit.fil", "2bit.fil", "4bit.fil", "4bit.sf") for dm in (0, 100)],
    ],
)
def test_real_recordings(shared_data, name, dm, expected):
    assert times(io.open(shared_data / "telescopes" / name), dm=dm) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_components_of_a_long_burst_are_not_each_others_noise(seed):
    snrs = np.random.default_rng(seed).uniform(15, 40, 9)
    assert len(times(scene(*[(1 + 0.02 * k, snr) for k, snr in enumerate(snrs)], n_samples=3000, seed=seed))) == 1
