"""What a user can say about a file that the file may not say itself."""

import math
from dataclasses import dataclass

from frbtriage.errors import UsageError

MAX_DM = 1e5
POLARISATIONS = ("IQUV", "AABB")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `frbtriage.read`, checked."""

    dm: float | None = None
    time_s: float | None = None
    band_mhz: tuple[float, float] | None = None
    dt_s: float | None = None
    polarisation: str | None = None

    def __post_init__(self) -> None:
        if self.dm is not None and not 0 <= self.dm <= MAX_DM:
            raise UsageError(f"expected a DM from 0 to {MAX_DM:g} pc cm^-3, found {self.dm:g}")
        if self.time_s is not None and not 0 <= self.time_s < math.inf:
            raise UsageError(f"expected a time in seconds from the start of the file, found {self.time_s:g}")
        if self.dt_s is not None and not 1e-10 <= self.dt_s <= 10:
            raise UsageError(f"expected --dt in seconds (1e-10 to 10), found {self.dt_s:g}")
        if self.band_mhz is not None:
            band = tuple(self.band_mhz)
            if len(band) != 2 or band[0] == band[1] or not all(5 <= freq <= 1e6 for freq in band):
                raise UsageError(f"expected --band as two different frequencies in MHz (5 to 1e6), found {band}")
            object.__setattr__(self, "band_mhz", band)
        if self.polarisation is not None:
            if self.polarisation.upper() not in POLARISATIONS:
                raise UsageError(f"expected --polarisation IQUV or AABB, found {self.polarisation!r}")
            object.__setattr__(self, "polarisation", self.polarisation.upper())
