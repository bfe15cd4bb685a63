"""The tables of a campaign: every burst's measurements, and the same set for a paper."""

import pandas as pd

from frbtriage.population.campaign import CLOCKS, Campaign
from frbtriage.review.figure_caption import with_error

_PRINTED = {
    "snr": ("S/N", ""),
    "dm": ("DM", "pc cm$^{-3}$"),
    "width_ms": ("Width", "ms"),
    "scattering_ms": (r"$\tau$", "ms"),
    "peak_freq_mhz": (r"$\nu_\mathrm{peak}$", "MHz"),
    "fluence_jy_ms": ("Fluence", "Jy ms"),
    "energy_erg": ("Energy", ""),
    "rm": ("RM", "rad m$^{-2}$"),
}
_CLOCK_NOTES = dict(
    zip(
        CLOCKS,
        ("TDB at the barycentre and infinite frequency", "UTC at infinite frequency", "UTC at the top of the band"),
        strict=True,
    )
)
_BURST_COLUMNS = (
    *("source", "name", "id", *CLOCKS, "session", "waiting_s", "type", "snr", "n_components", "dm", "dm_err"),
    *("dm_structure", "dm_structure_err", "width_ms", "width_ms_err", "width_is_limit", "scattering_ms"),
    *("scattering_ms_err", "scattering_is_limit", "scattering_freq_mhz", "peak_freq_mhz", "peak_freq_mhz_err"),
    *("low_freq_mhz", "high_freq_mhz", "drift_mhz_per_ms", "drift_mhz_per_ms_err", "peak_flux_jy", "peak_flux_jy_err"),
    *("fluence_jy_ms", "fluence_jy_ms_err", "energy_erg", "energy_erg_err", "rm", "rm_err", "linear_fraction"),
    *("linear_fraction_err", "circular_fraction", "circular_fraction_err", "scintillation_mhz"),
    *("scintillation_mhz_err", "scintillation_is_limit", "scintillation_freq_mhz", "modulation_index", "flags"),
)
_SOURCE_COLUMNS = (
    *("source", "bursts", "sessions", "clock", "first_mjd", "last_mjd", "hours", "rate_from", "rate_per_hour"),
    *("rate_low", "rate_high", "median_waiting_s", "dm", "dm_err", "dm_per_year", "dm_per_year_err", "z"),
    *("median_energy_erg", "energy_index", "energy_index_err"),
)


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Seven figures, as in the results, but times in full."""
    names = [name for name in table.select_dtypes(float) if "mjd" not in name and name != "waiting_s"]
    return table.assign(**{name: table[name].map("{:.7g}".format).astype(float) for name in names})


def burst_table(*parts: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([part.reindex(columns=_BURST_COLUMNS) for part in parts if len(part)])
    limits = {name: table[name].map({1: True, 0: False}) for name in table if name.endswith("_is_limit")}
    counts = {name: table[name].round().astype("Int64") for name in ("session", "n_components")}
    return _rounded(table.assign(**limits, **counts))


def source_table(found: list[Campaign]) -> pd.DataFrame:
    return _rounded(pd.DataFrame([one.summary() for one in found], columns=_SOURCE_COLUMNS))


def latex_table(campaign: Campaign) -> str:
    """A `tabular` that needs no package, with the columns that any burst has. It holds none of the user's text."""
    bursts, printed = campaign.bursts.copy(), dict(_PRINTED)
    notes = [f"MJD is {_CLOCK_NOTES[campaign.clock]}.", "Widths are Gaussian sigmas."]
    if (energies := bursts["energy_erg"][bursts["energy_erg"] > 0]).size:
        power = int(f"{energies.median():e}".partition("e")[2])
        bursts[["energy_erg", "energy_erg_err"]] /= 10.0**power
        printed["energy_erg"] = ("Energy", f"$10^{{{power}}}$ erg")
        notes += [f"Energies are within the observed band, {campaign.redshift_note()}."] * pd.notna(campaign.z)
    if pd.notna(common_mhz := bursts["scattering_freq_mhz"].dropna().median()):
        factor = (bursts["scattering_freq_mhz"] / round(common_mhz)) ** 4
        bursts[["scattering_ms", "scattering_ms_err"]] = bursts[["scattering_ms", "scattering_ms_err"]].mul(
            factor, axis=0
        )
        printed["scattering_ms"] = (rf"$\tau_\mathrm{{{common_mhz:.0f}\,MHz}}$", "ms")
    printed = {name: head for name, head in printed.items() if bursts[name].notna().any()}
    lines = [
        ["Burst", "MJD", "Type", *(title for title, _ in printed.values())],
        ["", "", "", *(unit and f"({unit})" for _, unit in printed.values())],
        *(
            [str(number), f"{row['time_mjd']:.9f}", row["type"], *(_cell(row, name) for name in printed)]
            for number, row in enumerate(bursts.to_dict("records"), 1)
        ),
    ]
    rows = [" & ".join(line) + r" \\" for line in lines]
    opening = rf"\begin{{tabular}}{{rlc{'r' * len(printed)}}}"
    parts = (f"% {' '.join(notes)}", opening, r"\hline", *rows[:2], r"\hline", *rows[2:], r"\hline", r"\end{tabular}")
    return "\n".join(parts) + "\n"


def _cell(row: dict, name: str) -> str:
    if pd.isna(row[name]):
        return "--"
    limit = "<" if row.get(f"{name.removesuffix('_ms')}_is_limit") == 1 else ""
    return "$" + limit + with_error(row[name], row.get(f"{name}_err"), sign=r" \pm ") + "$"
