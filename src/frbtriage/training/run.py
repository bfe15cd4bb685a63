"""A whole training run: simulate, fit, calibrate, export."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from frbtriage.evaluation.cases import Case
from frbtriage.morphology.card import Card
from frbtriage.plumbing.folders import check_folder_name, whole_folder
from frbtriage.plumbing.output import refuse_overwrite
from frbtriage.training.dataset import build_dataset
from frbtriage.training.designs import calibrate, new_network, train_network
from frbtriage.training.examples import Example
from frbtriage.training.export import export
from frbtriage.training.paper_networks import SideBySide
from frbtriage.training.settings import Settings
from frbtriage.training.workspace import fingerprint, workspace


def train(
    settings: Settings,
    folder: Path,
    *,
    labelled: Sequence[Case] = (),
    inputs: Sequence[Path] = (),
    jobs: int | None = None,
    command: str = "",
    make: Callable[[int], Example] | None = None,
) -> Card:
    """Train a model into `folder`. An interrupted run goes on where it stopped when called in the same way.

    Args:
        labelled: Bursts to mix in with the simulated ones.
        inputs: The files behind `labelled`. If one has changed, the run starts afresh.
        command: What the card should give as the way to repeat the run.
        make: Gives an example from its number, in place of the recipe.
    """
    check_folder_name(folder)
    inputs = [*inputs, *settings.noise, *filter(None, [settings.start_from])]
    refuse_overwrite(folder, inputs)
    if settings.start_from is not None:
        new_network(settings)  # damaged weights should fail now, and not after the simulation
    if jobs is not None:
        torch.set_num_threads(jobs)

    outside = [path for path in inputs if not folder.resolve().is_relative_to(path.resolve())]
    with workspace(folder, fingerprint((settings, [case.name for case in labelled]), outside)) as work:
        began = time.perf_counter()
        dataset = build_dataset(settings, work, labelled, jobs=jobs, make=make)
        simulated = time.perf_counter()
        pairwise, networks, histories = settings.architecture == "pairwise", [], {}
        for name in settings.networks:
            title = f"{name}: epoch" if pairwise else "Epoch"
            network, histories[name] = train_network(settings, name, dataset, work / f"{name}.pt", title)
            networks.append(network)
        network = SideBySide(networks) if pairwise else networks[0]
        temperature, thresholds = calibrate(settings, network, dataset)
        record = {
            "settings": json.loads(json.dumps(asdict(settings), default=lambda path: path.name)),
            "labelled": {"used": dataset.labelled.used, "failed": len(dataset.labelled.failures)},
            "simulation_s": round(simulated - began, 1),
            "training_s": round(time.perf_counter() - simulated, 1),
            "history": histories if pairwise else histories[settings.architecture],
        }
        card = Card(
            architecture=settings.architecture,
            classes=settings.recipe.classes,
            input_shape=settings.input_shape,
            temperature=temperature,
            thresholds=thresholds,
            command=command,
            seed=settings.seed,
            parameters=sum(values.numel() for values in network.parameters()),
            training=record,
        )
        with whole_folder(folder, "model", inputs=inputs) as scratch:
            export(network, card, scratch)
    return card
