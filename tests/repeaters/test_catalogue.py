import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from frbtriage.catalogues.chime import read_catalogue
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import write_table


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.reset_index(drop=True), other.reset_index(drop=True), check_like=True)


def test_catalog_1_and_its_vizier_export_agree(catalogs):
    table = read_catalogue(catalogs / "chimefrbcat1.csv")
    assert (len(table), table["tns_name"].nunique(), (table["repeater_name"] != "").sum()) == (600, 536, 94)
    assert (table["flux_jy"].isna().sum(), table["scattering_ms_is_limit"].sum()) == (6, 288)
    vizier = read_catalogue(catalogs / "chimefrbcat1_vizier.tsv")
    assert_same(table.drop(columns="excluded_flag"), vizier.drop(columns="excluded_flag"))


def test_scattering_has_one_reference_frequency(catalogs, monkeypatch):
    monkeypatch.setenv("FRBTRIAGE_DATA", str(catalogs))
    raw = pd.read_csv(catalogs / "chimefrbcat2.csv", usecols=["tns_name", "sub_num", "scat_time"])
    one, two, trimmed = read_catalogue("chime1"), read_catalogue("chime2"), read_catalogue(raw)
    both = one[~one["scattering_ms_is_limit"]].merge(two[two["scattering_ms"] > 0], on="tns_name")
    assert (both["scattering_ms_y"] / both["scattering_ms_x"]).median() == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(trimmed["scattering_ms"], two["scattering_ms"])
    assert set(two.loc[two["tns_name"] == "FRB20181119D", "source"]) == {"FRB20121102A"}


def test_the_2023_table(catalogs):
    table = read_catalogue(catalogs / "chimefrb2023repeaters.csv")
    assert table[["ra_deg", "dm_excess", "masked_fraction"]].iloc[0].tolist() == pytest.approx([64.388, 231.8, 0.46021])
    assert table["masked_fraction"].dropna().between(0.2, 0.7).all()


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "json", "tsv", "csv"])
def test_a_users_table_in_each_format(made_up, tmp_path, suffix):
    path = tmp_path / f"own.{suffix}"
    if suffix in ("ecsv", "fits"):
        Table.from_pandas(made_up).write(path)
    elif suffix == "csv":
        text = made_up.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n\r\n")
        path.write_bytes(f"\ufeffMy bursts\r\n{text}".encode())
    else:
        write_table(made_up, path)
    assert_same(read_catalogue(path), read_catalogue(made_up))


def test_a_read_catalogue_can_be_saved_and_read_again(made_up, tmp_path):
    table = read_catalogue(made_up.assign(scat_time=["<0.001", "0.002"] * 78))
    write_table(table, tmp_path / "again.csv")
    assert_same(read_catalogue(tmp_path / "again.csv"), table)


def test_names_numbers_and_stated_scattering_frequency():
    rows = {"name": ["frb 20200101a", "20200101A"], "scattering_ms": 1, "scattering_freq_mhz": 1200}
    table = read_catalogue(pd.DataFrame(rows))
    assert table[["tns_name", "sub_num", "scattering_ms"]].to_numpy().tolist() == [
        ["FRB20200101A", n, 16] for n in (0, 1)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tns_name,dm\n", "no bursts"),
        ("dm\n100\n", "no column named tns_name"),
        ("tns_name,dm\nA,100\n,200\n", "line 3.*name"),
        ("tns_name,flux\nA,-1\n", "line 2: flux is -1"),
        ("tns_name,sub_num\nA,0\nA,0\n", "line 3.*each sub-burst once"),
        ("tns_name,sub_num\nA,1e300\n", "whole number"),
        ("tns_name,low_freq,high_freq\nA,700,500\n", "high_freq is 500"),
        ("tns_name,peak_freq\nA,0.6\n", "expected MHz"),
        ("tns_name,width_fitb\nA,1.5\n", "in seconds"),
        ("tns_name,repeater_name\nA,No\n", "empty cell for a one-off"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_catalogue(tmp_path / "own.csv")
