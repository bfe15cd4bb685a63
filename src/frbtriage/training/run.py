"""A whole training run: simulate, fit the network, learn the decision, make the anomaly reference."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from frbtriage.evaluation.cases import Case
from frbtriage.morphology.card import Card
from frbtriage.plumbing.folders import check_folder_name, whole_folder
from frbtriage.plumbing.output import refuse_overwrite
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection
from frbtriage.training.dataset import build_dataset
from frbtriage.training.decision import fitted_examples, learn_decision
from frbtriage.training.examples import Example
from frbtriage.training.export import export
from frbtriage.training.reference import simulated_reference
from frbtriage.training.settings import Settings
from frbtriage.training.trainers import TRAINERS, new_network, train_network
from frbtriage.training.workspace import workspace
from frbtriage.triage.anomaly.reference import MIN_BURSTS, REFERENCE_FILE
from frbtriage.triage.decision_model import load_decision_model

_log = logging.getLogger(__name__)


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
    inputs = [*inputs, *settings.files]
    refuse_overwrite(folder, inputs)
    if settings.start_from is not None:
        new_network(settings)  # damaged weights should fail now, and not after the simulation
    if jobs is not None:
        torch.set_num_threads(jobs)

    trainer = TRAINERS[settings.architecture]
    outside = [path for path in inputs if not folder.resolve().is_relative_to(path.resolve())]
    with workspace(folder, (settings, [case.name for case in labelled]), outside) as work:
        began = time.perf_counter()
        dataset = build_dataset(settings, work, labelled, jobs=jobs, make=make)
        simulated, networks, histories = time.perf_counter(), [], {}
        for name in settings.networks:
            title = "Epoch" if name == settings.architecture else f"{name}: epoch"
            network, histories[name] = train_network(settings, name, dataset, work / f"{name}.pt", title)
            networks.append(network)
        network = trainer.joined(networks)
        temperature, thresholds = trainer.calibrate(settings, network, dataset)
        record = {
            "settings": json.loads(json.dumps(asdict(settings), default=lambda path: path.name)),
            "labelled": {"used": dataset.labelled.used, "failed": len(dataset.labelled.failures)},
            "simulation_s": round(simulated - began, 1),
            "training_s": round(time.perf_counter() - simulated, 1),
            "history": histories.get(settings.architecture, histories),
        }
        earlier = Card.load(settings.start_from).trained_on if settings.start_from else ()
        stretches = dataset.source.stretches if isinstance(dataset.source, Injection) else ()
        marks = {*earlier, *dataset.labelled.marks, *(mark for stretch in stretches for mark in stretch.marks)}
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
            trained_on=tuple(sorted(marks)),
        )
        with whole_folder(folder, "model", inputs=inputs) as scratch:
            export(network, card, scratch)
            return complete(settings, dataset.source, scratch, jobs=jobs)


def complete(settings: Settings, source: Recipe | Injection, folder: Path, *, jobs: int | None = None) -> Card:
    """Give the network in `folder` its decision and its anomaly reference, if the run is large enough for them.

    A fine-tune keeps the decision that it started with, which rests on more examples than it has itself.
    """
    card, enough = Card.load(folder), settings.n_fitted >= 1.2 * MIN_BURSTS
    if settings.start_from and (inherited := load_decision_model(settings.start_from)):
        inherited.save(folder)
    elif enough:
        _log.info(f"Learning the decision from {settings.n_fitted} fitted bursts")
        decision, record = learn_decision(fitted_examples(settings, source, folder, jobs), settings.seed)
        decision.save(folder)
        card = replace(card, training=card.training | {"decision": record})
        card.save(folder)
    if enough:
        _log.info("Making the anomaly reference")
        reference, marks = simulated_reference(settings, source, folder, jobs)
        reference.save(folder / REFERENCE_FILE)
        card = replace(card, trained_on=tuple(sorted({*card.trained_on, *marks})))
        card.save(folder)
    return card
