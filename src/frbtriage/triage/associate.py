"""Matching a burst to sources, by position and DM, and the chance that a match is a coincidence."""

import math
from typing import NamedTuple

import numpy as np

from frbtriage.sky.coordinates import direction, separation_deg

USUAL_RADIUS_DEG = 0.25  # for a position that comes with no uncertainty
_RADII = 2.0  # a bright source is seen out to a beam's first null, at about twice its half-power radius
_LEAST_REACH_DEG = 0.02
_DM_SCATTER, _DM_SCATTER_SHARE = 3.0, 0.02  # a repeater's bursts differ in DM by more than their errors
_AROUND_DEG = 5.0  # sources are counted this far around a match, to tell how crowded the sky is there
_SHELF = 0.15  # of ln(DM + 50)


class Place(NamedTuple):
    """A position and a DM, with their uncertainties."""

    ra_deg: float
    dec_deg: float
    radius_deg: float
    dm: float
    dm_err: float


class Match(NamedTuple):
    """Which place, in the order of adding; how far off it is, as a share of what is allowed; and what is allowed."""

    entry: int
    offset: float
    reach_deg: float
    dm_reach: float


def reach_deg(radius_deg: float, other_deg: float | np.ndarray) -> np.ndarray:
    """How far apart two positions of one source may lie."""
    return np.maximum(_RADII * np.hypot(radius_deg, other_deg), _LEAST_REACH_DEG)


class Places:
    """Places, shelved by DM so that a look-up passes over nearly all of them."""

    def __init__(self) -> None:
        self._shelves: dict[int, np.ndarray] = {}  # columns: x, y, z, radius, DM, its error, source, entry
        self._count = 0

    def add(self, places: np.ndarray, sources: np.ndarray) -> None:
        """Add rows that are laid out like `Place`. Those of one source share a number in `sources`."""
        entries = self._count + np.arange(len(places))
        self._count += len(places)
        rows = np.column_stack([direction(places[:, 0], places[:, 1]), places[:, 2:], sources, entries])
        shelves = _shelf(places[:, 3])
        for shelf in set(shelves.tolist()):
            self._shelves[shelf] = np.concatenate([self._shelves.get(shelf, rows[:0]), rows[shelves == shelf]])

    def matches(self, place: Place) -> list[Match]:
        """Those that agree with `place`, the closest first."""
        rows, apart_deg = self._near(place, _dm_reach(place.dm, math.inf))
        reach, dm_reach = (
            reach_deg(place.radius_deg, rows[:, 3]),
            _dm_reach(place.dm, np.hypot(place.dm_err, rows[:, 5])),
        )
        across, along = apart_deg / reach, abs(rows[:, 4] - place.dm) / dm_reach
        found = [
            Match(int(rows[at, 7]), math.hypot(across[at], along[at]), float(reach[at]), float(dm_reach[at]))
            for at in np.flatnonzero((across <= 1) & (along <= 1))
        ]
        return sorted(found, key=lambda match: match.offset)

    def coincidence(self, place: Place, match: Match, *, pointed: bool = False) -> float:
        """The chance that an unrelated burst here would match something, from the density of the sources around.

        `pointed` is for a night's own bursts, which crowd where the telescope looked: those in the beam count too.
        """
        spread = max(place.dm / 2, 3 * match.dm_reach)
        rows, apart_deg = self._near(place, spread)
        similar = abs(rows[:, 4] - place.dm) <= spread
        around_deg = max(_AROUND_DEG, 3 * match.reach_deg)
        count = len(set(rows[similar & (apart_deg <= around_deg), 6])) * _area(match.reach_deg) / _area(around_deg)
        if pointed:
            count = max(count, int(np.count_nonzero(similar & (apart_deg <= match.reach_deg))))
        return -math.expm1(-count * match.dm_reach / spread)

    def _near(self, place: Place, dm_reach: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shelves = range(_shelf(place.dm - dm_reach), _shelf(place.dm + dm_reach) + 1)
        rows = np.concatenate([np.empty((0, 8)), *(self._shelves[one] for one in shelves if one in self._shelves)])
        return rows, separation_deg(rows[:, :3], direction(place.ra_deg, place.dec_deg))


def _dm_reach(dm: float, dm_err: float | np.ndarray) -> np.ndarray:
    """Three errors and the scatter, but never so much that a badly measured DM would match anything."""
    scatter = _DM_SCATTER + _DM_SCATTER_SHARE * abs(dm)
    return np.minimum(np.hypot(scatter, 3 * dm_err), 5 * scatter)


def _shelf(dm: float | np.ndarray) -> np.ndarray:
    return (np.log(np.maximum(dm, 0) + 50) / _SHELF).astype(int)


def _area(radius_deg: float) -> float:
    return math.sin(math.radians(min(radius_deg, 180)) / 2) ** 2
