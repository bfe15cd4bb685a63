"""The share of odd bursts caught at 5% false alarms, beside the baseline of low classifier confidence.

python benchmarks/anomaly_detection.py [DATA] [--each 100] [--ordinary 1500]

DATA is a folder with chime_waterfalls/*.npz and labels/chime_waterfalls.csv. A burst that the network calls `none` gets
no anomaly, so it counts as missed.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import frbtriage
from frbtriage.simulate.oddities import HELD_OUT, KINDS, draw_oddity
from frbtriage.triage.anomaly import Reference
from frbtriage.triage.anomaly.build import ORDINARY
from frbtriage.triage.anomaly.reference import Observation

MIN_SNR = 30
SCORES = ["anomaly", "without embedding", "low confidence"]


def scored(waterfall: frbtriage.Waterfall) -> dict:
    result, reference = frbtriage.classify(waterfall), Reference.load()
    row = {"low confidence": 1 - result.prediction.probabilities.max(), "called none": result.type == "none"}
    if row["called none"]:
        return row | {"anomaly": 0.0, "without embedding": 0.0}
    burst = Observation.of(result.prepared, result.prediction.embedding, result.measurement)
    return row | {
        "anomaly": reference.judge(burst).anomaly,
        "without embedding": reference.judge(replace(burst, embedding=None)).anomaly,
    }


def ordinary_bursts(count: int, seed: int) -> pd.DataFrame:
    drawn = (ORDINARY.draw(seed, number) for number in range(count))
    return pd.DataFrame(scored(one.waterfall) | {"snr": one.snr, "effects": " ".join(one.effects)} for one in drawn)


def odd_bursts(each: int, seed: int) -> pd.DataFrame:
    """S/N runs from 30 to 200, with half of the bursts below 48."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        scored(draw_oddity(rng, kind, MIN_SNR * (200 / MIN_SNR) ** rng.random() ** 2).waterfall) | {"kind": kind}
        for kind in KINDS
        for _ in range(each)
    )


def main(data: Path | None, each: int, count: int, seed: int) -> None:
    if not Reference.load().network:
        print("The shipped reference was made with other weights: the embedding is not in use.")
    ordinary, odd = ordinary_bursts(count, seed), odd_bursts(each, seed)
    bright = ordinary[ordinary.snr >= MIN_SNR]
    thresholds = bright[SCORES].quantile(0.95)
    caught = (odd[SCORES] > thresholds).assign(**{"above 0.95": odd.anomaly > 0.95, "called none": odd["called none"]})
    table = caught.groupby(odd.kind, sort=False).mean()
    held_out = odd.kind.isin(HELD_OUT)
    table.loc["DEVELOPMENT KINDS"], table.loc["HELD-OUT KINDS"] = caught[~held_out].mean(), caught[held_out].mean()
    table.loc["ALL"] = caught.mean()
    print(
        f"Caught, {each} a kind; 5% of {len(bright)} ordinary bursts of S/N >= {MIN_SNR} pass {thresholds.anomaly:.3f}"
    )
    print(table.round(2).to_string())

    print("\nOrdinary simulations above 0.95")
    groups = {"all": ordinary.snr > 0, "S/N < 30": ordinary.snr < 30, "S/N > 100": ordinary.snr > 100}
    groups |= {effect: ordinary.effects.str.contains(effect) for effect in ("scintillation", "masks", "rfi")}
    for name, chosen in groups.items():
        print(f"  {name}: {(ordinary.anomaly[chosen] > 0.95).mean():.1%} of {chosen.sum()}")
    if data is not None:
        print("Real waterfalls above 0.95")
        for name, names in pd.read_csv(data / "labels" / "chime_waterfalls.csv").groupby("set")["name"]:
            real = pd.DataFrame(scored(frbtriage.read(data / "chime_waterfalls" / f"{one}.npz")) for one in names)
            print(f"  {name}: {(real.anomaly > 0.95).sum()} of {len(real)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--each", type=int, default=100, help="odd bursts of each kind")
    parser.add_argument("--ordinary", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    main(arguments.data, arguments.each, arguments.ordinary, arguments.seed)
