"""What the priors, the masks and the preparation each give: small models of equal budget, with one taken away.

python benchmarks/ablation.py MODELS [--data ../shared/data] [--count 16000] [--epochs 6]

Every model learns types I to V on CHIME's band. Those that the folder MODELS lacks are trained first.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from head_to_head import FIVE, TEST_SEED, held_out_sets, print_table, summary

from frbtriage import Waterfall
from frbtriage.core.telescope import chime
from frbtriage.evaluation.answers import Answer
from frbtriage.evaluation.cases import simulated_cases
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.designs import DESIGNS
from frbtriage.morphology.gaps import fill_gaps
from frbtriage.prepare import Prepared, prepare
from frbtriage.simulate import Recipe, Simulation, observe
from frbtriage.simulate.survey import observe_burst, place_in_window
from frbtriage.training.examples import Example
from frbtriage.training.run import train
from frbtriage.training.settings import SURVEY_MIX, usual_settings

SURVEY = Recipe("survey", chime(), tuple(name for name in SURVEY_MIX if name in FIVE))
PAPER = Recipe("paper", types=FIVE)


def survey_burst(number: int) -> Simulation:
    return SURVEY.draw(0, number, stream=1)


def paper_burst(number: int) -> Simulation:
    return PAPER.draw(0, number, stream=1)


def paper_burst_observed(number: int) -> Simulation:
    """The paper's shapes, types and S/N levels, in our windows, masks and interference."""
    drawn, rng, freq_mhz = paper_burst(number), np.random.default_rng(number), chime().freq_mhz(256)
    burst, n_samples = place_in_window(rng, drawn.burst, freq_mhz, chime().dt_s)
    return replace(drawn, waterfall=observe_burst(rng, burst, drawn.snr, chime(), freq_mhz, n_samples).waterfall)


def unmasked_burst(number: int) -> Simulation:
    with mock.patch.object(observe, "draw_mask", lambda rng, telescope, freq_mhz, share: np.zeros(len(freq_mhz), bool)):
        return survey_burst(number)


def prepare_filled(waterfall: Waterfall) -> Prepared:
    data = np.where(np.isnan(waterfall.data).any(axis=1, keepdims=True), np.nan, waterfall.data)
    data = fill_gaps(data - np.median(data, axis=1, keepdims=True), np.random.default_rng(0))
    return prepare(replace(waterfall, data=data))


def prepare_plainly(waterfall: Waterfall) -> Prepared:
    return replace(prepare(waterfall, refine_dm=False), scale=1)


@dataclass(frozen=True)
class Variant:
    description: str
    draw: Callable[[int], Simulation] = survey_burst
    prepare: Callable[[Waterfall], Prepared] = prepare
    architecture: str = "default"


VARIANTS = {
    "all": Variant("All our changes"),
    "priors": Variant("The paper's priors in place of ours", draw=paper_burst_observed),
    "masks": Variant("No masks in training; gaps filled in use", draw=unmasked_burst, prepare=prepare_filled),
    "scale": Variant("No DM refinement or time scale", prepare=prepare_plainly),
    "preparation": Variant("The paper's preparation and network in place of ours", architecture="multiclass"),
    "none": Variant("None of our changes", draw=paper_burst, architecture="multiclass"),
}


def example(variant: Variant, shape: tuple[int, ...], number: int) -> Example:
    drawn = variant.draw(number)
    inputs = DESIGNS[variant.architecture].encode(drawn.waterfall, variant.prepare(drawn.waterfall), shape)
    return Example(inputs, drawn.chances, drawn.narrow_chance, np.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--count", type=int, default=16000)
    parser.add_argument("--epochs", type=int, default=6)
    options = parser.parse_args()
    for name, variant in VARIANTS.items():
        if not (options.models / name).exists():
            settings = usual_settings(
                variant.architecture, SURVEY, count=options.count, epochs=options.epochs, odd_share=0
            )
            train(settings, options.models / name, jobs=1, make=partial(example, variant, settings.input_shape))

    sets = held_out_sets(options.data, 0) | {"survey": simulated_cases(SURVEY, 1550, TEST_SEED)}
    bursts = {kind: [(case.name, case.load()) for case in sets[kind]] for kind in ("survey", "twins", "real")}
    rows = []
    for name, variant in VARIANTS.items():
        model, answers = load_classifier(options.models / name), defaultdict(list)
        for kind, named in bursts.items():
            for burst_name, burst in named:
                prediction = model.predict(burst.waterfall, variant.prepare(burst.waterfall))
                answers[kind].append(Answer(burst_name, burst.label, 0, prediction))
        rows.append({"Model": variant.description} | {f"{k} ({len(v)})": summary(v) for k, v in answers.items()})
    print("Accuracy (95% interval) / balanced accuracy.\n")
    print_table(rows)


if __name__ == "__main__":
    main()
