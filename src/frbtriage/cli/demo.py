"""A tour that needs no data: simulated bursts of each type, classified, drawn and reported."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from frbtriage.batch.results import write_results
from frbtriage.core.rows import Outcome, Row, rounded
from frbtriage.morphology.types import TYPES
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.folders import whole_folder
from frbtriage.review.picture import Picture
from frbtriage.review.report import write_report
from frbtriage.simulate import Recipe, Simulation, load_telescope

RESULTS, GALLERY, REPORT = "results.csv", "gallery.png", "report.html"
_EACH_TYPE = 3


@dataclass(frozen=True)
class Example:
    true_type: str
    row: Row
    picture: Picture


def clear_bursts(type_name: str, seed: int) -> Iterator[Simulation]:
    """CHIME-like draws that are bright and typical of their type. They are chosen by the truth alone."""
    recipe = Recipe("survey", load_telescope("chime"), (type_name,))
    for number in count(TYPES.index(type_name), len(TYPES)):
        drawn = recipe.draw(seed, number)
        bright = drawn.burst is None or drawn.snr >= 30
        if bright and drawn.chances.max() >= 0.8 and drawn.waterfall.data.shape[1] >= 64:
            yield drawn


def run_demo(folder: Path, *, seed: int = 0) -> list[Example]:
    """Write the table, the gallery and the report into `folder`."""
    pipeline = Pipeline.load()
    drawn = (one for name in TYPES for one in islice(clear_bursts(name, seed), _EACH_TYPE))
    examples = []
    for number, simulation in enumerate(drawn, 1):
        result = pipeline(replace(simulation.waterfall, name=f"sim{number:02d}"))
        examples.append(Example(simulation.type, rounded(result.row()), Picture.of(result)))
    with whole_folder(folder, "demo") as scratch:
        write_results((one.row for one in examples), scratch / RESULTS, fit=True)
        _gallery(examples).savefig(scratch / GALLERY, dpi=100)
        outcomes = (Outcome(one.row, one.picture.packed()) for one in examples)
        write_report(outcomes, scratch / REPORT, note="Simulated bursts")
    return examples


def _gallery(examples: Sequence[Example]) -> Figure:
    """A column for each true type, with the model's answer over each burst."""
    figure = Figure(figsize=(2.1 * len(TYPES), 2.3 * _EACH_TYPE + 0.5))
    margins = {"left": 0.05, "right": 0.99, "bottom": 0.08, "top": 0.91, "wspace": 0.08, "hspace": 0.35}
    grid = figure.subplots(_EACH_TYPE, len(TYPES), sharey=True, gridspec_kw=margins)
    colours = colormaps["viridis"].with_extremes(bad="#cdd1d8")
    for axes, example in zip(grid.T.flat, examples, strict=True):
        picture, row = example.picture, example.row
        top = max(float(np.nanquantile(picture.data, 0.997)), 3.5)
        extent = (*picture.time_ms, *picture.band_mhz)
        axes.imshow(picture.data, colours, aspect="auto", origin="lower", extent=extent, vmin=-1.5, vmax=top)
        answer = f"{row['name']}: {row['type']} ({row['p_' + row['type']]:.0%})"
        axes.set_title(answer, size=10, color="black" if row["type"] == example.true_type else "firebrick")
        axes.locator_params(nbins=4)
    for axes, name in zip(grid[0], TYPES, strict=True):
        axes.text(0.5, 1.2, f"Simulated as {name}", transform=axes.transAxes, ha="center", size=11, weight="bold")
    figure.supxlabel("Time (ms)", size=11)
    figure.supylabel("Frequency (MHz)", size=11, x=0.005)
    return figure
