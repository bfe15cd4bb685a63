"""The reference of ordinary bursts, and the score of a burst against it."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from frbtriage.measure import Measurement
from frbtriage.morphology.card import SHIPPED_MODEL
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.fingerprints import digest
from frbtriage.plumbing.versions import check_version
from frbtriage.prepare import Prepared
from frbtriage.triage.anomaly.signs import EMBEDDING, SIGNS, measure_signs

REFERENCE_FILE = "anomaly.npz"
FORMAT_VERSION = 2
MIN_BURSTS = 100
MAX_BURSTS = 100_000
_MAX_BYTES = 100_000_000
_PEERS = 1500  # a burst is compared with this many of like S/N
_AXES = 24  # of the embedding
_NEIGHBOURS = 3
_RARE, _TELLING = 0.1, 0.02  # shares of the peers that show a sign as strongly


@dataclass(frozen=True)
class Oddness:
    """`anomaly` is the share of ordinary bursts that look less strange; `phrase` names the strongest sign, if any."""

    anomaly: float
    phrase: str


@dataclass(frozen=True, eq=False)
class Observation:
    """All that the score needs to know of one burst."""

    snr: float
    signs: np.ndarray
    embedding: np.ndarray | None

    @classmethod
    def of(cls, prepared: Prepared, embedding: np.ndarray | None, measurement: Measurement | None) -> "Observation":
        return cls(prepared.snr, measure_signs(prepared, measurement), embedding)


def network_digest(folder: Path) -> str:
    """What ties a reference's embeddings to the weights that made them."""
    return digest(*(path.read_bytes() for path in sorted(folder.glob("*.onnx"))))


def check_count(count: int, remark: str = "") -> None:
    if not MIN_BURSTS <= count <= MAX_BURSTS:
        raise InputError(f"a reference needs {MIN_BURSTS} to {MAX_BURSTS} ordinary bursts, found {count}{remark}")


