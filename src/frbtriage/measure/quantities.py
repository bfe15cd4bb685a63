"""From the fit's parameters to the quantities of the CHIME/FRB catalogues, with errors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from frbtriage.core.burst import Burst, Component
from frbtriage.core.dispersion import delay_s, smearing_s
from frbtriage.measure import model
from frbtriage.measure.grid import Bands
from frbtriage.measure.model import ARRIVAL, CURVATURE, FLUENCE, SLOPE, SMEAR, SWEEP, TAIL, TAIL_INDEX, TILT, VARIANCE
from frbtriage.measure.solve import Fit
from frbtriage.measure.uncertainty import Estimate
from frbtriage.prepare import Prepared

_DRAWS = 128
_UNSEEN = 0.12  # how far, as a share of the band, a peak may lie beyond the unmasked channels
_OWN_DM_ODDS = 8.0  # for the waterfall's DM being right, where the fit lands on it
_TENTH = np.log(10)


@lru_cache(maxsize=16)
def _unit_draws(size: int) -> np.ndarray:
    """Zeros, then fixed normal draws whose mean and covariance are exact."""
    half = np.linalg.qr(np.random.default_rng(0).standard_normal((_DRAWS, size)))[0] * _DRAWS**0.5
    return np.vstack([np.zeros(size), half, -half])


def _draws(estimate: Estimate) -> np.ndarray:
    """The best parameters, then a cloud about them, which carries errors through limits and band edges."""
    error = np.sqrt(np.abs(estimate.covariance.diagonal())) + 1e-15
    values, vectors = np.linalg.eigh(estimate.covariance / error / error[:, None])
    return estimate.centre + _unit_draws(len(error)) @ (vectors * np.sqrt(np.maximum(values, 0))).T * error


def spectrum_landmarks(
    tilt: np.ndarray, curvature: np.ndarray, low: float, high: float, seen: Sequence[float] | None = None
) -> np.ndarray:
    """Where exp(tilt x + curvature x^2) reaches a tenth of its peak, peaks and falls to a tenth, from low to high.

    The peak is sought within `seen` alone: what the curve does where there are no data must not dwarf the rest.
    """
    first, last = (low, high) if seen is None else seen
    with np.errstate(divide="ignore", invalid="ignore"):
        brighter_end = np.where(tilt + curvature * (first + last) > 0, last, first)
        peak = np.where(curvature < 0, np.clip(-tilt / (2 * curvature), first, last), brighter_end)
        slope = tilt + 2 * curvature * peak
        reach = 2 * _TENTH / (np.abs(slope) + np.sqrt(slope**2 - 4 * curvature * _TENTH))
    other_end = first + last - peak
    rises_again = (other_end - peak) * (tilt + curvature * (other_end + peak)) > -_TENTH
    reach = np.where(np.isnan(reach) | ((curvature > 0) & rises_again), np.inf, reach)
    below, above = np.where(peak == first, low, peak - reach), np.where(peak == last, high, peak + reach)
    return np.array([np.maximum(below, low), peak, np.minimum(above, high)])


def _with_errors(**draws: np.ndarray) -> dict[str, Any]:
    values = np.array(list(draws.values()))
    ordered = np.sort(values[:, 1:], axis=1)
    lower, upper = ordered[:, round(0.159 * 2 * _DRAWS)], ordered[:, -1 - round(0.159 * 2 * _DRAWS)]
    # Against a band edge the cloud is one-sided, and half its range would understate the error.
    best = values[:, 0]
    one_sided = (lower == ordered[:, 0]) | (upper == ordered[:, -1])
    errors = np.where(one_sided, np.maximum(upper - best, best - lower), (upper - lower) / 2)
    return {
        key: number
        for name, value, error in zip(draws, best.tolist(), errors.tolist(), strict=True)
        for key, number in ((name, value), (f"{name}_err", error))
    }


def _limited(values: dict[str, Any], name: str, limit: float | None) -> dict[str, Any]:
    values[f"{name}_is_limit"] = limit is not None
    if limit is not None:
        values.update({f"{name}_ms": float(limit), f"{name}_ms_err": None})
    return values


def _width_limit(width_ms: np.ndarray, dt_ms: float, blur_ms: float) -> float | None:
    """The 2-sigma upper limit, unless the width stands out from zero or is most of a resolved pulse."""
    ordered = np.sort(width_ms[1:])
    resolved = ordered[round(0.05 * len(ordered))] > 0.02 * dt_ms and width_ms[0] > 0.15 * dt_ms
    resolved |= width_ms[0] > max(dt_ms, blur_ms)
    return None if resolved else float(max(ordered[round(0.977 * len(ordered))], 0.2 * dt_ms))


def typical_width(width_ms: np.ndarray, share: np.ndarray, dt_ms: float) -> np.ndarray:
    """The geometric mean by `share` of the power. Half a sample keeps unresolved components from ruling it."""
    return np.exp(share @ np.log(width_ms + dt_ms / 2)) - dt_ms / 2


def _chance_offset(dm_offset: np.ndarray) -> float:
    """The part of the fitted DM offset that is likely its own error, since the waterfall's DM is often the true one."""
    sigmas = min(abs(dm_offset[0]) / (dm_offset.std() + 1e-12), 10)
    return float(dm_offset[0] / (1 + np.exp(sigmas**2 / 2) / _OWN_DM_ODDS))


