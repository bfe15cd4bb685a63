"""RM-Tools on a burst, as its users run it: on the spectra summed over the pulse, within the burst's band."""

import contextlib
import io
import warnings

import numpy as np


def on_pulse_spectra(waterfall, prepared, measurement):
    """Frequency in Hz, then I, Q and U and their errors."""
    planes = np.array([waterfall.data, *waterfall.stokes[:2]], float)[:, :, prepared.kept]
    model = measurement.model(prepared)
    on = model.sum(axis=0) > 0.1 * model.sum(axis=0).max()
    lit = (model.sum(axis=1) > 0.2 * model.sum(axis=1).max())[prepared.rows] & (prepared.rows >= 0)
    pulse, quiet = planes[:, lit][:, :, on], planes[:, lit][:, :, prepared.off]
    errors = quiet.std(axis=2) * np.sqrt(1 / on.sum() + 1 / prepared.off.sum())
    return [1e6 * waterfall.freq_mhz[lit], *(pulse.mean(axis=2) - quiet.mean(axis=2)), *errors]


def synthesis(spectra, **options):
    from RMtools_1D.do_RMsynth_1D import run_rmsynth

    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return run_rmsynth(spectra, nBits=64, log=lambda *words, **more: None, **options)[0]


def rm_tools(waterfall, prepared, measurement, rm_max):
    """Its default range of RM shrinks with the widest masked gap, so it is given one."""
    return synthesis(on_pulse_spectra(waterfall, prepared, measurement), phiMax_radm2=rm_max)
