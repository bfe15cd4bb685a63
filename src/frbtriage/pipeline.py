"""The way of one burst, from waterfall to result."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from frbtriage import measure
from frbtriage.columns import Row
from frbtriage.errors import InputError, UsageError
from frbtriage.io import read
from frbtriage.morphology.classifier import Classifier, load_classifier
from frbtriage.morphology.prediction import IS_NONE, Prediction
from frbtriage.morphology.types import in_order
from frbtriage.prepare import Prepared, prepare
from frbtriage.result import Result
from frbtriage.triage.anomaly.reference import Reference, network_digest
from frbtriage.triage.priority import Weights, prioritise
from frbtriage.waterfall import Waterfall

_DEFAULT_WEIGHTS = Weights()


@dataclass(frozen=True)
class Pipeline:
    """The settings of `classify`, checked. It is cheap to send to a worker, which loads the model once."""

    model: Path | None = None
    fit: bool = True
    types: tuple[str, ...] = ()
    weights: Weights = _DEFAULT_WEIGHTS

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        fit: bool = True,
        types: Iterable[str] = (),
        weights: Weights | str | os.PathLike[str] | None = None,
    ) -> "Pipeline":
        """Read the model and the weights now, so that a fault in them is not blamed on every burst."""
        if not isinstance(weights, Weights):
            weights = _DEFAULT_WEIGHTS if weights is None else Weights.load(Path(weights))
        names = types.replace(",", " ").split() if isinstance(types, str) else types
        pipeline = cls(None if model is None else Path(model).absolute(), fit, in_order(names), weights)
        try:
            pipeline.classifier().among(pipeline.types)
            if fit:
                Reference.load(pipeline.model)
        except InputError as error:
            raise UsageError(str(error)) from error
        return pipeline

    def classifier(self) -> Classifier:
        return load_classifier(self.model)

    def files(self) -> list[Path]:
        """The files of the model folder."""
        return sorted(self.classifier().folder.iterdir())

    def __call__(self, waterfall: Waterfall, *, file: str = "") -> Result:
        classifier = self.classifier()
        prepared = prepare(waterfall)
        prediction = classifier.predict(waterfall, prepared, types=self.types)
        findings = _Findings(flags=waterfall.flags + prepared.flags)
        if self.fit and prediction.type == "none":
            prediction = findings.overrule_none(prepared, prediction, waterfall.dm)
        elif self.fit:
            findings.fit(prepared, waterfall.dm)

        values: Row = prediction.columns() | {
            "file": file,
            "name": waterfall.name,
            "status": "ok",
            "type": prediction.type,
            "snr": float(prepared.snr),
            "time_s": None if prediction.type == "none" else _time_s(prepared),
            "model": model_name(classifier),
            "embedding": prediction.embedding.astype(float).round(2).tolist(),
        }
        values |= findings.columns(prepared)
        phrase = ""
        if self.fit and prediction.type != "none":
            oddness = Reference.load(self.model).score(prepared, prediction.embedding, findings.measurement)
            values["anomaly"], phrase = oddness.anomaly, oddness.phrase
        values["priority"], values["reason"] = prioritise(values, self.weights, oddness=phrase)
        return Result(prepared, prediction, findings.measurement, self.fit, values)


def classify(
    waterfall: Waterfall | str | os.PathLike[str],
    *,
    model: str | os.PathLike[str] | None = None,
    fit: bool = True,
    types: Iterable[str] = (),
    weights: Weights | str | os.PathLike[str] | None = None,
) -> Result:
    """Give one burst its type, its measurements, its chance of repeating, its anomaly and its priority.

    Args:
        waterfall: The burst, or the path of a file that `frbtriage.read` reads without options.
        model: A model folder, in place of the shipped one. It is loaded once and kept.
        fit: False leaves out the fit, `p_repeater` and `anomaly`, and is several times as fast.
        types: Choose among these types only.
        weights: The weights of the priority, or a TOML file of them.

    Raises:
        InputError: The data cannot be classified. A fit that fails raises nothing: it sets the flag `fit_failed`.
    """
    pipeline = Pipeline.load(model, fit=fit, types=types, weights=weights)
    if isinstance(waterfall, str | os.PathLike):
        return pipeline(read(waterfall), file=os.fspath(waterfall))
    if not isinstance(waterfall, Waterfall):
        raise InputError(
            f"expected a Waterfall or a path, found {type(waterfall).__name__}; "
            "give an array its axes with frbtriage.Waterfall(data, freq_mhz, dt_s)"
        )
    return pipeline(waterfall)


@lru_cache(maxsize=8)
def model_name(classifier: Classifier) -> str:
    """A short name that changes with the network's weights, so that results can be traced to their model."""
    return f"{classifier.card.architecture}-{network_digest(classifier.folder)[:8]}"


def _time_s(prepared: Prepared) -> float:
    """When the brightest part of the burst reaches the top of the band."""
    sample = prepared.box.start + (prepared.box.width - 1) / 2 + prepared.shifts[-1]
    return float(prepared.start_s + sample * prepared.dt_s)


@dataclass
class _Findings:
    """What the fit has to say about one burst, if it is run."""

    flags: tuple[str, ...]
    message: str = ""
    measurement: measure.Measurement | None = None

    def fit(self, prepared: Prepared, dm: float | None) -> None:
        try:
            self.measurement = measure.measure(prepared, dm=dm)
        except Exception as error:  # whatever went wrong in the fit, the type stands
            self.flags += ("fit_failed",)
            self.message = f"the fit failed: {error if isinstance(error, measure.FitError) else repr(error)}"

    def overrule_none(self, prepared: Prepared, prediction: Prediction, dm: float | None) -> Prediction:
        """The network takes the oddest bursts for interference. Where the fit knows better, rule `none` out."""
        from frbtriage.triage.anomaly.overlooked import overlooked_burst  # loads SciPy

        self.measurement = overlooked_burst(prepared, prediction.columns()["p_none"], dm=dm)
        if self.measurement is None:
            return prediction
        self.flags += ("overruled_none",)
        chances = prediction.probabilities * ~IS_NONE
        return replace(prediction, probabilities=chances / chances.sum())

    def columns(self, prepared: Prepared) -> Row:
        if self.measurement is None:
            return {"flags": self.flags, "message": self.message}
        p_repeater, message = measure.repeater_chance(self.measurement, prepared)
        return self.measurement.columns() | {
            "flags": self.flags + self.measurement.flags,
            "message": message,
            "components": list(self.measurement.components),
            "p_repeater": p_repeater,
        }
