import json
import math

import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st

from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.tables import Column, delimited, problems, read_table, where, write_table
from frbtriage.plumbing.tables.values import is_missing, parse_mjd, parse_number

COLUMNS = [
    Column("file", ("path",)),
    Column("dm", kind="number", unit="pc/cm3"),
    Column("width_ms", ("width [s]",), "limit", required=False, unit="ms"),
]
SUFFIXES = ["csv", "tsv", "json", "jsonl", "ecsv", "fits", "vot", "tex"]
CLEAN = "file,dm,width_ms,note\n007,475.284,<0.5,x\nb.fil,1020.25,,\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", columns=COLUMNS):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, columns)

    return read


def assert_clean(table):
    assert table["file"].tolist() == ["007", "b.fil"]
    assert table["dm"].tolist() == [475.284, 1020.25]
    np.testing.assert_allclose(table["width_ms"], [0.5, np.nan])
    assert table["width_ms_is_limit"].tolist() == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN + "Total,1495.534,0.5,\n",
        CLEAN.replace("1020.25", '"1,020.25"'),
        "file;dm;width_ms\n007;475,284;<0,5\nb.fil;1.020,25;\n",
        "file,dm,width\n,pc/cm3,us\n007,475.284,<500\nb.fil,1020.25,\n",
        "file,dm,width\n[],[pc/cm3],(us)\n007,475.284,<500\nb.fil,1020.25,\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace(",x", ",5\xb5m").encode("latin-1"),
        CLEAN.replace(",x", ',"').replace(",,\n", ',,"\n'),
        "File,DM (pc/cc),Width (ms)\n007,475.284,<0.5\nb.fil,1020.25,*\n",
        "file  DM (cm^-3pc)  Width (msec)\n007 475.284 <0.5\nb.fil 1020.25 \N{MINUS SIGN}9999\n",
        'file,dm,width_ms\n007,475.284,<0.5\nb.fil,1020.25,"-9,999"\n',
        "| file | dm | width_ms |\n|---|---|---|\n| 007 | 475.284 | <0.5 |\n| b.fil | 1020.25 | |\n",
        "file,dm,width\nname,pc/cm3,us\n007,475.284,<500\nb.fil,1 020.25,\n",
        "My file of DM values,,,\n\n" + CLEAN,
        "sep=,\n# file list\n" + CLEAN,
        "FILE;DM;Width MS\n007;475,284;<0,5\nb.fil;1020,25;\n",
        "file;dm;width_ms\n007;475,284;<0.5\nb.fil;1020,25;N/A\n",
        'file,dm,width_ms\n"007","475,284","<0,5"\nb.fil,"1020,25",nan\n',
        "# path   dm   width\n  007  475.284  <5e-4\nb.fil\t1020.25  -9999\n",
        "Path,DM (pc cm^-3),Width [us]\n007,475.284,< 500\nb.fil,1020.25,--\n",
        "file\tdm\twidth\n \tpc/cm3\tms\n----\t--\t---\n007\t475.284\t<0.5\nb.fil\t1020.25\t \n",
        'file,dm,width_ms,note\n007,475.284,<0.5,"two,\n\nlines"\nfile,dm,width_ms,note\nb.fil,1020.25,,5" dish\n',
    ],
)
def test_saved_forms_read_alike(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize("suffix", ["ecsv", "fits"])
def test_astropy_formats_bring_their_units_and_masks(tmp_path, suffix):
    width = MaskedColumn([500.0, 1.0], mask=[False, True], unit="us")
    Table({"FILE": ["007", "b.fil"], "dm": [475.284, 1020.25], "width": width}).write(tmp_path / f"t.{suffix}")
    table = read_table(tmp_path / f"t.{suffix}", COLUMNS)
    assert table["file"].tolist() == ["007", "b.fil"]
    np.testing.assert_allclose(table["width_ms"], [0.5, np.nan])


def test_json_layouts(read):
    rows = [{"file": "007", "dm": 475.284, "width_ms": "<0.5"}, {"file": "b.fil", "dm": "1020.25"}]
    assert_clean(read(json.dumps(rows), "t.json"))
    assert_clean(read(json.dumps({key: [row.get(key) for row in rows] for key in rows[0]}), "t.json"))
    assert_clean(read("\n".join(map(json.dumps, rows)) + "\n\n", "t.jsonl"))


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("file,time\na,1\n", "t.csv", "no column named dm.*'file', 'time'"),
        ("file,dm,DM\na,1,2\n", "t.csv", "two columns"),
        ("title\n\nfile,dm\na,1\n\nb,12 pc\n", "t.csv", "line 6: dm is '12 pc'"),
        ("file,dm\na,inf\n", "t.csv", "line 2: dm is 'inf'"),
        ("file,dm\na,1e999\n", "t.csv", "line 2"),
        ("dm,file\n#DIV/0!,a\n", "t.csv", "line 2: dm is '#DIV/0!'"),
        ("file;dm\na;1.300,25\nb;1.234\n", "t.csv", "line 3.*fraction or thousands"),
        ("file,dm\na,True\n", "t.csv", "line 2: dm is 'True'"),
        ("file,dm\na,<5\n", "t.csv", "line 2: dm is '<5'"),
        ('file,dm\na,"1,234"\n', "t.csv", "line 2.*fraction or thousands"),
        ("file;dm\na;1.234\nb;12,5\n", "t.csv", "line 2.*fraction or thousands"),
        ("file,dm\na,475,284\n", "t.csv", "line 2: has 3 cells where the header has 2"),
        ("file,dm,width\na,1,2\nb,47", "t.csv", "line 3: has 2 cells"),
        ('file,dm\n"a,1\nb,2\n', "t.csv", "line 2: a quotation mark"),
        ("file,dm (kg)\na,1\n", "t.csv", "is in 'kg'; expected pc/cm3"),
        ("file,dm\né,1\n".encode("latin-1"), "t.csv", "not UTF-8"),
        (b"\0\0\0", "t.csv", "binary"),
        pytest.param("x" * 200_000, "t.csv", "a line has over", id="endless line"),
        ("junk", "t.fits", "FITS"),
        ("junk", "t.ecsv", "ECSV"),
        ("[{", "t.json", "not valid JSON"),
        pytest.param("[" * 100_000, "t.json", "not valid JSON", id="deep json"),
        ("[1, 2]", "t.json", "expected a list of rows"),
        ('[{"file": "a", "dm": [1]}]', "t.json", r"row 1: dm is '\[1\]'"),
        ('[{"file": "a", "dm": true}]', "t.json", "row 1: dm is 'True'"),
        ('{"file": "a", "dm": 1}\n{', "t.jsonl", "line 2"),
    ],
)
def test_faults_are_named(read, text, name, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


def test_rows_keep_their_lines_and_commented_rows_are_counted(read):
    table = read("file,dm\n\na,1\n# b,2\n# remark\n#3,3\n#FRB20200101A,4\nTotal,4\n")
    assert table["file"].tolist() == ["a", "#3"]
    assert where(table, 1).endswith("table.csv, line 6")
    assert table.attrs["notes"] == ["rows left out as comments or totals: 3, the first on line 4"]


def test_letter_case_parts_columns_only_where_it_must(read):
    columns = [Column("low", ("b_Freq",), "number"), Column("high", ("B_Freq",), "number")]
    assert read("B_Freq,b_Freq\n800,400\n", columns=columns).iloc[0].to_dict() == {"low": 400, "high": 800}


def test_a_column_may_turn_to_text_in_a_later_part(read, monkeypatch):
    monkeypatch.setattr(delimited, "_ROWS_AT_ONCE", 2)
    assert read("file;dm;width_ms\na;1,5;1,234\nb;2;3\nc;3;<4,5\n")["width_ms"].tolist() == [1.234, 3, 4.5]


TEXT = st.text(st.characters(categories=["L", "N", "P", "Sm"]) | st.sampled_from("=+-@#'\",; &%\\{}<"), min_size=1)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=12)
@given(
    rows=st.lists(st.tuples(TEXT.map(lambda text: f"{text.strip()}x"), st.floats(0, 1e9)), min_size=1, max_size=4),
    as_frame=st.booleans(),
)
def test_what_is_written_reads_back(tmp_path_factory, rows, suffix, as_frame):
    path = tmp_path_factory.mktemp("round") / f"t.{suffix}"
    records = [{"file": file, "dm": dm} for file, dm in rows]
    write_table(pd.DataFrame(records) if as_frame else iter(records), path)
    table = read_table(path, COLUMNS)
    assert table["file"].tolist() == [file for file, _ in rows]
    np.testing.assert_allclose(table["dm"], [dm for _, dm in rows], rtol=1e-11, atol=1e-300)


