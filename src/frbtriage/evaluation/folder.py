"""The files that an evaluation leaves."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from frbtriage.evaluation.answers import Answer
from frbtriage.evaluation.plots import confusion_figure
from frbtriage.evaluation.scores import Scores
from frbtriage.tables import write_table


def score_rows(scores: Scores, kind: str) -> list[dict[str, object]]:
    count = int(scores.confusion.sum())
    return [
        {"data": kind, "count": count, "metric": name} | {key: round(end, 4) for key, end in asdict(score).items()}
        for name, score in scores.metrics.items()
    ]


def write_evaluation(folder: Path, answers: Sequence[Answer], scores: Scores, kind: str) -> None:
    write_table(score_rows(scores, kind), folder / "scores.csv")
    rows = (
        {"name": one.name, "label": one.label, "type": one.prediction.type, "snr": one.snr} | one.prediction.columns()
        for one in answers
    )
    write_table(rows, folder / "answers.csv", digits=6)
    title = f"{len(answers)} {kind}: accuracy {scores.metrics['accuracy'].value:.2f}"
    confusion_figure(scores.confusion, title).savefig(folder / "confusion.png", dpi=130)
