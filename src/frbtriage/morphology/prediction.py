"""A classifier's answer for one burst."""

from dataclasses import dataclass

import numpy as np

from frbtriage.morphology.pairwise import Votes
from frbtriage.morphology.types import TYPES

QUESTIONS = ("p_multi_component", "p_narrow_band", "p_drifting")
IS_NONE = np.array(TYPES) == "none"
PROBABILITY_COLUMNS = tuple(f"p_{name}" for name in TYPES)


def chances_among(scores: np.ndarray, types: tuple[str, ...]) -> np.ndarray:
    """Probabilities from log odds over TYPES, along the last axis, when only `types` may be chosen."""
    scores = np.where([name in types for name in TYPES], scores, -np.inf)
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Prediction:
    """Probabilities for each of TYPES, zero for those that the model does not know.

    `narrow_if_multi` is the chance of a narrow spectrum given several components, which the paper's networks do not
    give: they leave it zero. `embedding` is the last hidden layer, and `votes` a pairwise model's confidence matrix.
    `scores` are the log odds behind the probabilities, before any types were left out. `odd` is the log odds that the
    emission is of random shape and no ordinary burst, where the network has that head.
    """

    probabilities: np.ndarray
    narrow_if_multi: float
    embedding: np.ndarray
    scores: np.ndarray
    odd: float | None = None
    votes: Votes | None = None

    @property
    def type(self) -> str:
        return TYPES[int(self.probabilities.argmax())]

    def columns(self) -> dict[str, float]:
        """The probabilities of the types, and of the three questions behind them."""
        chance = dict(zip(PROBABILITY_COLUMNS, self.probabilities.tolist(), strict=True))
        multi = chance["p_IV"] + chance["p_V"]
        answers = (multi, chance["p_III"] + multi * self.narrow_if_multi, chance["p_V"])
        return chance | dict(zip(QUESTIONS, answers, strict=True))
