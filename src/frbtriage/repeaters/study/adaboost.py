"""AdaBoost with the SAMME.R algorithm, which the paper uses and scikit-learn has since dropped."""

from typing import Self

import numpy as np

_EPSILON = np.finfo(float).eps


class RealAdaBoost:
    """Boosted Gini stumps that vote with half the log odds of their leaves (Friedman, Hastie and Tibshirani 2000)."""

    def __init__(self, n_stumps: int = 50) -> None:
        self.n_stumps = n_stumps

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        order = np.argsort(x.T, axis=1)
        ordered = np.take_along_axis(x.T, order, axis=1)
        tied = ordered[:, 1:] == ordered[:, :-1]
        weight = np.full(len(y), 1 / len(y))
        self.stumps: list[tuple[int, float, float, float]] = []
        for _ in range(self.n_stumps):
            # Weights by class, side of the cut, feature and place of the cut.
            by_class = np.stack([weight * ~y, weight * y])[:, order]
            sides = np.stack(
                [by_class.cumsum(axis=2)[..., :-1], by_class[..., ::-1].cumsum(axis=2)[..., -2::-1]], axis=1
            )
            share = sides / (sides[0] + sides[1])
            impurity = np.where(tied, np.inf, (sides[0] * share[1]).sum(axis=0))
            feature, cut = np.unravel_index(np.argmin(impurity), impurity.shape)
            log_share = np.log(np.maximum(share[:, :, feature, cut], _EPSILON))
            below, above = (log_share[1] - log_share[0]) / 2
            threshold = ordered[feature, cut : cut + 2].mean()
            self.stumps.append((int(feature), threshold, below, above))
            weight = weight * np.exp(np.where(y, -1, 1) * np.where(x[:, feature] <= threshold, below, above))
            weight = np.maximum(weight / weight.sum(), _EPSILON)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(sum(np.where(x[:, at] <= cut, below, above) for at, cut, below, above in self.stumps)) > 0
