"""The share of odd bursts that score above 0.95 in anomaly, beside the baseline of low classifier confidence.

python benchmarks/anomaly_detection.py [--model DIR] [--each 100] [--ordinary 2000]

A burst that is called `none` gets no anomaly, so it counts as missed. Develop with `--seed 1 --no-unseen`, so that the
unseen kinds stay a fair test. real_bursts.py has the false alarms on real data.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import unseen_oddities

import frbtriage
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.simulate.oddities import KINDS, PLAIN_KINDS, draw_oddity
from frbtriage.training.reference import ORDINARY

MIN_SNR = 30


def scored(model: Path | None, waterfall: frbtriage.Waterfall) -> dict:
    result = frbtriage.classify(waterfall, model=model)
    doubt = 1 - result.prediction.probabilities.max()
    return {"anomaly": result.anomaly or 0, "low confidence": doubt, "called none": result.type == "none"}


def ordinary_burst(model: Path | None, seed: int, number: int) -> dict:
    drawn = ORDINARY.draw(seed, number)
    return scored(model, drawn.waterfall) | {"snr": drawn.snr, "effects": " ".join(drawn.effects)}


def odd_burst(model: Path | None, seed: int, case: tuple[int, str]) -> dict:
    """S/N runs from 30 to 200, with half of the bursts below 48."""
    rng, kind = np.random.default_rng([seed, case[0]]), case[1]
    snr = MIN_SNR * (200 / MIN_SNR) ** rng.random() ** 2
    waterfall = draw_oddity(rng, kind, snr).waterfall if kind in KINDS else unseen_oddities.draw_unseen(rng, kind, snr)
    return scored(model, waterfall) | {"kind": kind}


def main(model: Path | None, each: int, count: int, seed: int, unseen: bool, jobs: int | None) -> None:
    kinds = np.repeat(KINDS + unseen_oddities.KINDS * unseen, each).tolist()
    ordinary = pd.DataFrame(ordered_map(partial(ordinary_burst, model, seed), range(count), jobs=jobs))
    odd = pd.DataFrame(ordered_map(partial(odd_burst, model, seed), list(enumerate(kinds)), jobs=jobs))
    doubtful = ordinary["low confidence"][ordinary.snr >= MIN_SNR].quantile(0.95)
    caught = odd[["called none"]].assign(anomaly=odd.anomaly > 0.95, low_confidence=odd["low confidence"] > doubtful)
    table, known, plain = caught.groupby(odd.kind, sort=False).mean(), odd.kind.isin(KINDS), odd.kind.isin(PLAIN_KINDS)
    groups = {"DEVELOPMENT KINDS": known, "UNSEEN KINDS": ~known, "ALL": known | ~known, "ALL BUT PLAIN ONES": ~plain}
    for name, chosen in groups.items():
        table.loc[name] = caught[chosen].mean()
    print(f"Caught, of {each} a kind. Low confidence is held to 5% of the ordinary bursts of S/N >= {MIN_SNR}.")
    print(table.round(3).to_string())

    print("\nOrdinary simulations above 0.95")
    groups = {"all": ordinary.snr > 0, "S/N < 30": ordinary.snr < 30, "S/N > 100": ordinary.snr > 100}
    effects = ("scintillation", "rfi", "reshaped", "undershoot", "neighbour")
    for name, chosen in (groups | {effect: ordinary.effects.str.contains(effect) for effect in effects}).items():
        print(f"  {name}: {(ordinary.anomaly[chosen] > 0.95).mean():.1%} of {chosen.sum()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--each", type=int, default=100, help="odd bursts of each kind")
    parser.add_argument("--ordinary", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--unseen", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--jobs", type=int)
    main(*vars(parser.parse_args()).values())
