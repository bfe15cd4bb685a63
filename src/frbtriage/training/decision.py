"""Learning a model's decision, from simulations that its network has not seen."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from frbtriage.measure import FitError, measure
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.prediction import IS_NONE
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.survey import draw_subtle_chirp
from frbtriage.training.settings import Settings
from frbtriage.training.simulated import prepared_draw
from frbtriage.triage.decision import SURELY_NONE
from frbtriage.triage.decision_model import DecisionModel, evidence_of

_STREAMS = range(20, 40)
_CHIRP_SHARE = 0.05  # only the decision can tell these from bursts, so the network is not shown them
_N_HIDDEN = 12
_PENALTIES = (1e-1, 1e-2, 3e-3, 1e-3)  # on the squares of the weights; the first all but leaves the network alone
_STEPS = 80


class Fitted(NamedTuple):
    """One simulation as the decision meets it, and its truth."""

    evidence: dict[str, float]
    scores: np.ndarray
    chances: np.ndarray


def _fitted(settings: Settings, source: Recipe | Injection, folder: Path, number: int) -> Fitted | None:
    rng = np.random.default_rng([_STREAMS[0], settings.seed, number, 3])
    if rng.random() < _CHIRP_SHARE and "none" in settings.recipe.classes:
        prepared = prepare((drawn := draw_subtle_chirp(rng)).waterfall)
    else:
        drawn, prepared = prepared_draw(settings, source, number, _STREAMS)
    prediction = load_classifier(folder).predict(drawn.waterfall, prepared)
    if prediction.probabilities @ IS_NONE > SURELY_NONE:
        return None
    try:
        measurement = measure(prepared, dm=drawn.waterfall.dm)
    except FitError:
        return None
    return Fitted(evidence_of(prediction, prepared, drawn.waterfall, measurement), prediction.scores, drawn.chances)


def fitted_examples(settings: Settings, source: Recipe | Injection, folder: Path, jobs: int | None) -> list[Fitted]:
    """Those of `settings.n_fitted` fresh simulations on which the model in `folder` would have to decide."""
    made = ordered_map(partial(_fitted, settings, source, folder), range(settings.n_fitted), jobs=jobs)
    return list(filter(None, track(made, "Fitting", settings.n_fitted)))


def learn_decision(examples: list[Fitted], seed: int = 0) -> tuple[DecisionModel, dict[str, float]]:
    """The decision whose penalty does best on a fifth of the examples, and its loss there beside the network's."""
    import torch

    from frbtriage.training.trainers import type_loss

    names = tuple(examples[0].evidence)
    values = np.array([[one.evidence[name] for name in names] for one in examples], float)
    unfitted = DecisionModel(names, values.mean(axis=0), values.std(axis=0) + 0.01, np.empty(0), np.empty(0))
    inputs = torch.tensor(unfitted.standardised(values))
    scores = torch.tensor(np.array([one.scores for one in examples])).clamp(min=-1e3)
    chances = torch.tensor(np.array([one.chances for one in examples]))

    def loss(weights: list[torch.Tensor], rows: slice) -> torch.Tensor:
        change = torch.cat([torch.tanh(inputs[rows] @ weights[0]), inputs[rows]], dim=1) @ weights[1]
        return type_loss(TYPES, scores[rows] + change, chances[rows]).mean()

    def fit(penalty: float, rows: slice) -> list[torch.Tensor]:
        hidden = 0.1 * torch.randn(inputs.shape[1], _N_HIDDEN, generator=torch.Generator().manual_seed(seed))
        output = torch.zeros(_N_HIDDEN + inputs.shape[1], len(TYPES))
        weights = [start.double().requires_grad_() for start in (hidden, output)]
        optimiser = torch.optim.LBFGS(weights, max_iter=_STEPS, line_search_fn="strong_wolfe")

        def step() -> torch.Tensor:
            optimiser.zero_grad()
            total = loss(weights, rows) + penalty * sum(part.square().sum() for part in weights)
            total.backward()
            return total

        optimiser.step(step)
        return [part.detach() for part in weights]

    held, rest = slice(len(examples) // 5), slice(len(examples) // 5, None)
    losses = {penalty: loss(fit(penalty, rest), held).item() for penalty in _PENALTIES}
    penalty = min(losses, key=losses.__getitem__)
    hidden, output = (part.numpy() for part in fit(penalty, slice(None)))
    record = {
        "examples": len(examples),
        "penalty": penalty,
        "network_loss": round(type_loss(TYPES, scores[held], chances[held]).mean().item(), 5),
        "loss": round(losses[penalty], 5),
    }
    return DecisionModel(names, unfitted.mean, unfitted.scale, hidden, output), record
