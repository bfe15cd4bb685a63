"""The distributions of the measured parameters, by type and for repeaters against one-offs."""

from dataclasses import dataclass

import pandas as pd
from scipy import stats

from frbtriage.population.sample import ONE_OFF, REPEATER

_FEWEST_SOURCES = 3
_MOST_LIMITS = 0.25  # beyond this share, a test would compare sensitivities and not bursts


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    logarithmic: bool
    values: pd.Series
    is_limit: pd.Series


def parameters(bursts: pd.DataFrame) -> list[Parameter]:
    """Those that at least one burst has. Scattering is moved to one frequency, as frequency to the power -4."""
    common_mhz = bursts["scattering_freq_mhz"].median()
    bursts = bursts.assign(
        bandwidth_mhz=bursts["high_freq_mhz"] - bursts["low_freq_mhz"],
        scattering_ms=bursts["scattering_ms"] * (bursts["scattering_freq_mhz"] / common_mhz).fillna(1) ** 4,
    )
    described = (
        ("snr", "S/N", True),
        ("width_ms", "Width (ms)", True),
        (
            "scattering_ms",
            "Scattering (ms)" if pd.isna(common_mhz) else f"Scattering at {common_mhz:.0f} MHz (ms)",
            True,
        ),
        ("peak_freq_mhz", "Peak frequency (MHz)", False),
        ("bandwidth_mhz", "Bandwidth (MHz)", False),
        ("n_components", "Components", False),
        ("drift_mhz_per_ms", "Drift (MHz/ms)", False),
        ("dm", "DM (pc cm$^{-3}$)", False),
    )
    never = pd.Series(0, bursts.index)
    return [
        Parameter(
            name, label, logarithmic, bursts[name], bursts.get(f"{name.removesuffix('_ms')}_is_limit", never) == 1
        )
        for name, label, logarithmic in described
        if bursts[name].notna().any()
    ]


def quantiles(measured: list[Parameter], groups: dict[str, pd.Series]) -> pd.DataFrame:
    """A row for each parameter and group. Upper limits enter at their value, and are counted."""
    rows = [
        (one.name, name, len(values), int(one.is_limit[members].sum()), *values.quantile([0.16, 0.5, 0.84]))
        for one in measured
        for name, members in groups.items()
        if len(values := one.values[members].dropna())
    ]
    return pd.DataFrame(rows, columns=["parameter", "group", "count", "upper_limits", "p16", "median", "p84"])


def compare_repeaters(measured: list[Parameter], bursts: pd.DataFrame) -> pd.DataFrame:
    """Mann-Whitney tests on each source's median, since a few repeaters supply most repeat bursts."""
    rows = []
    for one in measured:
        repeaters, one_offs = (
            one.values[bursts["repetition"] == group].groupby(bursts["source"]).median().dropna()
            for group in (REPEATER, ONE_OFF)
        )
        enough = min(len(repeaters), len(one_offs)) >= _FEWEST_SOURCES
        enough &= one.is_limit.sum() <= _MOST_LIMITS * one.values.count()
        p_value = stats.mannwhitneyu(repeaters, one_offs).pvalue if enough else None
        rows.append((one.name, len(repeaters), len(one_offs), repeaters.median(), one_offs.median(), p_value))
    names = ["parameter", "repeater_sources", "one_off_sources", "repeater_median", "one_off_median", "p_value"]
    return pd.DataFrame(rows, columns=names)
