"""A list's line is read from the right file at the right time, or refused."""

import json

import numpy as np
import pytest
import writers
from astropy import units
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st
from list_files import DATA, DT, FREQ, HEIMDALL, PRESTO, START_MJD, brief, mjd, raw, written

from frbtriage.core.candidate import Candidate
from frbtriage.core.options import Options
from frbtriage.inputs import sources
from frbtriage.plumbing.tables import write_table

TRANSIENTX = f"cfbf00007\t1\t{mjd(0.3):.12f}\t100.50\t4.00\t25.0\t1200\t1510\ta.png\t01\t{{}}\n"
MEERTRAP = f"0\t{mjd(0.3):.12f}\t100.5\t4.0\t25.0\t7\tC\t01:00:00.0\t-00:30:00.0\t{{}}\ta.jpg\n"
LINES = {
    "a.cand": "25 300 0.3 2 57 100.5 9 298 303\n",
    "fork.cand": "25 0 300 0.3 2 57 100.5 7\n",
    "dated.cand": f"25 0 300 {mjd(0.3):.12f} 2 57 100.5 7\n",
    "a_DM100.50.singlepulse": " 100.50 25 0.300000 150 2\n",
    "a.cands": TRANSIENTX.format("a.fil"),
    "a.spccl.log": MEERTRAP.format("a.fil"),
    "your.csv": "file,snr,stime,width,dm,label,chan_mask_path,num_files\na.fil,25,0.3,2,100.5,1,None,1\n",
    "mjd.csv": f"MJD,DM,S/N,Width (ms),note\n{mjd(0.3):.12f},100.5,25,4,#REF!\n",
    "date.csv": "fname;dm;snr;width_s;Time (UTC)\na.fil;100,5;25;0,004;25.02.2023 00:00:00.3\n",
    "dates.csv": "data,dm,snr,width_ms,time\na.fil,100.5,25,4,2023-02-25T00:00:00.3\n",
    "days.csv": f"dm,snr,width_ms,toa\n100.5,25,4,{mjd(0.3):.12f}\n",
    "saved.txt": "# time dm snr width_ms a b c d e\n0.3 100.5 25 4 1 1 1 1 1\n",
}


def beam_line(time_s, beam):
    return f"30 {round(time_s / DT)} {time_s} 2 90 100 9 495 505 1 1 1 30 {beam}\n"


@pytest.mark.parametrize("name", LINES)
def test_each_kind_of_list_gives_the_candidate(tmp_path, name):
    raw(tmp_path / "a.fil")
    (source,) = sources([written(tmp_path / name, LINES[name])])
    assert (source.error, source.path.name, source.listed_in.name) == (None, "a.fil", name)
    assert vars(source.candidate) == pytest.approx(vars(Candidate(0.3, 100.5, 4e-3, 25)), abs=2e-6)
    assert source.observation.start_mjd == START_MJD and source.band_mhz == (1200, 1510)


def test_meertraps_beam_and_position_are_kept(tmp_path):
    raw(tmp_path / "a.fil"), written(tmp_path / "a_beam07.spccl.log", MEERTRAP.format("a.fil"))
    (source,) = sources([tmp_path])
    seen = source.read().observation
    assert (seen.beam, seen.ra_deg, seen.dec_deg) == ("7", 15, -0.5)


def test_a_line_is_read_from_the_file_that_it_names(tmp_path):
    other = raw(tmp_path / "beam1.fil")
    for name in ("fname", "Filterbank file", "name"):
        table = written(tmp_path / "t.csv", f"{name},dm,time\ndata/beam2.fil,100,0.3\n")
        assert brief(sources([table, other])) == ["awaited", ("beam1.fil", None, None)]
    raw(tmp_path / "data" / "beam2.fil")
    assert brief(sources([table])) == [("beam2.fil", 100, 0.3)]