def _rarity(values: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """For each sign, the share of `peers` (sign, burst) with as high a value. Beyond the highest few it decays."""
    n_peers = peers.shape[1]
    share = (np.count_nonzero(peers >= values[:, None], axis=1) + 1) / (n_peers + 1)
    for sign in np.flatnonzero(share < 3 / n_peers):
        top = np.sort(peers[sign])[-max(n_peers // 50, 10) :]
        share[sign] *= np.exp(-min(max(values[sign] - top[-2], 0) / (top.mean() - top[0] + 1e-3), 30))
    return share


@dataclass(frozen=True, eq=False)
class Reference:
    """Ordinary bursts, in order of S/N.

    Attributes:
        names: Those of SIGNS that were measured when the reference was made.
        weights, signs: For these signs, then for the distance in the embedding. `signs` is shaped (sign, burst).
        scores: The bursts' own scores in ascending order, without the embedding and with it.
        projection, points: Take an embedding, with a one appended, to axes of like spread; and the bursts on them.
        network: The digest of the weights behind `points`; empty when those are not to be used.
    """

    names: tuple[str, ...]
    weights: np.ndarray
    snr: np.ndarray
    signs: np.ndarray
    scores: np.ndarray
    projection: np.ndarray
    points: np.ndarray
    network: str

    @classmethod
    def build(cls, bursts: list[Observation], network: str) -> "Reference":
        """The reference that `bursts` make, whose embeddings come from the weights with the digest `network`."""
        check_count(len(bursts))
        bursts = sorted(bursts, key=lambda burst: burst.snr)
        embeddings = np.array([burst.embedding for burst in bursts], float)
        mean = embeddings.mean(axis=0)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(embeddings.T)))
        axes = axes[:, -_AXES:] / np.sqrt(variances[-_AXES:] + 1e-3 * variances[-1] + 1e-12)
        points = ((embeddings - mean) @ axes).astype(np.float16).astype(np.float32)
        weights = np.array([sign.weight for sign in (*SIGNS.values(), EMBEDDING)], np.float32)
        signs = np.zeros((len(weights), len(bursts)), np.float32)
        signs[:-1] = np.transpose([burst.signs for burst in bursts])
        snr, scores = np.array([burst.snr for burst in bursts], np.float32), np.empty((2, len(bursts)), np.float32)
        projection = np.vstack([axes, -mean @ axes]).astype(np.float32)
        made = cls(tuple(SIGNS), weights, snr, signs, scores, projection, points, network)

        signs[-1] = [made._distance(point, skip=1) for point in points]
        for place in range(len(bursts)):
            peers = made._peers(snr[place])
            others = np.delete(signs[:, peers], np.clip(place - peers.start, 0, peers.stop - peers.start - 1), axis=1)
            evidence = weights / _rarity(signs[:, place], others)
            scores[:, place] = np.log([evidence[:-1].sum(), evidence.sum()])
        scores.sort(axis=1)
        return made

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.vecdot(self.points, self.points)

    def _distance(self, point: np.ndarray, skip: int = 0) -> float:
        squares = np.partition(self._lengths - 2 * self.points @ point, _NEIGHBOURS + skip - 1)
        return float(np.sqrt(max(squares[_NEIGHBOURS + skip - 1] + point @ point, 0)))

    def _peers(self, snr: float) -> slice:
        """Bursts of like S/N. A bright burst shows more of everything, and is not odd for that."""
        count = min(max(_PEERS, len(self.snr) // 4), len(self.snr), max(len(self.snr) // 2, 300))
        start = int(np.clip(np.searchsorted(self.snr, snr) - count // 2, 0, len(self.snr) - count))
        return slice(start, start + count)

    def evidence(self, burst: Observation) -> np.ndarray:
        """Each sign's weight over its rarity; the embedding comes last, where it can be used."""
        values = burst.signs[list(map(list(SIGNS).index, self.names))]
        if self.network and burst.embedding is not None:
            point = np.append(burst.embedding, 1).astype(np.float32) @ self.projection
            values = np.append(values, np.float32(self._distance(point)))
        return self.weights[: len(values)] / _rarity(values, self.signs[: len(values), self._peers(burst.snr)])

    def judge(self, burst: Observation) -> Oddness:
        evidence = self.evidence(burst)
        below = np.searchsorted(self.scores[len(evidence) - len(self.names)], np.log(evidence.sum()))
        return Oddness(float(below / (len(self.snr) + 1)), self._phrase(evidence))

    def _phrase(self, evidence: np.ndarray) -> str:
        """The most telling of the rare signs. One that names what is odd goes before a network's verdict."""
        signs = (*map(SIGNS.__getitem__, self.names), EMBEDDING)
        rare = [
            (sign.specific and weight / strength < _TELLING, strength / weight**0.5, sign.phrase)
            for sign, weight, strength in zip(signs, self.weights, evidence, strict=False)
            if weight / strength < _RARE
        ]
        return max(rare)[-1] if rare else ""

    def score(self, prepared: Prepared, embedding: np.ndarray | None, measurement: Measurement | None) -> Oddness:
        """How odd a burst is. `measurement` is None where the fit failed."""
        return self.judge(Observation.of(prepared, embedding, measurement))

    def save(self, path: Path) -> None:
        arrays = {
            name: getattr(self, name)
            for name in ("names", "weights", "snr", "signs", "scores", "projection", "network")
        }
        with path.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, points=self.points.astype(np.float16), **arrays)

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
            weights = np.array(stored["weights"], np.float32)
            arrays = [stored[name].astype(np.float32) for name in ("snr", "signs", "scores", "projection", "points")]
        if not set(names) <= set(SIGNS):
            raise ValueError("it was made by another version of frbtriage")
        count, (_, n_axes), n_signs = len(arrays[0]), arrays[3].shape, len(names) + 1
        expected = [(n_signs,), (count,), (n_signs, count), (2, count), arrays[3].shape, (count, n_axes)]
        if [array.shape for array in (weights, *arrays)] != expected or count < MIN_BURSTS:
            raise ValueError("its arrays do not belong together")
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} cannot be used: {error}; delete it, or rebuild it with frbtriage reference"
        ) from error
    snr, signs, scores, projection, points = arrays
    network = network if network == network_digest(folder) else ""
    return Reference(names, weights, snr, signs, scores, projection, points, network)
