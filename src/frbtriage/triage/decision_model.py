"""The learned part of the decision: how the fit and the dispersion change the network's odds."""

import json
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.measure import Measurement
from frbtriage.morphology.prediction import Prediction
from frbtriage.morphology.sweep import measure_sweep, telling_dm
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.versions import check_version
from frbtriage.prepare import Prepared
from frbtriage.triage.chirp import track_powers

DECISION_FILE = "decision.json"
FORMAT = "frbtriage decision"
FORMAT_VERSION = 1
_LEAST_LOG_CHANCE = -9.0
_MAX_SIGMAS = 4.0  # evidence beyond what training saw counts no more than the strongest that it saw


def evidence_of(
    prediction: Prediction, prepared: Prepared, waterfall: Waterfall, measurement: Measurement
) -> dict[str, float]:
    """Everything that the decision may weigh, by name. A stored decision keeps the names that it uses."""
    from frbtriage.morphology.boundaries import shipped_boundaries  # loads SciPy, which only the fit needs

    count, dm = len(measurement.components), telling_dm(waterfall)
    fitted = measurement.evidence if dm else measurement.evidence._replace(dm_ratio=1, dm_sigmas=100)
    curved, straight = track_powers(prepared, dm) if dm else (0.0, 0.0)
    by_fit = shipped_boundaries().chances(measurement.burst, measurement.band_mhz)
    return {
        **{f"network_{name}": value for name, value in zip(TYPES, log_chances(prediction), strict=True)},
        **{f"fit_{name}": value for name, value in zip(TYPES[:5], by_fit, strict=False)},
        **{name: np.arcsinh(value) for name, value in fitted._asdict().items()},
        **measure_sweep(prepared, dm)._asdict(),
        "straighter": np.arcsinh(max(straight - curved, 0) / (20 + 0.02 * curved)),
        "more_curved": np.arcsinh(max(curved - straight, 0) / (20 + 0.02 * curved)),
        "several": count > 1,
        "many": count > 2,
        "blended": min(measurement.n_merged, 3),
        "modulation": min(measurement.modulation, 2),
        "log_snr": np.log(max(prepared.snr, 2)),
        "snr_gain": np.log(max(measurement.snr, 2) / max(prepared.snr, 2)),
        "odd": np.arcsinh(prediction.odd or 0),
    }


def log_chances(prediction: Prediction) -> np.ndarray:
    """The log of the network's probability for each of TYPES, with a floor."""
    return np.maximum(prediction.scores - np.logaddexp.reduce(prediction.scores), _LEAST_LOG_CHANCE)


@dataclass(frozen=True, eq=False)
class DecisionModel:
    """A perceptron with one hidden layer, whose outputs are added to the network's scores for TYPES.

    The evidence in `names` is standardised by `mean` and `scale`. A one is appended to it before `hidden`, and
    `output` takes the hidden layer followed by that same vector.
    """

    names: tuple[str, ...]
    mean: np.ndarray
    scale: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    def standardised(self, values: np.ndarray) -> np.ndarray:
        sigmas = np.clip(np.nan_to_num((values - self.mean) / self.scale), -_MAX_SIGMAS, _MAX_SIGMAS)
        return np.concatenate([sigmas, np.ones((*sigmas.shape[:-1], 1))], axis=-1)

    def scores(self, prediction: Prediction, evidence: dict[str, float]) -> np.ndarray:
        """The log odds of each of TYPES. Evidence that this frbtriage does not make counts as average."""
        inputs = self.standardised(np.array([evidence.get(name, np.nan) for name in self.names], float))
        return prediction.scores + np.append(np.tanh(inputs @ self.hidden), inputs) @ self.output

    def save(self, folder: Path) -> None:
        arrays = {entry.name: np.round(getattr(self, entry.name), 5).tolist() for entry in fields(self)[1:]}
        stamp = {"format": FORMAT, "format_version": FORMAT_VERSION, "names": self.names}
        (folder / DECISION_FILE).write_text(json.dumps(stamp | arrays) + "\n")


def load_decision_model(folder: Path) -> DecisionModel | None:
    """The decision in a model folder. Those of version 1 and of the paper's designs have none."""
    path = folder / DECISION_FILE
    return _read(path, path.stat().st_mtime_ns) if path.is_file() else None


@lru_cache(maxsize=4)
def _read(path: Path, written_ns: int) -> DecisionModel:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"expected the format {FORMAT!r}")
        check_version("it", stored["format_version"], FORMAT_VERSION)
        arrays = [np.array(stored[entry.name], float) for entry in fields(DecisionModel)[1:]]
        names, n_hidden = tuple(map(str, stored["names"])), arrays[2].shape[-1]
        shapes = [(len(names),), (len(names),), (len(names) + 1, n_hidden), (n_hidden + len(names) + 1, len(TYPES))]
        if [array.shape for array in arrays] != shapes or not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("its arrays do not belong together")
    except (ValueError, TypeError, KeyError, IndexError, RecursionError) as error:
        raise InputError(f"{path} cannot be used: {error!s:.300}; delete it, or train the model again") from error
    return DecisionModel(names, *arrays)
