import subprocess
import sys

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import data, iers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import sky
from frbtriage.core.observation import UNKNOWN, Observation
from frbtriage.plumbing.errors import InputError
from frbtriage.sky.coordinates import circle, direction, separation_deg

PARKES_M = (-4554231.5, 2816759.1, -3454036.3)
RA, DEC = st.floats(0, 360), st.floats(-90, 90)


def observed(mjd, ra_deg, dec_deg):
    return Observation(start_mjd=mjd, ra_deg=ra_deg, dec_deg=dec_deg, site_m=PARKES_M)


@pytest.mark.parametrize("mjd", [51934.02, 57753.99, 57754.0, 58225.55453, 60310.7])  # 57753 ends in a leap second
@pytest.mark.parametrize(("ra_deg", "dec_deg"), [(83.0, 33.1), (299.2, -0.76), (10.0, -89.0)])
def test_barycentric_time_and_galactic_position_agree_with_astropy(mjd, ra_deg, dec_deg):
    row = sky.place(observed(mjd, ra_deg, dec_deg), 12.5, 500.0, 1500.0)
    source = SkyCoord(ra_deg, dec_deg, unit="deg")
    with iers.conf.set_temp("auto_download", False), data.conf.set_temp("allow_internet", False):
        time = Time(row["mjd_inf"], format="mjd", location=EarthLocation(*PARKES_M, unit=units.m))
        expected = (time.tdb + time.light_travel_time(source)).mjd
    assert abs(row["mjd_bary"] - expected) * 86400 < 1e-5
    assert (row["mjd"] - mjd) * 86400 == pytest.approx(12.5, abs=1e-6)
    assert (row["mjd"] - row["mjd_inf"]) * 86400 == pytest.approx(500 / 2.41e-4 / 1500**2, abs=2e-6)
    assert (row["gl_deg"], row["gb_deg"]) == pytest.approx((source.galactic.l.deg, source.galactic.b.deg), abs=1e-4)


@given(st.floats(50000, 70000), RA, DEC, st.floats(0, 40000))
def test_barycentring_can_be_undone(mjd, ra_deg, dec_deg, time_s):
    observation = observed(mjd, ra_deg, dec_deg)
    start, row = (sky.place(observation, at, 0.0, 1500.0) for at in (0.0, time_s))
    assert abs(sky.topocentric_mjd(row["mjd_bary"], observation) - row["mjd"]) * 86400 < 3e-6
    back_s = sky.topocentric_s([(row["mjd_bary"] - start["mjd_bary"]) * 86400, np.nan], observation)
    assert back_s == pytest.approx([time_s, np.nan], abs=1e-5, nan_ok=True)


def test_what_is_unknown_stays_empty():
    assert set(sky.place(UNKNOWN, 1.0, 500.0, 1500.0).values()) == {None}
    no_site = sky.place(Observation(start_mjd=60000.0, ra_deg=0.0, dec_deg=0.0), 1.0, 500.0, 1500.0)
    assert no_site["mjd_inf"] and no_site["gl_deg"] and no_site["mjd_bary"] is None
    no_dm = sky.place(observed(60000.0, 1, 1), 1.0, None, 1500.0)
    assert no_dm["mjd"] and no_dm["mjd_inf"] is None
    with pytest.raises(InputError, match="ra_deg"):
        sky.topocentric_s([1.0], Observation(start_mjd=60000.0))


@given(RA, DEC, st.floats(0.01, 80))
def test_a_circle_lies_at_its_radius(ra_deg, dec_deg, radius_deg):
    apart_deg = separation_deg(direction(*circle(ra_deg, dec_deg, radius_deg, 8)), direction(ra_deg, dec_deg))
    assert apart_deg == pytest.approx(radius_deg, abs=1e-5)


def test_placing_a_burst_loads_no_astropy():
    code = """
import sys
from frbtriage import sky
from frbtriage.core.observation import Observation
sky.place(Observation(), 1, 500, 1500), sky.distance(500, None, None)
assert "erfa" not in sys.modules
sky.place(Observation(start_mjd=6e4, ra_deg=1, dec_deg=1, site_m=(6e6, 0, 0)), 1, 500, 1500), sky.distance(500, 1, 1)
assert "astropy" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
