"""What the fit returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.prepare import Prepared

if TYPE_CHECKING:
    from frbtriage.core.burst import Burst

COLUMNS = (
    "n_components",
    *("dm", "dm_err", "dm_offset"),
    *("width_ms", "width_ms_err", "width_is_limit"),
    *("scattering_ms", "scattering_ms_err", "scattering_is_limit", "scattering_freq_mhz"),
    *("peak_freq_mhz", "peak_freq_mhz_err", "low_freq_mhz", "low_freq_mhz_err", "high_freq_mhz", "high_freq_mhz_err"),
    *("drift_mhz_per_ms", "drift_mhz_per_ms_err"),
    *("arrival_s", "arrival_s_err"),
    "reduced_chi2",
)


class FitError(RuntimeError):
    """The burst model could not be fitted. The message says why."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """A fitted burst.

    Attributes:
        burst: The best fit, in the units of the prepared data, with times counted from its first sample. Its
            `dm_error` is relative to the waterfall's DM, and its reference frequency is the bottom of the band.
        values: One value for each of `COLUMNS`, or None where there is none.
        components: Each component's values, in order of arrival.
        flags: `poor_fit` when the model leaves much of the burst unexplained, `saturated` when its top is cut
            off, `zero_dm` when it is not dispersed at all, `many_components` when the search stopped at its limit.
        band_mhz: The outer edges of the band.
        snr: The matched-filter S/N of the fitted model.
        modulation: The rms of the spectrum about the smooth model, over its mean, with the noise taken out.
        n_merged: How many further Gaussians the pulses' shapes called for, too blended to count as components.
        sub_band_mhz, sub_band_power: The fit's sub-bands, and each component's squared S/N in each.
    """

    burst: "Burst"
    values: dict[str, Any]
    components: tuple[dict[str, Any], ...]
    flags: tuple[Flag, ...]
    band_mhz: tuple[float, float]
    snr: float
    modulation: float
    n_merged: int
    sub_band_mhz: np.ndarray
    sub_band_power: np.ndarray

    def columns(self) -> dict[str, Any]:
        """The fit's part of a row."""
        return {name: self.values[name] for name in COLUMNS}

    def model(self, prepared: Prepared) -> np.ndarray:
        """The smooth model on the grid of `prepared.data`, weighted, masked and cut off as the data are."""
        image = prepared.as_recorded(self.burst)
        return np.minimum(image, prepared.data.max(axis=1, keepdims=True)) if Flag.SATURATED in self.flags else image
