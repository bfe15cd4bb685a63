"""Pictures of an evaluation."""

import numpy as np
from matplotlib.figure import Figure

from frbtriage.morphology.types import TYPES


def confusion_figure(confusion: np.ndarray, title: str) -> Figure:
    """Counts, and each row's shares, for the types that occur."""
    rows, columns = np.flatnonzero(confusion.any(axis=1)), np.flatnonzero(confusion.any(axis=0) | confusion.any(axis=1))
    counts = confusion[np.ix_(rows, columns)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure = Figure(figsize=(2 + 0.75 * len(columns), 1.4 + 0.75 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text = f"{counts[row, column]}\n{share:.0%}" if share else "0"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.55 else "black")
    axes.set_xticks(range(len(columns)), [TYPES[column] for column in columns])
    axes.set_yticks(range(len(rows)), [TYPES[row] for row in rows])
    axes.set(xlabel="Answer", ylabel="Label", title=title)
    return figure
