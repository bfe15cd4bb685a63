"""A whole training run: simulate, fit, calibrate, export."""

import hashlib
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

from frbtriage.morphology.card import Card
from frbtriage.morphology.inputs import INPUT_SIZE
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES
from frbtriage.output import whole_folder
from frbtriage.training.compact import CompactNetwork
from frbtriage.training.examples import Examples
from frbtriage.training.export import export
from frbtriage.training.loop import fit, logits_of
from frbtriage.training.settings import Settings
from frbtriage.training.simulated import simulated_example


def _objective(classes: tuple[str, ...], logits: Tensor, records: np.ndarray) -> tuple[Tensor, float]:
    chances = torch.tensor(records["chances"][:, [TYPES.index(name) for name in classes]], device=logits.device)
    chances /= chances.sum(dim=1, keepdim=True)
    multi = chances[:, [name in MULTI_COMPONENT for name in classes]].sum(dim=1)
    narrow = torch.tensor(records["narrow"].copy(), device=logits.device)
    loss = functional.cross_entropy(logits[:, :-1], chances)
    loss = loss + 0.3 * functional.binary_cross_entropy_with_logits(logits[:, -1], narrow, weight=multi)
    return loss, (logits[:, :-1].argmax(dim=1) == chances.argmax(dim=1)).float().mean().item()


def train(
    settings: Settings, folder: Path, *, jobs: int | None = None, command: str = "", keep_work: bool = False
) -> Card:
    """Train a model into `folder`. An interrupted run goes on where it stopped when called with the same settings."""
    work = folder.resolve().with_name(
        f"{folder.resolve().name}.unfinished-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}"
    )
    work.mkdir(parents=True, exist_ok=True)
    examples = Examples(work / "examples.bin", (INPUT_SIZE,))
    examples.fill(partial(simulated_example, settings), settings.count, jobs=jobs)
    n_validation = max(int(settings.count * settings.validation_share), min(settings.count // 5, 500))
    validation, training = np.split(np.arange(settings.count), [n_validation])

    if jobs is not None:
        torch.set_num_threads(jobs)
    torch.set_flush_denormal(True)
    torch.manual_seed(settings.seed)
    classes = settings.recipe.classes
    network, objective = CompactNetwork(len(classes)), partial(_objective, classes)
    history = fit(network, objective, examples, training, validation, settings, work / "checkpoint.pt")

    logits, targets = logits_of(network, examples, validation)
    search = minimize_scalar(lambda value: objective(logits / value, targets)[0].item(), bounds=(0.3, 5))
    card = Card(
        architecture=settings.architecture,
        classes=classes,
        input_shape=examples.input_shape,
        temperature=round(float(search.x), 3),
        command=command,
        seed=settings.seed,
        parameters=sum(values.numel() for values in network.parameters()),
        training={"settings": asdict(settings), "history": history},
    )
    with whole_folder(folder) as scratch:
        export(network, card, scratch)
    if not keep_work:
        shutil.rmtree(work)
    return card
