"""The files of a population study."""

import re
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.plumbing.tables import write_table
from frbtriage.population import clusters, plots
from frbtriage.population.campaign import campaigns
from frbtriage.population.campaign_plots import campaign_figure
from frbtriage.population.campaign_tables import burst_table, latex_table, source_table
from frbtriage.population.confusion import Trials
from frbtriage.population.fractions import type_fractions
from frbtriage.population.parameters import compare_repeaters, parameters, quantiles
from frbtriage.population.sample import ONE_OFF, REPEATER, Sample

_DPI = 120
_FEWEST_TRIALS = 10
_MOST_SOURCES = 40  # that get files of their own


def write_population(
    folder: Path, sample: Sample, trials: Trials, *, hours: float | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Write the tables and pictures. Returns the type fractions, and remarks on what could not be done."""
    confusion = trials.confusion(sample.types, sample.bursts["snr"].to_numpy())
    fractions = type_fractions(sample.bursts["type"], sample.types, confusion)
    write_table(fractions, folder / "fractions.csv")
    plots.fractions_figure(fractions, trials.origin).savefig(folder / "fractions.png", dpi=_DPI)
    matrix = pd.DataFrame(confusion.round(2), columns=[f"called_{name}" for name in sample.types])
    write_table(matrix.assign(true_type=sample.types)[["true_type", *matrix]], folder / "confusion.csv")
    totals = confusion.sum(axis=1)
    doubts = {
        "Taken to be always recognised, for want of trials": totals == 0,
        "Corrected only roughly, from few trials": (totals > 0) & (totals < _FEWEST_TRIALS),
    }
    remarks = [f"{doubt}: {', '.join(compress(sample.types, which))}" for doubt, which in doubts.items() if which.any()]
    remarks += _write_parameters(folder, sample) + _write_map(folder, sample)
    return fractions, remarks + _write_campaigns(folder, sample, hours)


def _write_campaigns(folder: Path, sample: Sample, hours: float | None) -> list[str]:
    found, others = campaigns(sample, hours)
    if not found and others.empty:
        return ["No campaign: no burst has an MJD"]
    write_table(burst_table(*(one.bursts for one in found), others), folder / "bursts.csv")
    if not found:
        return ["No campaign: no two dated bursts share a known_source, a group, or a source_name and DM"]
    write_table(source_table(found), folder / "sources.csv")
    stems: set[str] = set()
    for number, campaign in enumerate(found[:_MOST_SOURCES], 1):
        stem = "source_" + re.sub(r"[^\w+-]+", "_", campaign.source, flags=re.ASCII)[:60]
        while stem.lower() in stems:
            stem += f"_{number}"
        stems.add(stem.lower())
        write_table(burst_table(campaign.bursts), folder / f"{stem}.csv")
        (folder / f"{stem}.tex").write_text(latex_table(campaign))
        campaign_figure(campaign).savefig(folder / f"{stem}.png", dpi=_DPI)
    guessed = [one.source for one in found if not one.hours and one.rate()]
    doubts = {
        f"Only the {_MOST_SOURCES} most active of {len(found)} sources have files of their own": found[_MOST_SOURCES:],
        f"The rate of {', '.join(guessed[:3])}{' and others' * (len(guessed) > 3)} rests on waiting times, and leaves "
        "out sessions with under two bursts; give the time on source with --hours": guessed,
    }
    return [doubt for doubt, which in doubts.items() if which]


def _write_parameters(folder: Path, sample: Sample) -> list[str]:
    bursts, measured = sample.bursts, parameters(sample.bursts)
    if not measured:
        return ["No distributions: the results hold no measurements"]
    by_type = {name: bursts["type"] == name for name in sample.types}
    by_source = {name: bursts["repetition"] == name for name in (REPEATER, ONE_OFF)}
    write_table(quantiles(measured, by_type | by_source), folder / "parameters.csv", digits=4)
    plots.distributions_figure(measured, by_type).savefig(folder / "parameters_by_type.png", dpi=_DPI)
    repeaters, one_offs = (int(members.sum()) for members in by_source.values())
    if not repeaters + one_offs:
        return ["No comparison of repeaters with one-offs: give --catalog, or add a column named repeater_name"]
    write_table(compare_repeaters(measured, bursts), folder / "repeaters.csv", digits=4)
    plots.distributions_figure(measured, by_source).savefig(folder / "parameters_by_source.png", dpi=_DPI)
    return [
        f"{repeaters} bursts are from repeaters, {one_offs} one-offs and {len(bursts) - repeaters - one_offs} unknown"
    ]


def _write_map(folder: Path, sample: Sample) -> list[str]:
    if sample.embeddings is None:
        return ["No map: the results have no embedding column"]
    present = np.isfinite(sample.embeddings).all(axis=1)
    if present.sum() < clusters.FEWEST_BURSTS or sample.embeddings.shape[1] < 2:
        return [f"No map: it needs the embeddings of {clusters.FEWEST_BURSTS} bursts"]
    bursts = sample.bursts[present].reset_index(drop=True).join(clusters.map_embeddings(sample.embeddings[present]))
    mapped = bursts[["name", "type", "repetition", "cluster", "x", "y"]].rename(columns={"repetition": "group"})
    write_table(mapped, folder / "map.csv", digits=5)
    write_table(clusters.describe_clusters(bursts, sample.types), folder / "clusters.csv", digits=4)
    plots.map_figure(bursts).savefig(folder / "map.png", dpi=_DPI)
    return []
