"""A box that has been measured again from the recording's own channels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from frbtriage.search.boxcars import Box

UNDISPERSED = "undispersed, or swept the wrong way"
NARROW_BAND = "confined to a few channels, with no sweep to be seen"


@dataclass(frozen=True)
class Pulse(Box):
    """A box, and what the vetting made of it.

    Attributes:
        rfi: What shows it to be RFI, if anything does.
        is_swept: Whether it is clearly brighter dedispersed than not.
        drifts: Whether its S/N is that along a downward drift.
        lit: The channels of the rectangle that holds it best, counted from the bottom of the band.
        share: The part of the band that the live ones among them fill.
        under: What was taken out of a few channels before this pulse showed: RFI, or a scintle.
    """

    rfi: str = ""
    is_swept: bool = False
    drifts: bool = False
    lit: range = range(0)
    share: float = 0.0
    under: "Pulse | None" = None

    @property
    def reach(self) -> range:
        """The lit channels, and those of its wings."""
        wing = len(self.lit) // 4 + bool(self.lit)
        return range(self.lit.start - wing, self.lit.stop + wing)

    def lies_in_band_of(self, rfi: "Pulse") -> bool:
        """Whether that reaches most of its lit channels."""
        return 2 * (min(self.lit.stop, rfi.reach.stop) - max(self.lit.start, rfi.reach.start)) > len(self.lit)

    def is_scrap_of(self, rfi: "Pulse") -> bool:
        """Whether it lies mostly in the band of brighter RFI, at its edge or inside it, and is no brighter a sample."""
        touches = abs(self.centre - rfi.centre) < rfi.width + self.width / 2
        is_fainter = self.snr < min(1.2, 2 * (self.width / rfi.width) ** 0.5) * rfi.snr
        return touches and is_fainter and self.lies_in_band_of(rfi) and self.width < 4 * rfi.width


def mask_rfi(image: np.ndarray, first_channel: int, start: int, factor: int, rfi: Iterable[Pulse]) -> None:
    """Put NaN where each lies in an image whose rows ascend from `first_channel`, in pixels of `factor` samples."""
    for one in rfi:
        wing = one.width // 2 + 1
        rows = one.reach.start - first_channel, one.reach.stop - first_channel
        columns = (one.start - wing - start) // factor, (one.stop + wing - start) // factor + 1
        image[max(rows[0], 0) : max(rows[1], 0), max(columns[0], 0) : max(columns[1], 0)] = np.nan
