"""Making a reference, from survey simulations or from a user's own bursts."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import Source
from frbtriage.measure import FitError, measure
from frbtriage.morphology.card import CARD_FILE
from frbtriage.morphology.classifier import load_classifier
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.folders import check_folder_name, whole_folder
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe
from frbtriage.triage.anomaly.reference import REFERENCE_FILE, Observation, Reference, check_count, network_digest

ORDINARY = Recipe(types=("I", "II", "III", "IV", "V") * 3 + ("VI",))
_STREAM = 100  # neither a simulated set's nor the training's


def observe(waterfall: Waterfall, model: Path | None = None) -> Observation | None:
    """What the anomaly score sees in a waterfall, or None if the network finds no burst there."""
    prepared = prepare(waterfall)
    prediction = load_classifier(model).predict(waterfall, prepared)
    if prediction.type == "none":
        return None
    try:
        measurement = measure(prepared)
    except FitError:
        measurement = None
    return Observation.of(prepared, prediction.embedding, measurement)


def _observe_simulated(model: Path | None, seed: int, number: int) -> Observation | None:
    return observe(ORDINARY.draw(seed, number, stream=_STREAM).waterfall, model)


def _observe_source(model: Path | None, source: Source) -> Observation | str | None:
    try:
        waterfall = source.read()
    except (InputError, OSError) as error:
        return str(error)
    try:
        return observe(waterfall, model)
    except InputError as error:
        return f"{source.path}: {error}"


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
    model = _model_for(folder, model)
    network = network_digest(model)  # before the long run, during which the folder could be retrained
    count = bursts if isinstance(bursts, int) else len(bursts)
    check_count(count)
    if isinstance(bursts, int):
        seen = ordered_map(partial(_observe_simulated, model, seed), range(count), jobs=jobs, scheduler=scheduler)
        answers: list[Observation | str | None] = list(track(seen, "Simulating", count))
    else:
        read = ordered_map(partial(_observe_source, model), bursts, jobs=jobs, scheduler=scheduler)
        answers = list(track(read, "Measuring", count))
    failures = [answer for answer in answers if isinstance(answer, str)]
    observed = [answer for answer in answers if isinstance(answer, Observation)]
    check_count(len(observed), f" ({len(failures)} files failed; the first: {failures[0]})" if failures else "")

    inputs = [] if isinstance(bursts, int) else {source.path for source in bursts}
    with whole_folder(folder, "model", inputs=inputs, adding=model == folder.absolute()) as scratch:
        if model != folder.absolute():
            for file in filter(Path.is_file, model.glob("[!.]*")):
                shutil.copyfile(file, scratch / file.name)
        Reference.build(observed, network).save(scratch / REFERENCE_FILE)
    return len(observed), failures
