"""From paths to bursts."""

import pickle

import numpy as np
import pytest
import writers

from frbtriage.core.options import Options
from frbtriage.inputs import Source, sources
from frbtriage.plumbing.errors import InputError

FREQ, DT = np.linspace(1510, 1200, 32), 1e-3
DATA = writers.burst(FREQ, DT, 1024, time_s=0.3, dm=100)
HEIMDALL = "12.1\t300\t0.3\t1\t57\t100.5\t9\t298\t303\n8.0\t700\t0.7\t2\t80\t250\t3\t699\t704\n"
PRESTO = "# DM      Sigma      Time (s)     Sample    Downfact\n 100.50 12.1 0.300000 300 2\n 250.00 8.0 0.7 700 4\n"


def raw(path):
    return writers.filterbank(path, DATA, FREQ, DT)


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def brief(found):
    return [
        (source.path.name, source.options.dm, source.options.time_s and round(source.options.time_s, 9))
        for source in found
    ]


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
    with pytest.raises(InputError, match="line 3: expected the numbers of Heimdall"):
        bad.read()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "file,dm,time\na.fil,high,1\n", "line 2"),
        ("a.csv", "file,dm,time\na.fil,-5,1\n", "line 2: expected `dm`"),
        ("a.csv", "file,dm,time\ngone.fil,5,1\n", "no such file"),
        ("a.csv", "file,dm,when\na.fil,5,1\na.fil,5,2\n", "column named time"),
        ("a.csv", "file,dm,MJD\na.fil,5,60000.1\n", "whether the column 'MJD' gives the time"),
        ("a.cand", HEIMDALL + "1 2 3\n4 5 6\n", "line 4: expected the numbers of Heimdall"),
    ],
)
def test_a_bad_list_becomes_a_source_that_says_why(tmp_path, name, text, cause):
    (source,) = sources([written(tmp_path / name, text)])
    with pytest.raises(InputError, match=cause):
        source.read()


def test_a_simulated_set_gives_each_burst(tmp_path, cli):
    assert cli("simulate", "--count", 3, "-o", tmp_path / "set.h5").status == 0
    found = sources([tmp_path])
    assert [source.read().name for source in found] == [source.name for source in found]
    assert [source.index for source in found] == [0, 1, 2]
