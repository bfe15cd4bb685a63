"""The card of a model folder: what the network is, how it is calibrated and how it was made."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from frbtriage import __version__
from frbtriage.morphology.designs import DESIGNS, Design
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.versions import check_version

FORMAT = "frbtriage morphology model"
FORMAT_VERSION = 2
CARD_FILE = "card.json"
NETWORK_FILE = "network.onnx"
WEIGHTS_FILE = "weights.npz"  # the same network as plain arrays, for fine-tuning
SHIPPED_MODEL = Path(__file__).with_name("model")
CURVES = ("loss", "accuracy", "validation_loss", "validation_accuracy")
_MAX_CARD_BYTES = 20_000_000


@dataclass(frozen=True)
class Card:
    """Logits, or a pairwise model's row sums, are divided by `temperature` before the softmax.

    `thresholds` are a pairwise model's, in the order of `pairs_of`. `training` holds the settings and learning curves.
    `trained_on` has the marks (`labels.marks_of`) of the real bursts that went into the model.
    """

    architecture: str
    classes: tuple[str, ...]
    input_shape: tuple[int, ...]
    temperature: float = 1.0
    thresholds: tuple[float, ...] = ()
    command: str = ""
    seed: int = 0
    parameters: int = 0
    training: dict[str, Any] = field(default_factory=dict)
    trained_on: tuple[str, ...] = ()
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if self.architecture not in DESIGNS:
            raise ValueError(f"expected an architecture among {', '.join(DESIGNS)}, found {self.architecture!r}")
        if len(self.classes) < 2 or tuple(self.classes) != tuple(name for name in TYPES if name in self.classes):
            raise ValueError(f"expected two or more classes in the order {TYPES}, found {self.classes!r}")
        self.design.check_shape(self.input_shape)
        n_pairs = self.design.n_thresholds(self.classes)
        if len(self.thresholds) != n_pairs or not all(0 <= value <= 1 for value in self.thresholds):
            raise ValueError(f"expected {n_pairs} thresholds from 0 to 1, found {self.thresholds!r}")
        if not 1e-3 < self.temperature < 1e3:
            raise ValueError(f"expected a temperature near 1, found {self.temperature}")
        if not all(isinstance(mark, str) for mark in self.trained_on):
            raise ValueError("expected a list of text under 'trained_on'")
        if not isinstance(self.training, dict):
            raise ValueError("expected an object under 'training'")
        for name in ("classes", "input_shape", "thresholds", "trained_on"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def design(self) -> Design:
        return DESIGNS[self.architecture]

    @property
    def tells_oddness(self) -> bool:
        """Whether the network has a head for oddness, and random shapes to train it were among its examples."""
        settings = self.training.get("settings")
        return isinstance(settings, dict) and bool(settings.get("odd_share"))

    @property
    def histories(self) -> dict[str, list[dict[str, float]]]:
        """Each network's `CURVES` by epoch, for those whose record is whole."""
        history = self.training.get("history")
        return {
            name: epochs
            for name, epochs in (history if isinstance(history, dict) else {self.architecture: history}).items()
            if isinstance(epochs, list)
            and epochs
            and all(isinstance(one, dict) and isinstance(one.get(key), float) for one in epochs for key in CURVES)
        }

    def save(self, folder: Path) -> None:
        stamp = {"format": FORMAT, "format_version": self.format_version, "frbtriage_version": __version__}
        (folder / CARD_FILE).write_text(json.dumps(stamp | asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Card":
        path = folder / CARD_FILE
        if not path.is_file():
            raise InputError(f"{folder} is not a model folder: it has no {CARD_FILE}; frbtriage train makes one")
        try:
            if path.stat().st_size > _MAX_CARD_BYTES:
                raise ValueError(f"it is larger than {_MAX_CARD_BYTES} bytes")
            stored = json.loads(path.read_bytes())
            if not isinstance(stored, dict) or stored.get("format") != FORMAT:
                raise ValueError("it is not the card of a morphology model")
            check_version("it", stored.get("format_version"), FORMAT_VERSION)
            return cls(**{entry.name: stored[entry.name] for entry in fields(cls) if entry.name in stored})
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{path}: {error!s:.300}") from error
