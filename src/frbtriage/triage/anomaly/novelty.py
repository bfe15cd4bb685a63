"""A network's odds that the emission is of random shape, and no ordinary burst. tools/train_novelty.py makes it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from frbtriage.morphology.classifier import open_network
from frbtriage.morphology.inputs import encode
from frbtriage.prepare import Prepared

NETWORK = Path(__file__).with_name("novelty.onnx")


@dataclass(frozen=True)
class Novelty:
    """Log odds: of a random shape against an ordinary burst, and of either against interference."""

    odd: float
    burst: float


@cache
def _network() -> onnxruntime.InferenceSession:
    return open_network(NETWORK)


def novelty(prepared: Prepared) -> Novelty:
    *types, none, shape = _network().run(["logits"], {"inputs": encode(prepared)[None]})[0][0]
    ordinary = np.logaddexp.reduce(types)
    return Novelty(float(shape - ordinary), float(np.logaddexp(shape, ordinary) - none))
