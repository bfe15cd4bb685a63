"""The share of odd bursts caught at 5% false alarms, beside the baseline of low classifier confidence.

python benchmarks/anomaly_detection.py [DATA] [--each 100] [--ordinary 4000]

DATA is a folder with chime_waterfalls/*.npz and labels/chime_waterfalls.csv. A burst that is called `none` gets no
anomaly, so it counts as missed. Develop with `--seed 1 --no-unseen`, so that the unseen kinds stay a fair test.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import unseen_oddities

import frbtriage
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.simulate.oddities import KINDS, draw_oddity
from frbtriage.training.reference import ORDINARY
from frbtriage.triage.anomaly import Reference
from frbtriage.triage.anomaly.reference import Observation

MIN_SNR = 30
SCORES = ["anomaly", "without the shape network", "low confidence"]


def scored(waterfall: frbtriage.Waterfall) -> dict:
    result, reference = frbtriage.classify(waterfall), Reference.load()
    scores = [0.0, 0.0, 1 - result.prediction.probabilities.max()]
    if result.type != "none":
        evidence = reference.evidence(Observation.of(result.prepared, result.prediction.embedding, result.measurement))
        scores[:2] = result.anomaly, np.delete(evidence, reference.names.index("novelty")).sum()
    return dict(zip(SCORES, scores, strict=True)) | {"called none": result.type == "none"}


def ordinary_burst(case: tuple[int, int]) -> dict:
    drawn = ORDINARY.draw(*case)
    return scored(drawn.waterfall) | {"snr": drawn.snr, "effects": " ".join(drawn.effects)}


def odd_burst(case: tuple[int, int, str]) -> dict:
    """S/N runs from 30 to 200, with half of the bursts below 48."""
    rng, kind = np.random.default_rng(case[:2]), case[2]
    snr = MIN_SNR * (200 / MIN_SNR) ** rng.random() ** 2
    waterfall = draw_oddity(rng, kind, snr).waterfall if kind in KINDS else unseen_oddities.draw_unseen(rng, kind, snr)
    return scored(waterfall) | {"kind": kind}


def main(data: Path | None, each: int, count: int, seed: int, unseen: bool) -> None:
    if not Reference.load().network:
        print("The shipped reference was made with other weights: the embedding is not in use.")
    kinds = np.repeat(KINDS + unseen_oddities.KINDS * unseen, each).tolist()
    ordinary = pd.DataFrame(ordered_map(ordinary_burst, [(seed, number) for number in range(count)]))
    odd = pd.DataFrame(ordered_map(odd_burst, [(seed, number, kind) for number, kind in enumerate(kinds)]))
    bright = ordinary[ordinary.snr >= MIN_SNR]
    thresholds = bright[SCORES].quantile(0.95)
    caught = (odd[SCORES] > thresholds).assign(**{"above 0.95": odd.anomaly > 0.95, "called none": odd["called none"]})
    table, known = caught.groupby(odd.kind, sort=False).mean(), odd.kind.isin(KINDS)
    table.loc["DEVELOPMENT KINDS"], table.loc["UNSEEN KINDS"] = caught[known].mean(), caught[~known].mean()
    table.loc["ALL"] = caught.mean()
    print(
        f"Caught, {each} a kind; 5% of {len(bright)} ordinary bursts of S/N >= {MIN_SNR} pass {thresholds.anomaly:.3f}"
    )
    print(table.round(3).to_string())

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
    parser.add_argument("--ordinary", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--unseen", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.each, arguments.ordinary, arguments.seed, arguments.unseen)
