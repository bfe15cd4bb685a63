"""Running a model folder's network."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from frbtriage.core.thresholds import BURST_SNR
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.card import CARD_FILE, NETWORK_FILE, SHIPPED_MODEL, Card
from frbtriage.morphology.prediction import IS_NONE, Prediction, chances_among
from frbtriage.morphology.types import TYPES, in_order
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.fingerprints import digest
from frbtriage.prepare import Prepared

# Models of version 1 were trained to call a burst what its noise hides, so below BURST_SNR their odds of `none` are
# raised by up to this factor.
_NOISE_ODDS = 10.0


def network_digest(folder: Path) -> str:
    """What ties results and references to the weights that made them."""
    return digest(*(path.read_bytes() for path in sorted(folder.glob("*.onnx"))))


def _open_network(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # work is spread over processes instead
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])


class Classifier:
    """A trained network with its card. Get one from `load_classifier`, which keeps it loaded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = Card.load(folder)
        try:
            self._session = _open_network(folder / NETWORK_FILE)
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
        return self.card.design.encode(waterfall, prepared, self.card.input_shape)

    def run(self, inputs: np.ndarray, *, types: Iterable[str] = (), snr: float = np.inf) -> list[Prediction]:
        """The answers for a batch of encoded bursts, whose S/N is about `snr`."""
        card, among = self.card, self.among(types)
        logits, embeddings = self._session.run(None, {"inputs": inputs})
        outputs = card.design.outputs(card, logits.astype(float), among)
        scores = np.full((len(inputs), len(TYPES)), -np.inf)
        scores[:, [TYPES.index(name) for name in card.classes]] = outputs.scores / card.temperature
        if card.format_version == 1:
            scores += IS_NONE * np.log(_NOISE_ODDS) * np.clip(BURST_SNR - snr, 0, 1)
        chances = chances_among(scores, among)
        return list(map(Prediction, chances, outputs.narrow, embeddings, scores, outputs.odd, outputs.votes))

    def predict(self, waterfall: Waterfall, prepared: Prepared, *, types: tuple[str, ...] = ()) -> Prediction:
        """The answer for one burst. With `types`, the others get no probability; this needs no retraining."""
        return self.run(self.encode(waterfall, prepared)[None], types=types, snr=prepared.snr)[0]


def load_classifier(folder: str | os.PathLike[str] | None = None) -> Classifier:
    """The model in `folder`, or the shipped one. It is read once per process, and again if it was retrained."""
    if folder is None:
        return _cached(SHIPPED_MODEL, 0)
    card = Path(folder).absolute() / CARD_FILE
    return _cached(card.parent, card.stat().st_mtime_ns if card.is_file() else 0)


@lru_cache(maxsize=4)
def _cached(folder: Path, written_ns: int) -> Classifier:
    return Classifier(folder)
