"""Peak flux, fluence and energy. Flux and fluence are means over the whole observed band, as CHIME/FRB gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from frbtriage.core.burst import Burst
from frbtriage.core.dispersion import delay_s
from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.flux_gaps import filled_band
from frbtriage.measure.measurement import Measurement
from frbtriage.measure.scintillation import Scintillation
from frbtriage.prepare import Prepared
from frbtriage.sky.cosmology import isotropic_energy_erg

_POLARISATIONS = 2
_APERTURE = 0.02  # of the model's peak: a wider one follows odd shapes better, and lets in more noise
_EXCESS_SIGMAS = 2.0
_PEAK_SNR = 20.0  # the data scale the fit's peak, over as few of its brightest samples as reach this
_ORDINARY_WEIGHT = 0.8
_SUB_BANDS = 32
_WINGS_SHARE, _WINGS_SIGMAS = 0.01, 0.6  # what wings too faint to show may hold, over the fluence and over its noise


@dataclass(frozen=True, eq=False)
class Flux:
    """The errors leave out the SEFD's. `jy_per_unit` takes each row of the prepared data, over its weight, to Jy."""

    peak_flux_jy: float
    peak_flux_jy_err: float
    fluence_jy_ms: float
    fluence_jy_ms_err: float
    jy_per_unit: np.ndarray

    def columns(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "jy_per_unit"}


def radiometer_noise_jy(sefd_jy: float, bandwidth_mhz: np.ndarray, dt_s: float) -> np.ndarray:
    """The noise of total intensity."""
    return sefd_jy / np.sqrt(_POLARISATIONS * 1e6 * bandwidth_mhz * dt_s)


def _off_pulse_rms(prepared: Prepared, rows: np.ndarray) -> float:
    """Close to one, but a short window leaves the preparation's noise low by several percent."""
    quiet, freedom = prepared.data[rows][:, prepared.off], prepared.valid[rows][:, prepared.off].sum(axis=1) - 1
    return float(np.sqrt(np.vecdot(quiet, quiet).sum() / max(freedom.clip(min=0).sum(), 1))) or 1.0


def _jy_per_unit(waterfall: Waterfall, prepared: Prepared) -> np.ndarray | None:
    """Measured on ordinary channels, since interference adds noise that the SEFD does not count."""
    sefd_jy, weight = waterfall.observation.sefd_jy, prepared.weight
    if not waterfall.in_jy and sefd_jy is None:
        return None
    rows = np.flatnonzero(weight >= _ORDINARY_WEIGHT * weight.max())
    if waterfall.in_jy or sefd_jy is None:
        noise_jy = 1 / prepared.gain[rows].astype(float)
    else:
        counts = np.bincount(prepared.rows[prepared.rows >= 0], minlength=len(weight))[rows]
        noise_jy = radiometer_noise_jy(sefd_jy, counts * np.median(np.diff(waterfall.freq_mhz)), prepared.dt_s)
        noise_jy /= _off_pulse_rms(prepared, rows)
    return np.interp(np.arange(len(weight)), rows, noise_jy * weight[rows])


def _summed(prepared: Prepared, weights: np.ndarray, image: np.ndarray, aperture: np.ndarray) -> tuple[float, float]:
    """The weighted sum of `image` within an aperture, and the noise of such a sum of the data, with the baseline's."""
    lengths = np.count_nonzero(aperture & prepared.valid, axis=1)
    variance = weights**2 @ (lengths * (1 + lengths / max(np.count_nonzero(prepared.off), 1)))
    noise_factor = prepared.noise_factor_at(max(lengths.max(), 1))
    return float(weights @ np.vecdot(image, aperture)), noise_factor * float(variance) ** 0.5