def _slopes(bands: Bands, draws: np.ndarray, own: np.ndarray, centre_mhz: np.ndarray) -> np.ndarray:
    """Each component's tilt in samples a MHz. It holds the lag that scattering adds, as an autocorrelation's does."""
    tail = draws[:, TAIL] * (centre_mhz[:, None] / bands.pivot_mhz) ** draws[:, TAIL_INDEX]
    # A short tail delays a pulse's power by all of its length, and a long one by half.
    share = 0.5 + 0.5 / (1 + tail[:, :1] / np.sqrt(own[VARIANCE, :, :1]))
    return share * tail * draws[:, TAIL_INDEX] / centre_mhz[:, None] - own[SLOPE] / bands.pivot_mhz


def quantities(estimate: Estimate, prepared: Prepared) -> tuple[dict[str, Any], tuple[dict[str, Any], ...]]:
    """The values of the whole burst, and of each component in order of arrival."""
    bands, draws, dt_ms = estimate.fit.pixels.bands, _draws(estimate), 1e3 * prepared.dt_s
    order = model.parts(draws[0])[:, ARRIVAL].argsort()
    own = model.parts(draws)[:, order].T  # (parameter, component, draw)
    band_mhz = np.array(prepared.band_mhz)
    ends = np.log(band_mhz / bands.pivot_mhz) / bands.log_span
    live = np.flatnonzero(prepared.valid[:, prepared.on].any(axis=1))[[0, -1]]
    seen = np.clip(np.log(prepared.freq_mhz[live] / bands.pivot_mhz) / bands.log_span + (-_UNSEEN, _UNSEEN), *ends)
    landmarks = spectrum_landmarks(own[TILT], own[CURVATURE], ends[0], ends[1], seen)
    low, peak, high = bands.pivot_mhz * np.exp(bands.log_span * landmarks)
    dm_offset = prepared.dm_offset + draws[:, SWEEP] * bands.dm_per_sweep
    to_top_s = dm_offset * delay_s(1, prepared.freq_mhz[-1], bands.pivot_mhz)
    arrival_s = prepared.start_s + own[ARRIVAL] * prepared.dt_s + to_top_s
    width_ms = np.sqrt(np.maximum(own[VARIANCE], 0)) * dt_ms
    running = own[CURVATURE] / bands.log_span**2
    index = own[TILT] / bands.log_span + 2 * running * np.log(band_mhz[0] / bands.pivot_mhz)
    blur_ms = float(np.sqrt(draws[0, SMEAR] + draws[0, TAIL] ** 2)) * dt_ms
    snr = np.sqrt(estimate.fit.component_power.sum(axis=1))[order]
    share = snr**2 / (snr @ snr)
    centre_mhz = bands.pivot_mhz * (1 + estimate.fit.spectra[order] ** 2 @ bands.height)
    slope_ms = _slopes(bands, draws, own, centre_mhz) * dt_ms - 1e3 * smearing_s(1, centre_mhz, 1)[:, None] * dm_offset

    components = tuple(
        _limited(
            {"snr": float(snr[part])}
            | _with_errors(
                arrival_s=arrival_s[part],
                width_ms=width_ms[part],
                peak_freq_mhz=peak[part],
                low_freq_mhz=low[part],
                high_freq_mhz=high[part],
                slope_ms_per_mhz=slope_ms[part],
                spectral_index=index[part],
                spectral_running=running[part],
            ),
            "width",
            _width_limit(width_ms[part], dt_ms, blur_ms),
        )
        for part in range(len(order))
    )

    # Quoted where it was measured, since carrying it across the band would rest on the scattering index.
    quoted_mhz = float(f"{bands.pivot_mhz:.3g}")
    tail_unit_ms = (quoted_mhz / bands.pivot_mhz) ** draws[0, TAIL_INDEX] * dt_ms
    whole = {
        "dm_offset": dm_offset,
        "width_ms": typical_width(width_ms, share, dt_ms),
        "slope_ms_per_mhz": share @ slope_ms,
        "scattering_ms": draws[:, TAIL] * tail_unit_ms,
        "peak_freq_mhz": peak.mean(axis=0),
        "low_freq_mhz": low.min(axis=0),
        "high_freq_mhz": high.max(axis=0),
        "arrival_s": arrival_s[0],
    }
    if len(order) > 1:
        kept_s = delay_s(_chance_offset(dm_offset), centre_mhz, bands.pivot_mhz)[:, None]
        time_ms = own[ARRIVAL] * dt_ms + 1e3 * kept_s
        time_ms -= time_ms.mean(axis=0)
        whole["drift_mhz_per_ms"] = (time_ms * peak).sum(axis=0) / np.maximum((time_ms**2).sum(axis=0), 1e-30)
    values: dict[str, Any] = {"drift_mhz_per_ms": None, "drift_mhz_per_ms_err": None} | _with_errors(**whole)
    values.update(n_components=len(order), scattering_freq_mhz=quoted_mhz, dm_err=values.pop("dm_offset_err"))
    unresolved = all(part["width_is_limit"] for part in components)
    limits = np.array([part["width_ms"] for part in components])
    _limited(values, "width", float(typical_width(limits, share, dt_ms)) if unresolved else None)
    _limited(values, "scattering", None if estimate.tail_limit is None else estimate.tail_limit * tail_unit_ms)
    return values, components


