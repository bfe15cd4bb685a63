"""Where the preparation finds a waterfall's burst, for readers that must choose between readings of a file."""

from dataclasses import dataclass

from frbtriage.core.waterfall import Waterfall
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare


@dataclass(frozen=True)
class Peak:
    """A burst's centre at the top of the band and its boxcar width, both in samples, and its S/N."""

    centre: float
    width: int
    snr: float


def peak(waterfall: Waterfall) -> Peak:
    """The brightest burst in the waterfall as it stands."""
    try:
        prepared = prepare(waterfall, refine_dm=False)
    except InputError:  # nothing but masks, which is for whoever uses the waterfall to say
        return Peak(0, 1, 0)
    box, offset = prepared.box, round((prepared.start_s - waterfall.start_s) / waterfall.dt_s)
    return Peak(offset + box.start + box.width / 2, box.width, box.snr)


def brightness(waterfall: Waterfall) -> float:
    """The S/N of `peak`."""
    return peak(waterfall).snr
