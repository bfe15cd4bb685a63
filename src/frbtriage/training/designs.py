"""Each architecture's networks, their loss, and their calibration."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn
from torch.nn import functional

from frbtriage.morphology.pairwise import Votes, equal_error_threshold, pairs_of
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES
from frbtriage.training.compact import CompactNetwork
from frbtriage.training.dataset import Dataset
from frbtriage.training.export import load_weights
from frbtriage.training.loop import History, fit, logits_of
from frbtriage.training.paper_networks import PaperNetwork
from frbtriage.training.settings import Settings


def _softmax_objective(classes: tuple[str, ...], logits: Tensor, records: np.ndarray) -> tuple[Tensor, float]:
    chances = torch.tensor(records["chances"][:, [TYPES.index(name) for name in classes]], device=logits.device)
    chances /= chances.sum(dim=1, keepdim=True)
    of_types = logits[:, : len(classes)]
    loss = functional.cross_entropy(of_types, chances)
    if logits.shape[1] > len(classes):
        narrow = torch.tensor(records["narrow"].copy(), device=logits.device)
        multi = chances[:, [name in MULTI_COMPONENT for name in classes]].sum(dim=1) * narrow.isfinite()
        loss = loss + 0.3 * functional.binary_cross_entropy_with_logits(logits[:, -1], narrow.nan_to_num(), multi)
    return loss, (of_types.argmax(dim=1) == chances.argmax(dim=1)).float().mean().item()


def _pair_objective(pair: tuple[str, ...], logits: Tensor, records: np.ndarray) -> tuple[Tensor, float]:
    """A sigmoid and binary cross-entropy, which are a softmax whose first logit is zero."""
    return _softmax_objective(pair, functional.pad(logits, (1, 0)), records)


def new_network(settings: Settings) -> nn.Module:
    """One network as training finds it: random by the seed, or the model to be fine-tuned."""
    torch.manual_seed(settings.seed)
    classes = settings.recipe.classes
    if settings.architecture != "default":
        return PaperNetwork(
            settings.architecture,
            settings.image_shape,
            1 if settings.architecture == "pairwise" else len(classes),
            dense=settings.dense,
            dropout=settings.dropout,
            time_series=settings.time_series,
        )
    network = CompactNetwork(len(classes))
    if settings.start_from is not None:
        load_weights(network, classes, settings.start_from)
    return network


def train_network(
    settings: Settings, name: str, dataset: Dataset, checkpoint: Path, title: str
) -> tuple[nn.Module, History]:
    """Train the one of `settings.networks` with this name, on the examples of its types."""
    settings, classes = settings.of_network(name), settings.networks[name]
    objective = partial(_pair_objective if settings.architecture == "pairwise" else _softmax_objective, classes)
    torch.set_flush_denormal(True)
    network, own = new_network(settings), dataset.of_types(classes)
    try:
        return network, fit(network, objective, own.examples, own.training, own.validation, settings, checkpoint, title)
    finally:
        torch.set_flush_denormal(False)  # the setting would change NumPy's arithmetic too


def calibrate(settings: Settings, network: nn.Module, dataset: Dataset) -> tuple[float, tuple[float, ...]]:
    """The temperature and, for a pairwise model, the thresholds, from the validation examples."""
    classes = settings.recipe.classes
    logits, targets = logits_of(network, dataset.examples, dataset.validation)
    thresholds, bounds = [], (0.3, 5.0)
    if settings.architecture == "pairwise":
        confidence, types = logits.double().sigmoid().numpy(), np.array(TYPES)[dataset.types[dataset.validation]]
        for column, pair in zip(confidence.T, pairs_of(classes), strict=True):
            own = np.isin(types, pair)
            thresholds.append(round(equal_error_threshold(column[own], types[own] == pair[1]), 6))
        logits, bounds = torch.tensor(Votes.of_pairs(classes, confidence, thresholds).sums).float(), (0.02, 5.0)
    search = minimize_scalar(
        lambda value: _softmax_objective(classes, logits / value, targets)[0].item(), bounds=bounds
    )
    return round(float(search.x), 3), tuple(thresholds)
