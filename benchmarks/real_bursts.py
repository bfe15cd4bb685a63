"""What `classify` answers on real bursts, real RFI and real noise that played no part in training.

python benchmarks/real_bursts.py DATA [--model DIR] [--development] [--no-fit] [--only NAME ...] [--misses]

`--development` scores the other half, which is the one to look at while changing anything.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from real_sets import CHIME, PUBLISHED, TRIGGERS, bursts_in

import frbtriage
from frbtriage.evaluation.answers import answer
from frbtriage.evaluation.cases import twin_cases
from frbtriage.morphology.labels import read_labels, split_in_two

Line = tuple[str, pd.Series]  # what is counted, and whether it holds for each case
COLUMNS = ("type", "p_none", "n_components", "anomaly", "snr", "width_ms", "reason")


def classified(args: argparse.Namespace, bursts: list, names: list[str]) -> pd.DataFrame:
    results = map(partial(frbtriage.classify, model=args.model, fit=args.fit), bursts)
    table = pd.DataFrame([{column: result[column] for column in COLUMNS} for result in results], names)
    return table.astype({"anomaly": float, "n_components": float, "width_ms": float})


def with_answers(args: argparse.Namespace, *folders: str) -> pd.DataFrame:
    labels = pd.concat(bursts_in(args.data, name, development=args.development) for name in folders)
    labels = labels.set_index(labels["folder"] + "/" + labels["name"]).add_prefix("given_")
    return labels.join(classified(args, list(labels["given_path"]), list(labels.index)))


def published(args: argparse.Namespace) -> Iterator[Line]:
    table = with_answers(args, *PUBLISHED)
    found = table[table["type"] != "none"]
    multi, counted = found["type"].isin(["IV", "V"]), found["given_n_components"].notna()
    yield "Published bursts that are found", table["type"] != "none"
    yield "Single or multiple as published, of those found", (multi == (found["given_n_components"] > 1))[counted]
    if args.fit:
        fitted = found["n_components"].notna() & (found["type"] != "VI")
        yield "Type agrees with the row's own count", (multi == (found["n_components"] > 1))[fitted]
        ordinary = found[found["given_folder"] != "chime_edge_cases"]
        yield "Ordinary bursts at or under 0.95 in anomaly", ordinary["anomaly"] <= 0.95


def chime(args: argparse.Namespace) -> Iterator[Line]:
    table = with_answers(args, CHIME).dropna(subset="given_type_by_rule")
    yield "CHIME type by rule", table["type"] == table["given_type_by_rule"]
    yield "CHIME single or multiple", table["type"].isin(["IV", "V"]) == (table["given_n_components"] > 1)
    if args.fit:
        yield "CHIME bursts at or under 0.95 in anomaly", ~(table["anomaly"] > 0.95)


def triggers(args: argparse.Namespace) -> Iterator[Line]:
    table = with_answers(args, TRIGGERS)
    yield "Real RFI that is none", (table["type"] == "none")[table["given_label"] == "rfi"]
    yield "Real pulses that are kept", (table["type"] != "none")[table["given_label"] == "pulse"]


def _noises(args: argparse.Namespace, rng: np.random.Generator) -> Iterator[tuple[str, frbtriage.Waterfall]]:
    """Stretches without a burst. The ASKAP burst is at 2.03 s, and the Arecibo ones are in the middle."""
    arecibo = list(bursts_in(args.data, "arecibo_frb20121102a", development=args.development)["path"])
    for number in range(args.pulses // 3):
        for name, file, dm, times_s in (
            ("ASKAP", "askap_frb20180417a.fil", rng.uniform(50, 400), (0.3, 1.2) if number % 2 else (3.4, 5)),
            ("Parkes", "parkes_rfi_4bit.sf", rng.uniform(10, 60), (0.4, 1.2)),
        ):
            yield name, frbtriage.read(args.data / "telescopes" / file, dm=dm, time_s=rng.uniform(*times_s))
        whole = frbtriage.read(arecibo[number % len(arecibo)])
        yield "Arecibo", frbtriage.Waterfall(whole.data[:, :340], whole.freq_mhz, whole.dt_s)


def pulses(args: argparse.Namespace) -> Iterator[Line]:
    """Broadband Gaussians of S/N 15 to 60 and a sigma of 1 to 6 samples, drawn here and not by the simulator."""
    rng, bursts, names, widths_ms = np.random.default_rng(int(args.development)), [], [], []
    for name, noise in _noises(args, rng):
        data, sigma = noise.data, np.exp(rng.uniform(0, np.log(6)))
        level = 1.48 * np.median(np.abs(np.diff(data[:, 5:-5])), axis=1, keepdims=True) / 2**0.5
        level = np.where(level > 0, level, np.ma.masked_invalid(data).std(axis=1, keepdims=True).filled(0))
        middle = data.shape[1] / 2 if noise.expected_s is None else (noise.expected_s - noise.start_s) / noise.dt_s
        profile = np.exp(-0.5 * ((np.arange(data.shape[1]) - middle) / sigma) ** 2)
        gain = 15 * 4 ** rng.random() / np.sqrt(np.count_nonzero(level) * profile @ profile)
        bursts.append(frbtriage.Waterfall(data + gain * level * profile, noise.freq_mhz, noise.dt_s, dm=noise.dm))
        names.append(f"{name}/{len(names)}")
        widths_ms.append(1e3 * sigma * noise.dt_s)
    table = classified(args, bursts, names)
    yield "Plain pulses in real noise: I or II", table["type"].isin(["I", "II"])
    if args.fit:
        yield "The same: width within 1.5 times", np.abs(np.log(table["width_ms"] / widths_ms)) < np.log(1.5)
        yield "The same: at or under 0.95 in anomaly", ~(table["anomaly"] > 0.95)


def twins(args: argparse.Namespace) -> Iterator[Line]:
    labels = split_in_two(read_labels(args.data / "labels" / "catalog1_development.csv"))[not args.development]
    cases = twin_cases(args.data / "catalogs" / "chimefrbcat1.csv", labels, draws=5, seed=0)
    answers = answer(cases, args.model, fit=args.fit, jobs=1).answered
    yield "Twins (not real data)", pd.Series([one.label == one.prediction.type for one in answers]).add_prefix("twins/")


PARTS = {part.__name__: part for part in (published, chime, triggers, pulses, twins)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--fit", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--pulses", type=int, default=150, help="plain pulses to put into real noise")
    parser.add_argument("--misses", action="store_true", help="name the cases for which a line does not hold")
    arguments = parser.parse_args()
    for part in arguments.only:
        for title, holds in PARTS[part](arguments):
            groups = holds.groupby(holds.index.str.split("/").str[0])
            each = ", ".join(f"{name} {own.sum()}/{len(own)}" for name, own in groups) if len(groups) > 1 else ""
            print(f"{title:<50} {holds.mean():.2f}  {holds.sum():>3} of {len(holds):<4} {each}", flush=True)
            if arguments.misses and part != "twins":
                print("   ", *holds.index[~holds].str.split("/").str[1])
