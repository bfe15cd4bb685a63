"""Where a header is wrong or silent about how samples are stored, the samples decide."""

import numpy as np
import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import io, read
from frbtriage.core.options import Options

FREQ, DT = np.linspace(1515, 1200, 64), 1e-3
NOISE = np.random.default_rng(0).standard_normal((4, 64, 512)).astype("f4")


def whole(recording):
    return recording.spectra(0, recording.n_samples).T


def likeness(found, expected):
    return np.corrcoef(found.ravel(), expected.ravel())[0, 1]


def with_samples(path, samples, **keys):
    keys = {"fch1": 1515.0, "foff": -5.0, "nchans": 64, "tsamp": DT, "nbits": 8 * samples.itemsize} | keys
    path.write_bytes(writers.sigproc_header(**keys) + samples.T.tobytes())
    return path


@pytest.mark.parametrize("key", [None, -1, 0, 1])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", [2, 4, 8, 16])
def test_signedness_of_a_filterbank(tmp_path, bits, signed, key):
    recording = io.open(
        writers.filterbank(tmp_path / "a", NOISE[0], FREQ, DT, bits=bits, signed=signed, keys={"signed": key})
    )
    np.testing.assert_array_equal(whole(recording), writers.digitised(NOISE[0], bits, signed=signed)[0])
    assert recording.flags == (("header_overruled",) if key == (0 if signed else -1) else ())


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_a_wrong_signint(tmp_path, bits, signed):
    path = writers.psrfits_search(tmp_path / "a", NOISE[0], FREQ, DT, bits=bits, signed=signed, SIGNINT=int(not signed))
    assert likeness(whole(io.open(path)), NOISE[0]) > 0.9
    assert io.open(path).flags == ("header_overruled",)


@given(st.sampled_from(["u1", "i1", "u2", "i2", "u4", "i4"]), st.floats(0.02, 0.98), st.floats(2, 30), st.booleans())
def test_integers_at_any_level_beside_dead_and_saturated_channels(tmp_path_factory, code, level, sigma, sloped):
    limits = np.iinfo(code.replace("4", "2"))
    levels = limits.min + (limits.max - limits.min) * level * (np.linspace(0.3, 1, 64)[:, None] if sloped else 1)
    samples = np.clip(np.rint(levels + sigma * NOISE[0]), limits.min, limits.max).astype(code)
    samples[3], samples[9], samples[20, ::7] = 0, limits.max, limits.max
    found = whole(io.open(with_samples(tmp_path_factory.mktemp("io") / "a", samples, signed=1)))
    # Where all samples lie on one side of both cuts, the two readings differ only by a constant.
    np.testing.assert_array_equal(np.diff(found[21:]), np.diff(samples[21:].astype("f4")))


def test_levels_that_are_all_as_likely_are_flagged(tmp_path):
    path = writers.filterbank(tmp_path / "a", NOISE[0] / 0.6745, FREQ, DT, bits=2, signed=True, keys={"signed": None})
    recording = io.open(path)
    assert recording.flags == ("signedness_assumed",)
    assert max(likeness(whole(other), NOISE[0]) for other in recording.other_readings) > 0.9


def test_cross_products_can_be_signed_beside_unsigned_powers(shared_data):
    recording = io.open(shared_data / "telescopes/noise_iquv.fits")
    noise = np.median(recording.stokes(0, 200).std(axis=1), axis=1)
    np.testing.assert_allclose(noise, np.median(recording.spectra(0, 200).std(axis=0)), rtol=0.1)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_the_other_bit_order_is_offered(tmp_path, bits):
    [other] = io.open(
        writers.filterbank(tmp_path / "a", NOISE[0], FREQ, DT, bits=bits, high_bits_first=True)
    ).other_readings
    np.testing.assert_array_equal(whole(other)[:, 1:], writers.digitised(NOISE[0], bits)[0][:, 1:])
    assert other.flags == ("bit_order_swapped",)


@pytest.mark.parametrize("signed", [False, True])
def test_spectra_that_fill_no_whole_bytes(tmp_path, signed):
    recording = io.open(writers.filterbank(tmp_path / "a", NOISE[0, :61], FREQ[:61], DT, bits=2, signed=signed))
    expected = writers.digitised(NOISE[0, :61], 2, signed=signed)[0]
    np.testing.assert_array_equal(recording.spectra(7, 300).T, expected[:, 7:300])