@pytest.mark.parametrize(
    ("spelled", "is_found"),
    [
        ("/gone/night/a.fil", True),
        ("D:\\night\\a.fil", True),
        ("beam1/a.fil", True),
        ("/gone/beam2/a.fil", False),
        ("beam2/a.fil", False),
        ("/gone/b.fil", False),
    ],
)
def test_data_that_moved_with_their_list(tmp_path, spelled, is_found):
    raw(tmp_path / "beam1" / "a.fil"), written(tmp_path / "beam1" / "x.cands", TRANSIENTX.format(spelled))
    assert brief(sources([tmp_path]))[-1] == (("a.fil", 100.5, 0.3) if is_found else "awaited")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"x.fil": 2, "y.fil": 1}, ["y.fil", "x.fil"]),
        ({"x.fil": 0, "y.fil": 1}, ["x.fil", "y.fil"]),
        ({"beam1.fil": 0, "beam2.fil": 0, "beam3.fil": 0}, ["beam1.fil", "beam2.fil"]),
        ({"01/x.fil": None, "02/y.fil": None}, ["x.fil", "y.fil"]),
        ({"x.fil": 2}, ["awaited", "x.fil"]),
        ({"x.fil": None}, ["awaited", "awaited", "x.fil"]),
        ({"x.fil": 1, "y.fil": 1, "z.fil": 2}, ["refused", "z.fil"]),
    ],
)
def test_each_beam_has_its_own_file(tmp_path, files, expected):
    paths = [raw(tmp_path / name, ibeam=beam) for name, beam in files.items()]
    found = sources([written(tmp_path / "all.cand", beam_line(0.3, 1) + beam_line(0.7, 2)), *paths])
    assert [one if isinstance(one, str) else one[0] for one in brief(found)] == expected


@pytest.mark.parametrize(
    ("name", "others", "growing", "is_paired"),
    [
        ("all.cand", [], False, True),
        ("all.cand", [], True, True),
        ("late.cand", [], False, True),
        ("late.cand", [], True, False),
        ("obs2.cand", [], False, False),
        ("late.cand", ["obs1.cand"], False, False),
        ("2023-02-25-00:00:00_03.cand", [], True, True),
        ("2023-02-25-00:00:00_04.cand", [], False, False),
        ("2023-02-26-00:00:00_03.cand", ["2023-02-25-00:00:00_03.cand"], True, False),
        ("x_beam4.cand", [], False, False),
    ],
)
def test_the_only_raw_file_is_not_taken_for_another(tmp_path, name, others, growing, is_paired):
    raw(tmp_path / "obs1.fil", ibeam=3)
    for other in others:
        written(tmp_path / other, "")
    found = sources([written(tmp_path / name, HEIMDALL)], growing=growing)
    assert brief(found) == ([("obs1.fil", 100.5, 0.3), ("obs1.fil", 250, 0.7)] if is_paired else ["awaited"] * 2)


def test_dates_choose_among_observations(tmp_path):
    raw(tmp_path / "a.fil"), raw(tmp_path / "b.fil", later_s=60)
    assert brief(sources([written(tmp_path / "2023-02-25-00:01:00_01.cand", HEIMDALL)]))[0] == ("b.fil", 100.5, 0.3)
    table = written(tmp_path / "t.csv", "mjd,dm\n" + "".join(f"{mjd(time_s)!r},9\n" for time_s in (60.5, 0.5, 30)))
    assert brief(sources([table])) == [("b.fil", 9, 0.5), ("a.fil", 9, 0.5), "awaited"]


def test_a_list_timed_from_the_start_of_an_observation(tmp_path):
    data = writers.burst(FREQ, DT, 3072, time_s=2.0, dm=100)
    table = written(tmp_path / "t.csv", "file,dm,stime,num_files\nobs_0001.fil,100,2.0,3\n")
    for n, part in enumerate(np.split(data, 3, axis=1)):
        (source,) = sources([table])
        assert source.awaits_data == (n < 2) and (n != 1 or "1 of 3 files" in source.error)
        raw(tmp_path / f"obs_{n + 1:04}.fil", later_s=n * 1.024, data=part)
    waterfall = sources([table])[0].read()
    peak_s = waterfall.start_s + waterfall.dt_s * np.nanmean(waterfall.data, axis=0).argmax()
    assert peak_s == pytest.approx(2.0, abs=3e-3) and not waterfall.flags
    written(tmp_path / "obs.cand", "25 2000 2.0 2 57 100 9 298 303\n")
    assert brief(sources([tmp_path])) == [("obs_0001.fil", 100, 2.0)]


def test_lists_for_the_files_of_an_observation_one_by_one(tmp_path):
    for n in range(3):
        raw(tmp_path / f"obs_{n}.fil", later_s=n * 10.24, dt_s=0.01)
    for name in ("obs_1.cand", "2023-02-25-00:00:10_01.cand"):
        (source,) = sources([written(tmp_path / name, "25 300 3.0 2 57 100 9 298 303\n")])
        assert [file.name for file in source.files] == ["obs_1.fil", "obs_2.fil"] and source.options.time_s == 3
    gulp = written(tmp_path / "2023-02-25-00:00:12_01.cand", "25 1300 13.0 2 57 100 9 298 303\n")
    assert brief(sources([gulp])) == [("obs_0.fil", 100, 13)]


