"""What is particular to each layout of HDF5, NumPy and text files."""

import tracemalloc

import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
import writers

from frbtriage import io
from frbtriage.core.options import Options
from frbtriage.plumbing.errors import InputError

FREQ, DT = np.linspace(1200, 1510, 32), 1e-3
DATA = writers.burst(FREQ, DT, 256, time_s=0.1)
AXES = Options(band_mhz=(1200, 1510), dt_s=DT)


def arrival_s(waterfall):
    return (
        waterfall.start_s
        + (np.nansum(waterfall.data - np.nanmean(waterfall.data), axis=0).argmax() + 0.5) * waterfall.dt_s
    )


@pytest.mark.parametrize("code", ["f4", ">f8", "u1", "i1", ">u2", "i4"])
def test_blimpy_compressed_as_it_does(tmp_path, code):
    data = np.rint(8 * DATA + (0 if "i" in code else 120)).astype(code)
    path = writers.blimpy(tmp_path / "a", data, FREQ, DT, storage=hdf5plugin.Bitshuffle(), nbits=32, nchans=4096)
    np.testing.assert_array_equal(io.open(path).spectra(3, 200).T, data[:, 3:200])
    assert io.is_raw(path) and not io.is_raw(writers.catalog2(tmp_path / "b", DATA, FREQ, DT))


def test_baseband_channels_are_aligned_by_their_own_start(tmp_path):
    freq_mhz, lags = np.delete(np.linspace(800, 400.390625, 33), 5), np.random.default_rng(0).integers(-30, 30, 32)
    data = writers.burst(freq_mhz, 2.56e-6, 1000, time_s=1e-3, width_s=2e-6, snr=100)
    data[7] = np.nan
    waterfall = io.open(writers.baseband(tmp_path / "a", data, freq_mhz, 2.56e-6, lags=lags, unix_s=1.6e9))
    # The file's clock starts with the top channel's dump.
    assert arrival_s(waterfall) + lags[0] * 2.56e-6 == pytest.approx(1e-3, abs=2.56e-6)
    assert waterfall.observation.start_mjd == pytest.approx(
        59105.51851851852 + lags[0] * 2.56e-6 / 86400, abs=2e-11, rel=0
    )
    assert np.nanmax(np.nanmean(waterfall.data[:, 100:900], axis=0)) > 20 + 0.9 * np.nanmean(data, axis=0).max()
    np.testing.assert_allclose(waterfall.freq_mhz, np.linspace(400.390625, 800, 33))
    assert np.isnan(waterfall.data[-6]).all() and (waterfall.dm, waterfall.observation.ra_deg) == (715.8, 29.5)