@pytest.mark.parametrize("write", [writers.filterbank, writers.psrfits_search])
@given(
    bits=st.sampled_from([1, 2, 4, 8, 16, 32]),
    signed=st.booleans(),
    start=st.integers(0, 400),
    size=st.integers(1, 300),
)
def test_stored_pieces_add_up_to_the_spectra(tmp_path_factory, write, bits, signed, start, size):
    path = write(tmp_path_factory.mktemp("io") / "a", NOISE[:2], FREQ, DT, bits=bits, signed=signed and bits > 1)
    recording = io.open(path)
    pieces = list(recording.stored(start, 500, size))
    assert [piece.start for piece in pieces] == list(start + np.cumsum([0] + [len(one.values) for one in pieces[:-1]]))
    assert all(
        len(one.values) <= size and one.values.flags.c_contiguous and one.values.dtype.isnative for one in pieces
    )
    np.testing.assert_allclose(
        np.concatenate([one.intensity() for one in pieces]), recording.spectra(start, 500), atol=1e-5
    )


def feeds(weaker=1.0):
    """AA, BB and their cross product, at a radiometer's levels and noise."""
    gains = np.array([1, weaker, (weaker / 2) ** 0.5, (weaker / 2) ** 0.5])[:, None, None]
    return (NOISE + np.array([20, 20, 0, 0])[:, None, None]) * gains


def linear_stokes(aa, bb, cr, ci):
    return np.array([aa + bb, aa - bb, 2 * cr, 2 * ci])


FOUR_PRODUCTS = [
    lambda path, data, label, **more: writers.psrfits_search(path, data, FREQ, DT, bits=32, POL_TYPE=label, **more),
    lambda path, data, label, **more: writers.psrfits_fold(path, data, FREQ, DT, POL_TYPE=label, **more),
]


@pytest.mark.parametrize("label", ["IQUV", "AABBCRCI", "*"])
@pytest.mark.parametrize("holds", ["IQUV", "AABBCRCI"])
@pytest.mark.parametrize("weaker", [1, 0.5])
@pytest.mark.parametrize("write", FOUR_PRODUCTS, ids=["search", "fold"])
def test_four_products_give_the_same_stokes_whatever_their_label(tmp_path, write, weaker, holds, label):
    expected = linear_stokes(*feeds(weaker))
    recording = io.open(write(tmp_path / "a", expected if holds == "IQUV" else feeds(weaker), label))
    np.testing.assert_allclose(whole(recording), expected[0], atol=0.01)
    np.testing.assert_allclose(recording.stokes(5, 300).swapaxes(1, 2), expected[1:, :, 5:300], atol=0.01)
    assert recording.flags == (() if label in (holds, "*") else ("header_overruled",))


@pytest.mark.parametrize("write", FOUR_PRODUCTS, ids=["search", "fold"])
def test_circular_feeds_differ_in_v(tmp_path, write):
    recording = io.open(write(tmp_path / "a", feeds(), "AABBCRCI", primary={"FD_POLN": "CIRC"}))
    np.testing.assert_allclose(recording.stokes(0, 512).swapaxes(1, 2), linear_stokes(*feeds())[[2, 3, 1]], atol=0.01)


def test_a_filterbanks_four_products(tmp_path):
    recording = io.open(writers.filterbank(tmp_path / "a", feeds(), FREQ, DT))
    np.testing.assert_allclose(recording.stokes(0, 512).swapaxes(1, 2), linear_stokes(*feeds())[1:], atol=1e-4)


def test_a_label_is_doubted_only_where_the_noise_speaks_against_it(tmp_path):
    write = FOUR_PRODUCTS[0]
    assert io.open(write(tmp_path / "a", NOISE, "IQUV")).other_readings == ()
    [other] = io.open(write(tmp_path / "b", feeds() - feeds().mean(axis=2, keepdims=True), "IQUV")).other_readings
    assert likeness(whole(other), NOISE[0] + NOISE[1]) > 0.99 and other.flags == ("header_overruled",)


@pytest.mark.parametrize("write", FOUR_PRODUCTS, ids=["search", "fold"])
def test_a_label_of_feeds_that_neither_levels_nor_noise_bear_out_is_flagged(tmp_path, write):
    assert "polarisation_assumed" in io.open(write(tmp_path / "a", NOISE, "AABBCRCI")).flags
    level_feeds = feeds() - feeds().mean(axis=2, keepdims=True)
    assert "polarisation_assumed" not in io.open(write(tmp_path / "b", level_feeds, "AABBCRCI")).flags


def test_a_users_word_goes_before_the_levels(tmp_path):
    recording = io.open(FOUR_PRODUCTS[0](tmp_path / "a", feeds(), "AABBCRCI"), Options(polarisation="IQUV"))
    assert likeness(whole(recording), NOISE[0]) > 0.99 and recording.flags == ()


