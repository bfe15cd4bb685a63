"""The networks of Frabjous, with the layer sizes of its released models."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_FILTERS = 32
# The kernel and the pool of each convolution.
_LAYERS = {"pairwise": ((3, 2), (3, 2), (5, 3)), "multiclass": ((3, 2), (3, 2), (3, 5))}
# Inputs reach 255. This only sets the size of the first layer's weights, so that training starts from small logits.
_INPUT_GAIN = 1 / 32


class PaperNetwork(nn.Module):
    """Maps `morphology.paper_input.scaled` images to logits and the last hidden layer.

    With `time_series`, the band-averaged profile joins the convolutions' features at the first dense layer.
    """

    def __init__(
        self,
        architecture: str,
        shape: Sequence[int],
        n_outputs: int,
        *,
        dense: tuple[int, int],
        dropout: tuple[float, float],
        time_series: bool = False,
    ) -> None:
        super().__init__()
        self.time_series = time_series
        layers: list[nn.Module] = []
        n_in, (rows, columns) = 1, shape
        for kernel, pool in _LAYERS[architecture]:
            rows, columns = rows - kernel + 1, columns - kernel + 1
            window = min(pool, rows), min(pool, columns)  # a small input has less than one pool left
            rows, columns = rows // window[0], columns // window[1]
            # Pooling before the ReLU gives the same result on fewer values.
            layers += [nn.Conv2d(n_in, _FILTERS, kernel), nn.MaxPool2d(window), nn.ReLU()]
            n_in = _FILTERS
        self.convolutions = nn.Sequential(*layers, nn.Flatten())
        self.dense = nn.Sequential(
            *(nn.Linear(_FILTERS * rows * columns + time_series * shape[1], dense[0]), nn.ReLU()),
            *(nn.Dropout(dropout[0]), nn.Linear(*dense), nn.ReLU(), nn.Dropout(dropout[1])),
        )
        self.head = nn.Linear(dense[1], n_outputs)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:  # as Keras starts them
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        images = inputs * _INPUT_GAIN
        features = self.convolutions(images[..., None].permute(0, 3, 1, 2))
        if self.time_series:
            features = torch.cat([features, images.mean(dim=1).to(features.dtype)], dim=1)
        embedding = self.dense(features)
        return self.head(embedding), embedding


class SideBySide(nn.Module):
    """The pairs' networks as one, with a logit for each."""

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        logits, embeddings = zip(*(network(inputs) for network in self.networks), strict=True)
        return torch.cat(logits, dim=1), torch.cat(embeddings, dim=1)
