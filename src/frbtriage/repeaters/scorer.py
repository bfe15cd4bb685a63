"""From a burst's inputs to a score, and from the score and an exposure to a probability. Imports only NumPy."""

from dataclasses import dataclass

import numpy as np

_ROWS_AT_ONCE = 512


def similarity(scaled: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma x mean squared difference) between each row and each centre."""
    exponent = scaled @ (2 * centres.T)
    exponent -= (scaled**2).sum(axis=1, keepdims=True)
    exponent -= (centres**2).sum(axis=1)
    exponent *= gamma / centres.shape[1]
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Scorer:
    """A kernel logistic regression. A higher score is more like a repeater.

    Inputs are held within `low` and `high`, the range seen in training, and an unknown one counts as `typical`.
    """

    typical: np.ndarray
    spread: np.ndarray
    low: np.ndarray
    high: np.ndarray
    centres: np.ndarray
    gamma: float
    centre_weights: np.ndarray
    slopes: np.ndarray
    intercept: float

    def scale(self, x: np.ndarray) -> np.ndarray:
        scaled = (np.clip(x, self.low, self.high) - self.typical) / self.spread
        return np.where(np.isnan(scaled), 0, scaled)

    def score(self, x: np.ndarray) -> np.ndarray:
        scores = np.empty(len(x))
        for start in range(0, len(x), _ROWS_AT_ONCE):
            scaled = self.scale(x[start : start + _ROWS_AT_ONCE])
            curved = similarity(scaled, self.centres, self.gamma) @ self.centre_weights
            scores[start : start + _ROWS_AT_ONCE] = curved + scaled @ self.slopes + self.intercept
        return scores


@dataclass(frozen=True)
class Detection:
    """The chance that a source is seen to repeat, given its burst's score and the exposure of its position.

    The expected number of repeats is the sum of two power laws in exposure. One rises with the score. The other is
    the same for all, since near the pole, where CHIME/FRB looks longest, even ordinary bursts turn out to repeat.
    """

    log_rate: float
    score_slope: float
    exposure_power: float
    log_floor: float
    floor_power: float

    def expected_repeats(self, score: np.ndarray, relative_exposure: np.ndarray | float) -> np.ndarray:
        log_exposure = np.log(np.clip(relative_exposure, 1e-3, 1e3))
        by_score = self.log_rate + self.score_slope * score + self.exposure_power * log_exposure
        floor = self.log_floor + self.floor_power * log_exposure
        return np.exp(np.minimum(by_score, 20)) + np.exp(np.minimum(floor, 20))

    def probability(self, score: np.ndarray, relative_exposure: np.ndarray | float = 1.0) -> np.ndarray:
        return -np.expm1(-self.expected_repeats(score, relative_exposure))
