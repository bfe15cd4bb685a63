"""The repeater model, and the folder that holds it. Imports only NumPy."""

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from frbtriage import __version__
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.folders import whole_folder
from frbtriage.plumbing.versions import check_version
from frbtriage.repeaters.inputs import INPUTS, REF_FREQ_MHZ, describe
from frbtriage.repeaters.scorer import Detection, Scorer

FORMAT = "frbtriage repeater model"
FORMAT_VERSION = 1
CARD_FILE = "repeaters.json"
MAX_CARD_BYTES = 64 << 20
MAX_CENTRES = 4096
_FAR = math.log(2)
_LOGARITHMS = {
    "log_band_filled": "bandwidth",
    "log_width": "width",
    "log_scattering": "scattering",
    "log_components": "number of components",
    "log_snr": "S/N",
    "log_dm": "DM",
}
SHIPPED = Path(__file__).parent / "shipped"


def fingerprints(names: Iterable[str]) -> list[str]:
    """Short hashes, by which a model knows its training bursts without holding the catalogue's names."""
    return [hashlib.blake2s(name.encode(errors="replace"), digest_size=7).hexdigest() for name in names]


@dataclass(frozen=True)
class Variant:
    """A scorer of the first so many `INPUTS`, with its calibration."""

    scorer: Scorer
    detection: Detection


