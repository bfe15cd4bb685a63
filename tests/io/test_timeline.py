"""An observation is its timeline: dropped rows, files cut short, and consecutive files."""

import os

import numpy as np
import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import io
from frbtriage.plumbing.errors import InputError

FREQ, DT, ROW = np.linspace(1515, 1200, 16), 1e-3, 32
DATA = np.random.default_rng(0).standard_normal((16, 12 * ROW)).astype("f4")
SCAN = {"STT_IMJD": 60000, "STT_SMJD": 86399, "STT_OFFS": 0.9}
MJD = 60000 + 86399.9 / 86400


def psrfits(path, first=0, last=12, *, primary=SCAN, **more):
    data = DATA[:, first * ROW : last * ROW]
    return writers.psrfits_search(path, data, FREQ, DT, bits=32, per_row=ROW, primary=primary, **more)


def filterbank(path, first=0, last=12, *, late_s=0.0, **keys):
    mjd = MJD + (first * ROW * DT + late_s) / 86400
    return writers.filterbank(path, DATA[:, first * ROW : last * ROW], FREQ, DT, tstart=mjd, **keys)


def assert_holds(recording, rows):
    """The timeline runs from the first of `rows` to the last, and is masked between them."""
    expected = np.where(np.isin(np.arange(DATA.shape[1]) // ROW, rows), DATA, np.nan)
    expected = expected[:, rows[0] * ROW : (rows[-1] + 1) * ROW]
    assert recording.n_samples == expected.shape[1]
    np.testing.assert_allclose(recording.spectra(3, recording.n_samples).T, expected[:, 3:], atol=1e-5)
    assert sum(len(piece.values) for piece in recording.stored(0, recording.n_samples)) == len(rows) * ROW
    assert recording.observation.start_mjd == pytest.approx(MJD + rows[0] * ROW * DT / 86400, abs=2e-11, rel=0)


@given(st.sets(st.integers(0, 11), max_size=8))
def test_dropped_rows_keep_their_time(tmp_path_factory, dropped):
    recording = io.open(psrfits(tmp_path_factory.mktemp("io") / "a", drop=dropped))
    kept = sorted(set(range(12)) - dropped)
    assert_holds(recording, kept)
    assert ("gaps_padded" in recording.flags) == (kept[-1] - kept[0] >= len(kept))


def test_a_time_stamp_far_in_the_future_is_refused(tmp_path):
    path = psrfits(tmp_path / "a")
    last = np.array(11.5 * ROW * DT, ">f8").tobytes()
    path.write_bytes(path.read_bytes().replace(last, np.array(1e7, ">f8").tobytes()))
    with pytest.raises(InputError, match="time stamps are damaged"):
        io.open(path)


@pytest.mark.parametrize("write", [psrfits, filterbank])
def test_a_file_cut_short_is_read_as_far_as_it_is_whole(tmp_path, write):
    path = write(tmp_path / "a")
    assert io.open(path).flags == ()
    os.truncate(path, path.stat().st_size - 6001)
    recording = io.open(path)
    assert 8 * ROW <= recording.n_samples < 11 * ROW and recording.flags == ("cut_short",)
    np.testing.assert_allclose(recording.spectra(0, recording.n_samples).T, DATA[:, : recording.n_samples], atol=1e-5)


def test_a_count_of_rows_that_was_never_written(tmp_path):
    path = psrfits(tmp_path / "a")
    path.write_bytes(path.read_bytes().replace(b"NAXIS2  =                   12", b"NAXIS2  =                    0"))
    np.testing.assert_allclose(io.open(path).spectra(0, 12 * ROW).T, DATA, atol=1e-5)


PARTS = {
    "filterbank": filterbank,
    "rounded start": lambda path, first, last: filterbank(path, first, last, late_s=4e-4 * (first % 2)),
    "offsets run on": lambda path, first, last: psrfits(path, first, last, first_row=first, NSUBOFFS=first),
    "offsets alone": lambda path, first, last: psrfits(path, first, last, first_row=first),
    "offsets start again": lambda path, first, last: psrfits(path, first, last, NSUBOFFS=first),
    "own start": lambda path, first, last: psrfits(
        path, first, last, primary=SCAN | {"STT_OFFS": 0.9 + first * ROW * DT}
    ),
}


@pytest.mark.parametrize("write", PARTS.values(), ids=PARTS)
def test_consecutive_files_are_one_recording(tmp_path, write):
    parts = tuple(write(tmp_path / f"obs_{9 + k}", *rows) for k, rows in enumerate([(0, 5), (5, 8), (8, 12)]))
    notes, damaged = tmp_path / "notes", tmp_path / "damaged"
    notes.write_text("cloudy")
    damaged.write_bytes(parts[0].read_bytes()[:100])
    assert io.consecutive([notes, parts[2], damaged, parts[0], parts[1]]) == [(notes,), parts, (damaged,)]
    assert_holds(io.open(parts), range(12))
    assert_holds(io.open(parts[2]), range(8, 12))
    assert io.open(parts).flags == ()


def test_a_missing_file_of_a_scan_is_padded(tmp_path):
    parts = (psrfits(tmp_path / "a", 0, 4), psrfits(tmp_path / "c", 8, 12, first_row=8))
    assert io.consecutive(parts) == [parts]
    assert_holds(io.open(parts), [0, 1, 2, 3, 8, 9, 10, 11])
    assert io.open(parts).flags == ("gaps_padded",)


@pytest.mark.parametrize(
    "other",
    [
        {"late_s": 0.05},
        {"late_s": -0.05},
        {"ibeam": 2},
        {"source_name": "other"},
        {"src_raj": 1e4, "src_dej": 1e4},
        {"bits": 8},
    ],
)
def test_files_of_different_observations_stay_apart(tmp_path, other):
    first, second = filterbank(tmp_path / "a", 0, 6), filterbank(tmp_path / "b", 6, 12, **other)
    assert io.consecutive([first, second]) == [(first,), (second,)]


def test_files_that_do_not_follow_each_other_are_not_opened_as_one(tmp_path):
    first = filterbank(tmp_path / "a", 0, 6)
    with pytest.raises(InputError, match="not consecutive"):
        io.open((first, filterbank(tmp_path / "b", 3, 12)))
    with pytest.raises(InputError, match="not of one observation"):
        io.open((first, filterbank(tmp_path / "c", 6, 12, ibeam=2)))


@pytest.mark.parametrize("pattern", ["b{beam}_{part}.fil", "{part}_b{beam}.fil", "{beam}/{part}.fil"])
def test_beams_with_like_headers_are_told_apart_by_name(tmp_path, pattern):
    def part(beam, number):
        path = tmp_path / pattern.format(beam=beam, part=number)
        path.parent.mkdir(exist_ok=True)
        return filterbank(path, 6 * number, 6 * number + 6)

    expected = [(part(1, 0), part(1, 1)), (part(2, 1),), (part(11, 0), part(11, 1))]
    assert sorted(io.consecutive(sorted(path for chain in expected for path in chain))) == sorted(expected)


def test_a_file_that_changes_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr("frbtriage.io.opening._SETTLED_NS", -(10**9))
    path = filterbank(tmp_path / "a", 0, 6)
    assert io.open(path) is io.open(path)
    assert_holds(io.open(filterbank(path)), range(12))


def test_a_later_file_that_counts_from_its_own_start_and_has_lost_its_first_row(tmp_path):
    parts = (psrfits(tmp_path / "a", 0, 6), psrfits(tmp_path / "b", 6, 12, drop=[0], NSUBOFFS=6))
    assert io.consecutive(parts) == [parts]
    assert_holds(io.open(parts), [0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 11])
