"""The paper's eight classifiers (its Table 4), and the scaling and oversampling that come before them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from frbtriage.repeaters.features import DERIVED, PRIMARY
from frbtriage.repeaters.study.adaboost import RealAdaBoost

FEATURES = (*PRIMARY, *DERIVED)
TWO_FEATURES = ("log_brightness_temperature_k", "log_rest_bandwidth_mhz")


@dataclass(frozen=True)
class Method:
    """A classifier made from a seed, its mean F2 in the paper's Table 1, and whether it has a part in the vote."""

    name: str
    make: Callable[[int], Any]
    paper_f2: float
    votes: bool = True
    features: tuple[str, ...] = FEATURES

    def inputs(self, x: np.ndarray) -> np.ndarray:
        return x[:, [FEATURES.index(name) for name in self.features]]


TREE = Method(
    "Decision tree (all features)", lambda seed: DecisionTreeClassifier(max_depth=5, random_state=seed), 0.7351, False
)
SMALL_TREE = Method(
    "Decision tree (two features)",
    lambda seed: DecisionTreeClassifier(max_depth=3, random_state=seed),
    0.7369,
    False,
    TWO_FEATURES,
)
SVM = Method("SVM", lambda _: SVC(), 0.8180)
METHODS = (
    TREE,
    SMALL_TREE,
    Method("Random forest", lambda seed: RandomForestClassifier(random_state=seed), 0.7821),
    Method("AdaBoost", lambda _: RealAdaBoost(), 0.7666),
    Method(
        "LightGBM", lambda seed: LGBMClassifier(n_jobs=1, force_col_wise=True, verbose=-1, random_state=seed), 0.7832
    ),
    Method(
        "XGBoost", lambda seed: XGBClassifier(n_jobs=1, tree_method="exact", base_score=0.5, random_state=seed), 0.7843
    ),
    SVM,
    Method("Nearest centroid", lambda _: NearestCentroid(), 0.7147),
)


@dataclass(frozen=True)
class Fitted:
    """Classifiers that were fitted to the same rows, and the scaler that those rows gave."""

    scaler: StandardScaler
    models: dict[str, Any]

    def predict(self, method: Method, x: np.ndarray) -> np.ndarray:
        return np.asarray(self.models[method.name].predict(method.inputs(self.scaler.transform(x))), dtype=bool)


def fit(x: np.ndarray, y: np.ndarray, rng: np.random.Generator, methods: tuple[Method, ...] = METHODS) -> Fitted:
    """Standardise these rows, oversample their repeaters with SMOTE, and fit each of `methods` once."""
    seed = int(rng.integers(2**31))
    scaler = StandardScaler().fit(x)
    smote = SMOTE(k_neighbors=min(5, int(min(y.sum(), (~y).sum())) - 1), random_state=seed)
    x, y = smote.fit_resample(scaler.transform(x), y)
    return Fitted(scaler, {method.name: method.make(seed).fit(method.inputs(x), y) for method in methods})


def f2_score(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Equation 9 with beta = 2, along the last axis."""
    return 5 * (truth & predicted).sum(axis=-1) / (4 * truth.sum(axis=-1) + predicted.sum(axis=-1))