@dataclass(frozen=True)
class RepeaterModel:
    """The chance that a source is seen to repeat, from one of its bursts in CHIME's band.

    `reference_exposure_h` is the exposure at which `p_repeater` is stated: the median of the training sources, or
    None if their catalogue gave none. `about` tells how the model was trained.
    """

    with_dm: Variant
    without_dm: Variant
    reference_exposure_h: float | None
    trained_on: frozenset[str]
    about: dict[str, Any]

    def probabilities(self, x: np.ndarray, exposure_h: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`p_repeater` and `p_seen_repeating` for rows of `INPUTS`. The second is NaN without an exposure."""
        alone, seen = np.empty(len(x)), np.full(len(x), np.nan)
        no_dm = np.isnan(x[:, -1])
        for variant, rows in ((self.with_dm, ~no_dm), (self.without_dm, no_dm)):
            if rows.any():
                score = variant.scorer.score(x[rows, : len(variant.scorer.slopes)])
                alone[rows] = variant.detection.probability(score)
                if exposure_h is not None and self.reference_exposure_h is not None:
                    seen[rows] = variant.detection.probability(score, exposure_h[rows] / self.reference_exposure_h)
        return alone, seen

    def far_outside(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """For each quantity, which rows of `INPUTS` lie over a factor of two beyond what training saw.

        The model scores those as if they lay at the edge of that range.
        """
        scorer = self.with_dm.scorer
        far = (x < scorer.low - _FAR) | (x > scorer.high + _FAR)
        return {word: far[:, INPUTS.index(name)] for name, word in _LOGARITHMS.items()}

    def score_burst(
        self,
        *,
        width_ms: Sequence[float],
        sp_idx: Sequence[float],
        sp_run: Sequence[float],
        arrival_ms: Sequence[float] | None = None,
        ref_freq_mhz: float = REF_FREQ_MHZ,
        scattering_ms: float = 0.0,
        snr: float | None = None,
        dm: float | None = None,
    ) -> float:
        """`p_repeater` of one burst that was seen between 400 and 800 MHz.

        The sequences have one entry per component: its Gaussian sigma, and its spectrum exp(sp_idx L + sp_run L^2),
        with L = ln(frequency / `ref_freq_mhz`). `arrival_ms` only puts them in order. `scattering_ms` is at 600 MHz,
        and 0 where it is only a limit. `dm` is the total DM.
        """
        arrivals = range(len(width_ms)) if arrival_ms is None else arrival_ms
        if not 0 < len(width_ms) == len(sp_idx) == len(sp_run) == len(arrivals):
            raise InputError("expected a width, sp_idx, sp_run and arrival time for each of one or more components")
        parts = np.array([width_ms, sp_idx, sp_run], dtype=float)[:, np.argsort(arrivals, kind="stable")]
        if not (np.isfinite(parts).all() and parts[0].min() >= 0 and scattering_ms >= 0 and ref_freq_mhz > 0):
            raise InputError(
                f"expected finite spectra and no negative times, found {parts.tolist()} and {scattering_ms}"
            )
        known = np.array([[value if value is not None and value > 0 else np.nan] for value in (snr, dm)])
        x = describe(
            np.zeros(1, int),
            width_ms=parts[0],
            sp_idx=parts[1] + 2 * parts[2] * math.log(REF_FREQ_MHZ / ref_freq_mhz),
            sp_run=parts[2],
            scattering_ms=np.array([scattering_ms]),
            snr=known[0],
            dm=known[1],
        )
        return float(self.probabilities(x)[0][0])

    def save(self, folder: str | PathLike[str], *, inputs: Iterable[Path] = ()) -> None:
        """Write the model into `folder` as one JSON file, with an entry on each line."""
        card = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "frbtriage_version": __version__,
            "about": self.about,
            "inputs": INPUTS,
            "reference_exposure_h": self.reference_exposure_h,
            "with_dm": asdict(self.with_dm),
            "without_dm": asdict(self.without_dm),
            "trained_on": sorted(self.trained_on),
        }
        entries = (f'"{key}": {json.dumps(value, default=np.ndarray.tolist)}' for key, value in card.items())
        with whole_folder(Path(folder), "repeater-model", inputs=inputs) as scratch:
            (scratch / CARD_FILE).write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")

    @staticmethod
    def load(folder: str | PathLike[str] | None = None) -> "RepeaterModel":
        """Read the model in `folder`, or the shipped one, which is read only once."""
        return _shipped() if folder is None else _load(Path(folder) / CARD_FILE)


@cache
def _shipped() -> RepeaterModel:
    return _load(SHIPPED / CARD_FILE)


def _numbers(stored: dict[str, Any], name: str, shape: tuple[int, ...] = (), low: float = -1e9) -> Any:
    values = np.array(stored[name], dtype=float)
    if values.shape != shape or not ((low <= values) & (values <= 1e9)).all():
        raise ValueError(f"{name} should be numbers from {low:g} to 1e9 in the shape {shape}")
    return values if shape else float(values)


def _variant(stored: dict[str, Any], n_inputs: int) -> Variant:
    scorer = stored["scorer"]
    n_centres = min(len(scorer["centres"]), MAX_CENTRES)
    return Variant(
        Scorer(
            **{name: _numbers(scorer, name, (n_inputs,)) for name in ("typical", "low", "high", "slopes")},
            spread=_numbers(scorer, "spread", (n_inputs,), low=1e-3),
            centres=_numbers(scorer, "centres", (n_centres, n_inputs)),
            gamma=_numbers(scorer, "gamma", low=0),
            centre_weights=_numbers(scorer, "centre_weights", (n_centres,)),
            intercept=_numbers(scorer, "intercept"),
        ),
        Detection(*(_numbers(stored["detection"], field.name) for field in fields(Detection))),
    )


def _from_card(card: dict[str, Any]) -> RepeaterModel:
    if card["format"] != FORMAT:
        raise ValueError(f"its format is {card['format']!r:.60}, expected {FORMAT!r}")
    check_version("it", card["format_version"], FORMAT_VERSION)
    if tuple(card["inputs"]) != INPUTS:
        raise ValueError(f"its inputs should be {', '.join(INPUTS)}")
    return RepeaterModel(
        _variant(card["with_dm"], len(INPUTS)),
        _variant(card["without_dm"], len(INPUTS) - 1),
        None if card["reference_exposure_h"] is None else _numbers(card, "reference_exposure_h", low=1e-6),
        frozenset(card["trained_on"]),
        dict(card["about"]) | {name: int(_numbers(card["about"], name, low=1)) for name in ("repeaters", "one_offs")},
    )


def _load(path: Path) -> RepeaterModel:
    remedy = "`frbtriage repeaters train` makes a model folder"
    if not path.is_file():
        raise InputError(f"{path.parent}: is no folder with a {CARD_FILE}; {remedy}")
    try:
        if path.stat().st_size > MAX_CARD_BYTES:
            raise ValueError(f"it is over {MAX_CARD_BYTES >> 20} MB")
        return _from_card(json.loads(path.read_bytes()))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:300]
        raise InputError(f"{path}: cannot be used, as {cause}. {remedy}") from error
