"""Writing a trained network into a model folder."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn

from frbtriage.morphology.card import NETWORK_FILE, WEIGHTS_FILE, Card


def export(network: nn.Module, card: Card, folder: Path) -> None:
    names = ["inputs", "logits", "embedding"]
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a second where its successor takes many and needs more packages.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.eval(),
            (torch.zeros(2, *card.input_shape),),
            folder / NETWORK_FILE,
            dynamo=False,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {0: "batch"} for name in names},
            opset_version=18,
        )
    np.savez(folder / WEIGHTS_FILE, **{name: values.numpy() for name, values in network.state_dict().items()})
    card.save(folder)
