"""A model's answers to a list of cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from frbtriage.evaluation.cases import Case
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.labels import name_key
from frbtriage.morphology.prediction import Prediction
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare import prepare

_BATCH = 32


@dataclass(frozen=True)
class Answer:
    """`snr` is the true S/N where that is known, and else the measured one."""

    name: str
    label: str
    snr: float
    prediction: Prediction


@dataclass(frozen=True)
class Answers:
    """Every case is in one of the three: answered, without a label, or failed with this message."""

    answered: list[Answer]
    unlabelled: list[str]
    failures: list[str]


def place_of(answers: Sequence[Answer], name: str) -> int:
    """The first answer whose name holds `name`."""
    for place, one in enumerate(answers):
        if name_key(name) in name_key(one.name):
            return place
    raise UsageError(f"no burst named {name!r} was scored; the first is {answers[0].name}")


def _answer_batch(model: Path | None, types: tuple[str, ...], cases: Sequence[Case]) -> Answers:
    classifier, answers = load_classifier(model), Answers([], [], [])
    for case in cases:
        try:
            burst = case.load()
        except InputError as error:
            answers.failures.append(str(error))
            continue
        if burst.label is None or (types and burst.label not in types):
            answers.unlabelled.append(case.name)
            continue
        try:
            prepared = prepare(burst.waterfall)
        except InputError as error:
            answers.failures.append(f"{case.name}: {error}")
            continue
        snr = prepared.snr if burst.snr is None else burst.snr
        prediction = classifier.predict(burst.waterfall, prepared, types=types)
        answers.answered.append(Answer(case.name, burst.label, snr, prediction))
    return answers


def answer(
    cases: Sequence[Case], model: Path | None = None, *, types: tuple[str, ...] = (), jobs: int | None = None
) -> Answers:
    """With `types`, the model chooses among those alone, and bursts of other types count as unlabelled."""
    load_classifier(model).among(types)  # a bad folder should fail here, and not in a worker
    batches = [cases[start : start + _BATCH] for start in range(0, len(cases), _BATCH)]
    answers = Answers([], [], [])
    for part in track(
        ordered_map(partial(_answer_batch, model, types), batches, jobs=jobs), "Classifying", len(batches)
    ):
        answers.answered.extend(part.answered)
        answers.unlabelled.extend(part.unlabelled)
        answers.failures.extend(part.failures)
    return answers
