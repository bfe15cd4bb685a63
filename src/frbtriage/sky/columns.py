"""A burst's date, place and distance, as the columns of its row. What is unknown is None."""

import math
from typing import Any

from frbtriage.core.dispersion import DISPERSION_CONSTANT
from frbtriage.core.observation import Observation
from frbtriage.plumbing.mjd import DAY_S
from frbtriage.sky.coordinates import galactic
from frbtriage.sky.milky_way import ANYWHERE, Origin, galactic_dm, limits
from frbtriage.sky.redshift import redshift_range
from frbtriage.sky.times import barycentric_offset_s

_COPIED = ("source_name", "telescope", "beam", "ra_deg", "dec_deg", "radius_deg")
_REDSHIFT = ("z", "z_low", "z_high")


def place(observation: Observation, time_s: float | None, dm: float | None, top_mhz: float) -> dict[str, Any]:
    """Where a burst is, and when. `time_s` is its arrival at `top_mhz`, counted from the observation's start."""
    row = {name: getattr(observation, name) for name in _COPIED}
    row |= dict.fromkeys(("gl_deg", "gb_deg", "mjd", "mjd_inf", "mjd_bary"))
    ra_deg, dec_deg = observation.ra_deg, observation.dec_deg
    if ra_deg is not None and dec_deg is not None:
        row["gl_deg"], row["gb_deg"] = map(float, galactic(ra_deg, dec_deg))
    if observation.start_mjd is None or time_s is None:
        return row
    row["mjd"] = observation.start_mjd + time_s / DAY_S
    if dm is None:
        return row
    time_s -= DISPERSION_CONSTANT * dm / top_mhz**2
    row["mjd_inf"] = observation.start_mjd + time_s / DAY_S
    if ra_deg is not None and dec_deg is not None and observation.site_m is not None:
        time_s += float(barycentric_offset_s(row["mjd_inf"], ra_deg, dec_deg, observation.site_m))
        row["mjd_bary"] = observation.start_mjd + time_s / DAY_S
    return row


def distance(
    dm: float | None, gl_deg: float | None, gb_deg: float | None, radius_deg: float | None = None
) -> dict[str, Any]:
    """The Milky Way's share of the DM, the origin, and the redshift that the burst has if it is extragalactic."""
    row: dict[str, Any] = dict.fromkeys(("dm_galactic", "dm_galactic_ymw16", "dm_excess", "origin", *_REDSHIFT))
    if gl_deg is None or gb_deg is None:
        return row if dm is None else row | {"origin": ANYWHERE.origin(dm).value}
    row["dm_galactic"], row["dm_galactic_ymw16"] = map(float, galactic_dm(gl_deg, gb_deg))
    if dm is None:
        return row
    row["dm_excess"] = dm - row["dm_galactic"]
    row["origin"] = limits(gl_deg, gb_deg, radius_deg).origin(dm).value
    redshifts = [float(z) for z in redshift_range(row["dm_excess"])]
    if row["origin"] != Origin.GALACTIC and not math.isnan(redshifts[0]):
        row.update(zip(_REDSHIFT, redshifts, strict=True))
    return row
