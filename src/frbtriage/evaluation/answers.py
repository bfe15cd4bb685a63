"""A model's answers to a list of cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from frbtriage.evaluation.cases import Case
from frbtriage.morphology.labels import name_key
from frbtriage.morphology.prediction import Prediction
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track

_BATCH = 32


@dataclass(frozen=True)
class Answer:
    """`snr` is the true S/N where that is known, and else the measured one. `trained_on` bursts flatter the model."""

    name: str
    label: str
    snr: float
    prediction: Prediction
    trained_on: bool = False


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


def _answer_batch(pipeline: Pipeline, cases: Sequence[Case]) -> Answers:
    answers, trained_on = Answers([], [], []), set(pipeline.classifier().card.trained_on)
    for case in cases:
        try:
            burst = case.load()
        except InputError as error:
            answers.failures.append(str(error))
            continue
        if burst.label is None or (pipeline.types and burst.label not in pipeline.types):
            answers.unlabelled.append(case.name)
            continue
        try:
            result = pipeline(burst.waterfall, burst.options)
        except InputError as error:
            answers.failures.append(f"{case.name}: {error}")
            continue
        snr, seen = result.snr if burst.snr is None else burst.snr, not trained_on.isdisjoint(burst.marks)
        answers.answered.append(Answer(case.name, burst.label, snr, result.prediction, seen))
    return answers


def answer(
    cases: Sequence[Case],
    model: Path | None = None,
    *,
    types: tuple[str, ...] = (),
    fit: bool = True,
    jobs: int | None = None,
) -> Answers:
    """What `classify` answers. With `types` it chooses among those alone, and other bursts count as unlabelled."""
    pipeline = Pipeline.load(model, fit=fit, types=types)
    batches = [cases[start : start + _BATCH] for start in range(0, len(cases), _BATCH)]
    answers = Answers([], [], [])
    for part in track(ordered_map(partial(_answer_batch, pipeline), batches, jobs=jobs), "Classifying", len(batches)):
        answers.answered.extend(part.answered)
        answers.unlabelled.extend(part.unlabelled)
        answers.failures.extend(part.failures)
    return answers
