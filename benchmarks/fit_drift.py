"""The DM, slope and drift of sloping bursts that are drawn without the package's own model.

python benchmarks/fit_drift.py [--count 200] [--seed 300]
"""

import argparse

import numpy as np
import pandas as pd

from frbtriage import Waterfall
from frbtriage.measure import measure
from frbtriage.prepare import prepare

DM = 413.0
RECEIVERS = [((400, 800), 1e-3), ((1100, 1700), 2.5e-4), ((1250, 1500), 2.5e-4)]
CASES = {  # the number of components, the least S/N, and the mean and scatter of the steepness; None is broadband
    # A fourth value moves the burst from mid-band to that place in the band.
    "one sloping component": (1, 15, (10, 5.8)),
    "one, exactly on the law": (1, 15, (10, 0)),
    "one, band-limited but upright": (1, 15, (0, 0)),
    "three, drifting": (3, 40, (10, 5.8)),
    "one, broadband": (1, 15, None),
    "one, on the law, at the band's edge": (1, 15, (10, 0), 0.0),
}


def trial(
    rng: np.random.Generator, count: int, least_snr: float, law: tuple[float, float] | None, place: float = 0.5
) -> dict:
    (low, high), dt_s = RECEIVERS[rng.integers(len(RECEIVERS))]
    freq_mhz, time = np.linspace(low, high, 128)[:, None], np.arange(256) - 100.0
    width, sigma_mhz = rng.uniform(1.5, 4), rng.uniform(0.08, 0.16) * (high - low)
    gap, step_mhz = width * rng.uniform(3, 6), sigma_mhz * rng.uniform(0.7, 1.6)
    middle_mhz = low + (place + rng.uniform(-0.1, 0.1)) * (high - low)
    steepness = rng.normal(*law) if law else 0
    image = np.zeros((len(freq_mhz), len(time)))
    for number in np.arange(count) - (count - 1) / 2:
        centre_mhz = middle_mhz - number * step_mhz
        spectrum = np.exp(-0.5 * ((freq_mhz - centre_mhz) / sigma_mhz) ** 2) if law else (freq_mhz / low) ** -1.5
        lag = (time - number * gap) / width + steepness * (freq_mhz / centre_mhz - 1)
        image += rng.uniform(0.6, 1) * spectrum * np.exp(-0.5 * lag**2)
    snr = least_snr * (150 / least_snr) ** rng.random()
    data = image * snr / np.linalg.norm(image) + rng.standard_normal(image.shape)
    return measure(prepare(Waterfall(data, freq_mhz[:, 0], dt_s)), dm=DM).columns() | {
        "true_slope": -1e3 * steepness * width * dt_s / middle_mhz,
        "true_drift": -step_mhz / (1e3 * gap * dt_s),
    }


def scores(table: pd.DataFrame, count: int) -> dict[str, float]:
    miss, right = (table.dm - DM).abs() / table.dm_err, table.n_components == count
    sharp = ((table.dm_structure - DM).abs() / table.dm_structure_err).dropna()
    return {
        "count right": right.mean(),
        "DM in 1 sigma": (miss < 1).mean(),
        "DM in 3 sigma": (miss < 3).mean(),
        "median dm_err": table.dm_err.median(),
        "slope in 3 sigma": ((table.slope_ms_per_mhz - table.true_slope).abs() < 3 * table.slope_ms_per_mhz_err).mean(),
        "median slope / true": (table.slope_ms_per_mhz / table.true_slope)[table.true_slope != 0].median(),
        "median drift / true": (table.drift_mhz_per_ms / table.true_drift)[right].dropna().median(),
        "has dm_structure": len(sharp) / len(table),
        "it is in 3 sigma": (sharp < 3).mean(),
    }


def main(count: int, seed: int) -> None:
    rng, results = np.random.default_rng(seed), {}
    for name, case in CASES.items():
        results[name] = scores(pd.DataFrame(trial(rng, *case) for _ in range(count)).astype(float), case[0])
    print(pd.DataFrame(results).round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=300)
    main(**vars(parser.parse_args()))
