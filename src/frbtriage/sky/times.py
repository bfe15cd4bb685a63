"""From a telescope's clock to the Solar System's barycentre, and back. Nothing here needs the network.

UT1 is taken for UTC, which costs under 2 microseconds; ERFA's ephemeris of the Earth is good to about 40.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frbtriage.core.observation import Observation
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S, JD_OF_MJD_ZERO
from frbtriage.sky.coordinates import direction

_LIGHT_M_S, _AU_M = 299_792_458.0, 149_597_870_700.0
_NODE_S = 120.0  # between times at which the correction is computed; a straight line is then good to 0.2 microseconds
_GEOCENTRE = (0.0, 0.0, 0.0)


def barycentric_offset_s(mjd: ArrayLike, ra_deg: float, dec_deg: float, site_m: Sequence[float]) -> Any:
    """What to add to a UTC arrival time at the site to get the TDB arrival time at the barycentre."""
    from erfa import ufunc  # unlike their wrappers, these do not warn of years past the table of leap seconds

    day = np.floor(mjd)
    jd, utc = JD_OF_MJD_ZERO + day, mjd - day
    tt_day, tt, _ = ufunc.taitt(*ufunc.utctai(jd, utc)[:2])
    tdb_s = ((tt_day - jd) + (tt - utc)) * DAY_S + ufunc.dtdb(tt_day, tt, 0.0, 0.0, 0.0, 0.0)
    earth_m = ufunc.epv00(tt_day, tt)[1]["p"] * _AU_M
    from_earth_m = ufunc.trxp(ufunc.c2t00b(tt_day, tt, jd, utc, 0.0, 0.0), site_m)
    return tdb_s + (earth_m + from_earth_m) @ direction(ra_deg, dec_deg) / _LIGHT_M_S


def topocentric_mjd(mjd_bary: ArrayLike, observation: Observation) -> Any:
    """The UTC at the site of a TDB at the barycentre. With no site it is for the Earth's centre, up to 21 ms off."""
    mjd = mjd_bary = np.asarray(mjd_bary, dtype=float)
    for _ in range(3):  # each round gains four digits
        mjd = mjd_bary - _offset_s(mjd, observation) / DAY_S
    return mjd


def topocentric_s(elapsed_s: ArrayLike, observation: Observation) -> np.ndarray:
    """Seconds since the start on the recording's clock, from seconds since the start at the barycentre.

    This undoes PRESTO's barycentring, which moves an arrival by up to 0.36 s in an hour.
    """
    if observation.start_mjd is None:
        raise InputError("barycentred times need the recording's date; give `start_mjd`")
    elapsed_s = np.asarray(elapsed_s, dtype=float)
    nodes_s = _NODE_S * np.unique(np.round(elapsed_s[np.isfinite(elapsed_s)] / _NODE_S))
    nodes_s = np.unique(np.concatenate([[0], nodes_s - _NODE_S, nodes_s, nodes_s + _NODE_S]))
    gained_s = _offset_s(observation.start_mjd + nodes_s / DAY_S, observation)
    gained_s -= gained_s[nodes_s == 0]
    return elapsed_s - np.interp(elapsed_s, nodes_s + gained_s, gained_s)


def _offset_s(mjd: np.ndarray, observation: Observation) -> Any:
    if observation.ra_deg is None or observation.dec_deg is None:
        raise InputError("barycentred times need the source's position; give `ra_deg` and `dec_deg`")
    return barycentric_offset_s(mjd, observation.ra_deg, observation.dec_deg, observation.site_m or _GEOCENTRE)
