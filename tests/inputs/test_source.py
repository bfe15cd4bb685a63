"""From paths to bursts."""

import pickle

import pytest
import writers
from list_files import DATA, DT, FREQ, HEIMDALL, PRESTO, brief, raw, written

from frbtriage.core.candidate import Candidate
from frbtriage.core.options import Options
from frbtriage.inputs import Source, sources
from frbtriage.plumbing.errors import InputError


def test_a_folder_is_sorted_and_its_companions_are_left_out(tmp_path):
    for name in ("b.h5", "sub/a.dat", "notes.txt", "README.md", "labels.csv", ".hidden", ".git/x", "plot.png"):
        written(tmp_path / name, "file,dm,time\nb.h5,1,1\n" if name.endswith("csv") else "x")
    found = sources([tmp_path])
    assert [source.path.name for source in found] == ["b.h5", "notes.txt", "a.dat"]
    with pytest.raises(InputError, match="unknown format"):
        found[0].read()


def test_in_a_mixed_folder_dm_and_time_are_for_the_raw_files(tmp_path):
    raw(tmp_path / "a.fil")
    other = writers.chime_npz(tmp_path / "b.npz", DATA, FREQ, DT)
    assert brief(sources([tmp_path], Options(dm=100, time_s=0.3))) == [("a.fil", 100, 0.3), ("b.npz", None, None)]
    assert brief(sources([other], Options(dm=100))) == [("b.npz", 100, None)]


def test_a_source_survives_pickling(tmp_path):
    source = Source(raw(tmp_path / "a.fil"), Options(dm=100), name="mine")
    assert pickle.loads(pickle.dumps(source)).read().name == "mine"


@pytest.mark.parametrize(
    "text",
    [
        "file,dm,time\na.fil,100.5,0.3\na.fil,250,0.7\n",
        "Tonight\n\nTime (ms);DM;File\n300;100,5;a.fil\n700;250;a.fil\n",
        "file,snr,width,dm,label,stime\na.fil,9,2,100.5,0,0.3\na.fil,9,2,250,0,0.7\n",
        "dm time\n100.5 0.3\n250 0.7\n",
        HEIMDALL,
        PRESTO,
    ],
)
def test_lists_of_candidates(tmp_path, text):
    raw(tmp_path / "a.fil")
    found = sources([written(tmp_path / "list", text)])
    assert brief(found) == [("a.fil", 100.5, 0.3), ("a.fil", 250, 0.7)]
    assert found[0].read().name == "a_0.300s"


def test_search_output_finds_its_data(tmp_path):
    first, _ = raw(tmp_path / "a.fil"), raw(tmp_path / "b.fil")
    namesake = written(tmp_path / "b_DM100.50.singlepulse", PRESTO)
    assert brief(sources([tmp_path])) == [("a.fil", None, None), ("b.fil", 100.5, 0.3), ("b.fil", 250, 0.7)]
    assert {source.path.name for source in sources([namesake])} == {"b.fil"}
    dated = written(tmp_path / "2020-01-01-00:00:00_01.cand", HEIMDALL)
    assert brief(sources([first, dated])) == [("a.fil", 100.5, 0.3), ("a.fil", 250, 0.7)]
    with pytest.raises(InputError, match="cannot tell which data"):
        sources([dated])[0].read()


def test_a_search_that_found_nothing(tmp_path):
    assert sources([written(tmp_path / "a.cand", ""), written(tmp_path / "a.singlepulse", PRESTO[:52])]) == []


def test_one_damaged_line_of_a_search_costs_only_itself(tmp_path):
    raw(tmp_path / "a.fil")
    *good, bad = sources([written(tmp_path / "a.cand", HEIMDALL + "9.5 80")])
    assert brief(good) == [("a.fil", 100.5, 0.3), ("a.fil", 250, 0.7)]
    with pytest.raises(InputError, match="line 3: expected the columns of Heimdall"):
        bad.read()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "file,dm,time\na.fil,high,1\n", "line 2"),
        ("a.csv", "file,dm,time\na.fil,-5,1\n", "line 2: expected `dm`"),
        ("a.csv", "file,dm,time\ngone.fil,5,1\n", "no such file"),
        ("a.csv", "file,dm,time\n,5,1\n", "line 2: the file is missing"),
        ("a.csv", "file,dm,time\na.fil,5,\n", "line 2: the time is empty"),
        ("a.csv", "file,dm,time\na.fil,5,9\n", "past the end of .*a.fil, 1.024 s"),
        ("a.csv", "file,dm,mjd\na.fil,5,59999\n", "before the start"),
        ("a.csv", "file,dm,utc\na.fil,5,01/02/2023\n", "day or the month"),
        ("a.csv", "file,dm,time,ra\na.fil,5,1,10\n", "together"),
        ("a.csv", "file,dm,time,mask\na.fil,5,1,gone.txt\n", "gone.txt"),
        ("a.csv", "dm,time,one,two\n5,1,a.fil,b.fil\n", "both 'one' and 'two' name files"),
        ("a.cand", "1 2 3\n4 5 6\n", "line 1: expected the columns of Heimdall"),
    ],
)
def test_a_bad_list_becomes_a_source_that_says_why(tmp_path, name, text, cause):
    raw(tmp_path / "a.fil")
    (source,) = sources([written(tmp_path / name, text)])
    with pytest.raises(InputError, match=cause):
        source.read()


