"""Bursts so unlike the network's training that it takes them for interference."""

import numpy as np

from frbtriage.dispersion import delay_s
from frbtriage.measure import FitError, Measurement, measure
from frbtriage.prepare import Prepared
from frbtriage.prepare.find import brightest_box, sub_band_series

_MIN_SNR = 20.0
_CERTAIN = 0.99


def overlooked_burst(prepared: Prepared, p_none: float, *, dm: float | None = None) -> Measurement | None:
    """The fit of a waterfall that was called `none`, if the burst model explains it too well for interference.

    That takes a bright pulse over several sub-bands, inside the window and at its DM, which leaves only noise behind.
    """
    if p_none > _CERTAIN or prepared.snr < 0.75 * _MIN_SNR or "at_edge" in prepared.flags:
        return None
    try:
        measurement = measure(prepared, dm=dm)
    except FitError:
        return None
    power, (n_channels, n_samples) = measurement.sub_band_power.sum(axis=0), prepared.data.shape
    residual = prepared.data - measurement.model(prepared)
    residual -= residual.mean(axis=1, keepdims=True)
    sweep_s = delay_s(measurement.burst.dm_error, *measurement.band_mhz)
    convincing = (
        measurement.snr >= _MIN_SNR
        and power.sum() ** 2 / np.vecdot(power, power) >= 4
        and measurement.values["reduced_chi2"] < 1.3
        and abs(sweep_s) < 0.1 * n_samples * prepared.dt_s
        and brightest_box(sub_band_series(residual, prepared.weight), n_channels).snr < 5.5 + 0.01 * measurement.snr
    )
    return measurement if convincing else None
