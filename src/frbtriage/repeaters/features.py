"""The primary and derived features of Luo et al. (2023), for every sub-burst of a catalogue."""

from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import NAME, Catalogue, read_catalogue, require_columns, tidy_names
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, read_table, where
from frbtriage.repeaters.messages import list_marks
from frbtriage.sky import cosmology

# The two that the paper adopts: Tendulkar et al. (2017) and Marcote et al. (2020).
MEASURED_REDSHIFTS = {"FRB20121102A": 0.19273, "FRB20180916B": 0.0337}
PRIMARY = ("boxcar_width_ms", "flux_jy", "fluence_jy_ms", "dm_excess", "peak_freq_mhz")
DERIVED = ("log_brightness_temperature_k", "rest_width_ms", "log_rest_bandwidth_mhz", "log_energy_erg")
_INPUTS = (*PRIMARY, "width_ms", "low_freq_mhz", "high_freq_mhz")
_BRIGHTNESS_K = 1.1e35  # at 1 Jy, 1 GHz, 1 ms and 1 Gpc, rounded as in equation 3
_JY_MS_MHZ_MPC2_ERG = 1e-23 * 1e-3 * 1e6 * cosmology.MPC_CM**2


def read_redshifts(path: str | PathLike[str]) -> dict[str, float]:
    """Read a table of names, of bursts or of repeaters, and redshifts. A row without a redshift gives none."""
    table = read_table(path, [NAME, Column("z", ("redshift", "z_host", "z_spec"), "number")])
    redshifts: dict[str, float] = {}
    for at, (name, z) in enumerate(zip(tidy_names(table["tns_name"]), table["z"], strict=True)):
        if np.isnan(z):
            continue
        if not name or not 0 < z <= cosmology.MAX_REDSHIFT:
            expected = f"a name and a redshift above 0 and up to {cosmology.MAX_REDSHIFT:g}"
            raise InputError(f"{where(table, at)}: found {name!r} and {z:g}; expected {expected}")
        if redshifts.setdefault(name, z) != z:
            raise InputError(f"{where(table, at)}: {name} has the redshift {z:g} here and {redshifts[name]:g} above")
    return redshifts


def _messages(table: pd.DataFrame, features: pd.DataFrame) -> np.ndarray:
    lacks = {f"no {name}": table[name].isna() for name in _INPUTS}
    lacks["no dm_excess"] &= ~features["z_is_measured"]
    lacks[f"redshift above {cosmology.MAX_REDSHIFT:g}"] = (
        ~(features["z"] <= cosmology.MAX_REDSHIFT) & ~lacks["no dm_excess"]
    )
    lacks["no bandwidth"] = table["low_freq_mhz"] == table["high_freq_mhz"]
    return list_marks(lacks)


def derive_features(catalogue: Catalogue, *, redshifts: Mapping[str, float] | None = None) -> pd.DataFrame:
    """One row per sub-burst. What cannot be derived is NaN, and `message` says what was lacking.

    The redshift is the first known of: `redshifts` by the burst's or its repeater's name, the catalogue's `z`,
    `MEASURED_REDSHIFTS`, and the estimate from the excess DM.
    """
    table = read_catalogue(catalogue)
    require_columns(table, *_INPUTS, purpose="the paper's features (an empty column will do)")
    measured = table["z"].fillna(table["source"].map(MEASURED_REDSHIFTS))
    if redshifts:
        given = pd.Series(list(redshifts.values()), index=tidy_names(pd.Series(list(redshifts))), dtype=float)
        measured = table["tns_name"].map(given).fillna(table["source"].map(given)).fillna(measured)
    z = np.where(measured.notna(), measured, cosmology.redshift_from_dm(table["dm_excess"].to_numpy()))
    log_distance_mpc, log_stretch = np.log10(cosmology.luminosity_distance_mpc(z)), np.log10(1 + z)
    log_freq_mhz = np.log10(table["peak_freq_mhz"])
    bandwidth_mhz = table["high_freq_mhz"] - table["low_freq_mhz"]
    log_bandwidth_mhz = np.log10(bandwidth_mhz.where(bandwidth_mhz > 0))

    features = table[["tns_name", "sub_num"]].assign(
        z=z,
        log_brightness_temperature_k=np.log10(_BRIGHTNESS_K)
        + np.log10(table["flux_jy"])
        + 2 * (log_distance_mpc - log_freq_mhz - np.log10(table["boxcar_width_ms"]))  # Mpc / MHz is Gpc / GHz
        - log_stretch,
        rest_width_ms=table["width_ms"] / (1 + z),
        log_rest_bandwidth_mhz=log_bandwidth_mhz + log_stretch,
        log_energy_erg=np.log10(4 * np.pi * _JY_MS_MHZ_MPC2_ERG)
        + 2 * log_distance_mpc
        + np.log10(table["fluence_jy_ms"])
        + log_freq_mhz
        - log_stretch,
        **{name: table[name] for name in PRIMARY},
        log_bandwidth_mhz=log_bandwidth_mhz,
        z_is_measured=measured.notna(),
        repeater_name=table["repeater_name"],
    )
    features["message"] = _messages(table, features)
    return features