def _aperture(prepared: Prepared, weights: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Where the fit has the burst, and the other channels and the wings in time if they hold more than it says."""
    aperture, residual = model > _APERTURE * model.max(), prepared.data - model
    lit, on = aperture.any(axis=1, keepdims=True), aperture.any(axis=0)
    reach = int(on.sum() + 1) // 2
    wings = (np.convolve(on, np.ones(2 * n * reach + 1))[n * reach :][: len(on)] > 0 for n in (1, 2))
    for wider in (on, *(lit & wing for wing in wings)):
        excess, noise = _summed(prepared, weights, residual, wider & ~aperture)
        if excess > _EXCESS_SIGMAS * noise:
            aperture = aperture | wider
    return aperture


def _data_over_model(
    prepared: Prepared, weights: np.ndarray, model: np.ndarray, aperture: np.ndarray
) -> tuple[float, float]:
    found, noise = _summed(prepared, weights, prepared.data, aperture)
    expected = float(weights @ np.vecdot(model, aperture))
    return found / expected, noise / expected


def _peak_share(burst: Burst, prepared: Prepared) -> float:
    """The share of the fit's fluence in the brightest sample, at the fitted DM."""
    freq_mhz = np.linspace(*prepared.band_mhz, 2 * _SUB_BANDS + 1)[1::2]
    late_s = float(delay_s(burst.dm_error, burst.ref_freq_mhz, prepared.freq_mhz[prepared.box.channels].mean()))
    parts = tuple(replace(part, arrival_s=part.arrival_s - late_s) for part in burst.components)
    image = replace(burst, components=parts, dm_error=0.0).render(freq_mhz, prepared.dt_s, prepared.data.shape[1])
    return float(image.mean(axis=0).max()) / sum(part.fluence for part in parts)


def _brightest_samples(model: np.ndarray) -> np.ndarray:
    profile = model.sum(axis=0)
    order = profile.argsort()[::-1]
    count = np.searchsorted(np.cumsum(np.vecdot(model.T, model.T)[order]), _PEAK_SNR**2)
    return profile >= max(profile[order[min(count, len(order) - 1)]], profile.max() / 2)


def measure_flux(
    waterfall: Waterfall, prepared: Prepared, measurement: Measurement, scintles: Scintillation | None = None
) -> Flux | None:
    """From data in Jy, or else by the radiometer equation from the observation's SEFD. None with neither.

    The data are summed where the burst is. The fit supplies the share that lies outside, and masked channels are
    interpolated, with the correlation of the `scintles` if they were measured.
    """
    jy_per_unit = _jy_per_unit(waterfall, prepared)
    model = measurement.model(prepared)
    if jy_per_unit is None or not model.max() > 0:
        return None
    aperture = _aperture(prepared, prepared.weight * jy_per_unit, model)
    filled = filled_band(prepared, measurement, scintles, jy_per_unit, aperture.sum(axis=0) > 0)
    weights = filled.weights * jy_per_unit / np.where(prepared.weight > 0, prepared.weight, np.inf)
    whole = _data_over_model(prepared, weights, model, aperture)
    top = _data_over_model(prepared, weights, model, aperture & _brightest_samples(model))
    if not min(whole[0], top[0]) > 0:
        return None
    fitted = measurement.burst.spectra(prepared.freq_mhz).sum(axis=0)
    fluence = float(np.mean(filled.weights * jy_per_unit * fitted))
    peak_jy, fluence_jy_ms = fluence * _peak_share(measurement.burst, prepared), fluence * 1e3 * prepared.dt_s
    # The radiometer equation's scale is as uncertain as the measured noise.
    scale_variance = 0 if waterfall.in_jy else 0.5 / max(np.count_nonzero(prepared.weight) * prepared.off.sum(), 1)
    scatter = (filled.error**2 + scale_variance + _WINGS_SHARE**2 + (_WINGS_SIGMAS * whole[1] / whole[0]) ** 2) ** 0.5
    peak_err, fluence_err = (float(np.hypot(noise, ratio * scatter)) for ratio, noise in (top, whole))
    return Flux(
        peak_jy * top[0], peak_jy * peak_err, fluence_jy_ms * whole[0], fluence_jy_ms * fluence_err, jy_per_unit
    )


def energy_columns(row: Mapping[str, Any]) -> dict[str, float | None]:
    """The isotropic energy within the observed band at a row's `z`, which is a measured one if its range is a point."""
    energies: dict[str, float | None] = {f"energy_erg{end}": None for end in ("", "_err", "_low", "_high")}
    if row.get("fluence_jy_ms") is None or (z := row.get("z")) is None:
        return energies
    ends = row["z_low"], row["z_high"]
    bandwidth_mhz = row["band_high_mhz"] - row["band_low_mhz"]
    energy, low, high = isotropic_energy_erg(row["fluence_jy_ms"], bandwidth_mhz, (z, *ends)).tolist()
    if ends == (z, z):
        return energies | {
            "energy_erg": energy,
            "energy_erg_err": energy * row["fluence_jy_ms_err"] / row["fluence_jy_ms"],
        }
    if row.get("origin") == "galactic":
        return energies
    return energies | {"energy_erg": energy, "energy_erg_low": low, "energy_erg_high": high}