def test_an_archive_in_janskys(tmp_path):
    recording = io.open(writers.psrfits_fold(tmp_path / "a", 1000 * NOISE[0], FREQ, DT, SCALE="Jansky"))
    np.testing.assert_allclose(whole(recording), NOISE[0], atol=1e-3)
    assert recording.in_jy and not io.open(writers.psrfits_fold(tmp_path / "b", NOISE[0], FREQ, DT)).in_jy


@pytest.mark.parametrize("swept_dm", [0, 300])
def test_refdm_may_have_been_taken_out_or_not(tmp_path, swept_dm):
    data = writers.burst(FREQ, DT, 1024, time_s=0.4, dm=swept_dm)
    waterfall = read(writers.filterbank(tmp_path / "a", data, FREQ, DT, refdm=300.0), dm=300)
    profile = np.nanmean(waterfall.data, axis=0)
    assert waterfall.start_s + np.nanargmax(profile) * DT == pytest.approx(0.4, abs=2 * DT) and waterfall.dm == 300


@pytest.mark.parametrize(
    "own",
    [
        {"MJD_hour": 58967.3, "start_sample": 12},
        {"observer": "A. N. Other", "project": ""},
        {"receiver": "nchans, roughly", "gain": 1e300},
    ],
)
def test_an_observatorys_own_keys(tmp_path, own):
    path = tmp_path / "a"
    header = writers.sigproc_header(fch1=1515.0, **own, foff=-5.0, nchans=64, nbits=32, tsamp=DT, last=7)
    path.write_bytes(header + NOISE[0].T.tobytes())
    np.testing.assert_array_equal(whole(io.open(path)), NOISE[0])


def test_spliced_bands_that_overlap(tmp_path):
    freq_mhz = np.r_[FREQ[:34], FREQ[30:60]]
    recording = io.open(writers.filterbank(tmp_path / "a", NOISE[0], freq_mhz, DT, table=True))
    data = whole(recording)
    data[31] = np.nan
    merged, merged_mhz = recording.merged(data)
    np.testing.assert_array_equal(merged_mhz, FREQ[:60][::-1])
    np.testing.assert_allclose(merged[::-1][[0, 30, 31]], [data[0], (data[30] + data[34]) / 2, data[35]])
    assert recording.channel_mhz == 5


@pytest.mark.parametrize(
    ("name", "top_bits", "half"),
    [
        ("parkes_rfi_2bit.fil", 0xAA, 2),
        ("parkes_rfi_4bit.fil", 0x88, 8),
        ("askap_frb20180417a.fil", 0x80, 128),
        ("arecibo_frb20121102a_b58.fil", 0x80, 128),
    ],
)
def test_real_samples_made_signed_without_a_key(tmp_path, shared_data, name, top_bits, half):
    head, end, samples = (shared_data / "telescopes" / name).read_bytes().partition(b"HEADER_END")
    (tmp_path / "a").write_bytes(head + end + (np.frombuffer(samples, "u1") ^ top_bits).tobytes())
    original, signed = io.open(shared_data / "telescopes" / name), io.open(tmp_path / "a")
    np.testing.assert_array_equal(signed.spectra(0, 1000), original.spectra(0, 1000) - half)
    assert original.flags == signed.flags == ()


@pytest.mark.parametrize(("level", "code", "key"), [(-45, "i1", None), (-45, "i1", 0), (85, "u1", -1)])
def test_a_burst_shows_the_signedness_that_noise_clear_of_both_cuts_does_not(tmp_path, level, code, key):
    data = writers.burst(FREQ, DT, 512, time_s=0.2, dm=100, snr=110)
    path = with_samples(tmp_path / "a", np.rint(level + 9 * data).astype(code), signed=key)
    waterfall = read(path, dm=100)
    profile = np.nanmean(waterfall.data, axis=0)
    assert np.nanmax(profile) - np.nanmedian(profile) > 60 and np.nanmin(profile) > np.nanmedian(profile) - 10
    assert ("header_overruled" in waterfall.flags) == (key is not None)


def test_two_products_that_are_labelled_as_four(tmp_path):
    feeds = np.array([NOISE[1], writers.burst(FREQ, DT, 512, time_s=0.2, dm=100)])
    waterfall = read(writers.psrfits_search(tmp_path / "a", feeds, FREQ, DT, POL_TYPE="IQUV"), dm=100)
    assert waterfall.flags == ("polarisation_assumed",) and waterfall.expected_s == pytest.approx(0.2, abs=2e-3)
