"""Where one type ends and the next begins, for a burst whose true parameters are known.

The boundaries are logistic functions of the spectrum's shape over the observed band, fitted to labels that people gave
to real bursts. They are soft because those labels are: near a boundary, like bursts got different labels.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from frbtriage.core.burst import Burst, Component
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES

SHIPPED = Path(__file__).with_name("boundaries.json")
_POSITION = np.linspace(0, 1, 128)


def _spectra(burst: Burst, band_mhz: tuple[float, float]) -> np.ndarray:
    low, high = band_mhz
    log_ratio = np.log((low + (high - low) * _POSITION) / burst.ref_freq_mhz)
    index, running = np.array([(part.spectral_index, part.spectral_running) for part in burst.components]).T[:, :, None]
    log_shape = log_ratio * (index + running * log_ratio)
    return np.exp(log_shape - log_shape.max(axis=1, keepdims=True))


def _share(spectrum: np.ndarray) -> float:
    return np.count_nonzero(spectrum >= 0.1 * spectrum.max()) / len(spectrum)


def shape_features(burst: Burst, band_mhz: tuple[float, float]) -> np.ndarray:
    """The share of the band above a tenth of the peak, the spectrum's curvature, and its turnover.

    The turnover is the lesser of the slopes going inwards from the two edges: zero unless the peak is in the band.
    """
    main = max(burst.components, key=lambda part: part.fluence)
    span = np.log(band_mhz[1] / band_mhz[0])
    bottom, top = main.spectral_index + 2 * main.spectral_running * np.log(np.divide(band_mhz, burst.ref_freq_mhz))
    turnover = max(min(bottom, -top) * span, 0)
    share = _share(_spectra(burst, band_mhz).sum(axis=0))
    return np.array([3 * np.log(share), np.arcsinh(main.spectral_running * span**2), np.log1p(turnover**2) / 2, 1])


def drift_features(burst: Burst, band_mhz: tuple[float, float]) -> np.ndarray:
    """How far the spectrum falls from the first component to the last, for the burst's share of the band.

    Both its centroid and its peak must fall: a later component that is only narrower has not drifted.
    """
    spectra = _spectra(burst, band_mhz)[np.argsort([part.arrival_s for part in burst.components])]
    centroids = spectra @ _POSITION / spectra.sum(axis=1)
    peaks = _POSITION[spectra.argmax(axis=1)]
    fall = min(centroids[0] - centroids[-1], peaks[0] - peaks[-1])
    fall /= np.sqrt(np.mean([_share(spectrum) for spectrum in spectra]))
    return np.array([20 * fall, 1])


@dataclass(frozen=True)
class Boundaries:
    """Weights on `shape_features` for each of I, II and III, and on `drift_features` for V against IV."""

    shape: list[list[float]]
    drift: list[float]

    def _single(self, burst: Burst, band_mhz: tuple[float, float]) -> np.ndarray:
        odds = np.exp(np.array(self.shape) @ shape_features(burst, band_mhz))
        return odds / odds.sum()

    def narrow_chance(self, burst: Burst, band_mhz: tuple[float, float]) -> float:
        """The chance that the burst's whole spectrum would be called narrow, as that of type III is."""
        return float(self._single(burst, band_mhz)[2])

    def chances(self, burst: Burst, band_mhz: tuple[float, float]) -> np.ndarray:
        """The chance of each label in TYPES."""
        chances = np.zeros(len(TYPES))
        if burst.sidelobe is not None:
            chances[TYPES.index("VI")] = 1
        elif len(burst.components) == 1:
            chances[:3] = self._single(burst, band_mhz)
        else:
            drifting = 0.5 + 0.5 * np.tanh(0.5 * (self.drift @ drift_features(burst, band_mhz)))
            chances[3:5] = 1 - drifting, drifting
        return chances

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")


@cache
def shipped_boundaries() -> Boundaries:
    return Boundaries(**json.loads(SHIPPED.read_text()))


def fit_boundaries(bursts: Sequence[Burst], labels: Sequence[str], band_mhz: tuple[float, float]) -> Boundaries:
    """Fit both boundaries to labelled bursts."""
    from sklearn.linear_model import LogisticRegression

    def fit(rows: list[tuple[np.ndarray, str]]) -> np.ndarray:
        features, names = np.array([row[0][:-1] for row in rows]), [row[1] for row in rows]
        model = LogisticRegression(C=5, max_iter=1000).fit(features, names)
        return np.column_stack([model.coef_, model.intercept_]).round(4)

    labelled = list(zip(bursts, labels, strict=True))
    # The power laws of the paper's Table 1 are type I by definition, and few real bursts are so plain.
    indices = (-3, -2, -1, -0.5, 0, 0, 0, 0.5, 1, 2, 3)
    labelled += [(Burst((Component(0, 1, 1, index),), band_mhz[0]), "I") for index in indices]
    shape = fit([(shape_features(burst, band_mhz), name) for burst, name in labelled if name in TYPES[:3]])
    drift = fit([(drift_features(burst, band_mhz), name) for burst, name in labelled if name in MULTI_COMPONENT])
    return Boundaries(shape.tolist(), drift[0].tolist())
