"""How often the fit's errors cover the truth, and how often it counts the components rightly, on survey simulations.

python benchmarks/fit_simulations.py [--count 8000] [--seed 200] [--clean]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd

from frbtriage.measure import FitError, measure
from frbtriage.measure.quantities import spectrum_landmarks, typical_width
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe, Simulation

MIN_SNR = 15
MIN_COMPONENT_SNR = 8
QUANTITIES = ("dm", "width_ms", "scattering_ms", "peak_freq_mhz", "low_freq_mhz", "high_freq_mhz", "drift_mhz_per_ms")


def component_images(drawn: Simulation) -> tuple[np.ndarray, np.ndarray]:
    """Each component in the channels that are not masked, and which those are."""
    burst, waterfall = drawn.burst, drawn.waterfall
    live = ~np.isnan(waterfall.data[:, 0])
    shape = (waterfall.freq_mhz, waterfall.dt_s, waterfall.data.shape[1])
    return np.array([replace(burst, components=(part,)).render(*shape)[live] for part in burst.components]), live


def resolvable(drawn: Simulation) -> bool:
    """Every component has an S/N of 8, and lies two samples, one FWHM and one scattering time from the next."""
    burst, waterfall, (images, live) = drawn.burst, drawn.waterfall, component_images(drawn)
    power = (images**2).sum(axis=2)
    snr = drawn.snr * np.sqrt(power.sum(axis=1)) / np.linalg.norm(images.sum(axis=0))
    ratio = power @ waterfall.freq_mhz[live] / (power.sum(axis=1) + 1e-30) / burst.ref_freq_mhz
    arrival, width = np.array([(part.arrival_s, part.width_s) for part in burst.components]).T
    fwhm = 2.355 * np.sqrt(width**2 + (burst.smearing_s / ratio**3) ** 2 / 12)
    least = np.maximum(np.maximum(fwhm, burst.scattering_s * ratio**burst.scattering_index), 2 * waterfall.dt_s)
    return bool(snr.min() >= MIN_COMPONENT_SNR and np.all(np.diff(arrival) >= (least[1:] + least[:-1]) / 2))


def true_values(drawn: Simulation, scattering_freq_mhz: float) -> dict[str, float]:
    burst, band_mhz = drawn.burst, np.array(drawn.waterfall.band_mhz)
    arrival, width, _, index, running, *_ = np.array([tuple(vars(part).values()) for part in burst.components]).T
    power = (component_images(drawn)[0] ** 2).sum(axis=(1, 2))
    ends = np.log(band_mhz / burst.ref_freq_mhz)
    low, peak, high = burst.ref_freq_mhz * np.exp(spectrum_landmarks(index, running, *ends))
    return {
        "dm": burst.dm_error,
        "width_ms": typical_width(1e3 * width, power / power.sum(), 1e3 * drawn.waterfall.dt_s),
        "scattering_ms": 1e3
        * burst.scattering_s
        * (scattering_freq_mhz / burst.ref_freq_mhz) ** burst.scattering_index,
        "peak_freq_mhz": peak.mean(),
        "low_freq_mhz": low.min(),
        "high_freq_mhz": high.max(),
        "drift_mhz_per_ms": np.polyfit(1e3 * arrival, peak, 1)[0] if len(peak) > 1 else np.nan,
    }


def cleaned(drawn: Simulation, number: int) -> Simulation:
    """The same burst, exactly as the model has it and unsmeared, in white noise."""
    burst, waterfall = replace(drawn.burst, smearing_s=0.0, scattering_index=-4.0), drawn.waterfall
    image = burst.render(waterfall.freq_mhz, waterfall.dt_s, waterfall.data.shape[1])
    data = image * (drawn.snr / np.linalg.norm(image)) + np.random.default_rng(number).standard_normal(image.shape)
    return replace(drawn, burst=burst, effects=(), waterfall=replace(waterfall, data=data))


def run(count: int, seed: int, clean: bool = False) -> pd.DataFrame:
    recipe, rows = Recipe(types=("I", "II", "III", "IV", "V")), []
    for number in range(count):
        drawn = recipe.draw(seed, number)
        if drawn.snr <= MIN_SNR:
            continue
        drawn = cleaned(drawn, number) if clean else drawn
        row = {"number": number, "snr": drawn.snr, "effects": " ".join(drawn.effects), "resolvable": resolvable(drawn)}
        row |= {"true_count": len(drawn.burst.components)}
        prepared, start = prepare(drawn.waterfall), time.process_time()
        try:
            row |= measure(prepared, dm=0.0).columns()
        except FitError:
            row["n_components"] = 0
        row["cpu_ms"] = 1e3 * (time.process_time() - start)
        truth = true_values(drawn, row.get("scattering_freq_mhz", np.nan))
        rows.append(row | {f"true_{name}": value for name, value in truth.items()})
    return pd.DataFrame(rows)


def report(table: pd.DataFrame) -> None:
    right, multi = table.n_components == table.true_count, table.true_count > 1
    print(f"{len(table)} bursts above S/N {MIN_SNR}; {(table.n_components == 0).sum()} fits failed")
    print(f"CPU ms a fit: median {table.cpu_ms.median():.1f}, mean {table.cpu_ms.mean():.1f}")
    for name, chosen in {
        "resolvable": table.resolvable,
        "resolvable, one component": table.resolvable & ~multi,
        "resolvable, several": table.resolvable & multi,
        "resolvable, scintillated": table.resolvable & table.effects.str.contains("scintillation"),
        "resolvable, with interference": table.resolvable & table.effects.str.contains("rfi"),
        "all": table.snr > 0,
    }.items():
        print(f"count right, {name}: {right[chosen].mean():.1%} of {chosen.sum()}")

    groups = {"all": table.snr > 0, "count right": right, "one component": ~multi, "S/N > 60": table.snr > 60}
    groups["scintillated"] = table.effects.str.contains("scintillation")
    coverage = {}
    for name in QUANTITIES:
        error, miss = table[f"{name}_err"].astype(float), (table[name] - table[f"true_{name}"]).astype(float).abs()
        # A value that is clipped to the band's edge in both the fit and the truth would count as covered for free.
        scored = error.notna() & (miss > 1e-9 * table[f"true_{name}"].abs())
        coverage[name] = {group: (miss <= error)[scored & chosen].mean() for group, chosen in groups.items()}
        coverage[name]["bursts"] = scored.sum()
    print("\nShare within one sigma\n", pd.DataFrame(coverage).T.round(3).to_string())
    for name in ("width", "scattering"):
        limits = table[table[f"{name}_is_limit"].eq(True)]
        held = limits[f"true_{name}_ms"] <= limits[f"{name}_ms"]
        print(f"{name} limits that hold: {held.mean():.1%} of {len(limits)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--clean", action="store_true", help="white noise, and nothing that the model lacks")
    arguments = parser.parse_args()
    report(run(arguments.count, arguments.seed, arguments.clean))