@pytest.mark.parametrize(
    "header", ["t_peak", "when", "sample", "Peak (s)", "epoch", "peak_index", "sample_id", "index"]
)
def test_a_column_that_may_be_a_time_is_not_passed_over(tmp_path, header):
    raw(tmp_path / "a.fil")
    table = written(tmp_path / "t.csv", f"file,dm,{header}\na.fil,100,0.7\n")
    assert f"whether the column {header!r} gives the time" in sources([table])[0].error
    assert sources([table], Options(brightest=True))[0].error is None


def test_without_a_time_a_line_is_the_brightest_burst_of_its_file(tmp_path):
    raw(tmp_path / "a.fil")
    (source,) = sources([written(tmp_path / "t.csv", "file,score,observer\na.fil,0.9,me\n")], Options(dm=100))
    assert source.options == Options(dm=100, brightest=True) and source.candidate is None
    assert brief(sources([written(tmp_path / "t.csv", "file,dm\na.fil,1\na.fil,2\n")])) == ["refused"] * 2


def test_no_row_vanishes(tmp_path):
    raw(tmp_path / "a.fil")
    rows = [
        "#1,a.fil,9,0.1,",
        "Total,a.fil,9,0.2,",
        "c,a.fil,high,0.3,",
        "d,a.fil",
        'e,a.fil,9,0.5,"',
        "f,a.fil,9,0.6,",
    ]
    found = sources([written(tmp_path / "t.csv", "\n".join(["name,file,dm,time,note", *rows]))])
    assert [(source.name, source.line, source.error is None) for source in found] == [
        (row.split(",")[0], line, line not in (4, 5)) for line, row in enumerate(rows, 2)
    ]
    assert brief(sources([written(tmp_path / "t.csv", "file,dm,time\n#a.fil,9,0.1\na.fil,9,0.2\n")])) == [
        ("a.fil", 9, 0.2)
    ]
    damaged = written(tmp_path / "a.cand", "Tonight\n?\n1 2\n" + beam_line(0.3, 1) * 2 + beam_line(0.3, 1)[:-10])
    assert brief(sources([damaged])) == ["refused"] * 2 + [("a.fil", 100, 0.3)] * 2 + ["refused"]


def test_a_line_may_give_any_option(tmp_path):
    raw(tmp_path / "a.fil")
    cells = {"ra": "1:00:00", "dec": "-0:30:00", "Radius (arcmin)": 6, "telescope": "CHIME", "mask": "1300-1400"}
    cells |= {"fix_dm": "yes", "components": 2, "window": 50, "sefd": 30, "redshift": 0.1, "beam": 4, "snr": "?"}
    write_table([{"file": "a.fil", "time": 0.3} | cells, {"file": "a.fil", "time": 0.7}], tmp_path / "t.csv")
    usual = Options(dm=100, sefd_jy=99)
    first, second = sources([tmp_path / "t.csv"], usual)
    own = {"ra_deg": 15, "dec_deg": -0.5, "radius_deg": 0.1, "telescope": "chime", "mask": "1300-1400", "fix_dm": True}
    assert first.options == Options(
        dm=100, time_s=0.3, components=2, window_ms=50, sefd_jy=30, redshift=0.1, beam="4", **own
    )
    assert second.options == Options(dm=100, time_s=0.7, sefd_jy=99)


def test_a_date_that_is_not_needed_may_be_bad(tmp_path):
    raw(tmp_path / "a.fil"), writers.chime_npz(tmp_path / "b.npz", DATA, FREQ, DT)
    table = written(tmp_path / "t.csv", "file,dm,time,date\na.fil,9,0.3,1/2/24\nb.npz,,,1/2/24\na.fil,9,,1/2/24\n")
    assert brief(sources([table])) == [("a.fil", 9, 0.3), ("b.npz", None, None), "refused"]


