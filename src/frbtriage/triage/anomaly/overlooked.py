"""Bursts so unlike the classifier's training that it takes them for interference."""

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.measure import FitError, Measurement, measure
from frbtriage.prepare import Prepared
from frbtriage.prepare.find import brightest_box, sub_band_series
from frbtriage.triage.anomaly.novelty import novelty

_MIN_SNR = 20.0
_CERTAIN = 0.99
_LOG_ODDS = 1.0  # for a burst of any shape against interference, by the network that has seen odd shapes


def overlooked_burst(prepared: Prepared, p_none: float, *, dm: float | None = None) -> Measurement | None:
    """The fit of a waterfall that was called `none`, if it is bright and something else vouches for it."""
    if p_none > _CERTAIN or prepared.snr < 0.75 * _MIN_SNR:
        return None
    likely = novelty(prepared).burst > _LOG_ODDS
    if not likely and Flag.AT_EDGE in prepared.flags:
        return None
    try:
        measurement = measure(prepared, dm=dm)
    except FitError:
        return None
    return measurement if measurement.snr >= _MIN_SNR and (likely or _fits_cleanly(prepared, measurement)) else None


def _fits_cleanly(prepared: Prepared, measurement: Measurement) -> bool:
    """Whether the fit is a pulse over several sub-bands, at its DM, that leaves only noise behind."""
    power, (n_channels, n_samples) = measurement.sub_band_power.sum(axis=0), prepared.data.shape
    residual = prepared.data - measurement.model(prepared)
    residual -= residual.mean(axis=1, keepdims=True)
    sweep_s = delay_s(measurement.burst.dm_error, *measurement.band_mhz)
    return bool(
        power.sum() ** 2 / np.vecdot(power, power) >= 4
        and measurement.values["reduced_chi2"] < 1.3
        and abs(sweep_s) < 0.1 * n_samples * prepared.dt_s
        and brightest_box(sub_band_series(residual, prepared.weight), n_channels).snr < 5.5 + 0.01 * measurement.snr
    )
