"""Running a model folder's network."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from frbtriage.core.flags import Flag
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.card import CARD_FILE, NETWORK_FILE, SHIPPED_MODEL, Card
from frbtriage.morphology.encoding import encode_for
from frbtriage.morphology.inputs import INPUT_SIZE
from frbtriage.morphology.pairwise import Votes
from frbtriage.morphology.prediction import IS_NONE, Prediction
from frbtriage.morphology.types import TYPES, in_order
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.prepare import Prepared

# Below BURST_SNR nothing tops the noise's own peaks. Training holds many bursts that a mask hides that well, and
# little pure noise; among real files it is the reverse, so the odds of `none` rise by up to this factor.
_NOISE_ODDS = 10.0


def open_network(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # work is spread over processes instead
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])


class Classifier:
    """A trained network with its card. Get one from `load_classifier`, which keeps it loaded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = Card.load(folder)
        if self.card.architecture == "default" and self.card.input_shape != (INPUT_SIZE,):
            raise InputError(
                f"{folder}: the model takes {self.card.input_shape[0]} inputs and this frbtriage makes {INPUT_SIZE}; "
                "train it again"
            )
        try:
            self._session = open_network(folder / NETWORK_FILE)
            self.run(np.zeros((1, *self.card.input_shape), np.float32))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"{folder / NETWORK_FILE} is damaged or does not match its card: {error}") from error

    def among(self, types: Iterable[str] = ()) -> tuple[str, ...]:
        """The types to choose between: all that the model knows, or two or more of those."""
        chosen = in_order(types) or self.card.classes
        if len(chosen) < 2 or not set(chosen) <= set(self.card.classes):
            raise UsageError(
                f"expected two or more of this model's types ({', '.join(self.card.classes)}), "
                f"found {', '.join(chosen)}"
            )
        return chosen

    def encode(self, waterfall: Waterfall, prepared: Prepared) -> np.ndarray:
        """This network's input for a burst."""
        return encode_for(self.card.architecture, self.card.input_shape, waterfall, prepared)

    def run(self, inputs: np.ndarray, *, types: Iterable[str] = (), snr: float = np.inf) -> list[Prediction]:
        """The answers for a batch of encoded bursts. A low `snr` favours `none` for all of them."""
        card, classes = self.card, self.among(types)
        logits, embeddings = self._session.run(None, {"inputs": inputs})
        logits = logits.astype(float)
        narrow = _sigmoid(logits[:, -1] / card.temperature) * (card.architecture == "default")
        votes: list[Votes | None] = [None] * len(inputs)
        if card.architecture == "pairwise":
            vote = Votes.of_pairs(card.classes, _sigmoid(logits), card.thresholds).among(classes)
            scores, votes = vote.sums, [replace(vote, confidence=one) for one in vote.confidence]
        else:
            if logits.shape[1] != len(card.classes) + (card.architecture == "default"):
                raise ValueError(f"found {logits.shape[1]} outputs for {len(card.classes)} classes")
            scores = logits[:, [card.classes.index(name) for name in classes]]
        odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / card.temperature)
        if snr < BURST_SNR and "none" in classes:
            odds[:, classes.index("none")] *= _NOISE_ODDS ** min(BURST_SNR - snr, 1)
        probabilities = np.zeros((len(inputs), len(TYPES)))
        probabilities[:, [TYPES.index(name) for name in classes]] = odds / odds.sum(axis=1, keepdims=True)
        return list(map(Prediction, probabilities, narrow.tolist(), embeddings, votes))

    def predict(self, waterfall: Waterfall, prepared: Prepared, *, types: tuple[str, ...] = ()) -> Prediction:
        """The answer for one burst. With `types`, the others get no probability; this needs no retraining."""
        prediction = self.run(self.encode(waterfall, prepared)[None], types=types, snr=prepared.snr)[0]
        if Flag.NO_BURST_FOUND in waterfall.flags and "none" in (types or TYPES):
            # The search has passed over the whole file, and this is only a quiet stretch of it.
            return replace(prediction, probabilities=IS_NONE.astype(float))
        return prediction


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def load_classifier(folder: str | os.PathLike[str] | None = None) -> Classifier:
    """The model in `folder`, or the shipped one. It is read once per process, and again if it was retrained."""
    if folder is None:
        return _cached(SHIPPED_MODEL, 0)
    card = Path(folder).absolute() / CARD_FILE
    return _cached(card.parent, card.stat().st_mtime_ns if card.is_file() else 0)


@lru_cache(maxsize=4)
def _cached(folder: Path, written_ns: int) -> Classifier:
    return Classifier(folder)
