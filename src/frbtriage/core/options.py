"""All that a user can say about a burst: on the command line, in Python, or in a line of a list."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from frbtriage.core.mask import Mask
from frbtriage.core.units import in_unit
from frbtriage.plumbing.angles import parse_dec, parse_ra
from frbtriage.plumbing.errors import UsageError

if TYPE_CHECKING:
    from frbtriage.core.observatory import Observatory

MAX_DM = 1e5
MAX_COMPONENTS = 12
POLARISATIONS = ("IQUV", "AABB")
# The unit and the range of each number.
_NUMBERS = {
    "dm": ("pc / cm3", 0, MAX_DM),
    "time_s": ("s", 0, 1e8),
    "time_error_s": ("s", 0, 1e4),
    "width_s": ("s", 0, 1e3),
    "dt_s": ("s", 1e-10, 10),
    "min_snr": ("", 5, 1e9),
    "radius_deg": ("deg", 0, 180),
    "start_mjd": ("d", 15020, 1e5),
    "sefd_jy": ("Jy", 1e-3, 1e9),
    "redshift": ("", 1e-8, 20),
    "window_ms": ("ms", 1e-6, 1e6),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `frbtriage.read`, `classify` and `classify_all`. Numbers may be Astropy quantities.

    Attributes:
        dm: The burst's DM in pc cm^-3, which raw data need. Data that are dedispersed already move to it only if
            that makes the burst brighter.
        time_s: When the burst reaches the top of the band, from the start of the file.
        time_error_s: How far from `time_s` the burst may lie, where that is more than a search's usual error.
        width_s: The width of the boxcar that found it.
        band_mhz: The centre frequencies of the first and the last row, for an array without axes.
        dt_s: The sampling time, for an array without axes.
        polarisation: "IQUV" or "AABB": what the products in the file are.
        brightest: Take only a recording's brightest burst.
        min_snr: The search's threshold.
        ra_deg, dec_deg: The J2000 position, in degrees or as sexagesimal text. It overrides the header's.
        radius_deg: The uncertainty of the position.
        telescope: A preset's name or a TOML file, for the site, beam and SEFD.
        beam: The beam's name or number.
        start_mjd: The UTC of the file's first sample.
        sefd_jy: The system equivalent flux density, for flux and fluence.
        redshift: A measured redshift, for the energy.
        mask: Ranges in MHz, as pairs or as in "1300-1500,1565-1590", or a file of channel numbers.
        fix_dm: Hold the DM in the fit.
        components: Fit this many components.
        window_ms: Look only at this long a stretch around the burst.
    """

    dm: float | None = None
    time_s: float | None = None
    time_error_s: float | None = None
    width_s: float | None = None
    band_mhz: tuple[float, float] | None = None
    dt_s: float | None = None
    polarisation: str | None = None
    brightest: bool = False
    min_snr: float | None = None
    ra_deg: float | None = None
    dec_deg: float | None = None
    radius_deg: float | None = None
    telescope: "Observatory | None" = None
    beam: str | None = None
    start_mjd: float | None = None
    sefd_jy: float | None = None
    redshift: float | None = None
    mask: Mask | None = None
    fix_dm: bool = False
    components: int | None = None
    window_ms: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and value is not False:
                object.__setattr__(self, name, _checked(name, value))
        if (self.ra_deg is None) != (self.dec_deg is None):
            raise UsageError("give `ra_deg` and `dec_deg` together")

    @classmethod
    def of(cls, **given: Any) -> "Options":
        """From a caller's keywords, among which a misspelt one is named."""
        if unknown := given.keys() - cls.__dataclass_fields__.keys():
            raise TypeError(f"unknown argument {min(unknown)!r}; expected {', '.join(cls.__dataclass_fields__)}")
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not one.default}

    def imposed(self) -> str:
        """What was done to the measurement by hand, for the row's record."""
        steering = {name: getattr(self, name) for name in ("mask", "fix_dm", "components", "window_ms")}
        return " ".join(name if value is True else f"{name}={value}" for name, value in steering.items() if value)


def _checked(name: str, value: Any) -> Any:
    if name in _NUMBERS:
        unit, low, high = _NUMBERS[name]
        if not low <= (number := in_unit(value, unit, name)) <= high:
            raise UsageError(f"expected `{name}` from {low:g} to {high:g} {unit}".rstrip() + f", found {number:g}")
        return float(number)
    match name:
        case "band_mhz":
            band = tuple(float(in_unit(end, "MHz", name)) for end in value)
            if len(band) != 2 or band[0] == band[1] or not all(5 <= freq <= 1e6 for freq in band):
                raise UsageError(f"expected `band_mhz` as two different frequencies in MHz (5 to 1e6), found {band}")
            return band
        case "polarisation":
            if str(value).upper() not in POLARISATIONS:
                raise UsageError(f"expected `polarisation` IQUV or AABB, found {value!r}")
            return value.upper()
        case "ra_deg" | "dec_deg":
            try:
                degrees = value if isinstance(value, str) else in_unit(value, "deg", name)
                return parse_ra(degrees) if name == "ra_deg" else parse_dec(degrees)
            except ValueError as error:
                raise UsageError(f"`{name}`: {error}") from error
        case "telescope":
            from frbtriage.core.observatory import Observatory, load_observatory

            return value if isinstance(value, Observatory) else load_observatory(value)
        case "components":
            if value not in range(1, MAX_COMPONENTS + 1):
                raise UsageError(f"expected `components` from 1 to {MAX_COMPONENTS}, found {value!r}")
            return int(value)
        case "mask":
            return Mask.parse(value)
        case "beam":
            return str(value)
    return bool(value)


NO_OPTIONS = Options()
