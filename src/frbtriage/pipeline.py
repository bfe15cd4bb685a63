"""The way of one burst, from waterfall to result, as a list of stages."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from frbtriage import io, measure, search, sky
from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.rows import Row, best_dm, detection_id, is_burst
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs.reading import as_described, burst_in
from frbtriage.morphology.classifier import Classifier, load_classifier, network_digest
from frbtriage.morphology.sweep import telling_dm
from frbtriage.morphology.types import in_order
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.threads import one_thread
from frbtriage.prepare import prepare
from frbtriage.result import Details, Result
from frbtriage.triage.anomaly.reference import Reference
from frbtriage.triage.chirp import sweep_flags
from frbtriage.triage.decision import decide
from frbtriage.triage.priority import Weights, priority_columns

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

    def __call__(self, waterfall: Waterfall, options: Options = NO_OPTIONS, *, file: str = "") -> Result:
        """Run the stages. `options` steer the fit; those about reading have had their effect on `waterfall`."""
        prepared = prepare(waterfall, refine_dm=not options.fix_dm, window_ms=options.window_ms)
        prediction = self.classifier().predict(waterfall, prepared, types=self.types)
        burst = Findings(prepared, prediction, settings=self, options=options, waterfall=waterfall, row={"file": file})
        for stage in STAGES:
            burst.row |= stage(burst)
        return Result(burst.row, self.fit, burst.details())


@dataclass(eq=False, kw_only=True)
class Findings(Details):
    """What the stages so far have found out about one burst."""

    settings: Pipeline
    options: Options
    waterfall: Waterfall
    row: Row

    def details(self) -> Details:
        """What a result keeps, which is not the waterfall: that may be large."""
        return Details(**{name: getattr(self, name) for name in Details.__dataclass_fields__})

    def flagged(self, *flags: Flag) -> Row:
        return {"flags": tuple(dict.fromkeys((*self.row["flags"], *flags)))}


def _data(burst: Findings) -> Row:
    waterfall = burst.waterfall
    low_mhz, high_mhz = waterfall.band_mhz
    return {
        "name": waterfall.name,
        "status": "ok",
        "message": waterfall.message or search.still_dispersed(waterfall, burst.prepared),
        "flags": waterfall.flags + burst.prepared.flags,
        "snr": float(burst.prepared.snr),
        "dm_data": waterfall.dm,
        "band_low_mhz": low_mhz,
        "band_high_mhz": high_mhz,
        "n_channels": len(waterfall.freq_mhz),
        "dt_ms": 1e3 * waterfall.dt_s,
        "imposed": burst.options.imposed(),
    }


def _type(burst: Findings) -> Row:
    settings, options = burst.settings, burst.options

    def fit(components: int | None) -> measure.Measurement:
        return measure.measure(burst.prepared, dm=burst.waterfall.dm, fix_dm=options.fix_dm, components=components)

    decision = decide(
        settings.classifier(), burst.prediction, burst.waterfall, burst.prepared,
        fit=fit if settings.fit else None, types=settings.types, components=options.components,
    )  # fmt: skip
    burst.prediction, burst.measurement = decision.prediction, decision.measurement
    row = burst.flagged(Flag.FIT_FAILED) | {"message": decision.fit_error} if decision.fit_error else {}
    return (
        row
        | burst.prediction.columns()
        | {
            "type": burst.prediction.type,
            "model": model_name(burst.settings.classifier()),
            "embedding": burst.prediction.embedding.astype(float).round(2).tolist(),
        }
    )


def _sweep(burst: Findings) -> Row:
    dm = telling_dm(burst.waterfall)
    return burst.flagged(*sweep_flags(burst.prepared, dm)) if is_burst(burst.row) and dm else {}


def _time_s(burst: Findings) -> float:
    """When the brightest part reaches the top of the band, at the row's DM: the fit may have moved that."""
    prepared, box = burst.prepared, burst.prepared.box
    sample = box.centre + prepared.shifts[-1]
    moved_dm = 0.0 if burst.measurement is None else burst.row["dm_offset"] - prepared.dm_offset
    sweep_s = delay_s(moved_dm, prepared.freq_mhz[box.channels], prepared.freq_mhz[-1]).mean()
    return float(prepared.start_s + sample * prepared.dt_s - sweep_s)


def _place(burst: Findings) -> Row:
    waterfall = burst.waterfall
    asked_s = waterfall.expected_s if burst.options.time_s is None else burst.options.time_s
    time_s = _time_s(burst) if is_burst(burst.row) else asked_s and float(asked_s)
    row = {"time_s": time_s} | sky.place(waterfall.observation, time_s, best_dm(burst.row), waterfall.freq_mhz[-1])
    return row | {"id": detection_id(burst.row | row)}


