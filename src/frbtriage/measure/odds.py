"""The fit's two learned judgements: whether a Gaussian is part of the burst, and whether two are two components.

`tools/fit_components.py` fits them to simulated bursts, whose true components are known.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

SHIPPED = Path(__file__).with_name("odds.json")
MAX_SIGMAS = 4.0  # a trait beyond what the simulations showed counts no more than their most extreme

Traits = dict[str, np.ndarray | float]


def log(value: np.ndarray | float) -> np.ndarray:
    """A logarithm for traits, which may be zero."""
    return np.log(np.maximum(value, 1e-3))


def as_table(traits: Traits) -> np.ndarray:
    """The values, shaped (..., trait)."""
    return np.nan_to_num(np.array(np.broadcast_arrays(*traits.values()), float).T)


@cache
def _perceptron(question: str) -> dict[str, np.ndarray]:
    return {name: np.array(values) for name, values in json.loads(SHIPPED.read_bytes())[question].items()}


def log_odds(question: str, traits: Traits) -> np.ndarray:
    """The answer to `belongs` or `apart`, from a perceptron with one hidden layer."""
    net = _perceptron(question)
    sigmas = ((as_table({name: traits[name] for name in net["traits"]}) - net["mean"]) / net["scale"]).clip(
        -MAX_SIGMAS, MAX_SIGMAS
    )
    return np.tanh(sigmas @ net["hidden"] + net["hidden_bias"]) @ net["output"] + net["output_bias"]
