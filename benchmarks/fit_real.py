"""The fit on real bursts, against the published fits, DMs and slopes.

python benchmarks/fit_real.py DATA [--development]   (the folder of real bursts and catalogues)

`--development` leaves out the bursts that `real_sets` holds out. All the slopes at 4 GHz guided development.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from real_sets import CHIME, bursts_in
from scipy.optimize import least_squares
from scipy.signal import correlate

import frbtriage
from frbtriage.measure import FitError, measure
from frbtriage.prepare import Prepared, prepare

FOLDERS = ("arecibo_frb20121102a", "chime_edge_cases", "dsa_and_chime")
CHIME_SAMPLE_MS = 0.98304
REPEATER_DM = 348.82


def fitted(path: Path, dm: float | None) -> dict:
    try:
        return measure(prepare(frbtriage.read(path)), dm=dm).columns()
    except FitError:
        return {"n_components": 0}


def fits(data: Path, name: str, splits: list[str]) -> pd.DataFrame:
    """One row a burst: the published values, ours under `our_`, and its `split`."""
    halves = [bursts_in(data, name, development=split == "development").assign(split=split) for split in splits]
    table = pd.concat(halves, ignore_index=True)
    ours = pd.DataFrame(fitted(path, REPEATER_DM if name == CHIME else None) for path in table.path)
    return table.join(ours.add_prefix("our_").astype(float))


def autocorrelation_slope(image: np.ndarray, prepared: Prepared) -> float:
    """The tilt in ms a MHz of a Gaussian fitted to the 2-D autocorrelation, after Chamma et al."""
    on, length = prepared.on, prepared.on.stop - prepared.on.start
    image = image[:, max(on.start - length // 2, 0) : on.stop + length // 2]
    found = correlate(image, image)
    channels, samples = np.indices(found.shape) - (np.array(image.shape) - 1)[:, None, None]
    signal = np.maximum(abs(channels), abs(samples)) > 1  # the noise lies at zero lag

    def misfit(values: np.ndarray) -> np.ndarray:
        height, bandwidth, width, tilt = values
        bell = np.exp(-0.5 * ((channels / bandwidth) ** 2 + ((samples - tilt * channels) / width) ** 2))
        return (height * bell - found)[signal]

    tilt = least_squares(misfit, [found[signal].max() / 2, len(image) / 4, length / 4, 0]).x[-1]
    return tilt * 1e3 * prepared.dt_s / (prepared.freq_mhz[1] - prepared.freq_mhz[0])


def report_slopes(folder: Path) -> None:
    """Ours is the slope within a component. An autocorrelation also takes in the drift from one part to the next."""
    rows = {}
    for burst in pd.read_csv(folder / "labels.csv").itertuples():
        waterfall = frbtriage.read(folder / f"{burst.name}.npz")
        values, as_given = measure(prepare(waterfall)).values, prepare(waterfall, refine_dm=False)
        slopes = {
            "ours": values["slope_ms_per_mhz"],
            "error": -values["slope_ms_per_mhz_err"],
            "autocorrelation of the data": autocorrelation_slope(as_given.data, as_given),
            "of our model": autocorrelation_slope(measure(as_given, fix_dm=True).model(as_given), as_given),
        }
        rows[burst.name] = {name: slope * burst.slope_mhz_per_ms for name, slope in slopes.items()}
        rows[burst.name]["components"] = values["n_components"]
    print("Slopes over the published ones\n", pd.DataFrame(rows).T.round(2).to_string())


def report(name: str, hits: pd.Series, table: pd.DataFrame) -> None:
    shares = (f"{split} {part.sum()} of {len(part)}" for split, part in hits.groupby(table.split))
    print(f"{name}: {'; '.join(shares)}")


def report_counts(name: str, table: pd.DataFrame) -> None:
    table = table.dropna(subset="n_components")
    alike = table.our_n_components.clip(upper=2) == table.n_components.clip(upper=2)
    report(f"{name}, single or multiple", alike, table)
    report(f"{name}, those published as multiple", alike[table.n_components > 1], table)
    report(f"{name}, same count", table.our_n_components == table.n_components, table)


def report_chime(table: pd.DataFrame) -> None:
    misses = [(table[f"our_{edge}_freq_mhz"] - table[f"{edge}_freq_mhz"]).abs() for edge in ("low", "high")]
    report("Catalog 2, both band edges within 50 MHz", (misses[0] <= 50) & (misses[1] <= 50), table)
    resolved = table[(table.n_components == 1) & (2.355 * table.width_ms >= CHIME_SAMPLE_MS)]
    near = (resolved.our_width_ms / resolved.width_ms).between(1 / 1.5, 1.5)
    report("Catalog 2, single bursts a sample wide or more, width within 1.5 times", near, table)
    repeater = table[table.set == "repeater"]
    for column in ("our_dm", "our_dm_structure"):
        sigmas = ((repeater[column] - REPEATER_DM).abs() / repeater[f"{column}_err"]).dropna()
        for limit in (1, 3):
            report(f"FRB 20180916B, {column} within {limit} sigma", sigmas < limit, table)
        print(f"  median {repeater[column].median():.2f}, median error {repeater[f'{column}_err'].median():.2f}")


def main(data: Path, development: bool) -> None:
    splits = ["development"] if development else ["development", "held out"]
    tables = {name: fits(data, name, splits) for name in (*FOLDERS, CHIME)}
    for name, table in (tables | {"all": pd.concat(tables.values(), ignore_index=True)}).items():
        report_counts(name, table)
    report_chime(tables[CHIME].dropna(subset="width_ms"))
    report_slopes(data / "real" / "arecibo_4ghz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    main(**vars(parser.parse_args()))
