import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import sky
from frbtriage.sky.milky_way import ANYWHERE, SKY_SHARES, limits

GL, GB = st.floats(-360, 720), st.floats(-90, 90)


@pytest.fixture(scope="module")
def catalog_2(shared_data):
    table = pd.read_csv(shared_data / "catalogs/chimefrbcat2.csv").query("sub_num == 0")
    return table.dropna(subset=["gl", "dm_fitb", "dm_exc_ne2001"])


def origins(dm, gl, gb):
    return pd.Series([limits(*where).origin(one) for one, *where in zip(dm, gl, gb, strict=True)])


def test_the_maps_agree_with_catalog_2(catalog_2):
    ours = sky.galactic_dm(*sky.galactic(catalog_2.ra.to_numpy(), catalog_2.dec.to_numpy()))
    for dm, column in zip(ours, ("dm_exc_ne2001", "dm_exc_ymw16"), strict=True):
        assert np.mean(abs(dm / (catalog_2.dm_fitb - catalog_2[column]) - 1) < 0.1) > 0.98


def test_frbs_are_extragalactic_and_pulsars_are_not(catalog_2, shared_data):
    assert (origins(catalog_2.dm_fitb, catalog_2.gl, catalog_2.gb) == "extragalactic").mean() > 0.97
    pulsars = pd.read_csv(shared_data / "sources/atnf_pulsars.txt", sep=";", skiprows=[1], na_values="*")
    pulsars = pulsars.dropna(subset="DM")
    wrong = (origins(pulsars.DM, pulsars.Gl, pulsars.Gb) == "extragalactic").to_numpy()
    assert wrong.mean() < 0.01
    assert not wrong[pulsars.ASSOC.str.contains("EXGAL", na=False)].any()  # those of the Magellanic Clouds


def test_redshift_ranges_hold_real_hosts(shared_data):
    hosts = pd.read_csv(shared_data / "sources/localised_frbs.csv").dropna(subset=["ra", "z"])
    found = pd.DataFrame([sky.distance(one.DM, *sky.galactic(one.ra, one.dec)) for one in hosts.itertuples()])
    assert np.mean((found.z_low <= hosts.z.to_numpy()) & (hosts.z.to_numpy() <= found.z_high)) >= 0.85
    assert (found.z_high - found.z_low).median() < 0.5


@pytest.mark.parametrize(
    ("dm", "gl", "gb", "origin"),
    [
        (348.8, 129.7, 3.7, "extragalactic"),  # FRB 20180916B
        (87.8, 142.2, 41.2, "extragalactic"),  # FRB 20200120E
        (332.7, 57.2, 0.8, "galactic"),  # SGR 1935+2154
        (50.0, 142.2, 41.2, "ambiguous"),
        (10.0, None, None, "galactic"),
        (500.0, None, None, "ambiguous"),
        (6000.0, None, None, "extragalactic"),
        (None, 10.0, 10.0, None),
    ],
)
def test_origin(dm, gl, gb, origin):
    row = sky.distance(dm, gl, gb)
    assert row["origin"] == origin
    assert (row["z"] is None) == (gl is None or origin in (None, "galactic"))


def test_a_wide_beam_that_reaches_the_plane_leaves_the_origin_open():
    assert sky.distance(600, 30, 12, 0.1)["origin"] == "extragalactic"
    assert sky.distance(600, 30, 12, 20)["origin"] == "ambiguous"


def test_what_a_dm_alone_says_follows_from_the_maps():
    rng = np.random.default_rng(0)
    places = zip(rng.uniform(0, 360, 2000), np.degrees(np.arcsin(rng.uniform(-1, 1, 2000))), strict=True)
    most = np.array([limits(*place).extragalactic for place in places])
    for dm, share in SKY_SHARES:
        assert np.mean(most < dm) == pytest.approx(share, abs=0.03)


@given(GL, GB, st.floats(-100, 7000))
def test_any_direction_and_dm_give_a_consistent_row(gl, gb, dm):
    row, bounds = sky.distance(dm, gl, gb), limits(gl, gb)
    assert ANYWHERE.galactic <= bounds.galactic < bounds.extragalactic <= ANYWHERE.extragalactic
    assert row["dm_excess"] == dm - row["dm_galactic"]
    assert row["z"] is None or (row["dm_excess"] >= 0 and 0 < row["z_low"] < row["z"] < row["z_high"])


def test_arrays_may_hold_gaps():
    ne2001, _ = sky.galactic_dm(*sky.galactic(np.array([83.0, np.nan]), np.array([33.148, np.nan])))
    assert ne2001 == pytest.approx([188, np.nan], rel=0.02, nan_ok=True)
    assert np.isnan(sky.redshift_range([-1, np.nan, 1e5])).all()
