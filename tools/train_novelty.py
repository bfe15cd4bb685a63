"""Train the network that tells ordinary bursts and interference from emission of random shape.

python tools/train_novelty.py WORK [--count 360000] [--epochs 9] [--jobs N]

WORK keeps the examples (3 GB) and a checkpoint, so an interrupted run goes on. The network starts from the shipped
classifier, whose last output becomes the class of the random shapes. Afterwards, rebuild the shipped anomaly reference.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from frbtriage.morphology.card import SHIPPED_MODEL
from frbtriage.morphology.inputs import INPUT_SIZE, encode
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe
from frbtriage.simulate.random_shapes import draw_random_shape
from frbtriage.simulate.sky import draw_snr
from frbtriage.training.designs import new_network
from frbtriage.training.examples import Example, Examples
from frbtriage.training.export import write_onnx
from frbtriage.training.loop import fit
from frbtriage.training.reference import ORDINARY
from frbtriage.training.settings import Settings
from frbtriage.triage.anomaly.novelty import NETWORK

STREAM = 50  # neither a test set's, the classifier's nor the reference's
SOURCES = (ORDINARY, None) * 4 + (ORDINARY, Recipe(types=("none",)))
N_VALIDATION = 5000


def example(number: int) -> Example:
    """Mostly bright ones, since a faint shape cannot be told from a faint burst, nor faint interference from noise."""
    rng, recipe = np.random.default_rng([STREAM, number]), SOURCES[number % len(SOURCES)]
    while True:
        if recipe is None:
            waterfall, chances = draw_random_shape(rng, draw_snr(rng, multi=True)), np.zeros(len(TYPES))
        else:
            drawn = recipe.draw(0, int(rng.integers(2**40)), stream=STREAM)
            waterfall, chances = drawn.waterfall, drawn.chances
            if 0 < drawn.snr < 22 and rng.random() < 0.7:
                continue
        try:
            prepared = prepare(waterfall)
        except InputError:
            continue
        if prepared.snr > 9 or not chances[-1]:
            return encode(prepared), chances, np.nan


def objective(logits: torch.Tensor, records: np.ndarray) -> tuple[torch.Tensor, float]:
    """Which ordinary type a burst has matters less than whether it has one."""
    chances = torch.tensor(records["chances"].copy(), device=logits.device)
    chances = torch.column_stack([chances, 1 - chances.sum(dim=1)]).clamp(min=0)
    coarse = torch.column_stack([logits[:, :-2].logsumexp(dim=1), logits[:, -2:]])
    wanted = torch.column_stack([chances[:, :-2].sum(dim=1), chances[:, -2:]])
    loss = functional.cross_entropy(coarse, wanted) + 0.2 * functional.cross_entropy(logits, chances)
    return loss, (coarse.argmax(dim=1) == wanted.argmax(dim=1)).float().mean().item()


def main(work: Path, count: int, epochs: int, jobs: int | None) -> None:
    work.mkdir(parents=True, exist_ok=True)
    examples = Examples(work / "examples.bin", (INPUT_SIZE,))
    examples.fill(example, count, jobs=jobs)
    if jobs is not None:
        torch.set_num_threads(jobs)
    torch.set_flush_denormal(True)
    settings = Settings(epochs=epochs, start_from=SHIPPED_MODEL)
    network = new_network(settings)
    validation, training = np.split(np.arange(count), [N_VALIDATION])
    fit(network, objective, examples, training, validation, settings, work / "checkpoint.pt")
    write_onnx(network, (INPUT_SIZE,), NETWORK)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=360_000)
    parser.add_argument("--epochs", type=int, default=9)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    main(arguments.work, arguments.count, arguments.epochs, arguments.jobs)
