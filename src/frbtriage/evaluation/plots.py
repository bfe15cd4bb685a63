"""Pictures of an evaluation: the figures of the Frabjous paper, for any model."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from frbtriage.evaluation.pairs import Contest
from frbtriage.morphology.pairwise import Votes
from frbtriage.morphology.pictures import draw_votes
from frbtriage.morphology.types import TYPES


def _panels(count: int, *, most: int = 5) -> tuple[Figure, list[Axes]]:
    """Panels in rows, spaced by hand: automatic layout would take longer than all the rest."""
    n_columns = min(count, most)
    n_rows = -(-count // n_columns)
    width, height = 2.7 * n_columns + 0.7, 2.6 * n_rows + 0.6
    figure = Figure(figsize=(width, height))
    grid = figure.add_gridspec(n_rows, n_columns, wspace=0.3, hspace=0.5)
    grid.update(left=0.8 / width, right=1 - 0.2 / width, bottom=0.7 / height, top=1 - 0.4 / height)
    return figure, [figure.add_subplot(grid[number]) for number in range(count)]


def _single(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def _draw_counts(axes: Axes, counts: np.ndarray, labels: Sequence[str], answers: Sequence[str]) -> None:
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text = f"{counts[row, column]}\n{share:.0%}" if share else "0"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.55 else "black")
    axes.set_xticks(range(len(answers)), answers)
    axes.set_yticks(range(len(labels)), labels)


def confusion_figure(confusion: np.ndarray, title: str) -> Figure:
    """Counts, and each row's shares, for the types that occur."""
    rows, columns = np.flatnonzero(confusion.any(axis=1)), np.flatnonzero(confusion.any(axis=0) | confusion.any(axis=1))
    figure, axes = _single(max(2 + 0.75 * len(columns), 4.5), 1.4 + 0.75 * len(rows))
    _draw_counts(axes, confusion[np.ix_(rows, columns)], [TYPES[n] for n in rows], [TYPES[n] for n in columns])
    axes.set(xlabel="Answer", ylabel="Label", title=title)
    return figure


def pair_confusion_figure(contests: Sequence[Contest]) -> Figure:
    figure, panels = _panels(len(contests))
    for axes, contest in zip(panels, contests, strict=True):
        _draw_counts(axes, contest.confusion, contest.pair, contest.pair)
        axes.set_title(f"accuracy {contest.accuracy:.3f}, F1 {contest.f1:.3f}", size=10)
    figure.supxlabel("Answer")
    figure.supylabel("Label")
    return figure


def error_rate_figure(contests: Sequence[Contest]) -> Figure:
    figure, panels = _panels(len(contests))
    thresholds = np.linspace(0, 1, 401)[1:-1]
    for axes, contest in zip(panels, contests, strict=True):
        for rates, wrongly in zip(contest.error_rates(thresholds), (contest.pair, contest.pair[::-1]), strict=True):
            axes.plot(thresholds, rates, label=" called ".join(wrongly))
        axes.axvline(contest.threshold, color="grey", linestyle=":", label="threshold")
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(0, max(axes.get_ylim()[1], 0.05)))
        axes.set_title(" against ".join(contest.pair), size=10)
        axes.legend(loc="upper center", fontsize=8)
    figure.supxlabel("Threshold on the second type")
    figure.supylabel("Error rate")
    return figure


def confidence_figure(votes: Votes, title: str) -> Figure:
    figure, axes = _single(max(1.8 + 0.7 * len(votes.classes), 5), 1.3 + 0.6 * len(votes.classes))
    draw_votes(axes, votes)
    axes.set_title(title, parse_math=False)
    return figure


def violin_figure(votes: Votes, labels: np.ndarray) -> Figure:
    """For the bursts of each type, how the row sums are spread. That of their own type should stand highest."""
    present = [name for name in votes.classes if name in labels]
    figure, panels = _panels(len(present), most=4 if len(present) > 5 else 5)
    reach = 0.55 * len(votes.classes)
    for axes, name in zip(panels, present, strict=True):
        sums = votes.sums[labels == name][:2000]
        for place, (column, other) in enumerate(zip(sums.T, votes.classes, strict=True)):
            colour = "tab:red" if other == name else "tab:blue"
            if np.ptp(column) > 1e-6:
                body = axes.violinplot(column, [place], widths=0.9, showextrema=False)["bodies"]
                body[0].set(facecolor=colour, alpha=0.5)  # type: ignore[index]
            axes.plot(place, np.median(column), "_", color=colour)
        axes.set_xticks(range(len(votes.classes)), votes.classes)
        axes.set(title=f"Type {name} bursts", ylim=(-reach, reach))
    figure.supxlabel("Row")
    figure.supylabel("Row sum")
    return figure


def training_figure(histories: Mapping[str, Sequence[Mapping[str, float]]]) -> Figure:
    figure, panels = _panels(2 * len(histories), most=4)
    for number, (name, epochs) in enumerate(histories.items()):
        for axes, curve in zip(panels[2 * number :], ("accuracy", "loss"), strict=False):
            for key, label in ((curve, "training"), (f"validation_{curve}", "validation")):
                axes.plot(range(1, len(epochs) + 1), [epoch[key] for epoch in epochs], ".-", label=label)
            axes.set_title(f"{name}: {curve}", size=10)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panels[0].legend(fontsize=8)
    figure.supxlabel("Epoch")
    return figure


def snr_figure(rows: Sequence[Mapping[str, float]]) -> Figure:
    """From the rows of `scores.accuracy_by_snr`."""
    snr, accuracy, low, high = (np.array([row[key] for row in rows]) for key in ("snr", "accuracy", "low", "high"))
    figure, axes = _single(5.5, 3.8)
    axes.errorbar(snr, accuracy, np.abs([accuracy - low, high - accuracy]), fmt="o-", capsize=3)
    axes.set(xscale="log", xlabel="Median S/N (bursts)", ylabel="Accuracy, with its 95% interval", ylim=(None, 1.01))
    axes.set_xticks(snr, [f"{row['snr']:.0f}\n({row['count']})" for row in rows])
    axes.minorticks_off()
    return figure
