"""Writing a trained network into a model folder, and reading its weights back."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn

from frbtriage.morphology.card import NETWORK_FILE, WEIGHTS_FILE, Card
from frbtriage.plumbing.errors import InputError


def write_onnx(network: nn.Module, input_shape: tuple[int, ...], path: Path) -> None:
    names = ["inputs", "logits", "embedding"]
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a second where its successor takes many and needs more packages.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.eval(),
            (torch.zeros(2, *input_shape),),
            path,
            dynamo=False,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {0: "batch"} for name in names},
            opset_version=18,
        )


def export(network: nn.Module, card: Card, folder: Path) -> None:
    write_onnx(network, card.input_shape, folder / NETWORK_FILE)
    np.savez(folder / WEIGHTS_FILE, **{name: values.numpy() for name, values in network.state_dict().items()})
    card.save(folder)


def load_weights(network: nn.Module, classes: tuple[str, ...], folder: Path) -> None:
    """Start a default network from the model in `folder`.

    The output of a type new to that model keeps its random start. So does the second head for a model of version 1,
    and the inputs that it did not take get no weight.
    """
    known, state = Card.load(folder).classes, network.state_dict()
    shared = [name for name in classes if name in known]
    ours, theirs = ([*map(names.index, shared), -1] for names in (classes, known))
    try:
        with np.load(folder / WEIGHTS_FILE) as stored:
            for name, values in state.items():
                if name.startswith("head."):
                    values[ours] = torch.from_numpy(stored[name][theirs])
                elif values.ndim == 2 and name in stored:
                    values.zero_()[:, : stored[name].shape[1]] = torch.from_numpy(stored[name])
                elif name in stored or not name.startswith("oddness."):
                    state[name] = torch.from_numpy(stored[name])
        network.load_state_dict(state)
    except Exception as error:  # zipfile, NumPy and torch share no other base
        raise InputError(f"{folder / WEIGHTS_FILE} is damaged or does not fit the default network: {error}") from error
