"""Directions on the sky. ERFA does the work, since Astropy's coordinates take a second to import."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def galactic(ra_deg: ArrayLike, dec_deg: ArrayLike) -> tuple[Any, Any]:
    """Galactic longitude and latitude in degrees, from ICRS. Takes numbers or arrays."""
    from erfa import ufunc

    with np.errstate(invalid="ignore"):  # NaN gives NaN
        gl, gb = ufunc.icrs2g(np.radians(ra_deg), np.radians(dec_deg))
    return np.degrees(gl), np.degrees(gb)


def direction(longitude_deg: ArrayLike, latitude_deg: ArrayLike) -> np.ndarray:
    """Unit vectors, along the last axis."""
    from erfa import ufunc

    return ufunc.s2c(np.radians(longitude_deg), np.radians(latitude_deg))


def separation_deg(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The angle between unit vectors."""
    from erfa import ufunc

    return np.degrees(ufunc.sepp(one, other))


def circle(longitude_deg: float, latitude_deg: float, radius_deg: float, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes and latitudes of points spread evenly around a direction."""
    angle, radius = np.linspace(0, 2 * np.pi, points, endpoint=False), np.radians(radius_deg)
    sin, cos = np.sin(np.radians(latitude_deg)), np.cos(np.radians(latitude_deg))
    north, east = np.sin(radius) * np.cos(angle), np.sin(radius) * np.sin(angle)
    outward, up = cos * np.cos(radius) - sin * north, sin * np.cos(radius) + cos * north
    return longitude_deg + np.degrees(np.arctan2(east, outward)), np.degrees(np.arcsin(np.clip(up, -1, 1)))
