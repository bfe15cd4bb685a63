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
_LEAST_DM_APART = 1.0  # to agree better than this is luck
_DM_BIN = 0.15  # of ln(DM + 50)
_RADIUS, _DM, _DM_ERR, _SOURCE, _ENTRY = range(3, 8)  # the columns of a stored place, after its unit vector


class Place(NamedTuple):
    """A position and a DM, with their uncertainties."""

    ra_deg: float
    dec_deg: float
    radius_deg: float
    dm: float
    dm_err: float


class Match(NamedTuple):
    """A place that agrees with another.

    Attributes:
        entry: Which place, in the order of adding.
        offset: How far off it is, as a share of what is allowed.
        reach_deg: How far off its position may be.
        apart_deg: How far off it is, or its error where that is more.
        dm_apart: The difference in DM, or its error where that is more.
    """

    entry: int
    offset: float
    reach_deg: float
    apart_deg: float
    dm_apart: float


class Coincidence(NamedTuple):
    """The chance that an unrelated burst would match as well, in three ways.

    Attributes:
        on_sky: If sources are spread evenly over this part of the sky, as a catalogue's are.
        in_beam: If they crowd where the telescope pointed, as a night's may.
        with_neighbours: From the sources outside the beam alone, which only a survey has, and for a match as close.
    """

    on_sky: float
    in_beam: float
    with_neighbours: float


def reach_deg(radius_deg: float, other_deg: float | np.ndarray) -> np.ndarray:
    """How far apart two positions of one source may lie."""
    return np.maximum(_RADII * np.hypot(radius_deg, other_deg), _LEAST_REACH_DEG)


class Places:
    """Places, binned by DM so that a look-up passes over nearly all of them."""

    def __init__(self) -> None:
        self._bins: dict[int, np.ndarray] = {}
        self._count = 0

    def add(self, places: np.ndarray, sources: np.ndarray) -> None:
        """Add rows that are laid out like `Place`. Those of one source share a number in `sources`."""
        entries = self._count + np.arange(len(places))
        self._count += len(places)
        rows = np.column_stack([direction(places[:, 0], places[:, 1]), places[:, 2:], sources, entries])
        bins = _dm_bin(places[:, 3])
        for number in set(bins.tolist()):
            self._bins[number] = np.concatenate([self._bins.get(number, rows[:0]), rows[bins == number]])

    def matches(self, place: Place) -> list[Match]:
        """Those that agree with `place`, the closest first."""
        rows, apart_deg = self._near(place, _dm_reach(place.dm, math.inf))
        reach, dm_err = reach_deg(place.radius_deg, rows[:, _RADIUS]), np.hypot(place.dm_err, rows[:, _DM_ERR])
        dm_apart, dm_reach = abs(rows[:, _DM] - place.dm), _dm_reach(place.dm, dm_err)
        across, along = apart_deg / reach, dm_apart / dm_reach
        dm_apart = np.minimum(np.maximum(dm_apart, np.maximum(dm_err, _LEAST_DM_APART)), dm_reach)
        values = np.array([np.hypot(across, along), reach, np.maximum(apart_deg, reach / _RADII), dm_apart])
        agree = np.flatnonzero((across <= 1) & (along <= 1))
        found = [Match(int(rows[at, _ENTRY]), *values[:, at].tolist()) for at in agree]
        return sorted(found, key=lambda match: match.offset)

    def coincidence(self, place: Place, match: Match) -> Coincidence:
        """From the sources at similar DMs: those around the match, and those within its reach, itself among them."""
        spread = max(place.dm / 2, 3 * match.dm_apart)
        rows, apart_deg = self._near(place, spread)
        around_deg = max(_AROUND_DEG, 3 * match.reach_deg)
        near = (abs(rows[:, _DM] - place.dm) <= spread) & (apart_deg <= around_deg)
        inside = set(rows[near & (apart_deg <= match.reach_deg), _SOURCE])
        outside = set(rows[near, _SOURCE]) - inside
        share = _area(match.reach_deg) / _area(around_deg)
        as_close = _area(match.apart_deg) / _area(around_deg)
        counts = (len(inside) + len(outside)) * share, len(inside), len(outside) * as_close
        return Coincidence(*(-math.expm1(-count * match.dm_apart / spread) for count in counts))

    def _near(self, place: Place, dm_reach: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bins = range(_dm_bin(place.dm - dm_reach), _dm_bin(place.dm + dm_reach) + 1)
        rows = np.concatenate([np.empty((0, 8)), *(self._bins[one] for one in bins if one in self._bins)])
        return rows, separation_deg(rows[:, :3], direction(place.ra_deg, place.dec_deg))


def _dm_reach(dm: float, dm_err: float | np.ndarray) -> np.ndarray:
    """Three errors and the scatter, but never so much that a badly measured DM would match anything."""
    scatter = _DM_SCATTER + _DM_SCATTER_SHARE * abs(dm)
    return np.minimum(np.hypot(scatter, 3 * dm_err), 5 * scatter)


def _dm_bin(dm: float | np.ndarray) -> np.ndarray:
    return (np.log(np.maximum(dm, 0) + 50) / _DM_BIN).astype(int)


def _area(radius_deg: float) -> float:
    return math.sin(math.radians(min(radius_deg, 180)) / 2) ** 2
