"""The paper's figures. As there, one-offs are blue and repeaters orange."""

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from sklearn.tree import plot_tree

from frbtriage.repeaters.study.models import FEATURES, METHODS, SMALL_TREE, TREE, TWO_FEATURES, Fitted
from frbtriage.repeaters.study.trials import Sample

_CLASSES = (("one-off", "#1f77b4"), ("repeater", "#e8710a"))
_SHADES = LinearSegmentedColormap.from_list("repeater share", ["#9ecae9", "white", "#fdbe85"])
_LABELS = {
    "boxcar_width_ms": "boxcar width (ms)",
    "flux_jy": "flux (Jy)",
    "fluence_jy_ms": "fluence (Jy ms)",
    "dm_excess": "excess DM (pc/cm³)",
    "peak_freq_mhz": "peak freq. (MHz)",
    "log_brightness_temperature_k": "log $T_B$ (K)",
    "rest_width_ms": "rest width (ms)",
    "log_rest_bandwidth_mhz": r"log rest $\Delta\nu$ (MHz)",
    "log_energy_erg": "log energy (erg)",
}
_SKEWED = ("boxcar_width_ms", "flux_jy", "fluence_jy_ms", "dm_excess", "rest_width_ms")


def corner(sample: Sample) -> Figure:
    """Figure 1: each pair of features, with each class's distribution on the diagonal."""
    values = [
        np.log10(np.maximum(column, 1e-3)) if name in _SKEWED else column
        for name, column in zip(FEATURES, sample.x.T, strict=True)
    ]
    labels = [("log " if name in _SKEWED else "") + _LABELS[name].replace(" (", "\n(") for name in FEATURES]
    figure, size = Figure(figsize=(14, 14)), len(FEATURES)
    grid = figure.add_gridspec(size, size, left=0.06, right=0.99, bottom=0.06, top=0.99, hspace=0.08, wspace=0.08)
    for row, column in np.transpose(np.tril_indices(size)).tolist():
        axes = figure.add_subplot(grid[row, column])
        for label, (_, colour) in enumerate(_CLASSES):
            across, up = values[column][sample.y == label], values[row][sample.y == label]
            if row == column:
                axes.hist(
                    across,
                    np.histogram_bin_edges(values[row], 20).tolist(),
                    density=True,
                    color=colour,
                    alpha=0.55,
                    histtype="stepfilled",
                )
            else:
                axes.plot(across, up, ".", color=colour, markersize=3, alpha=0.6)
        axes.set_xlabel(labels[column] if row == size - 1 else "")
        axes.set_ylabel(labels[row] if column == 0 < row else "")
        for axis, shown in ((axes.xaxis, row == size - 1), (axes.yaxis, column == 0 < row)):
            if shown:
                axis.set_major_locator(MaxNLocator(3))
            else:
                axis.set_ticks([])
    figure.legend(handles=[Patch(color=colour, label=name) for name, colour in _CLASSES], loc=(0.75, 0.85), fontsize=18)
    return figure


def tree(fitted: Fitted) -> Figure:
    """Figure 2: the decision paths, with thresholds in the features' own units."""
    model = fitted.models[TREE.name]
    nodes = model.tree_
    figure = Figure(figsize=(max(8, 1.15 * nodes.n_leaves), 9))
    FigureCanvasAgg(figure)  # plot_tree measures its text
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.92))
    drawn = plot_tree(model, ax=axes, node_ids=True, rounded=True, filled=True, fontsize=8)
    for box in drawn:
        if not box.get_text().startswith("node #"):
            continue
        node = int(box.get_text().split("\n")[0].removeprefix("node #"))
        at, share = nodes.feature[node], nodes.value[node, 0, 1]
        heading = _CLASSES[int(share > 0.5)][0]
        if at >= 0:
            threshold = nodes.threshold[node] * fitted.scaler.scale_[at] + fitted.scaler.mean_[at]
            heading = f"{_LABELS[FEATURES[at]]}\n≤ {threshold:.4g}"
        box.set_text(f"{heading}\n{share:.0%} of {nodes.n_node_samples[node]}")
        box.get_bbox_patch().set_facecolor(_SHADES(share))
    figure.suptitle(
        "Decision tree on the whole sample after SMOTE. Left is true; each box gives its share of repeaters."
    )
    return figure


def boundary(sample: Sample, fitted: Fitted) -> Figure:
    """Figure 3: the two-feature tree's probabilities under the whole sample."""
    at = [FEATURES.index(name) for name in TWO_FEATURES]
    points = sample.x[:, at]
    across, up = np.meshgrid(
        *(np.linspace(v.min() - 0.04 * np.ptp(v), v.max() + 0.04 * np.ptp(v), 300) for v in points.T)
    )
    scaled = (np.column_stack([across.ravel(), up.ravel()]) - fitted.scaler.mean_[at]) / fitted.scaler.scale_[at]
    share = fitted.models[SMALL_TREE.name].predict_proba(scaled)[:, 1].reshape(across.shape)
    figure = Figure(figsize=(7.5, 5.5), layout="constrained")
    axes = figure.add_subplot(xlabel=_LABELS[TWO_FEATURES[0]], ylabel=_LABELS[TWO_FEATURES[1]])
    figure.colorbar(
        axes.pcolormesh(across, up, share, cmap=_SHADES, vmin=0, vmax=1), label="share of repeaters, after SMOTE"
    )
    for label, (name, colour) in enumerate(_CLASSES):
        axes.plot(*points[sample.y == label].T, "o^"[label], color=colour, markersize=3.5, label=name)
    axes.legend(loc="upper left")
    return figure


def confusion(counts: np.ndarray) -> Figure:
    """Figures 4 and 5: each method on the first trial's test rows."""
    figure = Figure(figsize=(12, 6.3), layout="constrained")
    names = [name for name, _ in _CLASSES]
    for axes, method, matrix in zip(figure.subplots(2, 4, sharex=True, sharey=True).flat, METHODS, counts, strict=True):
        share = matrix / matrix.sum(axis=1, keepdims=True)
        axes.imshow(share, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(matrix):
            colour = "white" if share[row, column] > 0.6 else "black"
            axes.text(column, row, f"{count}\n{share[row, column]:.0%}", ha="center", va="center", color=colour)
        axes.set(title=method.name, xticks=[0, 1], yticks=[0, 1], xticklabels=names, yticklabels=names)
    figure.supxlabel("predicted")
    figure.supylabel("catalogue")
    return figure


def importances(table: pd.DataFrame) -> Figure:
    """Figure 6: the permutation importances."""
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True).flat
    for axes, (name, rows) in zip(panels, table.groupby("model"), strict=True):
        rows = rows.set_index("feature").loc[list(FEATURES)]
        axes.barh([_LABELS[feature] for feature in FEATURES], rows["importance"], xerr=rows["sd"], color="slategrey")
        axes.set_title(str(name))
    figure.supxlabel("fall in $F_2$ on the whole sample when the feature is shuffled")
    return figure
