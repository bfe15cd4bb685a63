"""Making an anomaly reference, from simulations or from a user's own bursts."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import Source, sources
from frbtriage.morphology.card import CARD_FILE
from frbtriage.morphology.classifier import load_classifier, network_digest
from frbtriage.morphology.labels import marks_of
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.folders import check_folder_name, whole_folder
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection
from frbtriage.training.settings import Settings
from frbtriage.triage.anomaly.reference import REFERENCE_FILE, Appearance, Reference, check_count, shape_judge

ORDINARY = Recipe(types=("I", "II", "III", "IV", "V") * 3 + ("VI",))
MIN_REAL = 20  # ordinary real bursts, to calibrate on
_STREAM = 100  # neither a simulated set's nor the training's


def appearance(waterfall: Waterfall, model: Path | None = None, options: Options = NO_OPTIONS) -> Appearance | None:
    """What the anomaly score sees in a waterfall, or None if `classify` finds no burst there."""
    result = Pipeline(model)(waterfall, options)
    if result.prediction.type == "none":
        return None
    judge = shape_judge(load_classifier(model))
    odd = judge.predict(waterfall, result.prepared).odd
    return Appearance.of(result.prepared, result.measurement, odd, result.prediction.embedding)


def _of_simulation(model: Path | None, source: Recipe | Injection, seed: int, number: int) -> Appearance | None:
    try:
        drawn = source.draw(seed, number, stream=_STREAM)
        seen = appearance(drawn.waterfall, model)
    except InputError:  # recorded noise has dead stretches
        return None
    # What is far brighter than the burst that was put in is RFI, and would pass its own oddness off as ordinary.
    return seen if seen and seen.snr < 1.3 * drawn.snr + 3 else None


def _of_file(model: Path | None, source: Source) -> tuple[Appearance | None, tuple[str, ...]] | str:
    try:
        waterfall = source.read()
    except (InputError, OSError) as error:
        return str(error)
    try:
        return appearance(waterfall, model, source.options), marks_of(waterfall, source.path)
    except InputError as error:
        return f"{source.path}: {error}"


def _simulated(
    model: Path, source: Recipe | Injection, count: int, seed: int, jobs: int | None, scheduler: str | None = None
) -> list[Appearance]:
    seen = ordered_map(partial(_of_simulation, model, source, seed), range(count), jobs=jobs, scheduler=scheduler)
    return list(filter(None, track(seen, "Simulating", count)))


def _real(
    model: Path, bursts: Sequence[Source], jobs: int | None, scheduler: str | None = None
) -> tuple[list[Appearance], list[str], list[str]]:
    """The bursts that are found, the marks of all that were read, and a message for each file that was not."""
    read = ordered_map(partial(_of_file, model), bursts, jobs=jobs, scheduler=scheduler)
    answers = list(track(read, "Measuring", len(bursts)))
    seen = [answer for answer in answers if not isinstance(answer, str)]
    marks = [mark for _, own in seen for mark in own]
    return [one for one, _ in seen if one], marks, [answer for answer in answers if isinstance(answer, str)]


def simulated_reference(
    settings: Settings, source: Recipe | Injection, folder: Path, jobs: int | None
) -> tuple[Reference, list[str]]:
    """The reference for a newly trained model, and the marks of the real bursts that calibrate it."""
    types = tuple(name for name in ORDINARY.types if name != "VI" or name in settings.recipe.types)
    recipe = replace(settings.recipe, types=types)
    ordinary = replace(source, recipe=recipe) if isinstance(source, Injection) else recipe
    made = Reference.build(_simulated(folder, ordinary, settings.n_fitted, settings.seed, jobs), folder)
    if not settings.ordinary:
        return replace(made, offset=Reference.load(settings.start_from).offset), []
    real, marks, failures = _real(folder, sources(settings.ordinary), jobs)
    if failures or len(real) < MIN_REAL:
        raise InputError(failures[0] if failures else f"expected {MIN_REAL} ordinary bursts or more, found {len(real)}")
    return made.calibrated(real), marks


def _model_for(folder: Path, model: Path | None) -> Path:
    """A folder that holds a model keeps it. Any other gets a copy of `model`."""
    check_folder_name(folder)
    if not (folder / CARD_FILE).exists():
        return load_classifier(model).folder
    if model is not None and network_digest(model) != network_digest(folder):
        raise UsageError(
            f"{folder} already holds another model than {model}; choose a new folder, or leave out --model"
        )
    return load_classifier(folder).folder


def write_reference(
    folder: Path,
    bursts: Sequence[Source] | int,
    *,
    model: Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> tuple[int, list[str]]:
    """Make `folder` a model folder whose reference is `bursts`: files, or a number of survey simulations.

    Returns how many bursts the reference holds, and a message for each file that could not be used.
    """
    model, failures = _model_for(folder, model), list[str]()
    check_count(bursts if isinstance(bursts, int) else len(bursts))
    Pipeline.load(model)  # a damaged folder should fail once, and not for every burst
    if isinstance(bursts, int):
        seen, inputs = _simulated(model, ORDINARY, bursts, seed, jobs, scheduler), set()
    else:
        (seen, _, failures), inputs = _real(model, bursts, jobs, scheduler), {source.path for source in bursts}
    check_count(len(seen), f" ({len(failures)} files failed; the first: {failures[0]})" if failures else "")
    made = Reference.build(seen, model)
    if isinstance(bursts, int):  # real bursts differ from these as they do from the shipped reference's
        made = replace(made, offset=Reference.load().offset)

    with whole_folder(folder, "model", inputs=inputs, adding=model == folder.absolute()) as scratch:
        if model != folder.absolute():
            for file in filter(Path.is_file, model.glob("[!.]*")):
                shutil.copyfile(file, scratch / file.name)
        made.save(scratch / REFERENCE_FILE)
    return len(seen), failures
