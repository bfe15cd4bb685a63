"""When, where and with what the data were taken."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What a header or a user says of the data. Whatever is unknown is None.

    Attributes:
        start_mjd: The UTC at the telescope from which times in seconds are counted.
        site_m: The telescope's geocentric (ITRF) coordinates.
        ra_deg, dec_deg: The J2000 pointing.
        radius_deg: How far from the pointing the source may lie.
        sefd_jy: The system equivalent flux density.
    """

    start_mjd: float | None = None
    telescope: str | None = None
    site_m: tuple[float, float, float] | None = None
    ra_deg: float | None = None
    dec_deg: float | None = None
    radius_deg: float | None = None
    beam: str | None = None
    source_name: str | None = None
    sefd_jy: float | None = None


UNKNOWN = Observation()