def fitted_burst(fit: Fit, prepared: Prepared) -> Burst:
    """A fit as the simulator would describe it."""
    bands, params, dt_s = fit.pixels.bands, fit.params, prepared.dt_s
    ref_mhz = prepared.band_mhz[0]
    ratio = ref_mhz / bands.pivot_mhz
    dm_error = float(prepared.dm_offset + params[SWEEP] * bands.dm_per_sweep)
    own = model.parts(params)
    running, spectra = own[:, CURVATURE] / bands.log_span**2, model.node_spectra(bands, params)
    rows = np.column_stack(
        [
            own[:, ARRIVAL] * dt_s + delay_s(dm_error, ref_mhz, bands.pivot_mhz),
            np.sqrt(own[:, VARIANCE]) * dt_s,
            own[:, FLUENCE] * spectra.mean(axis=1),
            own[:, TILT] / bands.log_span + 2 * running * np.log(ratio),
            running,
            -own[:, SLOPE] * dt_s / bands.pivot_mhz,
            bands.pivot_mhz * (1 + model.mean_height(bands, spectra @ bands.averages)),
        ]
    )
    return Burst(
        tuple(Component(*row) for row in sorted(rows.tolist())),
        ref_mhz,
        scattering_s=float(params[TAIL] * dt_s * ratio ** params[TAIL_INDEX]),
        scattering_index=float(params[TAIL_INDEX]),
        dm_error=dm_error,
        smearing_s=float(np.sqrt(12 * max(params[SMEAR], 0)) * dt_s / ratio**3),
    )
