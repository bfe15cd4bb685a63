"""The designs of network. Each says what it takes in, which networks it is made of, and what their outputs mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology import inputs, paper_input
from frbtriage.morphology.canvas import Canvas, paper_canvas, prepared_canvas
from frbtriage.morphology.pairwise import Votes, pair_name, pairs_of, sigmoid
from frbtriage.morphology.sweep import telling_dm
from frbtriage.plumbing.errors import UsageError
from frbtriage.prepare import Prepared

if TYPE_CHECKING:
    from frbtriage.morphology.card import Card


@dataclass(frozen=True, eq=False)
class Outputs:
    """For each burst of a batch: a score for each of the card's classes, and what else the design can tell.

    `narrow` is the chance of a narrow spectrum given several components, and `odd` the log odds of a random shape.
    """

    scores: np.ndarray
    narrow: Sequence[float]
    odd: Sequence[float | None]
    votes: Sequence[Votes | None]


class Design(ABC):
    """What `--architecture` chooses. `training.trainers` has the other half of each."""

    name: str

    @abstractmethod
    def check_shape(self, shape: Sequence[int]) -> None:
        """Raises ValueError unless this frbtriage can make inputs of that shape."""

    @abstractmethod
    def encode(self, waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> np.ndarray:
        """The input for one burst, the same in training and in use."""

    @abstractmethod
    def canvas(self, waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> Canvas:
        """The picture behind that input, for explanations."""

    @abstractmethod
    def outputs(self, card: "Card", logits: np.ndarray, among: tuple[str, ...]) -> Outputs:
        """What a batch of logits means, when only the types `among` may be chosen."""

    def networks(self, classes: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        """The name of each network, and the types that it tells apart."""
        return {self.name: classes}

    def n_thresholds(self, classes: tuple[str, ...]) -> int:
        return 0


def _split(logits: np.ndarray, card: "Card", n_others: int) -> tuple[np.ndarray, np.ndarray]:
    if logits.shape[1] != len(card.classes) + n_others:
        raise ValueError(f"found {logits.shape[1]} outputs for {len(card.classes)} classes")
    return logits[:, : len(card.classes)], logits[:, len(card.classes) :].T


class Default(Design):
    """One network with a head for the types and one for oddness. Version 1 had the first alone, and fewer inputs."""

    name = "default"

    def check_shape(self, shape: Sequence[int]) -> None:
        if len(shape) != 1 or shape[0] not in (inputs.INPUT_SIZE, inputs.FIRST_INPUT_SIZE):
            raise ValueError(f"expected an input shape of [{inputs.INPUT_SIZE}], found {shape!r}; train it again")

    def encode(self, waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> np.ndarray:
        return inputs.encode(prepared, telling_dm(waterfall))[: shape[0]]

    def canvas(self, waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> Canvas:
        return prepared_canvas(prepared, lambda part: self.encode(waterfall, part, shape))

    def outputs(self, card: "Card", logits: np.ndarray, among: tuple[str, ...]) -> Outputs:
        scores, (narrow, *odd) = _split(logits, card, 1 if card.format_version == 1 else 2)
        nothing = [None] * len(logits)
        return Outputs(
            scores, sigmoid(narrow / card.temperature).tolist(), odd[0].tolist() if odd else nothing, nothing
        )


class Multiclass(Design):
    """The single network of Frabjous."""

    name = "multiclass"

    def check_shape(self, shape: Sequence[int]) -> None:
        if len(shape) != 2 or not all(type(size) is int and size in paper_input.SIZES for size in shape):
            raise ValueError(f"expected an input shape with two sides among {paper_input.SIZES}, found {shape!r}")

    def encode(self, waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> np.ndarray:
        return paper_input.scaled(paper_input.paper_image(waterfall, prepared, shape).data)

    def canvas(self, waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> Canvas:
        return paper_canvas(waterfall, prepared, shape)

    def outputs(self, card: "Card", logits: np.ndarray, among: tuple[str, ...]) -> Outputs:
        nothing = [None] * len(logits)
        return Outputs(_split(logits, card, 0)[0], [0.0] * len(logits), nothing, nothing)


class Pairwise(Multiclass):
    """The binary networks of Frabjous, one for each pair of types, and their vote."""

    name = "pairwise"

    def outputs(self, card: "Card", logits: np.ndarray, among: tuple[str, ...]) -> Outputs:
        vote = Votes.of_pairs(card.classes, sigmoid(logits), card.thresholds).among(among)
        scores = np.zeros((len(logits), len(card.classes)))
        scores[:, [card.classes.index(name) for name in among]] = vote.sums
        votes = [replace(vote, confidence=one) for one in vote.confidence]
        return Outputs(scores, [0.0] * len(logits), [None] * len(logits), votes)

    def networks(self, classes: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        return {pair_name(pair): pair for pair in pairs_of(classes)}

    def n_thresholds(self, classes: tuple[str, ...]) -> int:
        return len(pairs_of(classes))


DESIGNS = {design.name: design for design in (Default(), Pairwise(), Multiclass())}


def design_of(architecture: str) -> Design:
    if architecture not in DESIGNS:
        raise UsageError(f"expected an architecture among {', '.join(DESIGNS)}, found {architecture!r}")
    return DESIGNS[architecture]
