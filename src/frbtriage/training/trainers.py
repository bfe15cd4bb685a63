"""How each of `morphology.designs` is trained: its networks, their loss, and their calibration."""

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
from frbtriage.training.paper_networks import PaperNetwork, SideBySide
from frbtriage.training.settings import Settings

_NARROW_WEIGHT, _ODD_WEIGHT = 0.3, 1.0


def type_loss(classes: tuple[str, ...], logits: Tensor, chances: Tensor) -> Tensor:
    """Each example's cross-entropy. One whose `chances` are all zero is a burst of any type, and only not `none`."""
    logs, total = logits.log_softmax(dim=1), chances.sum(dim=1)
    loss = -(chances * logs).sum(dim=1) / total.clamp(min=1e-6)
    return loss - (total == 0) * logs[:, [name != "none" for name in classes]].logsumexp(dim=1)


def _chances(classes: tuple[str, ...], records: np.ndarray, device: torch.device) -> Tensor:
    return torch.tensor(records["chances"][:, [TYPES.index(name) for name in classes]], device=device)


def _yes_or_no(logits: Tensor, truth: np.ndarray, weight: Tensor | float = 1.0) -> Tensor:
    """Binary cross-entropy, to which an unknown truth (NaN) adds nothing."""
    wanted = torch.tensor(truth.copy(), device=logits.device)
    return functional.binary_cross_entropy_with_logits(
        logits, wanted.nan_to_num(), (wanted.isfinite() * weight).float()
    )


class Trainer:
    """For one network with a softmax over the types: the paper's multi-class design, and the base of the others."""

    def network(self, settings: Settings) -> nn.Module:
        return self._paper_network(settings, len(settings.recipe.classes))

    def _paper_network(self, settings: Settings, n_outputs: int) -> nn.Module:
        return PaperNetwork(
            settings.architecture,
            settings.input_shape,
            n_outputs,
            dense=settings.dense,
            dropout=settings.dropout,
            time_series=settings.time_series,
        )

    def objective(self, classes: tuple[str, ...], logits: Tensor, records: np.ndarray) -> tuple[Tensor, float]:
        """The mean loss, and the share of the examples with a type that get it."""
        chances, logits = _chances(classes, records, logits.device), logits[:, : len(classes)]
        typed = chances.any(dim=1)
        right = (logits.argmax(dim=1) == chances.argmax(dim=1)) & typed
        return type_loss(classes, logits, chances).mean(), (right.sum() / typed.sum().clamp(min=1)).item()

    def joined(self, networks: list[nn.Module]) -> nn.Module:
        return networks[0]

    def calibrate(self, settings: Settings, network: nn.Module, dataset: Dataset) -> tuple[float, tuple[float, ...]]:
        """The temperature and any thresholds, from the validation examples."""
        logits, targets = logits_of(network, dataset.examples, dataset.validation)
        return _temperature(settings.recipe.classes, logits, targets, lowest=0.3), ()


def _temperature(classes: tuple[str, ...], logits: Tensor, targets: np.ndarray, *, lowest: float) -> float:
    chances, logits = _chances(classes, targets, logits.device), logits[:, : len(classes)]
    search = minimize_scalar(
        lambda value: type_loss(classes, logits / value, chances).mean().item(), bounds=(lowest, 5)
    )
    return round(float(search.x), 3)


class _DefaultTrainer(Trainer):
    def network(self, settings: Settings) -> nn.Module:
        network = CompactNetwork(len(settings.recipe.classes))
        if settings.start_from is not None:
            load_weights(network, settings.recipe.classes, settings.start_from)
        return network

    def objective(self, classes: tuple[str, ...], logits: Tensor, records: np.ndarray) -> tuple[Tensor, float]:
        loss, accuracy = super().objective(classes, logits, records)
        multi = _chances(MULTI_COMPONENT, records, logits.device).sum(dim=1)
        loss = loss + _NARROW_WEIGHT * _yes_or_no(logits[:, -2], records["narrow"], multi)
        return loss + _ODD_WEIGHT * _yes_or_no(logits[:, -1], records["odd"]), accuracy


class _PairwiseTrainer(Trainer):
    def network(self, settings: Settings) -> nn.Module:
        return self._paper_network(settings, 1)

    def objective(self, classes: tuple[str, ...], logits: Tensor, records: np.ndarray) -> tuple[Tensor, float]:
        """A sigmoid and binary cross-entropy, which are a softmax whose first logit is zero."""
        return super().objective(classes, functional.pad(logits, (1, 0)), records)

    def joined(self, networks: list[nn.Module]) -> nn.Module:
        return SideBySide(networks)

    def calibrate(self, settings: Settings, network: nn.Module, dataset: Dataset) -> tuple[float, tuple[float, ...]]:
        classes, validation = settings.recipe.classes, dataset.validation[dataset.types[dataset.validation] >= 0]
        logits, targets = logits_of(network, dataset.examples, validation)
        confidence, types, thresholds = (
            logits.double().sigmoid().numpy(),
            np.array(TYPES)[dataset.types[validation]],
            [],
        )
        for column, pair in zip(confidence.T, pairs_of(classes), strict=True):
            own = np.isin(types, pair)
            thresholds.append(round(equal_error_threshold(column[own], types[own] == pair[1]), 6))
        sums = torch.tensor(Votes.of_pairs(classes, confidence, thresholds).sums).float()
        return _temperature(classes, sums, targets, lowest=0.02), tuple(thresholds)


TRAINERS = {"default": _DefaultTrainer(), "pairwise": _PairwiseTrainer(), "multiclass": Trainer()}


def new_network(settings: Settings) -> nn.Module:
    """One network as training finds it: random by the seed, or the model to be fine-tuned."""
    torch.manual_seed(settings.seed)
    return TRAINERS[settings.architecture].network(settings)


def train_network(
    settings: Settings, name: str, dataset: Dataset, checkpoint: Path, title: str
) -> tuple[nn.Module, History]:
    """Train the one of `settings.networks` with this name, on the examples of its types."""
    settings, classes = settings.of_network(name), settings.networks[name]
    objective = partial(TRAINERS[settings.architecture].objective, classes)
    torch.set_flush_denormal(True)
    network, own = new_network(settings), dataset if classes == settings.recipe.classes else dataset.of_types(classes)
    try:
        return network, fit(network, objective, own.examples, own.training, own.validation, settings, checkpoint, title)
    finally:
        torch.set_flush_denormal(False)  # the setting would change NumPy's arithmetic too
