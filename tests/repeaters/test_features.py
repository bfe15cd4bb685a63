import numpy as np
import pandas as pd
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from frbtriage.plumbing.errors import InputError
from frbtriage.repeaters.features import DERIVED, derive_features, read_redshifts
from frbtriage.sky import cosmology

PLANCK = FlatLambdaCDM(67.4, 0.315, Ob0=0.0493)


def test_all_of_table_2(catalogs, paper_tables):
    features = derive_features(catalogs / "chimefrbcat1.csv").set_index(["tns_name", "sub_num"])
    for key, cells in paper_tables[2].items():
        expected = np.array([cells[8], *cells[10:14]], float)
        np.testing.assert_allclose(features.loc[key, ["z", *DERIVED]].to_numpy(float), expected, atol=0.005, rtol=0)
    assert (features["message"] == "").sum() == 594


@given(st.floats(0.003, 15))
def test_cosmology_agrees_with_astropy(z):
    scale = 3 * constants.c * PLANCK.H0 * 0.0493 * 0.83 * 7 / 8 / (8 * np.pi * constants.G * constants.m_p)
    dm = 30 + 70 / (1 + z) + scale.to_value(units.pc / units.cm**3) * quad(lambda z: (1 + z) / PLANCK.efunc(z), 0, z)[0]
    assert cosmology.redshift_from_dm(dm) == pytest.approx(z, rel=1e-4)
    assert cosmology.luminosity_distance_mpc(z) == pytest.approx(PLANCK.luminosity_distance(z).value, rel=1e-4)


def test_the_floor_and_what_cannot_be_derived(made_up):
    features = derive_features(made_up[:4].assign(dm_exc_ne2001=[5, 1e6, np.nan, 300], flux=[1, 1, 1, 0]))
    assert features["z"].iloc[0] == 0.00225
    assert features["message"].tolist() == ["", "redshift above 20", "no dm_excess", "no flux_jy"]
    assert features[list(DERIVED)].iloc[3].isna().tolist() == [True, False, False, False]


def test_measured_redshifts_in_order_of_precedence(made_up, tmp_path):
    (tmp_path / "hosts.csv").write_text("FRB,z\n20200101A,0.5\nR1,0.7\nnone,\n")
    rows = made_up[:4].assign(
        tns_name=["FRB20200101A", "b", "c", "d"], repeater_name=["", "R1", "FRB20121102A", ""], z=[0.1, None, None, 0.3]
    )
    assert derive_features(rows, redshifts=read_redshifts(tmp_path / "hosts.csv"))["z"].tolist() == [
        0.5,
        0.7,
        0.19273,
        0.3,
    ]


@pytest.mark.parametrize(("text", "message"), [("A,-1", "line 2"), ("A,0.1\nA,0.2", "0.2 here and 0.1 above")])
def test_bad_redshifts(tmp_path, text, message):
    (tmp_path / "hosts.csv").write_text(f"name,z\n{text}\n")
    with pytest.raises(InputError, match=message):
        read_redshifts(tmp_path / "hosts.csv")


def test_the_command(cli, made_up, tmp_path):
    path = tmp_path / "own.csv"
    made_up.assign(flux=made_up["flux"].mask(made_up.index < 2)).to_csv(path, index=False)
    run = cli("repeaters", "features", path, "-o", tmp_path / "out.csv")
    assert run.status == 0 and "2 with empty cells: no flux_jy" in run.err
    assert len(pd.read_csv(tmp_path / "out.csv")) == len(made_up)
    assert cli("repeaters", "features", path, "-o", path).status == 2
    made_up.drop(columns="fluence").to_csv(path, index=False)
    run = cli("repeaters", "features", path)
    assert run.status == 1 and "no column named fluence_jy_ms or fluence" in run.err


def test_a_position_and_a_total_dm_stand_in_for_the_excess(catalogs):
    published = pd.read_csv(catalogs / "chimefrbcat1.csv")
    theirs, ours = derive_features(published), derive_features(published.drop(columns="dm_exc_ne2001"))
    assert (abs(ours["dm_excess"] / theirs["dm_excess"] - 1) < 0.03).mean() > 0.95
    assert (abs(ours["z"] - theirs["z"]) < 0.01).mean() > 0.95
    np.testing.assert_array_equal(ours[["ra_deg", "dec_deg", "dm"]], published[["ra", "dec", "dm_fitb"]])


def test_a_negative_excess_gets_a_reason_and_no_redshift(made_up):
    in_the_plane = made_up[:3].assign(ra="19:34:55.6", dec="+21:53:48", dm_fitb=332.7, dm_exc_ne2001=[None, -5, -5])
    features = derive_features(in_the_plane.assign(z=[None, None, 0.1]))
    assert features["message"].tolist() == ["no redshift: the DM is below the Milky Way's"] * 2 + [""]
    assert features[["z", *DERIVED]][:2].isna().all(axis=None) and features["dm_excess"].iloc[0] < -100


def test_a_bad_cell_costs_only_what_needs_it(cli, made_up, tmp_path):
    rows = made_up[:3].assign(flux=["bright", 1, 1], z=[None, "far", None], exp_up="?")
    rows.to_csv(tmp_path / "own.csv", index=False)
    run = cli("repeaters", "features", tmp_path / "own.csv", "-o", tmp_path / "out.ecsv")
    assert run.status == 0 and "line 2: flux is 'bright'" in run.err and "line 3: z is 'far'" in run.err
    written = Table.read(tmp_path / "out.ecsv")
    assert written["rest_width_ms"].unit == "ms" and "exp_up" not in run.err
    assert written.to_pandas()[list(DERIVED)].isna().sum(axis=1).tolist() == [1, 4, 0]
