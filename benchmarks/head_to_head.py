"""The paper's two designs and the default model on the same paper simulations, twins and real waterfalls.

python benchmarks/head_to_head.py MODELS [--data ../shared/data] [--count 4000]

Models that the folder MODELS lacks are trained first, which takes about half an hour on one core.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.evaluation.answers import Answer
from frbtriage.evaluation.cases import Case, file_cases, simulated_cases, twin_cases
from frbtriage.evaluation.pairs import contests, votes_of
from frbtriage.evaluation.scores import score
from frbtriage.morphology.card import Card
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.labels import read_labels, split_in_two
from frbtriage.morphology.pairwise import pair_name
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe

FIVE = ("I", "II", "III", "IV", "V")
TEST_SEED = 2025
TRAINING = {
    "pairwise": "--architecture pairwise --time-series",
    "multiclass": "--architecture multiclass",
    "multiclass-256": "--architecture multiclass --input-size 256 --count 3000 --epochs 3",
    "default-paper": "--recipe paper --count 60000 --epochs 8",
}


def held_out_sets(data: Path, count: int) -> dict[str, list[Case]]:
    """Fresh simulations, twins of the labelled bursts that no boundary was fitted to, and real waterfalls."""
    _, held_out = split_in_two(read_labels(data / "labels" / "catalog1_development.csv"))
    real = pd.read_csv(data / "labels" / "chime_waterfalls.csv").query("set != 'repeater' and type_by_rule.notna()")
    files = [data / "chime_waterfalls" / f"{name}.npz" for name in real["name"]]
    return {
        "paper": simulated_cases(Recipe("paper", types=FIVE), count, TEST_SEED),
        "twins": twin_cases(data / "catalogs" / "chimefrbcat1.csv", held_out, 5, 0),
        "real": file_cases(files, data / "labels" / "chime_waterfalls.csv"),
    }


def summary(answers: list[Answer]) -> str:
    """Accuracy with its 95% interval, then balanced accuracy."""
    probabilities = np.array([one.prediction.probabilities for one in answers])
    metrics = score([one.label for one in answers], probabilities, [one.name for one in answers]).metrics
    plain = metrics["accuracy"]
    return f"{plain.value:.3f} ({plain.low:.3f} to {plain.high:.3f}) / {metrics['balanced_accuracy'].value:.2f}"


def print_table(rows: Iterable[dict[str, object]]) -> None:
    rows = list(rows)
    for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def run_command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "frbtriage", *map(str, words), "--jobs", "1"], check=True)


def budget(card: Card) -> str:
    epochs = sorted(len(history) for history in card.histories.values())
    span = f"{epochs[0]}" if epochs[0] == epochs[-1] else f"{epochs[0]} to {epochs[-1]}"
    return f"{card.training['settings']['count']:,} bursts, {span} epochs"


def small_drift(drawn) -> bool:
    """Whether the components' mean frequencies lie within 20 MHz, and their spectra are 40 to 120 MHz wide (FWHM)."""
    freq_mhz = drawn.waterfall.freq_mhz
    spectra = drawn.burst.spectra(freq_mhz)
    widths = (spectra > spectra.max(axis=1, keepdims=True) / 2).sum(axis=1) * (freq_mhz[1] - freq_mhz[0])
    return np.ptp(spectra @ freq_mhz / spectra.sum(axis=1)) < 20 and bool(np.all((widths > 40) & (widths < 120)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--count", type=int, default=4000)
    options = parser.parse_args()
    for name, arguments in TRAINING.items():
        if not (options.models / name).exists():
            run_command("train", "-o", options.models / name, *arguments.split())
    models = {name: load_classifier(options.models / name) for name in TRAINING} | {"shipped": load_classifier()}

    sets, answers, times = held_out_sets(options.data, options.count), defaultdict(list), defaultdict(list)
    for kind, cases in sets.items():
        for case in cases:
            burst = case.load()
            began = time.process_time()
            prepared = prepare(burst.waterfall)
            preparing = time.process_time() - began
            for name, model in models.items():
                began = time.process_time()
                inputs = model.encode(burst.waterfall, prepared)[None]
                encoded = time.process_time()
                prediction = model.run(inputs, snr=prepared.snr)[0]
                ended = time.process_time()
                times[name, kind].append((ended - encoded, ended - began + preparing))
                answers[name, kind].append(Answer(case.name, burst.label, prepared.snr, prediction))

    print("Accuracy (95% interval) / balanced accuracy. Median CPU times on the real waterfalls.\n")
    print_table(
        {"Model": name, "Input": " x ".join(map(str, model.card.input_shape)), "Training": budget(model.card)}
        | {"Parameters": f"{model.card.parameters:,}"}
        | {f"{kind} ({len(cases)})": summary(answers[name, kind]) for kind, cases in sets.items()}
        | {"Network / all (ms)": "{:.2f} / {:.1f}".format(*1e3 * np.median(times[name, "real"], axis=0))}
        for name, model in models.items()
    )

    labels = np.array([one.label for one in answers["shipped", "paper"]])
    pairs = {
        name: contests(votes_of(answers[name, "paper"], models[name].card.classes), labels)
        for name in ("pairwise", "multiclass", "default-paper")
    }
    print("Accuracy for each pair, on the paper simulations.\n")
    print_table({"Model": name} | {pair_name(one.pair): f"{one.accuracy:.3f}" for one in pairs[name]} for name in pairs)

    unshifted = np.array(FIVE)[votes_of(answers["pairwise", "paper"], FIVE).confidence.sum(axis=2).argmax(axis=1)]
    print(f"The pairwise vote with every threshold at 0.5: {np.mean(unshifted == labels):.3f}\n")

    recipe = Recipe("paper", types=FIVE)
    alike = np.array([small_drift(recipe.draw(TEST_SEED, n)) for n in np.flatnonzero(np.isin(labels, FIVE[3:]))])
    of_five = pairs["pairwise"][-1].positive
    print(f"Narrow and hardly drifting: {alike[~of_five].mean():.1%} of IV and {alike[of_five].mean():.1%} of V.\n")
    right = {name: (found[-1].confidence > found[-1].threshold) == of_five for name, found in pairs.items()}
    print_table(
        {"Model": name, "Those": f"{hits[alike].mean():.3f}", "The others": f"{hits[~alike].mean():.3f}"}
        for name, hits in right.items()
    )


if __name__ == "__main__":
    main()