def test_baseband_is_binned_while_it_is_read(tmp_path):
    freq_mhz = np.linspace(800, 400, 16)
    data = writers.burst(freq_mhz, 2.56e-6, 2**17, time_s=0.2, width_s=2e-5, snr=200)
    path = writers.baseband(tmp_path / "a", data, freq_mhz, 2.56e-6)
    io.open(path)
    tracemalloc.start()
    waterfall, used = io.open(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert used < path.stat().st_size / 4 and waterfall.data.shape == (16, 8192)
    assert arrival_s(waterfall) == pytest.approx(0.2, abs=waterfall.dt_s)
    fine = io.open(path, Options(dt_s=5.12e-6, time_s=0.2))
    assert fine.dt_s == 5.12e-6 and arrival_s(fine) == pytest.approx(0.2, abs=2e-5)
    with pytest.raises(InputError, match="`time_s`"):
        io.open(path, Options(dt_s=5.12e-6))


def test_catalog1_gives_janskys_where_it_has_them(tmp_path):
    gains = np.linspace(2, 5, 32)[:, None]
    data = DATA[:, 90:128].copy()
    data[4] = np.nan
    path = writers.catalog1(tmp_path / "a", data, FREQ, DT)
    assert not io.open(path).in_jy
    with h5py.File(path, "r+") as file:
        file["frb/calibrated_wfall"] = (gains * DATA)[::-1]
    assert io.open(path).in_jy
    np.testing.assert_allclose(io.open(path).data, gains * data)
    with h5py.File(path, "r+") as file:
        file["frb/calibrated_wfall"][:] = np.random.default_rng(1).standard_normal(DATA.shape)
    assert not io.open(path).in_jy
    np.testing.assert_allclose(io.open(path).data, data)


@pytest.mark.parametrize(
    ("dfs", "bandwidth"),
    [
        (FREQ[::-1], -320),
        ((FREQ[:, None] + [-2.5, 2.5]).ravel(), 320),
        (np.arange(1195.5, 1600), 320),
        (np.linspace(1195.5, 1514.5, 333)[::-1], 320),
    ],
    ids=["descending", "not binned", "not cropped", "no multiple"],
)
def test_frbgui_rows_start_at_the_lowest_frequency(tmp_path, dfs, bandwidth):
    waterfall = io.open(writers.frbgui(tmp_path / "a", DATA, FREQ, DT, dfs=dfs, bandwidth=bandwidth, int_unit="mJy"))
    np.testing.assert_allclose(waterfall.freq_mhz, FREQ, atol=0.1)
    np.testing.assert_allclose(waterfall.data, DATA / 1e3)
    assert waterfall.in_jy


def test_four_planes_are_stokes_parameters(tmp_path):
    planes = DATA * np.array([1, 0.5, -0.25, 0.125], "f4")[:, None, None]
    waterfall = io.open(writers.npy(tmp_path / "a", planes[:, ::-1]), Options(band_mhz=(1510, 1200), dt_s=DT))
    np.testing.assert_array_equal([waterfall.data, *waterfall.stokes], planes)
    with pytest.raises(InputError, match=r"\(4, frequency, time\)"):
        io.open(writers.npy(tmp_path / "b", planes[:3]), AXES)


MASKED = np.where(np.arange(32)[:, None] == 5, np.nan, DATA)
LABELLED = pd.DataFrame(MASKED, index=FREQ, columns=np.arange(256) * DT)
TEXTS = {
    "savetxt": lambda path: np.savetxt(path, MASKED, header="FRB 1, 32 x 256"),
    "commas and spaces": lambda path: np.savetxt(
        path, MASKED, delimiter=", ", newline="\r\n\r\n", encoding="utf-8-sig"
    ),
    "title": lambda path: np.savetxt(path, MASKED, header="A burst, seen today\n", comments=""),
    "pandas": lambda path: pd.DataFrame(MASKED).to_csv(path),
    "axes": lambda path: LABELLED.to_csv(path, sep="\t", index_label="MHz"),
    "axes without a corner": lambda path: LABELLED.to_csv(path, index_label=False),
    "empty rows around labels": lambda path: path.write_text(f"{',' * 256}\n".join(["", LABELLED.to_csv(), ""])),
    "separators at the end": lambda path: np.savetxt(path, MASKED, delimiter=",", newline=",\n"),
    "spreadsheet errors": lambda path: pd.DataFrame(MASKED).to_csv(path, index=False, na_rep="#DIV/0!"),
    "named columns": lambda path: pd.DataFrame(MASKED).add_prefix("t").to_csv(path, index=False),
    "decimal commas": lambda path: LABELLED.to_csv(path, sep=";", decimal=",", index=False, header=False),
}


@pytest.mark.parametrize("write", TEXTS.values(), ids=TEXTS)
def test_text_as_people_save_it(tmp_path, write):
    write(tmp_path / "a")
    assert io.is_text_array(tmp_path / "a")
    np.testing.assert_allclose(io.open(tmp_path / "a", AXES).data, MASKED, atol=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        "30 500 0.5 2 90 300 9 495 505 1 1 1 30 1\n" * 9,
        "file,dm,time\na.fil,300,1\n",
        "",
        ",".join(["DM", *"abcdefghijklmnopqrs"]) + ("\n" + "1,7," * 9 + "2,3") * 9,
        ",".join("abcdefghijklmnopqrstuvwxyz"),
    ],
)
def test_a_list_is_no_array(tmp_path, content):
    (tmp_path / "a").write_text(content)
    assert not io.is_text_array(tmp_path / "a")


