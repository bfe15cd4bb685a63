"""From a prepared burst to its measurement."""

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.measure import model
from frbtriage.measure.grid import make_bands
from frbtriage.measure.measurement import FitError, Measurement
from frbtriage.measure.quantities import fitted_burst, quantities
from frbtriage.measure.saturation import clipped_samples, restored
from frbtriage.measure.search import MAX_COMPONENTS, find_components
from frbtriage.measure.solve import Fit
from frbtriage.measure.uncertainty import estimate
from frbtriage.prepare import Prepared

_MIN_BANDS = 3
_MIN_SNR = 5.0
_CLIPPED_SHARE = 0.02  # the misfit that saturation is taken to hide
_POOR_SHARE = 0.1  # of the burst's power, left in the residual


def _goodness(fit: Fit) -> tuple[float, float]:
    """The chi-square of the pixels that hold the burst, with scintillation allowed for, and its degrees of freedom."""
    image = fit.model.images.sum(axis=0)
    lit = image > 0.03 * image.max()
    lit[:, 1:] |= lit[:, :-1]
    lit[:, :-1] |= lit[:, 1:]
    lit &= fit.pixels.response > 0
    freed = len(fit.params) - 2 + float((fit.leeway / (1 + fit.leeway)) @ lit.any(axis=1))
    return float((fit.residual[lit] ** 2).sum()), max(int(lit.sum()) - freed, 1.0)


def _measure(prepared: Prepared, dm: float | None) -> Measurement:
    bands = make_bands(prepared)
    if len(bands.sums) < _MIN_BANDS:
        raise FitError(f"fewer than {_MIN_BANDS} sub-bands are unmasked")
    clipped = clipped_samples(prepared)
    saturated = clipped is not None
    fit, n_merged = find_components(bands, prepared, saturated=saturated)
    if clipped is not None:
        fit = restored(fit, prepared, clipped)
    chi2, freedom = _goodness(fit)
    misfit = max(chi2 - freedom - 1.5 * (2 * freedom) ** 0.5, 0) + _CLIPPED_SHARE * saturated * fit.snr**2
    final = estimate(fit, misfit, n_merged)
    if not final.fit.snr >= _MIN_SNR:
        raise FitError(f"no fit reaches an S/N of {_MIN_SNR:g}")

    values, components = quantities(final, prepared)
    chi2, freedom = _goodness(final.fit)
    values.update(dm=None if dm is None else dm + values["dm_offset"], reduced_chi2=chi2 / freedom)
    if not np.isfinite([value for value in values.values() if value is not None]).all():
        raise FitError("the fit did not converge")
    conditions = {
        Flag.POOR_FIT: chi2 - freedom > 5 * (2 * freedom) ** 0.5 + _POOR_SHARE * final.fit.snr**2,
        Flag.SATURATED: saturated,
        Flag.ZERO_DM: dm is not None
        and abs(values["dm"]) < 0.1 * dm
        and abs(values["dm_offset"]) > 5 * values["dm_err"],
        Flag.MANY_COMPONENTS: len(components) + n_merged >= MAX_COMPONENTS,
    }
    return Measurement(
        burst=fitted_burst(final.fit, prepared),
        values=values,
        components=components,
        flags=tuple(flag for flag, raised in conditions.items() if raised),
        band_mhz=prepared.band_mhz,
        snr=final.fit.snr,
        modulation=final.modulation**0.5,
        n_merged=n_merged,
        sub_band_mhz=bands.pivot_mhz * np.exp(bands.log_ratio),
        sub_band_power=final.fit.component_power[model.parts(final.fit.params)[:, model.ARRIVAL].argsort()],
    )


def measure(prepared: Prepared, *, dm: float | None = None) -> Measurement:
    """Fit the burst model. `dm` is the waterfall's own DM, where known. Raises FitError when there is no fit."""
    try:
        with np.errstate(all="ignore"):  # a wild trial step may overflow; its cost is then not a number, and it loses
            return _measure(prepared, dm)
    except np.linalg.LinAlgError as error:
        raise FitError("the data do not constrain the model") from error
