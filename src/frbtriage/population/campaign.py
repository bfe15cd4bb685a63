"""What the dated bursts of one source say: waiting times, the rate, the energies and the DM's change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from frbtriage.plumbing.mjd import DAY_S
from frbtriage.population.sample import Sample
from frbtriage.population.sources import hours_watched, source_names
from frbtriage.sky.cosmology import isotropic_energy_erg

SESSION_GAP_S = 3 * 3600.0  # a longer wait is taken for a pause in observing
CLOCKS = ("mjd_bary", "mjd_inf", "mjd")
_FEWEST_FOR_SLOPE = 10
_ONE_SIGMA = (0.1587, 0.8413)


@dataclass(frozen=True, eq=False)
class Campaign:
    """One source's bursts in order of time.

    Attributes:
        bursts: The rows, with `time_mjd` on the `clock`, `session`, and `waiting_s` since the session's previous burst.
        clock: The best of the MJD columns that every burst has.
        hours: The time on source, where it is known.
        z: The one redshift at which all the energies are given.
        z_is_measured: It is a host's or the user's, and not the DM's.
    """

    source: str
    bursts: pd.DataFrame
    clock: str
    hours: float | None
    z: float
    z_is_measured: bool = False

    def redshift_note(self) -> str:
        """The DM's redshift leaves the energies uncertain by a factor of several, which their errors leave out."""
        if pd.isna(self.z):
            return ""
        return f"at z = {self.z:.4g}" if self.z_is_measured else f"at z = {self.z:.2g}, which is only the DM's estimate"

    def summary(self) -> dict[str, Any]:
        bursts = self.bursts
        return {
            "source": self.source,
            "bursts": len(bursts),
            "sessions": int(bursts["session"].max()),
            "clock": self.clock,
            "first_mjd": bursts["time_mjd"].min(),
            "last_mjd": bursts["time_mjd"].max(),
            **self.rate(),
            "median_waiting_s": _median(bursts["waiting_s"]),
            **self.dm_trend(),
            "z": self.z,
            "median_energy_erg": _median(bursts["energy_erg"]),
            **self.energy_slope(),
        }

    def rate(self) -> dict[str, Any]:
        """With its 68% Poisson interval. Without the time on source, it is one over the mean waiting time."""
        waits = self.bursts["waiting_s"].dropna()
        count, hours = (len(self.bursts), self.hours) if self.hours else (len(waits), waits.sum() / 3600)
        if not hours:
            return {}
        low, high = stats.gamma.ppf(_ONE_SIGMA, [count, count + 1]) / hours
        basis = "time on source" if self.hours else "waiting times"
        return {"hours": hours, "rate_from": basis, "rate_per_hour": count / hours, "rate_low": low, "rate_high": high}

    def dm_trend(self) -> dict[str, float]:
        """The weighted mean DM and, over three sessions or more, its change. Errors allow for the scatter."""
        measured = self.bursts[self.bursts["dm"].notna()]
        if (measured["dm_err"] > 0).any():  # the others' DMs were held fixed
            measured = measured[measured["dm_err"] > 0]
        if measured.empty:
            return {}
        dm, years = measured["dm"].to_numpy(), measured["time_mjd"].to_numpy() / 365.25
        variance = measured["dm_err"].fillna(0).to_numpy() ** 2
        if np.ptp(dm) == 0:
            return {"dm": dm[0], "dm_err": (variance.sum() ** 0.5 or np.nan) / len(dm)}
        weight = _weights(dm - np.median(dm), variance)
        mean = np.average(dm, weights=weight)
        trend = {"dm": mean, "dm_err": weight.sum() ** -0.5}
        if measured["session"].nunique() >= 3:
            years = years - np.average(years, weights=weight)
            slope = np.average(years * dm, weights=weight) / np.average(years**2, weights=weight)
            spread = _weights(dm - mean - slope * years, variance, fitted=2) @ years**2
            trend |= {"dm_per_year": slope, "dm_per_year_err": spread**-0.5}
        return trend

    def brightness(self) -> pd.Series:
        """The energies, or failing those the fluences or the S/N, in rising order."""
        found = (self.bursts[name][self.bursts[name] > 0] for name in ("energy_erg", "fluence_jy_ms", "snr"))
        return max(found, key=lambda values: 2 * len(values) > len(self.bursts)).sort_values()

    def energy_slope(self) -> dict[str, float]:
        """The likeliest index of N(>E) above the median, since a search misses many of the fainter half."""
        values = self.brightness()
        threshold = _median(values)
        logs = np.log(values[values > threshold] / threshold)
        if values.name == "snr" or len(logs) < _FEWEST_FOR_SLOPE:
            return {}
        index = (len(logs) - 1) / logs.sum()
        return {"energy_index": -index, "energy_index_err": index / (len(logs) - 2) ** 0.5}


def _median(values: pd.Series) -> float:
    return float(values.dropna().median())


def _weights(residual: np.ndarray, variance: np.ndarray, fitted: int = 1) -> np.ndarray:
    """Inverse variances, with as much scatter added to each as brings the reduced chi-square down to one."""
    added = np.geomspace(1e-8, 1, 80)[:, None] * (4 * np.mean(residual**2) + 1e-12)
    chi2 = (residual**2 / (variance + added)).sum(axis=1)
    return 1 / (variance + added[np.argmax(chi2 <= len(residual) - fitted)])


def _campaign(source: str, bursts: pd.DataFrame, hours: float | None) -> Campaign:
    clock = max(CLOCKS, key=lambda name: bursts[name].count())
    bursts = bursts.assign(time_mjd=bursts[clock]).dropna(subset="time_mjd").sort_values("time_mjd")
    waits = bursts["time_mjd"].diff() * DAY_S
    within = waits <= SESSION_GAP_S
    # A DM's error would scatter the redshifts of one source's bursts, and their energies with them.
    measured = bursts["z"][bursts["energy_erg_err"].notna()].dropna()
    z = _median(measured if len(measured) else bursts["z"])
    per_fluence = isotropic_energy_erg(1, bursts["band_high_mhz"] - bursts["band_low_mhz"], z)
    bursts = bursts.assign(
        source=source,
        session=(~within).cumsum(),
        waiting_s=waits.where(within).round(6),
        energy_erg=(per_fluence * bursts["fluence_jy_ms"]).fillna(bursts["energy_erg"]),
        energy_erg_err=(per_fluence * bursts["fluence_jy_ms_err"]).fillna(bursts["energy_erg_err"]),
    )
    return Campaign(source, bursts, clock, hours, z, len(measured) > 0)


def campaigns(sample: Sample, hours: float | None = None) -> tuple[list[Campaign], pd.DataFrame]:
    """One for each source with two dated bursts or more, the most active first; and the other dated bursts.

    `hours` is every source's time on source, in place of what the rows say.
    """
    dated = sample.bursts[sample.bursts[list(CLOCKS)].notna().any(axis=1)]
    if dated.empty:
        return [], dated
    dated = dated.assign(source=source_names(dated))
    repeating = (dated["source"] != "") & dated["source"].duplicated(keep=False)
    found = [
        _campaign(str(source), bursts, hours or hours_watched(bursts, sample.recordings))
        for source, bursts in dated[repeating].groupby("source")
    ]
    return sorted(found, key=lambda one: -len(one.bursts)), dated[~repeating]
