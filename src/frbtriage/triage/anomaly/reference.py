"""The reference of ordinary bursts, and the score of a burst against it."""

import zipfile
import zlib
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from itertools import compress
from pathlib import Path

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.measure import Measurement
from frbtriage.morphology.card import SHIPPED_MODEL
from frbtriage.morphology.classifier import Classifier, load_classifier, network_digest
from frbtriage.morphology.prediction import Prediction
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.versions import check_version
from frbtriage.prepare import Prepared
from frbtriage.triage.anomaly.signs import EMBEDDING, RETIRED, SHAPE, SIGNS, measure_signs

REFERENCE_FILE = "anomaly.npz"
FORMAT_VERSION = 3
MIN_BURSTS = 100
MAX_BURSTS = 100_000
_MAX_BYTES = 100_000_000
_AXES = 24  # of the embedding
_NEIGHBOURS = 3
_TAIL = 8  # beyond this many of a sign's highest values, its rarity is extrapolated
_PROVING_SNR = 4.0  # a burst of S/N s cannot prove a sign rarer than one in exp((s / this)^2)
_CALIBRATED = (0.75, 0.8, 0.85, 0.9, 0.95)
_RARE, _TELLING = 0.1, 0.02  # shares of ordinary bursts that show a sign as strongly


@dataclass(frozen=True)
class Oddness:
    """`anomaly` is the share of ordinary bursts that look less strange; `phrase` names the strongest sign, if any."""

    anomaly: float
    phrase: str


@dataclass(frozen=True, eq=False)
class Appearance:
    """All that the score needs to know of one burst."""

    snr: float
    signs: np.ndarray
    embedding: np.ndarray | None

    @classmethod
    def of(
        cls, prepared: Prepared, measurement: Measurement | None, odd: float | None, embedding: np.ndarray | None
    ) -> "Appearance":
        return cls(prepared.snr, measure_signs(prepared, measurement, odd), embedding)


def shape_judge(classifier: Classifier) -> Classifier:
    """The network whose second head gives the sign SHAPE for a model: its own, or else the shipped one."""
    return classifier if classifier.card.tells_oddness else load_classifier()


def check_count(count: int, remark: str = "") -> None:
    if not MIN_BURSTS <= count <= MAX_BURSTS:
        raise InputError(f"a reference needs {MIN_BURSTS} to {MAX_BURSTS} ordinary bursts, found {count}{remark}")


