"""How often the model gives each answer to each true type, for bursts as bright as a sample's."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, read_table
from frbtriage.population.sample import BURST_TYPES, read_types

if TYPE_CHECKING:
    from frbtriage.simulate import Recipe

_SNR_EDGES = (12, 20, 40)
_SEED = 0
FIRST_MODEL = "default-0c1b70ac"  # shipped with 0.1.0


@dataclass(frozen=True, eq=False)
class Trials:
    """Bursts of known type that the model has answered: a table of `label`, `type` and `snr`, and its origin."""

    table: pd.DataFrame
    origin: str

    @classmethod
    def read(cls, path: Path) -> "Trials":
        """From the answers.csv that `frbtriage evaluate` writes."""
        path = path / "answers.csv" if path.is_dir() else path
        table = read_table(path, [Column("label"), Column("type"), Column("snr", kind="number", required=False)])
        table = table.assign(
            label=read_types(table, "label"), type=read_types(table, "type"), snr=table.get("snr", np.nan)
        )
        if not (table["label"].isin(BURST_TYPES) & table["type"].isin(BURST_TYPES)).any():
            raise InputError(f"{path}: no row has both a label and a type from I to VI")
        return cls(table, f"{len(table)} labelled bursts")

    @classmethod
    def of_first_model(cls) -> "Trials":
        """The answers that FIRST_MODEL gave to the default simulations, so that its results need no copy of it."""
        counts = pd.read_csv(Path(__file__).with_name("trials_0.1.0.csv"))
        table = counts.loc[counts.index.repeat(counts["count"]), ["label", "type", "snr"]]
        return cls(table, f"{len(table)} simulations")

    @classmethod
    def simulate(
        cls, recipe: "Recipe", count: int, model: Path | None, types: tuple[str, ...], *, jobs: int | None = None
    ) -> "Trials":
        """From fresh simulations, with the model choosing among `types` and `none`."""
        from frbtriage.evaluation.answers import answer
        from frbtriage.evaluation.cases import simulated_cases

        allowed = np.isin(TYPES, (*types, "none"))
        answered = answer(simulated_cases(recipe, count, _SEED), model, jobs=jobs).answered
        rows = [(one.label, TYPES[(one.prediction.probabilities * allowed).argmax()], one.snr) for one in answered]
        return cls(pd.DataFrame(rows, columns=["label", "type", "snr"]), f"{len(rows)} simulations")

    def confusion(self, types: tuple[str, ...], snr: np.ndarray) -> np.ndarray:
        """Effective counts, shaped (true type, answer), with each type's trials weighted to the S/N values `snr`.

        Faint bursts are confused more often, so a matrix from brighter or fainter ones would correct wrongly.
        """
        wanted = np.bincount(np.searchsorted(_SNR_EDGES, snr[np.isfinite(snr)]), minlength=len(_SNR_EDGES) + 1)
        counts = np.zeros((len(types), len(types)))
        for row, label in zip(counts, types, strict=True):
            own = self.table[(self.table["label"] == label) & self.table["type"].isin(types)]
            if own.empty:
                continue
            bins = np.searchsorted(_SNR_EDGES, own["snr"])
            weight = wanted[bins] / np.bincount(bins)[bins]
            if own["snr"].isna().any() or not weight.any():
                weight = np.ones(len(own))
            np.add.at(row, own["type"].map(types.index).to_numpy(int), weight * weight.sum() / (weight @ weight))
        return counts
