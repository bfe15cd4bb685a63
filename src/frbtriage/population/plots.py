"""Pictures of a population."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from frbtriage.population.clusters import UNCLUSTERED
from frbtriage.population.parameters import Parameter
from frbtriage.population.sample import BURST_TYPES, ONE_OFF, REPEATER

_COLOURS = dict(zip(BURST_TYPES, ("#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00", "#cc79a7"), strict=True))
_COLOURS |= {REPEATER: "#d55e00", ONE_OFF: "#0072b2"}


def fractions_figure(fractions: pd.DataFrame, origin: str) -> Figure:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(fractions))
    series = (("raw_", -0.12, "0.55", "As classified"), ("", 0.12, "#0072b2", f"Corrected, from {origin}"))
    for prefix, offset, colour, label in series:
        axes.vlines(places + offset, fractions[f"{prefix}low"], fractions[f"{prefix}high"], colour)
        axes.plot(places + offset, fractions[f"{prefix}fraction"], "o", color=colour, label=label, clip_on=False)
    axes.set_xticks(places, fractions["type"])
    title = f"{fractions['count'].sum()} bursts, with 95% intervals"
    axes.set(xlabel="Type", ylabel="Fraction", ylim=(0, None), title=title)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def distributions_figure(measured: list[Parameter], groups: dict[str, pd.Series]) -> Figure:
    """Cumulative distributions, which need no bins and so serve for ten bursts as for a million."""
    across = min(len(measured), 4 if len(measured) > 6 else 3)
    down = -(-len(measured) // across)
    figure = Figure(figsize=(1.6 + 3.3 * across, 0.4 + 2.9 * down), layout="constrained")
    lines = {}
    for place, one in enumerate(measured, 1):
        axes = figure.add_subplot(down, across, place, ylim=(0, 1.02), xscale="log" if one.logarithmic else "linear")
        for name, members in groups.items():
            if len(values := one.values[members].dropna()):
                lines[f"{name} ({members.sum()})"] = axes.ecdf(values, color=_COLOURS[name])
        limits = f", {one.is_limit.sum()} upper limits" if one.is_limit.any() else ""
        axes.set_xlabel(one.label + limits, size=9)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        if one.logarithmic:
            axes.xaxis.set_minor_formatter(NullFormatter() if one.values.max() > 8 * one.values.min() else "{x:g}")
    figure.supylabel("Share of bursts at or below", size=10)
    figure.legend(lines.values(), lines, loc="outside right upper", frameon=False)
    return figure


def map_figure(bursts: pd.DataFrame) -> Figure:
    """The same map coloured by cluster, by type and, where that is known, by whether the source repeats."""
    palette = colormaps["tab10" if bursts["cluster"].max() <= 7 else "tab20"]
    clusters = {number: palette((number - 1) % palette.N) for number in range(1, bursts["cluster"].max() + 1)}
    panels: list[tuple[str, str, dict[Any, Any]]]
    panels = [("Clusters found", "cluster", {UNCLUSTERED: "0.8"} | clusters), ("Types", "type", _COLOURS)]
    if bursts["repetition"].any():
        panels.append(("Sources", "repetition", {"": "0.8"} | _COLOURS))
    figure = Figure(figsize=(5 * len(panels), 5.6), layout="constrained")
    size = np.clip(6000 / len(bursts), 4, 30)
    for axes, (title, column, colours) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for value, colour in colours.items():
            if len(members := bursts[bursts[column] == value]):
                label = f"{value or ('unclustered' if column == 'cluster' else 'unknown')} ({len(members)})"
                axes.scatter(members["x"], members["y"], size, color=colour, linewidths=0, label=label)
        axes.set(title=title, xticks=[], yticks=[])
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False, fontsize=9, columnspacing=0.8)
    return figure
