"""The fit on real CHIME/FRB waterfalls, against Catalog 2's own fits.

python benchmarks/fit_real.py DATA   (a folder with chime_waterfalls/*.npz and labels/chime_waterfalls.csv)
"""

import argparse
from pathlib import Path

import pandas as pd

import frbtriage
from frbtriage.core.telescope import chime
from frbtriage.measure import FitError, measure
from frbtriage.prepare import prepare


def compare(data: Path) -> pd.DataFrame:
    """One row a burst that has a published fit, with our values under `our_`."""
    published = pd.read_csv(data / "labels" / "chime_waterfalls.csv", index_col="name").dropna(subset="width_ms")
    ours = {}
    for name in published.index:
        try:
            ours[name] = measure(prepare(frbtriage.read(data / "chime_waterfalls" / f"{name}.npz"))).columns()
        except FitError:
            ours[name] = {}
    table = published.join(pd.DataFrame(ours).T.add_prefix("our_").astype(float))
    misses = [(table[f"our_{edge}_freq_mhz"] - table[f"{edge}_freq_mhz"]).abs() for edge in ("low", "high")]
    return table.assign(
        edges=(misses[0] <= 50) & (misses[1] <= 50),
        width=(table.our_width_ms / table.width_ms).between(1 / 1.5, 1.5),
        count=table.our_n_components == table.n_components,
    )


def main(data: Path) -> None:
    table, sample_ms = compare(data), 1e3 * chime().dt_s
    for sets in (["random", "multi"], ["repeater"]):
        chosen = table[table.set.isin(sets)]
        single = chosen[chosen.n_components == 1]
        print(" and ".join(sets))
        for name, hits in {
            "both band edges within 50 MHz": chosen.edges,
            "same number of components": chosen["count"],
            "width within 1.5 times, single, FWHM of one sample or more": single.width[
                2.355 * single.width_ms >= sample_ms
            ],
            "width within 1.5 times, every single burst": single.width,
        }.items():
            print(f"  {name}: {hits.sum()} of {len(hits)} ({hits.mean():.0%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
