"""The one training loop, with a checkpoint after every epoch."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from frbtriage.morphology.card import CURVES
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import OWN_SPACE, whole_file
from frbtriage.plumbing.progress import track
from frbtriage.training.examples import TARGETS, Examples
from frbtriage.training.settings import Settings

_log = logging.getLogger(__name__)

# From logits and the records that they answer: the mean loss, and the share answered right.
Objective = Callable[[Tensor, np.ndarray], tuple[Tensor, float]]
History = list[dict[str, float]]


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _has_bfloat16(device: torch.device) -> bool:
    """Where the hardware lacks it, bfloat16 is emulated and far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def _inputs(records: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(records["inputs"])).to(device).float()


def logits_of(network: nn.Module, examples: Examples, numbers: np.ndarray) -> tuple[Tensor, np.ndarray]:
    """The network's logits for these examples, and their records without the inputs."""
    device = next(network.parameters()).device
    network.eval()
    logits, targets = [], []
    with torch.no_grad():
        for batch in np.array_split(numbers, -(-len(numbers) // 128)):
            records = examples.read(batch)
            logits.append(network(_inputs(records, device))[0].cpu())
            targets.append(records[list(TARGETS.names or ())].astype(TARGETS))
    return torch.cat(logits), np.concatenate(targets)


def fit(
    network: nn.Module,
    objective: Objective,
    examples: Examples,
    training: np.ndarray,
    validation: np.ndarray,
    settings: Settings,
    checkpoint: Path,
    title: str = "Epoch",
) -> History:
    """Train in place on the examples numbered in `training`, and leave the epoch that validates best in `network`."""
    device = _device()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.99), fused=True)
    n_batches = max(len(training) // settings.batch_size, 1)
    history: History = []
    best = network.state_dict()
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        history, best = saved["history"], saved["best"]
        _log.info(f"{title} {len(history)} is done already: resuming")

    while len(history) < settings.epochs and not _stalled(history, settings):
        epoch = len(history)
        rng = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        network.train()
        totals = np.zeros(2)
        order = rng.permutation(training)[: n_batches * settings.batch_size].reshape(n_batches, -1)
        for step, batch in enumerate(track(order, f"{title} {epoch + 1} of {settings.epochs}")):
            done = (epoch * n_batches + step + 0.5) / (settings.epochs * n_batches)
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * min(done / 0.04, (1 - done) / 0.96)
            records = examples.read(batch)
            with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
                logits, _ = network(_inputs(records, device))
            loss, accuracy = objective(logits.float(), records)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            totals += loss.item(), accuracy

        loss, accuracy = objective(*logits_of(network, examples, validation))
        scores = (*(totals / n_batches).tolist(), loss.item(), accuracy)
        if not np.isfinite(scores).all():
            raise InputError(f"training diverged at a learning rate of {settings.learning_rate:g}; try a lower one")
        history.append({name: round(score, 5) for name, score in zip(CURVES, scores, strict=True)})
        if _best_epoch(history, settings) == epoch:
            best = {name: values.clone() for name, values in network.state_dict().items()}
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "history": history, "best": best}
        with whole_file(checkpoint, OWN_SPACE) as scratch:
            torch.save(state, scratch)
        summary = ", ".join(f"{name.replace('_', ' ')} {score:.3f}" for name, score in history[-1].items())
        _log.info(f"{title} {epoch + 1} of {settings.epochs}: {summary}")

    network.load_state_dict(best)
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return history


def _best_epoch(history: History, settings: Settings) -> int:
    if settings.keep_by == "loss":
        return int(np.argmin([epoch["validation_loss"] for epoch in history]))
    return history.index(max(history, key=lambda epoch: (epoch["validation_accuracy"], -epoch["validation_loss"])))


def _stalled(history: History, settings: Settings) -> bool:
    if not history or settings.patience is None:
        return False
    return len(history) - 1 - _best_epoch(history, settings) >= settings.patience
