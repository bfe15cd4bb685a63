"""Lists that could be read from the wrong file or at the wrong time without a word."""

import gzip

import pytest
from list_files import HEIMDALL, PRESTO, brief, mjd, raw, written

from frbtriage.core.options import Options
from frbtriage.inputs import sources

FOUND = [("beam1.fil", 100, 0.3)]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("source_file", "other", ["awaited"]),
        ("obs", "beam2", ["awaited"]),
        ("input", "/gone/beam2.fil.gz", ["awaited"]),
        ("Beam number", "2", ["awaited"]),
        ("beam", "B", ["awaited"]),
        ("obs", "beam1", FOUND),
        ("file", "beam1", FOUND),
        ("beam_id", "1", FOUND),
        ("png_file", "a.png", FOUND),
        ("project", "P12", FOUND),
    ],
)
def test_a_column_may_name_the_file_or_beam_in_any_way(tmp_path, header, cell, expected):
    raw(tmp_path / "beam1.fil")
    assert brief(sources([written(tmp_path / "t.csv", f"{header},dm,time\n{cell},100,0.3\n")])) == expected


@pytest.mark.parametrize(
    ("data", "name", "is_paired"),
    [
        ("obsA.fil", "obsB.cand", False),
        ("obs1.fil", "obs2_all.cand", False),
        ("obs1_8bit.fil", "obs2.cand", False),
        ("obs.fil", "2020-01-01-00:00:00_01.cand", False),
        ("crab.fil", "vela_DM9.00.singlepulse", False),
        ("obs.fil", "2023-02-25-02:00:00_01.cand", True),
        ("obs1.fil", "obs1_all.cand", True),
        ("gbt_lband.fil", "Lband_DM9.00.singlepulse", True),
        ("obs.fil", "search_DM9.00.singlepulse", True),
    ],
)
def test_a_lists_name_may_rule_out_the_only_raw_file(tmp_path, data, name, is_paired):
    data, listed = raw(tmp_path / data), written(tmp_path / name, HEIMDALL if name.endswith("cand") else PRESTO)
    assert [source.error is None for source in sources([listed])] == [is_paired] * 2
    if data.name != "obsA.fil":
        assert [source.error for source in sources([listed, data])] == [None] * 2


@pytest.mark.parametrize(("later_s", "is_paired"), [(-400, True), (86400, False)])
def test_prestos_epoch_tells_whose_list_it_is(tmp_path, later_s, is_paired):
    raw(tmp_path / "crab.fil")
    written(tmp_path / "x_DM9.00.inf", f" Epoch of observation (MJD) = {mjd(later_s)}\n Barycentered? = 1\n")
    assert (sources([written(tmp_path / "x_DM9.00.singlepulse", PRESTO)])[0].error is None) == is_paired


@pytest.mark.parametrize(
    ("files", "line", "beams", "expected"),
    [
        ({"x.fil": 0, "y.fil": 1}, "30 300 0.3 2 9 100 9 1 2 1 1 1 30 {}", "01", ["x.fil", "y.fil"]),
        ({"x.fil": 0}, "30 300 0.3 2 9 100 9 1 2 1 1 1 30 {}", "2", ["awaited"]),
        ({"beam1.fil": 0, "beam2.fil": 1}, "30 0 300 0.3 2 9 100 {}", "12", ["beam1.fil", "beam2.fil"]),
        ({"beam1.fil": 0, "beam2.fil": 1}, "30 0 300 0.3 2 9 100 {}", "01", ["beam1.fil", "beam2.fil"]),
        ({"beam1.fil": 0, "beam2.fil": 1}, "30 0 300 0.3 2 9 100 {}", "1", ["refused"]),
    ],
)
def test_beams_counted_from_0_or_from_1(tmp_path, files, line, beams, expected):
    for name, beam in files.items():
        raw(tmp_path / name, ibeam=beam)
    found = brief(sources([written(tmp_path / "all.cand", "\n".join(map(line.format, beams)))]))
    assert [one if isinstance(one, str) else one[0] for one in found] == expected


def test_beams_with_letters(tmp_path):
    raw(tmp_path / "beamA.fil"), raw(tmp_path / "beamB.fil")
    table = written(tmp_path / "t.csv", "beam,dm,time\nB,9,0.3\nA,9,0.3\nC,9,0.3\n")
    assert brief(sources([table])) == [("beamB.fil", 9, 0.3), ("beamA.fil", 9, 0.3), "awaited"]


@pytest.mark.parametrize("columns", ["date\n2023-02-25", "mjd,t_peak\n60000.0,0.3"])
def test_the_date_of_the_observation_is_not_that_of_a_burst(tmp_path, columns):
    raw(tmp_path / "a.fil")
    table = written(tmp_path / "t.csv", "file,dm," + columns.replace("\n", "\na.fil,9,"))
    assert "the date is when" in sources([table])[0].error
    assert brief(sources([table], Options(brightest=True))) == [("a.fil", 9, None)]


