"""The files that an evaluation leaves."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from frbtriage.evaluation import plots
from frbtriage.evaluation.answers import Answer
from frbtriage.evaluation.pairs import contests, votes_of
from frbtriage.evaluation.scores import Scores, accuracy_by_snr, score_rows
from frbtriage.morphology.card import Card
from frbtriage.morphology.labels import UNTYPED
from frbtriage.morphology.pairwise import pair_name
from frbtriage.plumbing.tables import write_table


def write_evaluation(
    folder: Path, answers: Sequence[Answer], scores: Scores, kind: str, card: Card, classes: tuple[str, ...], shown: int
) -> None:
    """Write the tables and plots. `classes` were open to the model, and answer number `shown` gets its matrix drawn."""
    write_table(score_rows(scores, kind), folder / "scores.csv")
    rows = (
        {"name": one.name, "label": one.label, "type": one.prediction.type, "snr": one.snr}
        | one.prediction.columns()
        | {"trained_on": one.trained_on}
        for one in answers
    )
    write_table(rows, folder / "answers.csv", digits=6)

    votes, labels, example = votes_of(answers, classes), np.array([one.label for one in answers]), answers[shown]
    metric, first = next(iter(scores.metrics.items()))
    title = f"{len(answers)} {kind}: {metric.replace('_', ' ')} {first.value:.2f}"
    figures = {
        "confusion": plots.confusion_figure(scores.confusion, title),
        "confidence_matrix": plots.confidence_figure(
            replace(votes, confidence=votes.confidence[shown]), f"{Path(example.name).name}, labelled {example.label}"
        ),
    }
    if np.isin(labels, classes).any():
        figures["violins"] = plots.violin_figure(votes, labels)
    if pairs := contests(votes, labels):
        of_pairs = (
            {"pair": pair_name(one.pair), "count": len(one.positive)}
            | {"threshold": one.threshold, "accuracy": one.accuracy, "f1": one.f1}
            for one in pairs
        )
        write_table(of_pairs, folder / "pairs.csv", digits=4)
        figures |= {
            "pair_confusions": plots.pair_confusion_figure(pairs),
            "error_rates": plots.error_rate_figure(pairs),
        }
    if bursts := [one for one in answers if one.label not in ("none", UNTYPED) and one.snr > 0]:
        right = np.array([one.label == one.prediction.type for one in bursts])
        by_snr = accuracy_by_snr(np.array([one.snr for one in bursts]), right, [one.name for one in bursts])
        write_table(by_snr, folder / "accuracy_by_snr.csv", digits=4)
        figures["accuracy_by_snr"] = plots.snr_figure(by_snr)
    if card.histories:
        figures["training"] = plots.training_figure(card.histories)
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=110)