@given(st.text("0123456789.,+-e_ nif\u0661", max_size=8), st.sampled_from(".,"))
def test_a_cell_is_the_number_it_shows_or_is_refused(cell, decimal):
    try:
        number = parse_number(cell, decimal)
    except ValueError:
        return
    assert math.isnan(number) or (cell.isascii() and "_" not in cell)
    if not math.isnan(number) and sum(map(cell.strip().count, "., ")) < 2:
        assert number == float(cell.replace(",", "."))


@pytest.mark.parametrize("as_rows", [list, pd.DataFrame])
def test_text_stays_text_and_numbers_stay_numbers(capsys, as_rows):
    write_table(as_rows([{"a": "=1+1", "b": -1.23456, "c": math.nan, "d": "nan"}]), None, digits=3)
    assert capsys.readouterr().out == "a,b,c,d\n'=1+1,-1.23,,nan\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield {"a": 1}
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("a\n0\n")
    with pytest.raises(KeyboardInterrupt):
        write_table(rows(), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n0\n"]
    with pytest.raises(UsageError, match=r"\.csv"):
        write_table([], tmp_path / "out.xlsx")


@pytest.mark.parametrize("name", ["out.txt", "out", "out.csv.gz"])
def test_an_unknown_suffix_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="tables are written as"):
        write_table([{"a": 1}], tmp_path / name)