def _distance(burst: Findings) -> Row:
    if not is_burst(burst.row):
        return {}
    row = sky.distance(best_dm(burst.row), *(burst.row.get(name) for name in ("gl_deg", "gb_deg", "radius_deg")))
    return row | dict.fromkeys(("z", "z_low", "z_high") if burst.options.redshift else (), burst.options.redshift)


def _measurements(burst: Findings) -> Row:
    if (fitted := burst.measurement) is None:
        return {}
    from frbtriage.triage.repeater import repeater_chance

    p_repeater = repeater_chance(fitted, burst.prepared)
    own = {"components": list(fitted.components), "p_repeater": p_repeater}
    return fitted.columns() | burst.flagged(*fitted.flags) | own


def _physics(burst: Findings) -> Row:
    """Flux, energy, scintillation and polarisation, each only where the data can show it."""
    if burst.measurement is None:
        return {}
    from frbtriage.measure import flux, scintillation

    fitted = (burst.waterfall, burst.prepared, burst.measurement)
    scintles = None if burst.row["type"] == "VI" else scintillation.measure_scintillation(*fitted)
    burst.flux = flux.measure_flux(*fitted, scintles)
    if burst.waterfall.stokes is not None:
        from frbtriage.measure.polarisation import measure_polarisation

        burst.polarisation = measure_polarisation(*fitted)
    row = burst.flagged(Flag.POLARISATION_UNCALIBRATED) if burst.polarisation else {}
    for found in (burst.flux, scintles, burst.polarisation):
        row |= found.columns() if found else {}
    return row | flux.energy_columns(burst.row | row)


def _anomaly(burst: Findings) -> Row:
    if not burst.settings.fit or burst.row["type"] == "none":
        return {}
    odd = Reference.load(burst.settings.model).score(
        burst.waterfall, burst.prepared, burst.prediction, burst.measurement
    )
    return {"anomaly": odd.anomaly, "oddness": odd.phrase}


def _priority(burst: Findings) -> Row:
    return priority_columns(burst.row, burst.settings.weights)


STAGES: tuple[Callable[[Findings], Row], ...] = (
    _data,
    _type,
    _sweep,
    _measurements,
    _place,
    _distance,
    _physics,
    _anomaly,
    _priority,
)


@one_thread()
def classify(
    waterfall: Waterfall | str | os.PathLike[str],
    *,
    model: str | os.PathLike[str] | None = None,
    fit: bool = True,
    types: Iterable[str] = (),
    weights: Weights | str | os.PathLike[str] | None = None,
    **options: Any,
) -> Result:
    """Give one burst its type, its measurements, its chance of repeating, its anomaly and its priority.

    Args:
        waterfall: The burst, or the path of a file. Of a recording, the brightest burst is taken.
        model: A model folder, in place of the shipped one. It is loaded once and kept.
        fit: False leaves out the fit, `p_repeater` and `anomaly`, and is several times as fast.
        types: Choose among these types only.
        weights: The weights of the priority, or a TOML file of them.
        **options: Those of `Options`, such as `dm`, `mask` or `sefd_jy`.

    Raises:
        InputError: The data cannot be classified. A fit that fails raises nothing: it sets the flag `fit_failed`.
    """
    pipeline, given = Pipeline.load(model, fit=fit, types=types, weights=weights), Options.of(**options)
    if isinstance(waterfall, str | os.PathLike):
        path = Path(waterfall)
        return pipeline(burst_in(path, io.open(path, given), given), given, file=os.fspath(waterfall))
    if not isinstance(waterfall, Waterfall):
        raise InputError(
            f"expected a Waterfall or a path, found {type(waterfall).__name__}; "
            "give an array its axes with frbtriage.Waterfall(data, freq_mhz, dt_s)"
        )
    result = pipeline(as_described(waterfall, given), given)
    if waterfall.dm and not waterfall.dm_checked and given.dm is None and _may_be_swept(result, waterfall.dm):
        # A user's own array: as with `read(dm=)`, the samples say whether the sweep is still in them.
        moved = as_described(replace(waterfall, dm=None), replace(given, dm=waterfall.dm))
        return pipeline(moved, given) if Flag.DM_APPLIED in moved.flags else result
    return result


def _may_be_swept(result: Result, dm: float) -> bool:
    """False for a burst that is far briefer than the sweep at `dm` across its own channels."""
    prepared, box = result.prepared, result.prepared.box
    sweep_s = delay_s(dm, *prepared.freq_mhz[box.channels][[0, -1]])
    return result.type == "none" or abs(prepared.dm_offset) > dm / 4 or box.width * prepared.dt_s > sweep_s / 8


@lru_cache(maxsize=8)
def model_name(classifier: Classifier) -> str:
    """A short name that changes with the network's weights, so that results can be traced to their model."""
    return f"{classifier.card.architecture}-{network_digest(classifier.folder)[:8]}"