def test_fetchs_results_name_candidate_files(tmp_path):
    (tmp_path / "h5").mkdir()
    writers.candidate(tmp_path / "h5" / "c.h5", DATA, FREQ, DT)
    results = written(tmp_path / "h5" / "results_a.csv", ",candidate,probability,label\n0,h5/c.h5,0.99,1.0\n")
    (source,) = sources([results])
    assert source.read().data.shape[0] == len(FREQ) and source.options == Options()
    assert sources([written(results, ",candidate,probability,label\n")]) == []


@pytest.mark.parametrize("suffix", ["csv", "json", "ecsv", "fits", "vot"])
def test_our_own_results_are_a_list(cli, tmp_path, suffix):
    cli("simulate", "--count", 2, "-o", tmp_path / "set.h5")
    first, again = tmp_path / f"first.{suffix}", tmp_path / "again.json"
    cli("classify", raw(tmp_path / "a.fil"), tmp_path / "set.h5", "--dm", 100, "--jobs", 1, "--no-fit", "-o", first)
    assert cli("classify", first, "--dm", 100, "--jobs", 1, "--no-fit", "-o", again).status == 0
    rows = {row["name"]: row for row in json.loads(again.read_text())}
    assert len(rows) == 3 and all(row["status"] == "ok" for row in rows.values())
    assert [row["time_s"] for row in rows.values() if row["file"].endswith(".fil")] == [pytest.approx(0.3, abs=3e-3)]


def test_the_reports_labels_are_a_list(tmp_path):
    raw(tmp_path / "a.fil")
    labels = written(tmp_path / "labels.csv", "file,name,id,time_s,dm,verdict,type\na.fil,b1,12ab,0.3,100.5,frb,II\n")
    assert brief(found := sources([labels])) == [("a.fil", 100.5, 0.3)] and found[0].name == "b1"


def inf(barycentred, position=True, epoch=START_MJD):
    pointing = " J2000 Right Ascension (hh:mm:ss.ssss)  =  04:30:00.0\n J2000 Declination (dd:mm:ss.ssss) = 20:00:00\n"
    epoch = f" Epoch of observation (MJD) = {epoch!r}\n"
    return pointing * position + epoch + f" Barycentered?           (1 yes, 0 no)  =  {barycentred}\n"


def test_prestos_barycentring_is_undone(tmp_path):
    raw(tmp_path / "a.fil", dt_s=4.0)
    times = Time([START_MJD, mjd(3000)], format="mjd", location=EarthLocation.from_geocentric(0, 0, 0, "m"))
    ahead = times.light_travel_time(SkyCoord(67.5 * units.deg, 20 * units.deg)).sec
    listed_s = 3000 + ahead[1] - ahead[0]
    listed = written(tmp_path / "a_DM9.00.singlepulse", f" 9.00 25 {listed_s:.6f} 750 1\n")

    def timing(text, **options):
        written(tmp_path / "a_DM9.00.inf", text)
        options = sources([listed], Options(**options))[0].options
        return options.time_s, options.time_error_s

    assert abs(listed_s - 3000) > 0.25
    assert timing(inf(1)) == timing(inf(1, False), ra_deg=67.5, dec_deg=20) == (pytest.approx(3000, abs=1e-3), None)
    assert timing(inf(1, False)) == timing("") == pytest.approx((listed_s, 0.309), abs=1e-3)
    assert timing(inf(0)) == (pytest.approx(listed_s), None)
    assert timing(inf(0, epoch=mjd(100))) == (pytest.approx(listed_s + 100), None)


def test_heimdalls_rounded_time_is_mended_by_its_sample(tmp_path):
    raw(tmp_path / "a.fil", dt_s=9.87654)
    assert brief(sources([written(tmp_path / "a.cand", "9 1021 10083.9 0 1 5 1 1 1\n")])) == [("a.fil", 5, 10083.94734)]


@pytest.fixture(scope="module")
def beside_raw(tmp_path_factory):
    return raw(tmp_path_factory.mktemp("fuzz") / "a.fil").parent


@pytest.mark.parametrize("name", [*LINES, "b.singlepulse"])
@given(
    at=st.integers(0, 200), cut=st.integers(0, 9), put=st.sampled_from([*'\t ,#"-\n\x009', "1e999", "nan", "9" * 300])
)
def test_a_damaged_list_gives_sources_and_never_raises(beside_raw, name, at, cut, put):
    text = LINES.get(name, PRESTO)
    at %= len(text)
    for source in sources([written(beside_raw / name, text[:at] + put + text[at + cut :])]):
        assert source.error or source.path.name == "a.fil" or source.listed_in is None
    (beside_raw / name).unlink()
