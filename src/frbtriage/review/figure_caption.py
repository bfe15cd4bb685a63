"""The words on a burst's figure."""

import math
from collections.abc import Mapping
from typing import Any


def with_error(value: float, error: float | None, *, sign: str = " ± ") -> str:
    """Rounded to the second figure of the error, or to three figures without one."""
    if not error or not math.isfinite(error):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:.{decimals}f}{sign}{error:.{decimals}f}"


def _energy(row: Mapping[str, Any]) -> str:
    """Only at a measured redshift: the DM's leaves it uncertain by a factor of several."""
    if not row.get("energy_erg_err"):
        return ""
    power = math.floor(math.log10(row["energy_erg"]))
    value = with_error(row["energy_erg"] / 10.0**power, row["energy_erg_err"] / 10.0**power)
    return rf"energy ({value}) $\times\ 10^{{{power}}}$ erg at z = {row['z']:.4g}"


def caption(row: Mapping[str, Any]) -> list[str]:
    """The main measurements that a row has, a few to a line."""

    def quoted(label: str, name: str, unit: str = "") -> str:
        if row.get(name) is None:
            return ""
        is_limit = row.get(f"{name.rpartition('_')[0]}_is_limit")
        return f"{label} {'< ' if is_limit else ''}{with_error(row[name], row.get(f'{name}_err'))} {unit}".strip()

    def at(name: str) -> str:
        return f" at {row[name]:.0f} MHz" if row.get(name) else ""

    kind = "No burst" if row["type"] == "none" else f"Type {row['type']}"
    dm = f"DM {row['dm']:.3f} (fixed)" if row.get("dm") is not None and not row.get("dm_err") else quoted("DM", "dm")
    lines = [
        (kind, f"S/N {row['snr']:.1f}", f"MJD {row['mjd']:.8f}" if row.get("mjd") else ""),
        (dm, quoted("width", "width_ms", "ms")),
        (quoted("scattering", "scattering_ms", f"ms{at('scattering_freq_mhz')}"),),
        (quoted("peak", "peak_flux_jy", "Jy"), quoted("fluence", "fluence_jy_ms", "Jy ms")),
        (_energy(row),),
        (quoted("scintillation", "scintillation_mhz", f"MHz{at('scintillation_freq_mhz')}"),),
        (
            quoted("RM", "rm", "rad m$^{-2}$"),
            "" if row.get("rm_snr") is None else "uncalibrated" if row.get("rm") is not None else "no RM found",
        ),
        (
            quoted("L/I", "linear_fraction"),
            quoted("V/I", "circular_fraction"),
            f"PA {row['pa_shape']}" if row.get("pa_shape") else "",
        ),
    ]
    return [text[0].upper() + text[1:] for parts in lines if (text := ", ".join(filter(None, parts)))]
