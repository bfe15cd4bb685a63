"""Scores of predicted types against labels, with bootstrap intervals."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from frbtriage.morphology.labels import UNTYPED
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES

_RESAMPLES = 1000
_CALIBRATION_BINS = 10
_SNR_EDGES = (12, 20, 30, 42, 70, 150)  # each of the paper's five levels has a bin to itself


@dataclass(frozen=True)
class Score:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scores:
    """`confusion` counts cases by (label, answer) over TYPES. Means over classes take those that occur as labels."""

    metrics: dict[str, Score]
    confusion: np.ndarray
    count: int


def score(labels: Sequence[str], probabilities: np.ndarray, groups: Sequence[str] | None = None) -> Scores:
    """Score probabilities over TYPES. Cases in one group, such as draws of one twin, are resampled together.

    A case labelled UNTYPED counts towards `burst_or_not` alone.
    """
    typed, is_burst = np.array(labels) != UNTYPED, np.array(labels) != "none"
    truth = np.array([TYPES.index(label) if label != UNTYPED else 0 for label in labels])
    answer = probabilities.argmax(axis=1)
    confidence, size = probabilities.max(axis=1), len(TYPES)
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    group = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    present, multi = np.unique(truth[typed]), np.isin(TYPES, MULTI_COMPONENT)

    def confusion(weight: np.ndarray) -> np.ndarray:
        return np.bincount(truth * size + answer, weight * typed, size * size).reshape(size, size)

    def metrics(weight: np.ndarray) -> dict[str, float]:
        found = {"burst_or_not": weight @ (is_burst == (answer != TYPES.index("none"))) / weight.sum()}
        return of_types(weight * typed) | found if typed.any() else found

    def of_types(weight: np.ndarray) -> dict[str, float]:
        counts = confusion(weight) / weight.sum()
        right, labelled, answered = counts.diagonal()[present], counts.sum(axis=1)[present], counts.sum(axis=0)[present]
        recall = right / labelled
        overconfidence = np.bincount(bins, weight * (confidence - (truth == answer))) / weight.sum()
        return {
            "accuracy": right.sum(),
            "balanced_accuracy": np.nanmean(recall),
            "macro_f1": (2 * right / (labelled + answered))[labelled > 0].mean(),
            "calibration_error": np.abs(overconfidence).sum(),
            "single_or_multiple": counts[multi[:, None] == multi].sum(),
            **{f"recall_{TYPES[place]}": value for place, value in zip(present, recall, strict=True)},
        }

    rng, n_groups = np.random.default_rng(0), group.max() + 1
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may lack a rare class
        values = metrics(np.ones(len(truth)))
        weights = (np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups) for _ in range(_RESAMPLES))
        limits = np.nanpercentile([list(metrics(weight[group]).values()) for weight in weights], [2.5, 97.5], axis=0)
    return Scores(
        {name: Score(float(values[name]), *ends) for name, ends in zip(values, limits.T.tolist(), strict=True)},
        confusion(np.ones(len(truth))).astype(int),
        len(truth),
    )


def score_rows(scores: Scores, kind: str) -> list[dict[str, object]]:
    return [
        {"data": kind, "count": scores.count, "metric": name}
        | {key: round(end, 4) for key, end in asdict(score).items()}
        for name, score in scores.metrics.items()
    ]


def accuracy_by_snr(snr: np.ndarray, right: np.ndarray, groups: Sequence[str]) -> list[dict[str, float]]:
    """A row for each S/N bin that holds bursts, with Wilson's 95% interval for as many trials as it has groups."""
    bins, names, rows = np.digitize(snr, _SNR_EDGES), np.array(groups), []
    for number in np.unique(bins):
        own = bins == number
        share, spread = float(right[own].mean()), 1.96**2 / len(set(names[own]))
        reach = (spread * share * (1 - share) + spread**2 / 4) ** 0.5
        low, high = ((share + spread / 2 + side * reach) / (1 + spread) for side in (-1, 1))
        rows.append(
            {"snr": float(np.median(snr[own])), "count": int(own.sum()), "accuracy": share, "low": low, "high": high}
        )
    return rows