NAMES = ["# 1", "Total", "007", "=A1", "a&b\\_%$", "é 爆", '"', "[x]", "nan", "<b>", "#x"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_keeps_text_microseconds_and_gaps(tmp_path, suffix):
    mjd = 60000 + (1 + np.arange(len(NAMES))) / 86400e6 + 0.123456789
    rows = [
        {"name": name, "mjd_inf": date, "width_ms": 1.23456 if at else None, "n": at or None, "ok": bool(at % 2)}
        for at, (name, date) in enumerate(zip(NAMES, mjd, strict=True))
    ]
    rows[2]["ok"] = None
    write_table(rows, path := tmp_path / f"t.{suffix}", digits=3, units={"width_ms": "ms", "mjd_inf": "d"})
    wanted = [Column("mjd_inf", kind="mjd"), Column("width_ms", kind="number", unit="ms"), Column("n", kind="number")]
    table = read_table(path, [Column("name"), *wanted, Column("ok", kind="flag")])
    assert table["name"].tolist() == NAMES
    assert table["mjd_inf"].tolist() == mjd.tolist()
    np.testing.assert_array_equal(
        table[["width_ms", "n", "ok"]][:3], [[np.nan, np.nan, 0], [1.23, 1, 1], [1.23, 2, np.nan]]
    )
    if suffix in ("ecsv", "fits", "vot"):
        theirs = Table.read(path)
        assert theirs["width_ms"].unit == "ms" and theirs["mjd_inf"].tolist() == mjd.tolist()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_our_own_table_of_that_kind_is_replaced(tmp_path, suffix):
    path, row = tmp_path / f"t.{suffix}", {"file": "a", "the_name": "b", "dm": 1.0}
    for rows in ([], [row], [row, row]):
        write_table(rows, path, columns=list(row), units={"dm": "pc / cm3"})
        assert len(read_table(path, COLUMNS)) == len(rows)
    with pytest.raises(UsageError, match="exists"):
        write_table([{"tns_name": "a", "p": 1, "q": 2}], path)
    if suffix in ("ecsv", "fits", "vot", "tex"):
        Table([row]).write(path, format={"vot": "votable", "tex": "latex"}.get(suffix), overwrite=True)
        theirs = path.read_bytes()
        with pytest.raises(UsageError, match="exists"):
            write_table([row], path)
        assert path.read_bytes() == theirs


def test_a_votable_may_not_point_at_another_file(tmp_path):
    (tmp_path / "t.vot").write_text(
        '<?xml version="1.0"?><VOTABLE version="1.3"><RESOURCE><TABLE><FIELD name="dm" datatype="double"/>'
        f'<DATA><BINARY><STREAM href="file://{tmp_path}/other"/></BINARY></DATA></TABLE></RESOURCE></VOTABLE>'
    )
    with pytest.raises(InputError, match="no link to another file"):
        read_table(tmp_path / "t.vot", COLUMNS)


def test_every_bad_cell_is_told_at_once_or_left_to_its_row(tmp_path):
    (path := tmp_path / "t.csv").write_text("file,dm,width_ms\na,high,wide\nb,2,1\nc,3\nd,4,?\n")
    with pytest.raises(InputError, match=r"(?s)line 2: dm is 'high'.*'wide'.*line 4: has 2 cells.*line 5: width_ms"):
        read_table(path, COLUMNS)
    table = read_table(path, COLUMNS, strict=False)
    np.testing.assert_array_equal(table["dm"], [np.nan, 2, np.nan, 4])
    assert [bool(reason) for reason in problems(table, ["dm"])] == [True, False, True, False]
    assert "'?'" in problems(table[3:])[0]


POSITION = [Column("ra", ("RAJ",), "ra"), Column("dec", ("DECJ",), "dec")]


@pytest.mark.parametrize(
    "text",
    [
        "ra,dec\n82.5,-0.5\n",
        "RA (J2000),Dec (J2000)\n05:30:00,-00:30:00\n",
        "ra;dec\n05:30:00,0;\N{MINUS SIGN}0 30\n",
        "ra,dec\n5h30m00s,-0d30m00s\n",
        "RA (hours),Dec (arcmin)\n5.5,-30\n",
        "#;RAJ;;;DECJ;;;\n;(hms);;;(dms);;;\n1;05:30;1.0e-01;ab+17;-00:30;4;ab+17;\n",
    ],
)
def test_positions(read, text):
    assert read(text, columns=POSITION).to_numpy().tolist() == [pytest.approx([82.5, -0.5])]


@pytest.mark.parametrize("row", ["400,0", "10,95", "25:00:00,0", "1:70:00,0"])
def test_positions_off_the_sky(read, row):
    with pytest.raises(InputError, match="line 2"):
        read(f"ra,dec\n{row}\n", columns=POSITION)


def test_atnfs_export(shared_data):
    columns = [Column("NAME"), *POSITION, Column("DM", kind="number", unit="pc/cm3"), Column("DM_err", kind="number")]
    table = read_table(shared_data / "sources" / "atnf_pulsars.txt", columns).set_index("NAME")
    assert len(table) == 4303 and np.isnan(table["DM"]["J0007+7303"])
    assert table.loc["J0002+6216"].tolist() == pytest.approx([0.742375, 62.269278, 218.6, 0.6])


@pytest.mark.parametrize(
    "text",
    [
        "60000.25000578704",
        "2460000.75000578704",
        "2023-02-25T06:00:00.5Z",
        "2023-02-25 6:00:00.5 UTC",
        "2023-02-25-06:00:00.500",
        "2023-02-25 08:00:00.5+02:00",
        "2023-02-25 08:00:00.5 UTC+2",
        "2023/02/25 06:00:00.5",
        "25/02/2023 06:00:00.5",
        "2/25/2023 6:00:00.5 AM",
        "25.02.2023 06:00:00.5",
        "25 Feb 2023 06:00:00.5",
    ],
)
def test_dates(text):
    assert parse_mjd(text) == pytest.approx(60000.25 + 0.5 / 86400, abs=1e-11, rel=0)


@pytest.mark.parametrize(
    "text", ["01/02/2023", "06:00:00", "Feb 2023", "25/02/23", "12.5", "1677304800", "2023-02-25 06:00 EST", "soon"]
)
def test_what_is_no_sure_date(text):
    with pytest.raises(ValueError, match=r"expected|could come first"):
        parse_mjd(text)


def test_missing_text():
    assert all(map(is_missing, ["-9999", "-9,999", "\N{MINUS SIGN}9999", "-9.999", "-9999.0", "-9 999", " * ", "N/A"]))
    assert not any(map(is_missing, ["R1", "9999", "-99991"]))


def test_a_cell_may_carry_its_own_unit(tmp_path):
    (path := tmp_path / "t.csv").write_text("dm,width\n349.2 pc/cc,2ms\n5 (pc/cc),0.5 s\n1e2,3 MHz\n")
    columns = [Column("dm", kind="number", unit="pc/cm3"), Column("width", kind="number", unit="ms")]
    table = read_table(path, columns, strict=False)
    assert table["dm"].tolist() == pytest.approx([349.2, 5, 100]) and table["width"].tolist()[:2] == [2, 500]
    assert [bool(reason) for reason in problems(table)] == [False, False, True]
