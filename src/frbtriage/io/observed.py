"""The date, place and pointing in a header, less the placeholders that writers leave."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from frbtriage.core import observatory
from frbtriage.core.observation import Observation
from frbtriage.io.headers import number, text
from frbtriage.plumbing.angles import parse_dec, parse_ra
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S
from frbtriage.plumbing.tables.values import MJD_RANGE

_PLACEHOLDERS = {"", "*", "none", "unknown", "unset", "n/a", "null", "fake"}


def label(value: Any) -> str | None:
    """A name, unless it stands for none."""
    return None if (found := text(value)).casefold() in _PLACEHOLDERS else found


def date(mjd: float | None) -> float | None:
    return mjd if mjd is not None and MJD_RANGE[0] <= mjd <= MJD_RANGE[1] else None


def beam(value: Any) -> str | None:
    """A beam's number without padding or decimals, or its name."""
    if (found := number(value)) is None:
        return label(value)
    return f"{found:.0f}" if found >= 0 else None


def pointing(ra_deg: float | None, dec_deg: float | None) -> dict[str, Any]:
    """The keywords of an Observation, which are none for two zeros or for a place that is not on the sky."""
    if ra_deg is None or dec_deg is None or ra_deg == dec_deg == 0 or not (0 <= ra_deg <= 360 and abs(dec_deg) <= 90):
        return {}
    return {"ra_deg": ra_deg % 360, "dec_deg": dec_deg}


def sigproc_pointing(header: Mapping[str, Any]) -> dict[str, Any]:
    """From the signed numbers hhmmss.s and ddmmss.s."""

    def unpacked(key: str) -> float | None:
        if (value := number(header.get(key))) is None:
            return None
        rest, seconds = divmod(abs(value), 100)
        whole, minutes = divmod(rest, 100)
        return math.copysign(whole + minutes / 60 + seconds / 3600, value) if max(minutes, seconds) <= 60 else None

    if number(header.get("src_raj")) == number(header.get("src_dej")) == 112233.44:  # your's default
        return {}
    hours = unpacked("src_raj")
    return pointing(None if hours is None else 15 * hours, unpacked("src_dej"))


def from_sigproc(header: Mapping[str, Any], position: dict[str, Any] | None = None) -> Observation:
    """From SIGPROC's keys, which candidate files and blimpy's HDF5 copy. `position` stands for its `src_raj`."""
    # your's writer calls every telescope the GBT. These values, which it also always writes, give it away.
    keys = ("telescope_id", "machine_id", "az_start", "za_start")
    is_placeholder = [number(header.get(key)) for key in keys] == [6, 0, -1, -1]
    telescope = None if is_placeholder else observatory.with_sigproc_id(number(header.get("telescope_id")))
    return Observation(
        start_mjd=None if is_barycentric(header) else date(number(header.get("tstart"))),
        telescope=telescope.name if telescope else label(header.get("telescope")),
        beam=beam(header.get("ibeam")),
        source_name=label(header.get("source_name")),
        **(sigproc_pointing(header) if position is None else position),
    )


def is_barycentric(header: Mapping[str, Any]) -> bool:
    """Whether SIGPROC's keys say that `tstart` is not the time at the telescope."""
    return 1 in (number(header.get("barycentric")), number(header.get("pulsarcentric")))


def psrfits_start(primary: Mapping[str, Any]) -> tuple[int, float] | None:
    """The start of the scan, as a whole MJD and seconds."""
    day, seconds = date(number(primary.get("STT_IMJD"))), number(primary.get("STT_SMJD"))
    if day is None or seconds is None:
        return None
    return int(day), seconds + (number(primary.get("STT_OFFS")) or 0)


def from_psrfits(primary: Mapping[str, Any], start: tuple[int, float] | None) -> Observation:
    """From the primary header, for data whose first sample is at `start`."""
    position = {}
    if number(primary.get("EQUINOX")) != 1950:
        with suppress(InputError):
            position = pointing(parse_ra(text(primary.get("RA"))), parse_dec(text(primary.get("DEC"))))
    # your's writer puts every telescope at the VLA, and always under this project's name.
    is_placeholder = (text(primary.get("TELESCOP")), text(primary.get("PROJID"))) == ("VLA", "Awesome_Project")
    x, y, z = (number(primary.get(f"ANT_{axis}")) or 0 for axis in "XYZ")
    on_earth = observatory.EARTH_RADIUS_M[0] < math.hypot(x, y, z) < observatory.EARTH_RADIUS_M[1]
    fwhm_deg = number(primary.get("BMAJ")) or 0
    return Observation(
        start_mjd=None if start is None else date(start[0] + start[1] / DAY_S),
        telescope=None if is_placeholder else label(primary.get("TELESCOP")),
        site_m=(x, y, z) if on_earth and not is_placeholder else None,
        radius_deg=fwhm_deg / 2 if 0 < fwhm_deg <= 180 else None,
        beam=beam(primary.get("IBEAM")),
        source_name=label(primary.get("SRC_NAME")),
        **position,
    )
