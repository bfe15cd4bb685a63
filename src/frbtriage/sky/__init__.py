"""Dates, positions and distances."""

from frbtriage.sky.columns import distance, place
from frbtriage.sky.coordinates import galactic
from frbtriage.sky.milky_way import Origin, galactic_dm
from frbtriage.sky.redshift import redshift_range
from frbtriage.sky.times import topocentric_mjd, topocentric_s

__all__ = [
    "Origin",
    "distance",
    "galactic",
    "galactic_dm",
    "place",
    "redshift_range",
    "topocentric_mjd",
    "topocentric_s",
]