@dataclass(frozen=True, eq=False)
class Reference:
    """Ordinary bursts.

    Attributes:
        names: Those of SIGNS that were measured when the reference was made.
        weights, signs: For these signs, then for the distance in the embedding. `signs` is shaped (sign, burst).
        scores: The bursts' own scores in ascending order, without the embedding and with it.
        projection, points: Take an embedding, with a one appended, to axes of like spread; and the bursts on them.
        network, shape_network: The digests of the weights behind `points`, and behind the sign SHAPE.
        offset: By how much the scores of ordinary real bursts exceed those of these.
        shape_folder: The model that gives that sign, where it is another than the one that this was loaded for.
    """

    names: tuple[str, ...]
    weights: np.ndarray
    snr: np.ndarray
    signs: np.ndarray
    scores: np.ndarray
    projection: np.ndarray
    points: np.ndarray
    network: str
    shape_network: str = ""
    offset: float = 0.0
    shape_folder: Path | None = None

    @classmethod
    def build(cls, bursts: list[Appearance], folder: Path) -> "Reference":
        """The reference that `bursts` make, as the model in `folder` sees them."""
        check_count(len(bursts))
        embeddings = np.array([burst.embedding for burst in bursts], float)
        mean = embeddings.mean(axis=0)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(embeddings.T)))
        axes = axes[:, -_AXES:] / np.sqrt(variances[-_AXES:] + 1e-3 * variances[-1] + 1e-12)
        points = ((embeddings - mean) @ axes).astype(np.float16).astype(np.float32)
        weights = np.array([sign.weight for sign in (*SIGNS.values(), EMBEDDING)], np.float32)
        signs = np.zeros((len(weights), len(bursts)), np.float32)
        signs[:-1] = np.transpose([burst.signs for burst in bursts])
        snr = np.array([burst.snr for burst in bursts], np.float32)
        projection = np.vstack([axes, -mean @ axes]).astype(np.float32)
        digests = network_digest(folder), network_digest(shape_judge(load_classifier(folder)).folder)
        made = cls(tuple(SIGNS), weights, snr, signs, np.empty(0), projection, points, *digests)
        signs[-1] = [made._distance(point, skip=1) for point in points]
        return made._scored()

    def _scored(self) -> "Reference":
        """With the scores of its own bursts."""
        rarity = self._rarity(self.signs, self.snr)
        return replace(self, scores=np.sort([self._score(rarity[:-1]), self._score(rarity)]).astype(np.float32))

    def _without(self, names: set[str]) -> "Reference":
        """The same bursts, scored again without signs that can no longer be measured as they were."""
        if all(kept := [name not in names for name in self.names]):
            return self
        rows, left = [*kept, True], tuple(compress(self.names, kept))
        return replace(self, names=left, weights=self.weights[rows], signs=self.signs[rows])._scored()

    def calibrated(self, real: list[Appearance]) -> "Reference":
        """With the offset at which the odder of these ordinary `real` bursts score as the odder of its own do.

        Several quantiles are compared, since a few dozen bursts say little of any one.
        """
        scores = [self._score(self._rarity_of(burst)) for burst in real]
        gaps = np.quantile(scores, _CALIBRATED) - np.quantile(self.scores[1], _CALIBRATED)
        return replace(self, offset=round(max(float(gaps.mean()), 0), 3))

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.vecdot(self.points, self.points)

    def _distance(self, point: np.ndarray, skip: int = 0) -> float:
        squares = np.partition(self._lengths - 2 * self.points @ point, _NEIGHBOURS + skip - 1)
        return float(np.sqrt(max(squares[_NEIGHBOURS + skip - 1] + point @ point, 0)))

    @cached_property
    def _ordered(self) -> np.ndarray:
        return np.sort(self.signs, axis=1)

    def _rarity(self, values: np.ndarray, snr: np.ndarray | float) -> np.ndarray:
        """The share of ordinary bursts that show each sign as strongly, for `values` shaped (sign, burst).

        Among the highest few and beyond them it falls exponentially, at the pace that those few set.
        """
        ordered, count = self._ordered[: len(values)], len(self.snr)
        weaker = np.array([known.searchsorted(found) for known, found in zip(ordered, values, strict=True)])
        edge = ordered[:, -_TAIL, None]
        beyond = np.maximum(values - edge, 0) / (ordered[:, 1 - _TAIL :].mean(axis=1, keepdims=True) - edge + 1e-3)
        surprise = np.log(count / np.maximum(count - weaker, _TAIL)) + np.minimum(beyond, 30)
        return np.exp(-np.minimum(surprise, (snr / _PROVING_SNR) ** 2))

    def _rarity_of(self, burst: Appearance) -> np.ndarray:
        """Each sign's rarity in one burst. The embedding comes last, where it can be used."""
        values = burst.signs[list(map(list(SIGNS).index, self.names))]
        if self.network and burst.embedding is not None:
            point = burst.embedding.astype(np.float32) @ self.projection[:-1] + self.projection[-1]
            values = np.append(values, np.float32(self._distance(point)))
        return self._rarity(values[:, None], burst.snr)[:, 0]

    def _score(self, rarity: np.ndarray) -> np.ndarray:
        """The log of the sum of each sign's weight over its rarity, so that one very rare sign is enough."""
        return np.log(self.weights[: len(rarity)] @ (1 / rarity))

    def judge(self, burst: Appearance) -> Oddness:
        rarity = self._rarity_of(burst)
        scores = self.scores[len(rarity) - len(self.names)]
        # The offset fades towards the plainest bursts, which would otherwise all fall below the reference's lowest.
        score, full = self._score(rarity), scores[int(_CALIBRATED[0] * len(scores))] + self.offset
        below = np.searchsorted(scores, score - np.interp(score, (scores[0], full), (0, self.offset)))
        return Oddness(float(below / (len(scores) + 1)), self._phrase(rarity))

    def _phrase(self, rarity: np.ndarray) -> str:
        """The most telling of the rare signs. One that names what is odd goes before a network's verdict."""
        signs = (*map(SIGNS.__getitem__, self.names), EMBEDDING)
        rare = [
            (sign.specific and share < _TELLING, weight**0.5 / share, sign.phrase)
            for sign, weight, share in zip(signs, self.weights.tolist(), rarity.tolist(), strict=False)
            if share < _RARE
        ]
        return max(rare)[-1] if rare else ""

    def score(
        self, waterfall: Waterfall, prepared: Prepared, prediction: Prediction, measurement: Measurement | None
    ) -> Oddness:
        """How odd a burst is. `prediction` is that of the model that this was loaded for."""
        odd = prediction.odd
        if self.shape_folder is not None:
            odd = load_classifier(self.shape_folder).predict(waterfall, prepared).odd
        return self.judge(Appearance.of(prepared, measurement, odd, prediction.embedding))

    def save(self, path: Path) -> None:
        arrays = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name != "shape_folder"}
        arrays["points"] = self.points.astype(np.float16)
        with path.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, model: Path | None = None) -> "Reference":
        """The reference in a model folder, or else the shipped one. It is read again only when a file has changed.

        The embedding counts only if the reference was made with the folder's own weights.
        """
        folder = (SHIPPED_MODEL if model is None else Path(model)).absolute()
        path = folder / REFERENCE_FILE if (folder / REFERENCE_FILE).is_file() else SHIPPED_MODEL / REFERENCE_FILE
        stamp = (
            () if folder == SHIPPED_MODEL else tuple(file.stat().st_mtime_ns for file in (path, *folder.glob("*.onnx")))
        )
        return _read(path, folder, stamp)


