"""The fit on real bursts, against the published fits, DMs and slopes.

python benchmarks/fit_real.py DATA   (the folder of real bursts and catalogues)

In each folder the files at even places in sorted order guided development, and the others are held out.
"""

import argparse
from pathlib import Path

import pandas as pd

import frbtriage
from frbtriage.measure import FitError, measure
from frbtriage.prepare import prepare

FOLDERS = ("arecibo_frb20121102a", "chime_edge_cases", "dsa_and_chime")
CHIME_SAMPLE_MS = 0.98304
REPEATER_DM = 348.82


def fits(folder: Path, labels: Path, dm: float | None = None) -> pd.DataFrame:
    """One row a burst: the published values, ours under `our_`, and its `split`."""
    ours = {}
    for path in sorted(folder.glob("*.npz")):
        try:
            ours[path.stem] = measure(prepare(frbtriage.read(path)), dm=dm).columns()
        except FitError:
            ours[path.stem] = {"n_components": 0}
    table = pd.DataFrame(ours).T.add_prefix("our_").astype(float).join(pd.read_csv(labels, index_col="name"))
    burst = pd.factorize(table.index.str.removesuffix("_CHIME").str.removesuffix("_DSA110"))[0]
    return table.assign(split=[("development", "held out")[place % 2] for place in burst])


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


def main(data: Path) -> None:
    tables = {name: fits(data / "real" / name, data / "real" / name / "labels.csv") for name in FOLDERS}
    tables["chime_waterfalls"] = fits(data / "chime_waterfalls", data / "labels" / "chime_waterfalls.csv", REPEATER_DM)
    for name, table in (tables | {"all": pd.concat(tables.values(), ignore_index=True)}).items():
        report_counts(name, table)
    report_chime(tables["chime_waterfalls"].dropna(subset="width_ms"))
    slopes = fits(data / "real" / "arecibo_4ghz", data / "real" / "arecibo_4ghz" / "labels.csv")
    slopes["ours_over_published"] = slopes.our_slope_ms_per_mhz * slopes.slope_mhz_per_ms
    slopes["error"] = slopes.our_slope_ms_per_mhz_err * -slopes.slope_mhz_per_ms
    print(slopes[["split", "our_n_components", "ours_over_published", "error"]].round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