def test_a_simulated_set_gives_each_burst(tmp_path, cli):
    assert cli("simulate", "--count", 3, "-o", tmp_path / "set.h5").status == 0
    found = sources([tmp_path])
    assert [source.read().name for source in found] == [source.name for source in found]
    assert [source.index for source in found] == [0, 1, 2]


def test_linked_folders_are_followed_once(tmp_path):
    for name in ("night/z/a.npy", "disk2/b.npy", "disk2/deep/c.npy", "elsewhere.npy"):
        written(tmp_path / name, "x")
    links = {"night/disk2": "../disk2", "night/again": "../disk2/deep", "night/alias": "z", "night/up": ".."}
    links |= {"disk2/back": "../night", "night/loop": "loop", "night/same.npy": "z/a.npy"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    found = [source.path.relative_to(tmp_path / "night").as_posix() for source in sources([tmp_path / "night"])]
    assert found == ["again/c.npy", "disk2/b.npy", "loop", "z/a.npy"]


def test_a_searchs_working_folder_holds_only_its_candidates(tmp_path):
    raw(tmp_path / "obs.fil"), raw(tmp_path / "quiet.fil")
    written(tmp_path / "obs_DM100.50.singlepulse", PRESTO)
    for name in ("obs_DM310.00.singlepulse", "quiet_DM1.00.singlepulse", "obs_topo.inf"):
        written(tmp_path / name, "")
    for name in ("DM1.00.dat", "topo.dat", "DM1.00.fft", "rfifind.mask", "DM1.00_ACCEL_0", "DM1.00_ACCEL_0.cand"):
        (tmp_path / f"obs_{name}").write_bytes(bytes(range(256)))
    written(tmp_path / "zap.txt", "1\n2\n"), written(tmp_path / "groups.txt", "Group of 3 single pulses:\n Min DM: 3")
    assert brief(sources([tmp_path])) == [("obs.fil", 100.5, 0.3), ("obs.fil", 250, 0.7)]
    assert brief(sources([tmp_path], Options(dm=7)))[2:] == [("quiet.fil", 7, None)]


def test_yours_working_folder(tmp_path):
    raw(tmp_path / "obs.fil"), written(tmp_path / "mask.txt", "1\n2\n")
    written(
        tmp_path / "c.csv", "file,snr,stime,width,dm,label,chan_mask_path,num_files\nobs.fil,9,0.3,2,99,1,mask.txt,1"
    )
    (source,) = sources([tmp_path])
    assert source.options.mask.channels == (1, 2) and source.candidate == Candidate(0.3, 99, 4 * DT, 9)


def test_consecutive_files_are_one_source(tmp_path):
    parts = [raw(tmp_path / f"obs_{n}.fil", later_s=n * 1.024) for n in (0, 1, 2, 5)]
    assert [source.files for source in sources([tmp_path], Options(dm=100))] == [tuple(parts[:3]), (parts[3],)]
    assert sources([tmp_path], Options(dm=100))[0].under(tmp_path).open().n_samples == 3 * 1024


def test_a_search_of_all_beams_that_found_nothing(tmp_path):
    raw(tmp_path / "x.fil", ibeam=1), raw(tmp_path / "y.fil", ibeam=2), written(tmp_path / "all.cand", "")
    assert sources([tmp_path]) == []


def test_a_namesake_in_another_beams_folder_is_not_taken(tmp_path):
    raw(tmp_path / "beam1" / "obs.fil"), written(tmp_path / "beam2" / "obs.cand", HEIMDALL)
    assert brief(sources([tmp_path])) == [("obs.fil", None, None), "awaited", "awaited"]
    (tmp_path / "beam2").rename(tmp_path / "lists")
    assert brief(sources([tmp_path])) == [("obs.fil", 100.5, 0.3), ("obs.fil", 250, 0.7)]
