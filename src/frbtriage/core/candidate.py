"""A detection in a recording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Candidate:
    """What a search reports, ours or another program's.

    Attributes:
        time_s: The arrival at the top of the band, from the start of the recording.
        width_s: The width of the boxcar that found it.
    """

    time_s: float
    dm: float
    width_s: float | None = None
    snr: float | None = None


@dataclass(frozen=True)
class Boxcar:
    """The width and the band in which our own search found a pulse, and its S/N there."""

    width_s: float
    band_mhz: tuple[float, float]
    snr: float
