"""The one place where a burst gets its type: from the network, the fit and the dispersion together."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.waterfall import Waterfall
from frbtriage.measure import FitError, Measurement
from frbtriage.morphology.classifier import Classifier
from frbtriage.morphology.prediction import IS_NONE, Prediction, chances_among
from frbtriage.morphology.types import MULTI_COMPONENT, SINGLE_COMPONENT, TYPES
from frbtriage.prepare import Prepared
from frbtriage.triage.decision_model import evidence_of, load_decision_model

SURELY_NONE = 0.98  # above this no fit could change the answer, so none is made


@dataclass(frozen=True, eq=False)
class Decision:
    """`measurement` is None for type `none`, without a fit, and where the fit failed with `fit_error`."""

    prediction: Prediction
    measurement: Measurement | None = None
    fit_error: str = ""


def decide(
    classifier: Classifier,
    prediction: Prediction,
    waterfall: Waterfall,
    prepared: Prepared,
    *,
    fit: Callable[[int | None], Measurement] | None = None,
    types: tuple[str, ...] = (),
    components: int | None = None,
) -> Decision:
    """The final probabilities, and a fit whose count of components agrees with the likeliest type.

    Args:
        prediction: The network's answer, which stands where there is no fit or the model has no learned decision.
        fit: Fits so many components, or for None as many as the data call for.
        types: Choose among these only.
        components: The count that the user has imposed.
    """
    among = classifier.among(types)
    if _is_no_candidate(waterfall) and "none" in (types or TYPES):
        return Decision(replace(prediction, probabilities=IS_NONE.astype(float)))
    if fit is None or prediction.probabilities @ IS_NONE > SURELY_NONE:
        return Decision(prediction)
    try:
        measurement = fit(components)
    except Exception as error:  # whatever went wrong in the fit, the network's answer stands
        reason = error if isinstance(error, FitError) else repr(error)
        return Decision(prediction, fit_error="" if prediction.type == "none" else f"the fit failed: {reason}")

    if model := load_decision_model(classifier.folder):
        scores = model.scores(prediction, evidence_of(prediction, prepared, waterfall, measurement))
        prediction = replace(prediction, scores=scores, probabilities=chances_among(scores, among))
    if components is None and not _agrees(prediction.type, measurement):
        with suppress(FitError):
            measurement = fit(2 if prediction.type in MULTI_COMPONENT else 1)
    possible = tuple(name for name in among if _agrees(name, measurement))
    if prediction.type not in possible and set(possible) - {"none", "VI"}:  # imposed, or no other count could be fitted
        prediction = replace(prediction, probabilities=_moved_to(possible, prediction))
    return Decision(prediction, None if prediction.type == "none" else measurement)


def _is_no_candidate(waterfall: Waterfall) -> bool:
    """Whether the search, which saw the raw data, cut this out as RFI or as a quiet stretch of an empty recording."""
    return Flag.RFI in waterfall.flags or (Flag.NO_BURST_FOUND in waterfall.flags and waterfall.expected_s is None)


def _moved_to(possible: tuple[str, ...], prediction: Prediction) -> np.ndarray:
    """The probabilities, with those of types I to V shared out among such of them as are `possible`."""
    counted = np.isin(TYPES, SINGLE_COMPONENT + MULTI_COMPONENT)
    shares = chances_among(prediction.scores, tuple(name for name in possible if counted[TYPES.index(name)]))
    return np.where(counted, shares * (prediction.probabilities @ counted), prediction.probabilities)


def _agrees(type_name: str, measurement: Measurement) -> bool:
    return type_name not in (SINGLE_COMPONENT if len(measurement.components) > 1 else MULTI_COMPONENT)
