"""What the fit returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.prepare import Prepared

if TYPE_CHECKING:
    from frbtriage.core.burst import Burst

COLUMNS = (
    "n_components",
    *("dm", "dm_err", "dm_offset", "dm_structure", "dm_structure_err"),
    *("width_ms", "width_ms_err", "width_is_limit"),
    *("scattering_ms", "scattering_ms_err", "scattering_is_limit", "scattering_freq_mhz"),
    *("peak_freq_mhz", "peak_freq_mhz_err", "low_freq_mhz", "low_freq_mhz_err", "high_freq_mhz", "high_freq_mhz_err"),
    *("drift_mhz_per_ms", "drift_mhz_per_ms_err", "slope_ms_per_mhz", "slope_ms_per_mhz_err"),
    *("arrival_s", "arrival_s_err"),
    "reduced_chi2",
)


class FitError(RuntimeError):
    """The burst model could not be fitted. The message says why."""


class Evidence(NamedTuple):
    """What the fit can tell the decision. Every value is a finite number.

    Attributes:
        significance: The S/N against the off-pulse noise at the burst's own time scale and band.
        second_significance: The same for the second most significant component, or 0.
        next_gain: What the best Gaussian that was turned down would have explained, over what it needed to.
        separation: The fifth root of the odds that the two Gaussians which stand most clearly apart are two
            components. They count as two from 1 upward.
        belonging: The log odds that a second Gaussian is part of the burst, and no interference. It is kept above 0.
        drift_sigmas: The drift over its error, or 0 for one component.
        drift_share: The fall in frequency from the first component to the last, over their rms bandwidth.
        band_share: The share of the unmasked band that the burst fills.
        band_limited: From 0 for a broadband spectrum to 1 for one as narrow as a repeater's.
        dm_ratio, dm_sigmas: The fitted DM over the waterfall's, and over its error; 1 and 100 where it is not known.
        sweep_widths: The rms delay that the waterfall's DM leaves across the burst, in widths, with its sign.
        bend: The rms by which sub-bands arrive off the fitted sweep, in widths, with the noise taken out.
        misfit_share: The share of the burst's power that is left in the residual.
        n_interference: How many Gaussians were set aside as interference or baseline.
    """

    significance: float
    second_significance: float
    next_gain: float
    separation: float
    belonging: float
    drift_sigmas: float
    drift_share: float
    band_share: float
    band_limited: float
    dm_ratio: float
    dm_sigmas: float
    sweep_widths: float
    bend: float
    misfit_share: float
    n_interference: float


@dataclass(frozen=True, eq=False)
class Measurement:
    """A fitted burst.

    Attributes:
        burst: The best fit, in the units of the prepared data, with times counted from its first sample. Its
            `dm_error` is relative to the waterfall's DM, and its reference frequency is the bottom of the band.
        values: One value for each of `COLUMNS`, or None where there is none.
        components: Each component's values, in order of arrival.
        flags: `poor_fit` when the residual clearly holds more than noise, `saturated` when its top is cut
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
    evidence: Evidence
    _images: dict[Prepared, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def columns(self) -> dict[str, Any]:
        """The fit's part of a row."""
        return {name: self.values[name] for name in COLUMNS}

    def model(self, prepared: Prepared) -> np.ndarray:
        """The smooth model on the grid of `prepared.data`, weighted, masked and cut off as the data are. Read-only."""
        if prepared not in self._images:
            image = prepared.as_recorded(self.burst)
            if Flag.SATURATED in self.flags:
                image = np.minimum(image, prepared.data.max(axis=1, keepdims=True))
            image.flags.writeable = False
            self._images[prepared] = image
        return self._images[prepared]
