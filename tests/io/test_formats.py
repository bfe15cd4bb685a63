"""One burst reads the same from every format, bit depth, frequency order and polarisation layout."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import io
from frbtriage.inputs import read
from frbtriage.search.peak import peak

FREQ, DT, DM, TIME = np.linspace(1200, 1515, 64), 1e-3, 300.0, 0.4
BAND = (1350, 1600)  # the upper half, so that a flipped axis shows
RAW = writers.burst(FREQ, DT, 1024, time_s=TIME, dm=DM, band_mhz=BAND)
ALIGNED = writers.burst(FREQ, DT, 256, time_s=0.1, band_mhz=BAND)
DEDISPERSED = [
    "catalog1",
    "catalog2",
    "candidate",
    "chime_npz",
    "frbgui",
    "fitburst",
    "npy",
    "psrfits_fold",
    "sgr_npz",
    "text",
]
MIN_SNR = {1: 8, 2: 10, 4: 18, 8: 20, 16: 20, 32: 20}  # few bits saturate: one bit in one of two feeds allows 10
orders = st.sampled_from([1, -1])
depths = st.sampled_from([1, 2, 4, 8, 16, 32])


def assert_holds_the_burst(waterfall, time_s, min_snr=20):
    found = peak(waterfall)
    np.testing.assert_allclose(waterfall.freq_mhz, FREQ)
    assert waterfall.dt_s == pytest.approx(DT)
    assert waterfall.start_s + found.centre * DT == pytest.approx(time_s, abs=1.01 * DT)
    assert found.width <= 6 and found.snr > min_snr
    spectrum = (waterfall.data - np.nanmean(waterfall.data, axis=1)[:, None])[:, int(found.centre) - 2 :][:, :4].sum(1)
    assert spectrum[BAND[0] < FREQ].mean() > 4 * abs(spectrum[BAND[0] > FREQ].mean())


def products(layout):
    """A burst that is all in the second feed, so that a wrong choice of products loses it."""
    rng = np.random.default_rng(2)
    first, third, fourth = rng.standard_normal((3, *RAW.shape))
    if layout == "IQUV":
        return np.array([first + RAW, first - RAW, third, fourth]) / 2**0.5
    return RAW if layout == "AA+BB" else np.array([first, RAW, third, fourth][: len(layout) // 2])


@given(st.sampled_from(DEDISPERSED), orders)
def test_dedispersed_formats_give_back_the_array(tmp_path_factory, kind, order):
    path = getattr(writers, kind)(tmp_path_factory.mktemp("io") / "burst.dat", ALIGNED[::order], FREQ[::order], DT)
    waterfall = read(path, band_mhz=tuple(FREQ[::order][[0, -1]]), dt_s=DT)
    assert_holds_the_burst(waterfall, 0.1)
    np.testing.assert_allclose(waterfall.data, ALIGNED, atol=1e-3)
    assert waterfall.name == ("FRB20180725A" if kind.startswith("catalog") else "burst")
    assert waterfall.flags == ()


layouts = st.sampled_from(["AA+BB", "AABB", "AABBCRCI", "IQUV"])


@given(depths, orders, layouts, st.booleans(), st.booleans())
def test_filterbanks_agree(tmp_path_factory, bits, order, layout, signed, table):
    path, data = tmp_path_factory.mktemp("io") / "burst", products(layout)[..., ::order, :]
    writers.filterbank(path, data, FREQ[::order], DT, bits=bits, signed=signed and bits in (8, 16), table=table)
    assert_holds_the_burst(read(path, dm=DM), TIME, min_snr=MIN_SNR[bits])


@given(depths, orders, layouts, st.booleans())
def test_search_psrfits_agree(tmp_path_factory, bits, order, layout, signed):
    path, data = tmp_path_factory.mktemp("io") / "burst", products(layout)[..., ::order, :]
    writers.psrfits_search(path, data, FREQ[::order], DT, bits=bits, signed=signed and bits > 1, POL_TYPE=layout)
    assert_holds_the_burst(read(path, dm=DM, time_s=TIME + 0.03), TIME, min_snr=MIN_SNR[bits])


@pytest.mark.parametrize("bits", [1, 2, 4])
@pytest.mark.parametrize("write", [writers.filterbank, writers.psrfits_search])
def test_packed_samples_keep_their_channels(tmp_path, write, bits):
    recording = io.open(write(tmp_path / "a", ALIGNED, FREQ, DT, bits=bits))
    assert np.corrcoef(recording.spectra(0, 256).T.ravel(), ALIGNED.ravel())[0, 1] > 0.7


@pytest.mark.parametrize(("levels", "summed"), [((20, 18, 0, 0), 2), ((20, 1, 0, 0), 1)])
def test_the_levels_of_four_products_tell_what_they_are(tmp_path, levels, summed):
    data = products("AABBCRCI") + np.array(levels)[:, None, None]
    waterfall = read(writers.filterbank(tmp_path / "a", data, FREQ, DT), dm=DM, time_s=TIME)
    assert np.nanmean(waterfall.data) == pytest.approx(sum(levels[:summed]), abs=0.1)
    assert waterfall.flags == (() if summed == 2 else ("no_burst_found",))


def test_four_level_products_are_flagged_unless_named(tmp_path):
    path = writers.filterbank(tmp_path / "a", products("IQUV"), FREQ, DT)
    assert read(path, dm=DM).flags == ("polarisation_assumed",)
    assert read(path, dm=DM, polarisation="iquv").flags == ()


def test_a_wrong_pol_type_can_be_overridden(tmp_path):
    path = writers.psrfits_search(tmp_path / "a", products("AABBCRCI"), FREQ, DT, POL_TYPE="IQUV")
    assert peak(read(path, dm=DM)).snr < 6
    assert_holds_the_burst(read(path, dm=DM, polarisation="AABB"), TIME)


def test_psrfits_scales_weights_and_odd_cards(tmp_path):
    weights = np.arange(64) != 7
    path = writers.psrfits_search(tmp_path / "a", ALIGNED, FREQ, DT, per_row=64, weights=weights, ZERO_OFF=12345)
    content = path.read_bytes().replace(b"12345", b"    *")
    path.write_bytes(content)
    data = read(path, dm=0).data
    assert np.isnan(data[7]).all()
    np.testing.assert_allclose(data[weights], ALIGNED[weights], atol=0.1)


def test_catalog2_masks(tmp_path):
    data = ALIGNED.copy()
    data[3], data[9, 40:50], data[20, 5] = np.nan, np.nan, np.inf
    waterfall = read(writers.catalog2(tmp_path / "a", data, FREQ, DT))
    np.testing.assert_array_equal(np.isnan(waterfall.data), ~np.isfinite(data))
    assert waterfall.dm == 715.8


def test_catalog2_that_is_not_dedispersed(tmp_path):
    assert_holds_the_burst(read(writers.catalog2(tmp_path / "a", RAW, FREQ, DT, dm=DM, dedispersed=False)), TIME)


def test_a_binned_catalog1_copy_with_the_original_axis(tmp_path):
    path = writers.catalog1(tmp_path / "a", ALIGNED, FREQ, DT)
    with h5py.File(path, "r+") as file:
        del file["frb/plot_freq"]
        file["frb/plot_freq"] = (FREQ[:, None] + [-1.25, 1.25]).ravel()
    assert_holds_the_burst(read(path), 0.1)


def test_a_candidate_of_unknown_binning_says_so(tmp_path):
    path = writers.candidate(tmp_path / "a", ALIGNED, FREQ, DT, width=7.99)
    assert read(path).flags == ("dt_uncertain",)
    assert (read(path, dt_s=DT / 2).dt_s, read(path, dt_s=DT / 2).flags) == (DT / 2, ())


@pytest.mark.parametrize("says_dedispersed", [None, False, True])
@pytest.mark.parametrize("dm", [0, DM])
def test_fold_mode_is_aligned_whatever_its_history_says(tmp_path, says_dedispersed, dm):
    data = writers.burst(FREQ, DT, 1024, time_s=0.1, dm=dm, band_mhz=BAND, seed=None).reshape(64, 4, 256).sum(axis=1)
    data += np.random.default_rng(0).standard_normal(data.shape)
    waterfall = read(writers.psrfits_fold(tmp_path / "a", data, FREQ, DT, DM=DM, dedispersed=says_dedispersed))
    assert_holds_the_burst(waterfall, 0.1)
    assert ("stale_header" in waterfall.flags) == (bool(says_dedispersed) == bool(dm))


def test_fold_mode_takes_the_brightest_turn_and_centres_it(tmp_path):
    data = writers.burst(FREQ, DT, 1024, time_s=0.52, band_mhz=BAND)
    path = writers.psrfits_fold(tmp_path / "a", data, FREQ, DT, turns=4)
    assert_holds_the_burst(read(path), 0.52)
    assert peak(read(path)).centre == pytest.approx(128, abs=1)
    assert peak(read(path, time_s=0.1)).snr < 6


@pytest.mark.parametrize("kind", DEDISPERSED)
def test_options_meant_for_other_files_do_no_harm(tmp_path, kind):
    path = getattr(writers, kind)(tmp_path / "a", ALIGNED, FREQ, DT)
    axes = {"band_mhz": (1200, 1515), "dt_s": DT} if kind in ("npy", "fitburst", "text") else {"band_mhz": (400, 800)}
    waterfall = read(path, dm=700, time_s=50, **axes)
    np.testing.assert_allclose(waterfall.data, ALIGNED, atol=1e-3)
    assert ("dm_unused" in waterfall.flags) == (waterfall.dm == 715.8)
    assert ("axes_unused" in waterfall.flags) == (kind not in ("npy", "fitburst", "text"))


def test_a_dm_that_sharpens_the_burst_is_applied(tmp_path):
    plain = read(writers.npy(tmp_path / "a", RAW), dm=DM, band_mhz=(1200, 1515), dt_s=DT)
    stored = read(writers.frbgui(tmp_path / "b", RAW, FREQ, DT, dm=100), dm=100 + DM)
    for waterfall in (plain, stored):
        assert_holds_the_burst(waterfall, TIME)
        assert waterfall.flags == ("dm_applied",)
    assert (plain.dm, stored.dm) == (DM, 100 + DM)


def test_only_the_libraries_needed_are_loaded(tmp_path):
    files = writers.catalog2(tmp_path / "a", ALIGNED, FREQ, DT), writers.filterbank(tmp_path / "b", RAW, FREQ, DT)
    code = (
        "import sys; from frbtriage.inputs import read; [read(path, dm=300) for path in sys.argv[1:]];"
        "print({'astropy', 'scipy.optimize', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, *files], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "options", "time_s", "snr"),
    [
        ("askap_frb20180417a.fil", {"dm": 475.284}, 2.0289, 14),
        ("askap_frb20180417a.fits", {"dm": 475.284}, 2.0289, 14),
        ("askap_frb20180417a_candidate.h5", {}, 2.0289, 14),
        ("arecibo_frb20121102a_b58.fil", {"dm": 565.3}, 2.0, 14),
        ("parkes_drifting.rf.TSb4", {"dm": 1220}, 0.0154, 50),
    ],
)
def test_real_bursts_are_where_they_are_known_to_be(shared_data, name, options, time_s, snr):
    waterfall = read(shared_data / "telescopes" / name, **options)
    found = peak(waterfall)
    assert waterfall.start_s + found.centre * waterfall.dt_s == pytest.approx(time_s, abs=0.002)
    assert found.snr > snr
