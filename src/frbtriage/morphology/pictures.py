"""Pictures of one burst's answer: its explanation and its confidence matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from frbtriage.morphology.explain import Explanation
from frbtriage.morphology.pairwise import Votes
from frbtriage.morphology.types import DESCRIPTIONS, TYPES

_MOST_ROWS, _MOST_COLUMNS = 64, 128


def draw_votes(axes: Axes, votes: Votes) -> None:
    """Each cell holds the confidence in the row's type over the threshold; the last column is the row's sum."""
    size, margin = len(votes.classes), votes.confidence - votes.thresholds
    cells = np.column_stack([np.where(np.eye(size), np.nan, margin), votes.sums / (size - 1)])
    axes.imshow(cells, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    for row, column in zip(*np.nonzero(1 - np.eye(size)), strict=True):
        text = f"{votes.confidence[row, column]:.2f}\n({votes.thresholds[row, column]:.2f})"
        axes.text(column, row, text, ha="center", va="center", size=8)
    for row, total in enumerate(votes.sums):
        weight = "bold" if total == votes.sums.max() else "normal"
        axes.text(size, row, f"{total:+.2f}", ha="center", va="center", size=8, weight=weight)
    axes.axvline(size - 0.5, color="black")
    axes.set_xticks(range(size + 1), [*votes.classes, "sum"])
    axes.set_yticks(range(size), votes.classes)
    axes.set(xlabel="against", ylabel="Confidence (threshold) in")


def _coarser(image: np.ndarray) -> np.ndarray:
    """The image with few enough pixels for a faint burst to show."""
    sums, counts = np.nan_to_num(image), np.isfinite(image).astype(float)
    for axis, most in enumerate((_MOST_ROWS, _MOST_COLUMNS)):
        size = image.shape[axis]
        n_kept = size // -(-size // most)
        sums, counts = (np.add.reduceat(part, np.arange(n_kept) * size // n_kept, axis) for part in (sums, counts))
    return sums / np.sqrt(np.where(counts > 0, counts, np.nan))


def explanation_figure(explanation: Explanation, name: str) -> Figure:
    """The waterfall and the probabilities, then a map for each class from the likeliest down."""
    prediction, classes = explanation.prediction, explanation.classes
    chances = prediction.probabilities[[TYPES.index(one) for one in classes]]
    n_panels = 2 + (prediction.votes is not None) + len(classes)
    n_columns = 5 if n_panels > 8 else -(-n_panels // 2)
    figure = Figure(figsize=(3.2 * n_columns + 1, 7.2))
    grid = figure.add_gridspec(2, n_columns, left=0.75 / figure.get_figwidth(), right=1 - 1.2 / figure.get_figwidth())
    grid.update(top=0.89, bottom=0.08, wspace=0.32, hspace=0.34)
    panels = (figure.add_subplot(grid[number]) for number in range(n_panels))
    figure.suptitle(
        f"{name}. The network alone: type {prediction.type}, {DESCRIPTIONS[prediction.type]}", parse_math=False
    )

    origin_s = round(float(explanation.time_edges_s[0]), 3)
    time_ms, freq_mhz = (explanation.time_edges_s - origin_s) * 1e3, explanation.freq_edges_mhz
    image = _coarser(explanation.image)
    low, high = np.nanpercentile(image, [2, 99.9])

    def waterfall(title: str, colours: str) -> Axes:
        axes, extent = next(panels), (time_ms[0], time_ms[-1], freq_mhz[0], freq_mhz[-1])
        axes.imshow(image, colours, vmin=low, vmax=high, extent=extent, origin="lower", aspect="auto")
        axes.set(title=title, xlabel=f"Time after {origin_s:.3f} s (ms)", ylabel="Frequency (MHz)")
        return axes

    waterfall("Prepared waterfall", "viridis")
    bars = next(panels)
    bars.bar_label(bars.barh(classes, chances, 0.56, label="this burst"), fmt="%.2f", padding=2)
    bars.barh(np.arange(len(classes)) + 0.36, explanation.base, 0.16, color="grey", label="noise alone")
    bars.set(title="Probability", xlim=(0, 1.2), xticks=[0, 0.5, 1], ylim=(len(classes) + 0.4, -0.6))
    bars.legend(loc="lower center", ncols=2, fontsize=8, frameon=False)
    if prediction.votes is not None:
        draw_votes(next(panels), prediction.votes)

    limit = max(float(np.abs(explanation.values).max()), 0.01)
    for place in np.argsort(-chances):
        axes, values = waterfall(f"{classes[place]}: {chances[place]:.2f}", "Greys"), explanation.values[place]
        axes.images[0].set_alpha(0.55)
        opacity = 0.85 * np.sqrt(np.abs(values) / limit)
        mesh = axes.pcolormesh(time_ms, freq_mhz, values, cmap="bwr", vmin=-limit, vmax=limit, alpha=opacity)
    scale = figure.add_axes((1 - 1 / figure.get_figwidth(), 0.08, 0.012, 0.81))
    figure.colorbar(ScalarMappable(mesh.norm, "bwr"), scale, label="SHAP value: probability that the patch adds")
    return figure
