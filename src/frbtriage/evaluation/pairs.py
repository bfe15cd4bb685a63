"""How well each pair of types is told apart, by its own network or by a single network's probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from frbtriage.evaluation.answers import Answer
from frbtriage.morphology.pairwise import Votes, pairs_of
from frbtriage.morphology.types import TYPES


@dataclass(frozen=True, eq=False)
class Contest:
    """The cases of two types: the `confidence` in the second for each, and whether it is of that type."""

    pair: tuple[str, str]
    confidence: np.ndarray
    positive: np.ndarray
    threshold: float

    @property
    def confusion(self) -> np.ndarray:
        """Counts by (label, answer)."""
        return np.bincount(2 * self.positive + (self.confidence > self.threshold), minlength=4).reshape(2, 2)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / len(self.positive))

    @property
    def f1(self) -> float:
        (_, false_positives), (false_negatives, hits) = self.confusion
        return float(2 * hits / (2 * hits + false_positives + false_negatives))

    def error_rates(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The false positive and the false negative rate at each threshold."""
        negative, positive = (
            np.searchsorted(np.sort(self.confidence[own]), thresholds, "right") / np.count_nonzero(own)
            for own in (~self.positive, self.positive)
        )
        return 1 - negative, positive


def votes_of(answers: Sequence[Answer], classes: tuple[str, ...]) -> Votes:
    """The confidence matrices of all answers, along a first axis."""
    if own := [one.prediction.votes for one in answers if one.prediction.votes is not None]:
        return replace(own[0], confidence=np.array([votes.confidence for votes in own]))
    probabilities = np.array([one.prediction.probabilities for one in answers])
    return Votes.of_probabilities(classes, probabilities[:, [TYPES.index(name) for name in classes]])


def contests(votes: Votes, labels: np.ndarray) -> list[Contest]:
    """One for each pair whose types both occur among `labels`."""
    found = []
    for pair in pairs_of([name for name in votes.classes if name in labels]):
        negative, positive = map(votes.classes.index, pair)
        own = np.isin(labels, pair)
        threshold = float(votes.thresholds[positive, negative])
        found.append(Contest(pair, votes.confidence[own, positive, negative], labels[own] == pair[1], threshold))
    return found
