"""Every bad file gives an InputError that names the cause, before much is allocated."""

import io
import os
import zipfile

import h5py
import numpy as np
import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.inputs import read
from frbtriage.plumbing.errors import InputError, UsageError

FREQ, DT = np.linspace(1200, 1510, 32), 1e-3
DATA = writers.burst(FREQ, DT, 256, time_s=0.1)
OPTIONS = {"dm": 0, "band_mhz": (1200, 1510), "dt_s": DT}
KINDS = ["catalog1", "catalog2", "candidate", "chime_npz", "npy", "psrfits_fold", "psrfits_search"]


def refused(path, cause, **options):
    with pytest.raises(InputError, match=cause) as caught:
        read(path, **OPTIONS | options)
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize("share", [0.02, 0.5, 0.8])
@pytest.mark.parametrize("kind", KINDS)
def test_truncated(tmp_path, kind, share):
    path = getattr(writers, kind)(tmp_path / "a", DATA, FREQ, DT)
    os.truncate(path, int(path.stat().st_size * share))
    refused(path, ": truncated")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"hello", "unknown format"),
        (bytes(range(256)), "unknown format"),
        (b"\x1f\x8b\x08", "gzip"),
        (writers.sigproc_header(nchans=64)[:-6], "ends inside"),
        (writers.sigproc_header(colour=3), "nchans"),
        (writers.sigproc_header(source_name="x").replace(b"\1\0\0\0", b"\xff\xff\xff\x7f"), "a word of 2147483647"),
    ],
)
def test_not_a_burst(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    refused(tmp_path / "a", cause)


def test_not_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    refused(tmp_path / "pipe", "a pipe")
    refused(tmp_path / "nothing", "no such file")
    refused(tmp_path, "a folder")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"nchans": 2**30}, "too large"),
        ({"nchans": 4096}, "too short"),
        ({"nchans": -4}, "nchans"),
        ({"nbits": 3}, "nbits"),
        ({"nifs": 0}, "nifs"),
        ({"tsamp": None}, "tsamp"),
        ({"tsamp": 0.0}, "sampling time"),
        ({"foff": 0.0}, "same frequency"),
        ({"fch1": float("nan")}, "fch1"),
        ({"data_type": 2}, "data_type"),
    ],
)
def test_filterbank_headers(tmp_path, keys, cause):
    refused(writers.filterbank(tmp_path / "a", DATA, FREQ, DT, **keys), cause)


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ({"NSBLK": 10**9}, "claim"),
        ({"NCHAN": 10**9}, "too large"),
        ({"NCHAN": 64}, "DAT_FREQ"),
        ({"TBIN": "*"}, "TBIN"),
    ],
)
def test_psrfits_headers(tmp_path, cards, cause):
    refused(writers.psrfits_search(tmp_path / "a", DATA, FREQ, DT, **cards), cause)


def npy_header(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return header.getvalue()


@pytest.mark.parametrize(
    ("shape", "cause"), [((10**5, 10**6), "too large"), ((10**4, 10**4), "claims"), ((64, 64), "truncated")]
)
def test_npy_headers(tmp_path, shape, cause):
    (tmp_path / "a").write_bytes(npy_header(shape))
    refused(tmp_path / "a", cause)


def test_a_zip_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("data_full.npy", npy_header((4200, 4096)) + bytes(4200 * 4096 * 4))
    refused(tmp_path / "a", "claims")


def test_pickles_stay_unopened(tmp_path):
    refused(writers.npy(tmp_path / "a", DATA.astype(object)), "pickled")


def test_an_array_says_which_option_it_lacks(tmp_path):
    refused(writers.npy(tmp_path / "a", DATA), "give `dt_s`", dt_s=None)
    refused(writers.fitburst(tmp_path / "b", DATA, FREQ, DT), "give `band_mhz`", band_mhz=None)


def link(file, other):
    file["data"] = h5py.ExternalLink(other, "data")


def virtual(file, other):
    layout = h5py.VirtualLayout(DATA.shape, "f4")
    layout[:] = h5py.VirtualSource(other, "data", DATA.shape)
    file.create_virtual_dataset("data", layout)


def external(file, other):
    file.create_dataset("data", DATA.shape, "f4", external=[(other, 0, DATA.nbytes)])


def hollow(file, _):
    file.create_dataset("data", (16384, 16384), "f4", chunks=(16, 16))[0, 0] = 1


def huge(file, _):
    file.create_dataset("data", (16384, 10**9), "f4", chunks=(16, 16))[0, 0] = 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [(link, "a link"), (virtual, "other files"), (external, "other files"), (hollow, "claims"), (huge, "too large")],
)
def test_hdf5_data_that_are_not_in_the_file(tmp_path, make, cause):
    path, other = (writers.catalog2(tmp_path / name, DATA, FREQ, DT) for name in "ab")
    with h5py.File(path, "r+") as file:
        del file["data"]
        make(file, str(other))
    refused(path, cause)


@pytest.mark.parametrize(
    "options",
    [{"dm": -1}, {"dm": np.nan}, {"time_s": -1}, {"dt_s": 0}, {"band_mhz": (1.2, 1.5)}, {"polarisation": "x"}],
)
def test_wrong_options(options):
    with pytest.raises(UsageError, match="expected"):
        read("anything", **options)


@given(st.lists(st.tuples(st.integers(16, 170), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_filterbank_header_is_read_or_explained(tmp_path_factory, changes):
    path = writers.filterbank(tmp_path_factory.mktemp("bad") / "a", DATA, FREQ, DT)
    content = bytearray(path.read_bytes())
    for place, value in changes:
        content[place] = value
    path.write_bytes(content)
    try:
        assert read(path, dm=10).dm == 10
    except InputError as error:
        assert "truncated or damaged" not in str(error)  # the wording for errors that no check foresaw


def test_real_files_that_cannot_be_used(shared_data):
    refused(shared_data / "telescopes/ten_samples.fil", "too short")
    refused(shared_data / "telescopes/timer_format.ar", "Timer format; convert it to PSRFITS")