@lru_cache(maxsize=4)
def _read(path: Path, folder: Path, stamp: tuple[int, ...]) -> Reference:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise ValueError(f"it holds more than {_MAX_BYTES} bytes")
        with np.load(path) as stored:
            check_version(path, stored["format_version"].item(), FORMAT_VERSION, oldest=2)
            names, network = tuple(stored["names"].tolist()), str(stored["network"])
            shape_network, offset = str(stored.get("shape_network", "")), float(stored.get("offset", 0))
            weights = np.array(stored["weights"], np.float32)
            arrays = [stored[name].astype(np.float32) for name in ("snr", "signs", "scores", "projection", "points")]
        if not set(names) <= {*SIGNS, *RETIRED}:
            raise ValueError("it was made by another version of frbtriage")
        count, (_, n_axes), n_signs = len(arrays[0]), arrays[3].shape, len(names) + 1
        expected = [(n_signs,), (count,), (n_signs, count), (2, arrays[2].shape[-1]), arrays[3].shape, (count, n_axes)]
        if [array.shape for array in (weights, *arrays)] != expected or count < MIN_BURSTS:
            raise ValueError("its arrays do not belong together")
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        KeyError,
        IndexError,
        EOFError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path} cannot be used: {error}; delete it, then make another with frbtriage reference"
        ) from error
    own, retired, (snr, signs, scores, projection, points) = network_digest(folder), set(RETIRED), arrays
    network = network if network == own else ""
    made = Reference(names, weights, snr, signs, scores, projection, points, network, shape_network, offset)
    if shape_network == own:
        return made._without(retired)
    if shape_network == network_digest(SHIPPED_MODEL):
        return replace(made, shape_folder=SHIPPED_MODEL)._without(retired)
    return made._without(retired | {SHAPE})
