"""The Milky Way's DM along a line of sight, and whether a burst lies beyond it.

The maps hold NE2001 (Cordes and Lazio 2002) and YMW16 (Yao, Manchester and Wang 2017), integrated to the edge of the
disc by tools/galactic_dm_maps.py.
"""

import math
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frbtriage.sky.coordinates import circle, direction, separation_deg

MODEL_ERROR = 0.2  # of the disc's DM
HALO_DM = 30.0  # at the low end of published values, so as to keep the nearest FRBs
_WIDE_BEAM_DEG = 0.3  # in a narrower beam the disc's DM changes by less than the models' error
_CLOUDS = ((280.5, -32.9, 5.5), (302.8, -44.3, 3.5))  # the Magellanic Clouds: l, b and radius
_CLOUD_DM = 250.0  # their pulsars reach a DM of 292
# How far through the ambiguous DMs catalogued FRBs come to outnumber pulsars: later where pulsars and nebulae crowd.
_EVEN_SHARE, _EVEN_SHARE_CROWDED, _PLANE_DEG = 0.47, 0.82, 2.0
_LEAST_EXCESS = 25.0  # however thin the disc, an FRB has crossed the halo
_ODDS_SHARE = 0.07  # of those DMs, over which the odds grow by e

# The share of the sky in which a DM is extragalactic, from the maps. Its ends bound what a DM alone can say.
SKY_SHARES = ((49, 0.0), (70, 0.27), (100, 0.54), (150, 0.70), (300, 0.875), (600, 0.97), (1500, 0.997), (5100, 1.0))
THINNEST_DM = 16.0


class Origin(StrEnum):
    GALACTIC = "galactic"
    AMBIGUOUS = "ambiguous"
    EXTRAGALACTIC = "extragalactic"


class Limits(NamedTuple):
    """Up to the first DM a burst is Galactic; above the second it is extragalactic. `crowded` is 1 in the plane."""

    galactic: float
    extragalactic: float
    crowded: float = 1.0

    def chance_extragalactic(self, dm: float) -> float:
        """For a burst of ambiguous origin."""
        span = self.extragalactic - self.galactic
        even = max(span * (_EVEN_SHARE + (_EVEN_SHARE_CROWDED - _EVEN_SHARE) * self.crowded), _LEAST_EXCESS)
        return 0.5 + 0.5 * math.tanh((dm - self.galactic - even) / (2 * _ODDS_SHARE * span))

    def origin(self, dm: float) -> Origin:
        if dm <= self.galactic:
            return Origin.GALACTIC
        return Origin.EXTRAGALACTIC if dm > self.extragalactic else Origin.AMBIGUOUS


ANYWHERE = Limits(THINNEST_DM, SKY_SHARES[-1][0])


@cache
def _maps() -> tuple[np.ndarray, np.ndarray]:
    """The latitudes, and ln(DM) by model, latitude and longitude."""
    with np.load(Path(__file__).with_name("galactic_dm.npz")) as file:
        return file["gb_deg"], np.stack([file["ne2001"], file["ymw16"]]) / 1000


def galactic_dm(gl_deg: float | np.ndarray, gb_deg: float | np.ndarray) -> tuple[Any, Any]:
    """The disc's DM by NE2001 and by YMW16. Takes numbers or arrays; NaN gives NaN."""
    latitudes, log_dm = _maps()
    _, rows, columns = log_dm.shape
    x = np.mod(gl_deg, 360) * (columns / 360)
    y = np.interp(gb_deg, latitudes, np.arange(rows))
    left, low = np.fmax(x, 0).astype(int), np.fmin(y, rows - 2).astype(int)
    x, y, left, right = x - left, y - low, left % columns, (left + 1) % columns
    below, above = ((1 - x) * log_dm[:, row, left] + x * log_dm[:, row, right] for row in (low, low + 1))
    ne2001, ymw16 = np.exp((1 - y) * below + y * above)
    return ne2001, ymw16


def limits(gl_deg: float, gb_deg: float, radius_deg: float | None = None) -> Limits:
    """The DMs that part the origins, allowing for the models' errors, the halo, and any place within `radius_deg`."""
    gl, gb = np.array([gl_deg]), np.array([gb_deg])
    if radius_deg is not None and radius_deg > _WIDE_BEAM_DEG:
        around = circle(gl_deg, gb_deg, min(radius_deg, 180), 8)
        nearest_plane = np.sign(gb_deg) * max(abs(gb_deg) - radius_deg, 0)
        gl, gb = np.concatenate([gl, gl, around[0]]), np.concatenate([gb, [nearest_plane], around[1]])
    ne2001, ymw16 = galactic_dm(gl, gb)
    disc = np.sqrt(ne2001 * ymw16)
    most = max((1 + MODEL_ERROR) * disc.max() + HALO_DM, ne2001.max(), ymw16.max())
    crowded = math.exp(-((np.abs(gb).min() / _PLANE_DEG) ** 2))
    for cloud_gl, cloud_gb, size_deg in _CLOUDS:
        if abs(gb_deg - cloud_gb) < size_deg > separation_deg(direction(gl_deg, gb_deg), direction(cloud_gl, cloud_gb)):
            most, crowded = most + _CLOUD_DM, 1.0
    return Limits(float(disc.min()), float(most), crowded)


def share_of_sky(dm: float) -> float:
    """The share of the sky in which this DM is extragalactic: all that can be said of a burst with no position."""
    dms, shares = zip(*SKY_SHARES, strict=True)
    return float(np.interp(np.log(max(dm, 1)), np.log(dms), shares))