@pytest.mark.parametrize(("line", "cause"), [("1 2 3", "line 33 has 3 values"), ("1 x", "line 33: .*'x'")])
def test_a_bad_line_of_text_is_named(tmp_path, line, cause):
    path = writers.text(tmp_path / "a", DATA)
    path.write_text(path.read_text() + line)
    with pytest.raises(InputError, match=cause):
        io.open(path, AXES)


@pytest.mark.parametrize(
    ("n_samples", "sigma", "finish", "factor", "flags"),
    [
        (256, 0.7, None, 8, ()),
        (256, None, None, 8, ("dt_uncertain",)),
        (256, 0.7, "normalised", 8, ()),
        (256, 6, "normalised", 8, ("dt_uncertain",)),
        (1000, 6, None, 1, ()),
        (1000, 6, "normalised", 8, ()),
        (256, 0.7, "whole numbers", 1, ()),
        (1000, None, None, 1, ("dt_uncertain",)),
        (1000, 0.7, None, 8, ("dt_uncertain",)),
        (256, 6, None, 1, ("dt_uncertain",)),
    ],
)
def test_whether_a_candidate_was_binned(tmp_path, n_samples, sigma, finish, factor, flags):
    data = writers.burst(FREQ, 1, n_samples, time_s=n_samples / 2, width_s=sigma, snr=40 if sigma else 0)
    data = {"normalised": (data - np.median(data)) / data.std(), "whole numbers": np.rint(9 * data)}.get(finish, data)
    path = writers.candidate(tmp_path / "a", data, FREQ, 8 * DT, width=16, dm=30)
    assert (io.open(path).dt_s, io.open(path).flags) == (factor * DT, flags)
    if flags:
        settled = io.open(path, Options(dt_s=2 * DT))
        assert (settled.dt_s, settled.flags) == (2 * DT, ())


def test_a_bad_cell_does_not_make_the_first_channel_a_title(tmp_path):
    path = writers.text(tmp_path / "a", DATA)
    path.write_text("about" + path.read_text())
    with pytest.raises(InputError, match=r"line 1: .*about"):
        io.open(path, AXES)


def test_empty_cells_at_the_edge_of_the_band_are_ambiguous(tmp_path):
    pd.DataFrame(MASKED[5:]).to_csv(tmp_path / "a", index=False, header=False)
    with pytest.raises(InputError, match="line 1 has only empty cells"):
        io.open(tmp_path / "a", AXES)


@pytest.mark.parametrize("chunks", [None, (5, 1, 37), (16, 2, 1)])
def test_baseband_bins_skip_lost_packets_however_the_file_is_chunked(tmp_path, monkeypatch, chunks):
    monkeypatch.setattr("frbtriage.io.chime_baseband._READ_VALUES", 500)
    lags = np.arange(32) % 5 - 2
    path = writers.baseband(tmp_path / "a", DATA[::-1], FREQ[::-1], DT, lags=lags)
    with h5py.File(path, "r+") as file:
        power, keys = file["tiedbeam_power"][()], dict(file["tiedbeam_power"].attrs)
        power[2, 0, 100], power[2, :, 120:123], power[7, 0] = 0, np.nan, 0
        del file["tiedbeam_power"]
        file.create_dataset("tiedbeam_power", data=power, chunks=chunks).attrs.update(keys)
    expected = 20 + DATA[::-1].reshape(32, 64, 4).mean(axis=2)
    expected[2, 30], expected[7] = np.nan, expected[7] - 10
    np.testing.assert_allclose(io.open(path, Options(dt_s=4 * DT)).data[::-1, 1:-1], expected[:, 1:-1], rtol=1e-5)


def test_a_candidate_of_the_usual_length_whose_pulse_looks_unbinned_is_flagged(tmp_path):
    data = writers.burst(FREQ, 1, 256, time_s=128, width_s=2.2)
    assert io.open(writers.candidate(tmp_path / "a", data, FREQ, 4 * DT, width=8)).flags == ("dt_uncertain",)
