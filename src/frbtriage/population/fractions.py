"""The share of each type, corrected for the model's mistakes."""

import numpy as np
import pandas as pd
from scipy import stats

_INTERVAL = (0.025, 0.975)
_PRIOR = 0.5  # Jeffreys' prior on the fractions
_STRAY_ANSWERS = 0.05  # added to each cell of the confusion matrix: a mistake that was never seen is still possible
_CHAINS, _STEPS = 2000, 120


def _dirichlet(rng: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    draws = rng.standard_gamma(counts) + 1e-300
    return draws / draws.sum(axis=-1, keepdims=True)


def draw_fractions(counts: np.ndarray, confusion: np.ndarray, *, chains: int = _CHAINS) -> np.ndarray:
    """Posterior draws of the true fractions, given the count of each answer and trials shaped (true type, answer).

    Each chain takes its own draw of the confusion matrix, then alternates between sharing out the answers among the
    true types and drawing fractions from those shares. Inverting the matrix instead would give negative fractions.
    A type without trials is taken to be always recognised.
    """
    rng, size = np.random.default_rng(0), len(counts)
    confusion = np.where(confusion.any(axis=1, keepdims=True), confusion, 1e6 * np.eye(size))
    chances = _dirichlet(rng, np.broadcast_to(confusion + _STRAY_ANSWERS, (chains, size, size))).swapaxes(1, 2)
    fractions = _dirichlet(rng, np.broadcast_to(counts + _PRIOR, (chains, size)))
    for _ in range(_STEPS):
        origins = chances * fractions[:, None, :] + 1e-300
        shared = rng.multinomial(counts, origins / origins.sum(axis=2, keepdims=True))
        fractions = _dirichlet(rng, shared.sum(axis=1) + _PRIOR)
    return fractions


def type_fractions(answers: pd.Series, types: tuple[str, ...], confusion: np.ndarray) -> pd.DataFrame:
    """A row for each type: its count, and its raw and corrected fractions with 95% intervals."""
    counts = answers.value_counts().reindex(types, fill_value=0).to_numpy()
    raw_low, raw_high = (stats.beta.ppf(end, counts + 0.5, counts.sum() - counts + 0.5) for end in _INTERVAL)
    draws = draw_fractions(counts, confusion)
    low, high = np.quantile(draws, _INTERVAL, axis=0)
    columns = {
        "type": types,
        "count": counts,
        "raw_fraction": counts / counts.sum(),
        "raw_low": np.where(counts == 0, 0, raw_low),
        "raw_high": np.where(counts == counts.sum(), 1, raw_high),
        "fraction": draws.mean(axis=0),
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns).round(4)
