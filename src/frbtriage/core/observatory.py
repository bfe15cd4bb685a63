"""What a telescope's file says of an observation: the site, the beam and the SEFD."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from frbtriage.core import telescope_file
from frbtriage.core.observation import Observation
from frbtriage.core.telescope_file import number

EARTH_RADIUS_M = (6.3e6, 6.4e6)
_FWHM_DEG = math.degrees(1.2 * 299.792458)  # of a dish of 1 m at 1 MHz: 1.2 wavelengths over the diameter


@dataclass(frozen=True, kw_only=True)
class Observatory:
    """A telescope as classifying needs it.

    Attributes:
        aliases, sigproc_id: What else headers call it.
        site_m: Its geocentric (ITRF) coordinates.
        diameter_m: The aperture that sets the width of its beam.
        radius_deg: The uncertainty of its positions, where that is not the beam's.
        sefd_jy: For each receiver, the lowest and the highest frequency in MHz and the SEFD.
    """

    name: str
    aliases: tuple[str, ...] = ()
    sigproc_id: int | None = None
    site_m: tuple[float, float, float] | None = None
    diameter_m: float | None = None
    radius_deg: float | None = None
    sefd_jy: tuple[tuple[float, float, float], ...] = ()

    def radius_at(self, freq_mhz: float) -> float | None:
        """How far from the pointing a source may lie: the half-power radius, unless the file gives another."""
        if self.radius_deg is not None or self.diameter_m is None:
            return self.radius_deg
        return min(_FWHM_DEG / 2 / self.diameter_m / freq_mhz, 90.0)

    def sefd_at(self, freq_mhz: float) -> float | None:
        """The SEFD of the first receiver that covers this frequency."""
        return next((sefd_jy for low, high, sefd_jy in self.sefd_jy if low <= freq_mhz <= high), None)


def completed(observation: Observation, telescope: Observatory | None, freq_mhz: np.ndarray) -> Observation:
    """The observation with the site, radius and SEFD that it lacks, from a user's telescope or else the header's.

    A user's telescope replaces the header's, and then the header's site too, since converters write any telescope.
    The radius is the beam's at the bottom of the band, where it is widest. A preset's SEFD is only nominal, so it
    counts only if the user has named the telescope.
    """
    sefd_jy = None if telescope is None else telescope.sefd_at(float(np.min(freq_mhz) + np.max(freq_mhz)) / 2)
    in_header = named(observation.telescope)
    if (telescope := telescope or in_header) is None:
        return observation
    sites = [telescope.site_m, observation.site_m, in_header.site_m if in_header else None]
    if telescope == in_header:  # the header knows which antenna or station it was
        sites.insert(0, observation.site_m)
    low_mhz = float(np.min(freq_mhz))
    return replace(
        observation,
        telescope=telescope.name,
        site_m=next(filter(None, sites), None),
        radius_deg=telescope.radius_at(low_mhz) if observation.radius_deg is None else observation.radius_deg,
        sefd_jy=observation.sefd_jy or sefd_jy,
    )


def load_observatory(name_or_path: str | Path) -> Observatory:
    """A preset by any of its names, in any letter case, or a TOML file."""
    return named(str(name_or_path)) or telescope_file.load(name_or_path, _from_table)


def named(name: str | None) -> Observatory | None:
    """The preset that a header calls by this name."""
    if not name:
        return None
    return next((one for one in presets() if _plain(name) in map(_plain, (one.name, *one.aliases))), None)


def with_sigproc_id(telescope_id: float | None) -> Observatory | None:
    """The preset with this number. Only the numbers on which all programs agree are known."""
    if not telescope_id:
        return None
    return next((one for one in presets() if one.sigproc_id == telescope_id), None)


@cache
def presets() -> tuple[Observatory, ...]:
    return tuple(telescope_file.load(name, _from_table) for name in telescope_file.preset_names())


@cache
def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", name.casefold())


def _from_table(table: dict[str, Any]) -> Observatory:
    def optional(key: str, low: float, high: float) -> float | None:
        return number(table[key], key, low, high) if key in table else None

    aliases, sigproc_id = table.get("aliases", []), optional("sigproc_id", 1, 1e6)
    if not isinstance(aliases, list):
        raise ValueError(f"aliases must be a list of names, found {aliases!r}")
    return Observatory(
        name=table["name"],
        aliases=tuple(map(str, aliases)),
        sigproc_id=None if sigproc_id is None else int(sigproc_id),
        site_m=_site_m(table),
        diameter_m=optional("diameter_m", 0.1, 1e7),
        radius_deg=optional("radius_deg", 0, 180),
        sefd_jy=_receivers(table.get("sefd_jy", [])),
    )


def _site_m(table: dict[str, Any]) -> tuple[float, float, float] | None:
    if "site_m" in table:
        if not isinstance(site := table["site_m"], list) or len(site) != 3:
            raise ValueError(f"site_m must be the geocentric [x, y, z] in metres, found {site!r}")
        x, y, z = (number(value, "each of site_m", -1e7, 1e7) for value in site)
        if not EARTH_RADIUS_M[0] < math.hypot(x, y, z) < EARTH_RADIUS_M[1]:
            raise ValueError(f"site_m must be the geocentric [x, y, z] in metres, but {site} is not on the Earth")
        return x, y, z
    if not table.keys() & {"latitude_deg", "longitude_deg", "height_m"}:
        return None
    from astropy.coordinates import EarthLocation

    place = EarthLocation.from_geodetic(
        number(table["longitude_deg"], "longitude_deg", -180, 360),
        number(table["latitude_deg"], "latitude_deg", -90, 90),
        number(table.get("height_m", 0), "height_m", -500, 9000),
    )
    return float(place.x.value), float(place.y.value), float(place.z.value)


def _receivers(value: Any) -> tuple[tuple[float, float, float], ...]:
    """One number holds at every frequency."""
    receivers = value if isinstance(value, list) else [[0, 1e6, value]]
    if not all(isinstance(one, list) and len(one) == 3 for one in receivers):
        raise ValueError(f"sefd_jy must be a number, or a list of [low MHz, high MHz, Jy], found {value!r}")
    where = "each frequency in sefd_jy"
    return tuple(
        (number(low, where, 0, 1e6), number(high, where, low, 1e6), number(sefd_jy, "sefd_jy", 1e-3, 1e9))
        for low, high, sefd_jy in receivers
    )