def test_a_rounded_mjd_widens_the_search(tmp_path):
    raw(tmp_path / "a.fil")
    found = sources([written(tmp_path / "t.csv", f"file,dm,mjd\na.fil,9,60000.00001\na.fil,9,{mjd(0.3):.9f}\n")])
    assert [source.options.time_error_s for source in found] == [pytest.approx(0.432), None]


def test_a_line_without_a_time_keeps_to_its_own_file(tmp_path):
    parts = [raw(tmp_path / f"obs_{n}.fil", later_s=n * 1.024) for n in range(2)]
    found = sources([written(tmp_path / "t.csv", "file,dm\nobs_0.fil,9\nobs_1.fil,9\n")])
    assert [source.files for source in found] == [(part,) for part in parts]


def test_an_unreadable_snr_or_width_is_reported_and_the_row_is_read(tmp_path, caplog):
    raw(tmp_path / "a.fil")
    table = written(tmp_path / "t.csv", "file,dm,time,snr,width_ms\na.fil,9,0.3,high,4\na.fil,9,0.7,8,wide\n")
    assert brief(sources([table])) == [("a.fil", 9, 0.3), ("a.fil", 9, 0.7)]
    assert "line 2: snr is 'high'" in caplog.text and "line 3: width_ms is 'wide'" in caplog.text
    assert sources([written(tmp_path / "a.cand", HEIMDALL.replace("12.1", "inf"))])[0].candidate.snr is None


def test_a_mask_of_zeros_and_ones_is_no_list_of_channels(tmp_path):
    raw(tmp_path / "a.fil"), written(tmp_path / "kill.txt", "1\n0\n" * 16)
    (source,) = sources([written(tmp_path / "t.csv", "file,dm,time,mask\na.fil,9,0.3,kill.txt\n")])
    assert "a 0 or 1 for each channel" in source.error


@pytest.mark.parametrize(
    "text",
    [
        HEIMDALL.replace("\t", ","),
        HEIMDALL.replace("\t", ";").replace(".", ","),
        '"' + HEIMDALL.strip().replace("\t", '"\t"').replace("\n", '"\n"') + '"',
        "Candidates of 25 February\n\n" + HEIMDALL + "-------\n",
    ],
)
def test_a_searchs_list_that_went_through_a_spreadsheet(tmp_path, text):
    raw(tmp_path / "a.fil")
    assert brief(sources([written(tmp_path / "a.cand", text)])) == [("a.fil", 100.5, 0.3), ("a.fil", 250, 0.7)]


def test_a_spreadsheets_error_is_no_comment(tmp_path):
    raw(tmp_path / "a.fil")
    listed = written(tmp_path / "a.cand", HEIMDALL.replace("12.1", "#DIV/0!"))
    assert brief(sources([listed])) == ["refused", ("a.fil", 250, 0.7)]


def test_only_what_may_be_data_or_candidates_is_an_error_in_a_working_folder(tmp_path):
    raw(tmp_path / "obs.fil"), written(tmp_path / "obs_DM9.00.singlepulse", PRESTO), written(tmp_path / "done", "")
    written(tmp_path / "DDplan.txt", "  Low DM    High DM     dDM  DownSamp\n 0.0 100.0 1 1\n")
    written(tmp_path / "accel.txt", "#  file:candnum DM SNR sigma P(ms)\nobs_DM1_ACCEL_0:1 1.0 5 5 1\n")
    for name in ("obs.dat", "obs.pkl", "broken.fil"):
        (tmp_path / name).write_bytes(bytes(range(256)))
    for name in ("inf.tgz", "obs_DM5.00.singlepulse.gz"):
        (tmp_path / name).write_bytes(gzip.compress(PRESTO.encode()))
    names = [source.path.name for source in sources([tmp_path])]
    assert names == ["broken.fil", "obs_DM5.00.singlepulse.gz", "obs.fil", "obs.fil"]


@pytest.mark.parametrize(
    ("in_headers", "expected"), [((None, None), ["1", "2"]), ((0, 0), ["1", "2"]), ((0, 1), [None, None])]
)
def test_a_files_name_gives_the_beam_that_its_header_lacks(tmp_path, in_headers, expected):
    raw(tmp_path / "obs_beam1.fil", ibeam=in_headers[0]), raw(tmp_path / "obs_beam2.fil", ibeam=in_headers[1])
    written(tmp_path / "obs_beam1.cand", HEIMDALL.partition("\n")[0])
    assert [source.options.beam for source in sources([tmp_path])] == expected
