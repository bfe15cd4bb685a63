"""Running a model folder's network."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from frbtriage.errors import InputError
from frbtriage.morphology.card import CARD_FILE, NETWORK_FILE, SHIPPED_MODEL, Card
from frbtriage.morphology.inputs import encode
from frbtriage.morphology.prediction import Prediction
from frbtriage.morphology.types import TYPES
from frbtriage.prepare import Prepared
from frbtriage.waterfall import Waterfall


class Classifier:
    """A trained network with its card. Get one from `load_classifier`, which keeps it loaded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = Card.load(folder)
        self._places = [TYPES.index(name) for name in self.card.classes]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # work is spread over processes instead
        options.log_severity_level = 4
        try:
            network = (folder / NETWORK_FILE).read_bytes()
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            self.run(np.zeros((1, *self.card.input_shape), np.float32))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"{folder / NETWORK_FILE} is damaged or does not match its card: {error}") from error

    def encode(self, waterfall: Waterfall, prepared: Prepared) -> np.ndarray:
        """This network's input for a burst."""
        return encode(prepared)

    def run(self, inputs: np.ndarray) -> list[Prediction]:
        """The answers for a batch of encoded bursts."""
        logits, embeddings = self._session.run(None, {"inputs": inputs})
        logits = logits.astype(float) / self.card.temperature
        odds = np.exp(logits[:, :-1] - logits[:, :-1].max(axis=1, keepdims=True))
        probabilities = np.zeros((len(inputs), len(TYPES)))
        probabilities[:, self._places] = odds / odds.sum(axis=1, keepdims=True)
        narrow = 0.5 + 0.5 * np.tanh(0.5 * logits[:, -1])
        return list(map(Prediction, probabilities, narrow.tolist(), embeddings))

    def predict(self, waterfall: Waterfall, prepared: Prepared) -> Prediction:
        return self.run(self.encode(waterfall, prepared)[None])[0]


def load_classifier(folder: str | os.PathLike[str] | None = None) -> Classifier:
    """The model in `folder`, or the shipped one. It is read once per process, and again if it was retrained."""
    if folder is None:
        return _cached(SHIPPED_MODEL, 0)
    card = Path(folder).absolute() / CARD_FILE
    return _cached(card.parent, card.stat().st_mtime_ns if card.is_file() else 0)


@lru_cache(maxsize=4)
def _cached(folder: Path, written_ns: int) -> Classifier:
    return Classifier(folder)
