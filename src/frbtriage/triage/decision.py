"""The type of a burst, from the network's answer and the fit."""

from dataclasses import dataclass, replace

from frbtriage.core.flags import Flag
from frbtriage.measure import Measurement
from frbtriage.morphology.prediction import IS_NONE, Prediction
from frbtriage.prepare import Prepared


@dataclass(frozen=True)
class Decision:
    prediction: Prediction
    measurement: Measurement | None
    flags: tuple[Flag, ...] = ()


def decide(prepared: Prepared, prediction: Prediction, measurement: Measurement | None, dm: float | None) -> Decision:
    """The network takes the oddest bursts for interference. Where the fit knows better, rule `none` out."""
    if prediction.type != "none":
        return Decision(prediction, measurement)
    from frbtriage.triage.anomaly.overlooked import overlooked_burst  # loads SciPy

    measurement = overlooked_burst(prepared, prediction.columns()["p_none"], dm=dm)
    if measurement is None:
        return Decision(prediction, None)
    chances = prediction.probabilities * ~IS_NONE
    return Decision(replace(prediction, probabilities=chances / chances.sum()), measurement, (Flag.OVERRULED_NONE,))
