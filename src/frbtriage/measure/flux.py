"""Peak flux, fluence and energy. Flux and fluence are means over the whole observed band, as CHIME/FRB gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.measurement import Measurement
from frbtriage.prepare import Prepared
from frbtriage.sky.cosmology import isotropic_energy_erg

_POLARISATIONS = 2
_APERTURE = 0.02  # of the model's peak: a wider one follows odd shapes better, and lets in more noise
_ORDINARY_WEIGHT = 0.8
_MOST_UNSEEN = 3.0  # how much brighter than any unmasked channel the fit may make a masked edge of the band
_SUB_BANDS = 32


@dataclass(frozen=True, eq=False)
class Flux:
    """The errors are the noise's alone. `jy_per_unit` takes each row of the prepared data, over its weight, to Jy."""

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
    return np.interp(np.arange(len(weight)), rows, noise_jy * weight[rows])


def measure_flux(waterfall: Waterfall, prepared: Prepared, measurement: Measurement) -> Flux | None:
    """From data in Jy, or else by the radiometer equation from the observation's SEFD. None with neither.

    The data are summed where the fit has the burst. The fit supplies only the share that lies outside or is masked.
    """
    jy_per_unit = _jy_per_unit(waterfall, prepared)
    if jy_per_unit is None:
        return None
    burst, model = measurement.burst, measurement.model(prepared)
    aperture = model > _APERTURE * model.max()
    weights = prepared.weight * jy_per_unit
    found, expected = (float(weights @ (image * aperture).sum(axis=1)) for image in (prepared.data, model))
    if not (found > 0 and expected > 0):
        return None
    lengths = aperture.sum(axis=1)
    variance = weights**2 @ (lengths * (1 + lengths / max(np.count_nonzero(prepared.off), 1)))
    share_err = float(prepared.noise_factor * variance**0.5 / found)

    fitted = burst.spectra(prepared.freq_mhz).sum(axis=0)
    live = np.flatnonzero(prepared.weight)
    spectrum = np.minimum(fitted, _MOST_UNSEEN * fitted[live].max())
    spectrum[live[0] : live[-1]] = fitted[live[0] : live[-1]]
    fluence = found / expected * float(spectrum @ jy_per_unit) / len(spectrum)  # Jy times samples

    low_mhz, high_mhz = prepared.band_mhz
    freq_mhz = low_mhz + (high_mhz - low_mhz) * (np.arange(_SUB_BANDS) + 0.5) / _SUB_BANDS
    late_s = float(delay_s(burst.dm_error, burst.ref_freq_mhz, prepared.freq_mhz[prepared.box.channels].mean()))
    parts = tuple(replace(part, arrival_s=part.arrival_s - late_s) for part in burst.components)
    profile = (
        replace(burst, components=parts, dm_error=0.0).render(freq_mhz, prepared.dt_s, model.shape[1]).mean(axis=0)
    )
    peak_jy = fluence * float(profile.max()) / sum(part.fluence for part in parts)
    fluence_jy_ms = fluence * 1e3 * prepared.dt_s
    return Flux(peak_jy, peak_jy * share_err, fluence_jy_ms, fluence_jy_ms * share_err, jy_per_unit)


def energy_columns(row: Mapping[str, Any]) -> dict[str, float | None]:
    """The isotropic energy within the observed band at a row's `z`, which is a measured one if its range is a point."""
    energies: dict[str, float | None] = {f"energy_erg{end}": None for end in ("", "_err", "_low", "_high")}
    if row.get("fluence_jy_ms") is None or (z := row.get("z")) is None:
        return energies
    ends = row.get("z_low") or z, row.get("z_high") or z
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
