"""The way of one burst, from waterfall to result."""

import os
from dataclasses import dataclass

from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.prediction import Prediction
from frbtriage.prepare import Prepared, prepare
from frbtriage.waterfall import Waterfall


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    prepared: Prepared
    prediction: Prediction
    flags: tuple[str, ...]

    @property
    def type(self) -> str:
        return self.prediction.type


def classify(waterfall: Waterfall, *, model: str | os.PathLike[str] | None = None) -> Result:
    prepared = prepare(waterfall)
    prediction = load_classifier(model).predict(waterfall, prepared)
    return Result(waterfall.name, prepared, prediction, waterfall.flags + prepared.flags)
