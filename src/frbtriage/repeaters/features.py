"""The primary and derived features of Luo et al. (2023), for every sub-burst of a catalogue."""

from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import NAME, Catalogue, has_column, read_catalogue, require_columns, tidy_names
from frbtriage.plumbing.tables import Column, mark, problems, read_table, refuse_bad_rows
from frbtriage.repeaters import place
from frbtriage.repeaters.messages import bad_cells, joined, list_marks
from frbtriage.sky import cosmology

# The two that the paper adopts: Tendulkar et al. (2017) and Marcote et al. (2020).
MEASURED_REDSHIFTS = {"FRB20121102A": 0.19273, "FRB20180916B": 0.0337}
PRIMARY = ("boxcar_width_ms", "flux_jy", "fluence_jy_ms", "dm_excess", "peak_freq_mhz")
DERIVED = ("log_brightness_temperature_k", "rest_width_ms", "log_rest_bandwidth_mhz", "log_energy_erg")
_INPUTS = (*PRIMARY, "width_ms", "low_freq_mhz", "high_freq_mhz")
USED = (*_INPUTS, "tns_name", "sub_num", "z", "dm", "ra_deg", "dec_deg")
UNITS = place.UNITS | {
    **dict.fromkeys(("rest_width_ms", "boxcar_width_ms"), "ms"),
    **{"flux_jy": "Jy", "fluence_jy_ms": "Jy ms", "peak_freq_mhz": "MHz"},
}
_BRIGHTNESS_K = 1.1e35  # at 1 Jy, 1 GHz, 1 ms and 1 Gpc, rounded as in equation 3


def read_redshifts(path: str | PathLike[str]) -> dict[str, float]:
    """Read a table of names, of bursts or of repeaters, and redshifts. A row without a redshift gives none."""
    table = read_table(path, [NAME, Column("z", ("redshift", "z_host", "z_spec"), "number")], strict=False)
    names, z = tidy_names(table["tns_name"]).to_numpy(), table["z"].to_numpy()
    known = ~np.isnan(z)
    first = table["z"].groupby(names).transform("first").to_numpy()
    expected = f"expected a name and a redshift above 0 and up to {cosmology.MAX_REDSHIFT:g}"
    wrong = known & ((names == "") | (z <= 0) | (z > cosmology.MAX_REDSHIFT))
    mark(table, "z", wrong, lambda at: f"found {names[at]!r} and {z[at]:g}; {expected}")
    differs = known & (z != first)
    mark(table, "z", differs, lambda at: f"{names[at]} has the redshift {z[at]:g} here and {first[at]:g} above")
    refuse_bad_rows(table)
    return dict(zip(names[known], z[known].tolist(), strict=True))


def _require_inputs(table: pd.DataFrame) -> None:
    purpose = "the paper's features (an empty column will do)"
    require_columns(table, *(name for name in _INPUTS if name != "dm_excess"), purpose=purpose)
    if not (has_column(table, "z") or all(has_column(table, name) for name in ("ra_deg", "dec_deg", "dm"))):
        require_columns(table, "dm_excess", purpose="the redshift, unless ra, dec and dm are given")


def _messages(table: pd.DataFrame, features: pd.DataFrame) -> np.ndarray:
    estimated, excess = ~features["z_is_measured"], table["dm_excess"]
    lacks = {f"no {name}": table[name].isna() & (problems(table, [name]) == "") for name in _INPUTS}
    lacks["no dm_excess"] &= estimated
    lacks[f"no redshift: {place.BELOW_THE_GALAXY}"] = estimated & (excess < 0)
    too_far = np.isnan(cosmology.redshift_from_dm(excess.to_numpy())) & excess.notna()
    lacks[f"redshift above {cosmology.MAX_REDSHIFT:g}"] = (estimated & too_far) | (
        features["z"] > cosmology.MAX_REDSHIFT
    )
    lacks["no bandwidth"] = table["low_freq_mhz"] == table["high_freq_mhz"]
    return joined(bad_cells(table, USED), list_marks(lacks))


def derive_features(catalogue: Catalogue, *, redshifts: Mapping[str, float] | None = None) -> pd.DataFrame:
    """One row per sub-burst. What cannot be derived is NaN, and `message` says what was lacking.

    The redshift is the first known of: `redshifts` by the burst's or its repeater's name, the catalogue's `z`,
    `MEASURED_REDSHIFTS`, and the estimate from the excess DM, unless that is negative. A position and a total DM
    stand in for the excess.
    """
    table = read_catalogue(catalogue, needed=())
    _require_inputs(table)
    is_doubtful = problems(table, ["dm_excess", "z"]) != ""
    table = table.assign(**place.positions_and_dms(table))
    measured = table["z"].fillna(table["source"].map(MEASURED_REDSHIFTS))
    if redshifts:
        given = pd.Series(list(redshifts.values()), index=tidy_names(pd.Series(list(redshifts))), dtype=float)
        measured = table["tns_name"].map(given).fillna(table["source"].map(given)).fillna(measured)
    excess = table["dm_excess"].where((table["dm_excess"] >= 0) & ~is_doubtful)
    z = np.where(measured.notna(), measured, cosmology.redshift_from_dm(excess.to_numpy()))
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
        log_energy_erg=np.log10(cosmology.isotropic_energy_erg(table["fluence_jy_ms"], table["peak_freq_mhz"], z)),
        **{name: table[name] for name in PRIMARY},
        log_bandwidth_mhz=log_bandwidth_mhz,
        z_is_measured=measured.notna(),
        repeater_name=table["repeater_name"],
        **{name: table[name] for name in ("ra_deg", "dec_deg", "dm")},
    )
    features["message"] = _messages(table, features)
    return features
