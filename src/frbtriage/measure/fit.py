"""From a prepared burst to its measurement."""

from numbers import Integral

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.measure import model
from frbtriage.measure.goodness import Goodness, evidence
from frbtriage.measure.grid import make_bands
from frbtriage.measure.measurement import FitError, Measurement
from frbtriage.measure.quantities import fitted_burst, quantities
from frbtriage.measure.saturation import restored
from frbtriage.measure.search import MAX_COMPONENTS, find_components
from frbtriage.measure.solve import Fit
from frbtriage.measure.structure import sharpest_sweep
from frbtriage.measure.uncertainty import estimate
from frbtriage.plumbing.errors import UsageError
from frbtriage.prepare import Prepared

_MIN_BANDS = 3
_MIN_SNR = 5.0
_CLIPPED_SHARE = 0.02  # the misfit that saturation is taken to hide


def _structure(fit: Fit, values: dict, dm: float | None) -> tuple[float | None, float | None]:
    """`dm_structure` and its error. A single smooth pulse has only its own edges, which serve if it is broadband."""
    bands = fit.pixels.bands
    if dm is None:
        return None, None
    if values["n_components"] > 1 and (sharpest := sharpest_sweep(fit)) is not None:
        return dm + (sharpest[0] - bands.own_sweep) * bands.dm_per_sweep, sharpest[1] * bands.dm_per_sweep
    return (None, None) if bands.fix_dm or fit.prior.limited.any() else (values["dm"], values["dm_err"])


def _undispersed(values: dict, dm: float | None) -> bool:
    """Whether the fitted DM is near or below zero, and clearly not the waterfall's."""
    return dm is not None and dm > 0 and values["dm"] < 0.1 * dm and values["dm_offset"] < -5 * values["dm_err"]


def _measure(prepared: Prepared, dm: float | None, fix_dm: bool, count: int | None) -> Measurement:
    bands = make_bands(prepared, fix_dm=fix_dm)
    if len(bands.sums) < _MIN_BANDS:
        raise FitError(f"fewer than {_MIN_BANDS} sub-bands are unmasked")
    found, clipped = find_components(bands, count), prepared.clipped
    saturated = clipped is not None
    fit = found.fit if clipped is None else restored(found.fit, prepared, clipped)
    final = estimate(fit, Goodness.of(fit).misfit(1.5) + _CLIPPED_SHARE * saturated * fit.snr**2, found.n_merged)
    fit = final.fit
    if not fit.snr >= _MIN_SNR:
        raise FitError(f"no fit reaches an S/N of {_MIN_SNR:g}")

    (values, components), goodness = quantities(final, prepared), Goodness.of(fit)
    if fix_dm:
        values.update(dm_offset=0.0, dm_err=None)
    values.update(dm=None if dm is None else dm + values["dm_offset"], reduced_chi2=goodness.chi2 / goodness.freedom)
    values["dm_structure"], values["dm_structure_err"] = _structure(fit, values, dm)
    if not np.isfinite([value for value in values.values() if value is not None]).all():
        raise FitError("the fit did not converge")
    conditions = {
        Flag.POOR_FIT: goodness.poor,
        Flag.SATURATED: saturated,
        Flag.ZERO_DM: _undispersed(values, dm),
        Flag.MANY_COMPONENTS: count is None and len(components) + found.n_merged >= MAX_COMPONENTS,
    }
    return Measurement(
        burst=fitted_burst(fit, prepared),
        values=values,
        components=components,
        flags=tuple(flag for flag, raised in conditions.items() if raised),
        band_mhz=prepared.band_mhz,
        snr=fit.snr,
        modulation=final.modulation**0.5,
        n_merged=found.n_merged,
        sub_band_mhz=bands.pivot_mhz * np.exp(bands.log_ratio),
        sub_band_power=fit.component_power[model.parts(fit.params)[:, model.ARRIVAL].argsort()],
        evidence=evidence(fit, found, values, dm, goodness),
    )


def measure(
    prepared: Prepared, *, dm: float | None = None, fix_dm: bool = False, components: int | None = None
) -> Measurement:
    """Fit the burst model.

    Args:
        dm: The waterfall's own DM, where known.
        fix_dm: Keep to that DM. Whatever tilt is left then goes to the components' slopes.
        components: Fit exactly so many, in place of those that can be told apart.

    Raises:
        FitError: There is no fit.
    """
    if components is not None and not (isinstance(components, Integral) and 1 <= components <= MAX_COMPONENTS):
        raise UsageError(f"`components` must be a whole number from 1 to {MAX_COMPONENTS}, found {components!r}")
    try:
        with np.errstate(all="ignore"):  # a wild trial step may overflow; its cost is then not a number, and it loses
            return _measure(prepared, dm, fix_dm, components)
    except np.linalg.LinAlgError as error:
        raise FitError("the data do not constrain the model") from error
