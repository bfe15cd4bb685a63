"""The vote of one binary network per pair of types (Frabjous, section 4.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np


def pairs_of(classes: Sequence[str]) -> list[tuple[str, str]]:
    """Each pair's negative and positive type, in the order of a pairwise model's networks and thresholds."""
    return list(combinations(classes, 2))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def pair_name(pair: tuple[str, str]) -> str:
    return "-".join(pair)


@dataclass(frozen=True, eq=False)
class Votes:
    """The confidence matrix: how sure each pair's network is of the row's type, against the column's.

    The last two axes of `confidence` and `thresholds` run over `classes`. Their diagonals hold one half.
    """

    classes: tuple[str, ...]
    confidence: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def of_pairs(cls, classes: tuple[str, ...], confidence: np.ndarray, thresholds: Sequence[float]) -> "Votes":
        """From each pair's confidence in its positive type, along the last axis."""
        return cls(classes, _square(confidence, len(classes)), _square(np.array(thresholds), len(classes)))

    @classmethod
    def of_probabilities(cls, classes: tuple[str, ...], probabilities: np.ndarray) -> "Votes":
        """The same view of a single network: each type's share of the pair's probability."""
        mine, other = probabilities[..., :, None] + 1e-300, probabilities[..., None, :] + 1e-300
        return cls(classes, mine / (mine + other), np.full((len(classes), len(classes)), 0.5))

    @property
    def sums(self) -> np.ndarray:
        """Each row's sum of confidence less threshold. The largest wins."""
        return (self.confidence - self.thresholds).sum(axis=-1)

    def among(self, classes: tuple[str, ...]) -> "Votes":
        """The vote of only those networks that compare two of `classes`."""
        kept = np.array([self.classes.index(name) for name in classes])
        return Votes(classes, self.confidence[..., kept[:, None], kept], self.thresholds[kept[:, None], kept])


def _square(values: np.ndarray, size: int) -> np.ndarray:
    negative, positive = np.triu_indices(size, 1)
    square = np.full((*values.shape[:-1], size, size), 0.5)
    square[..., positive, negative] = values
    square[..., negative, positive] = 1 - values
    return square


def equal_error_threshold(confidence: np.ndarray, positive: np.ndarray, *, sigmas: float = 1.0) -> float:
    """The threshold nearest to one half at which false positives equal false negatives, within counting error.

    They are exactly equal when as many cases fall below the threshold as there are negative ones. With few errors
    that point is set by chance, and would tilt the row sums; the paper keeps one half for such pairs too.
    """
    order, n_negative = np.argsort(confidence), np.count_nonzero(~positive)
    slack = int(sigmas * (2 * np.count_nonzero(positive[order[:n_negative]])) ** 0.5)
    ordered = np.concatenate([[0], confidence[order], [1]])
    low, high = ordered.take([n_negative - slack, n_negative + slack + 1], mode="clip")
    return float(np.clip(0.5, low + 1e-6, high - 1e-6))
