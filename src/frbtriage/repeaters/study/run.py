"""The whole study, from a catalogue to its tables."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from frbtriage.catalogues.chime import Catalogue, read_catalogue, require_columns
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import write_table
from frbtriage.repeaters.features import derive_features
from frbtriage.repeaters.study import candidates, figures, models
from frbtriage.repeaters.study.trials import Sample, Trials, permutation_importances, run_trials

MIN_SOURCES = 5
MAX_ROWS = 50_000
SHUFFLES = 100


@dataclass(frozen=True)
class Study:
    """What the study found. `one_offs` has a column for each list of candidates; `left_out` says why rows were."""

    scores: pd.DataFrame
    one_offs: pd.DataFrame
    importances: pd.DataFrame
    left_out: pd.DataFrame
    later_check: pd.DataFrame | None
    sample: Sample
    trials: Trials
    fitted: models.Fitted  # on the whole sample

    def summary(self) -> str:
        """The scores for both kinds of split, and the counts of candidates, as text."""
        lines = [
            f"F2 on {len(self.sample.y):,} rows ({self.sample.y.sum():,} of repeaters), mean and standard deviation",
            f"{'':30}{'split by row':>18}{'split by source':>18}{'paper':>8}",
            f"{'':30}{len(self.trials.f2):>11} trials{len(self.trials.f2_by_source):>11} trials",
        ]
        for name, mean, sd, source_mean, source_sd, paper in self.scores.itertuples(index=False):
            lines.append(f"{name:30}{mean:10.3f} ({sd:.3f}){source_mean:10.3f} ({source_sd:.3f}){paper:8.3f}")
        lines += [
            "A split by row, as in the paper, puts a source on both sides. By source is the score for new ones.",
            "",
        ]
        for at, (column, title) in enumerate(candidates.LISTS.items()):
            line = f"{title}: {self.one_offs[column].sum()} sub-bursts"
            if self.later_check is not None:
                line += "; {since_repeated} of {bursts} bursts repeated later, and chance gives {by_chance:.1f}".format(
                    **self.later_check.iloc[at]
                )
            lines.append(line)
        if self.later_check is None:
            lines.append(
                "The candidates were not checked: no catalogue at hand has newer repeaters among these bursts."
            )
        return "\n".join(lines)

    def save(self, folder: Path, *, draw: bool = True) -> None:
        """Write the tables, and the figures if `draw`, into `folder`."""
        tables = {
            "scores": self.scores,
            "candidates_vote": self.one_offs[self.one_offs["by_vote"]],
            "candidates_knn": self.one_offs[self.one_offs["by_knn"]].sort_values(["tns_name", "sub_num"]),
            "candidates_strongest": self.one_offs[self.one_offs["strongest"]],
            "importances": self.importances,
            "left_out": self.left_out,
            "later_check": pd.DataFrame(columns=["list"]) if self.later_check is None else self.later_check,
        }
        for name, table in tables.items():
            write_table(table, folder / f"{name}.csv", digits=6)
        if draw:
            figures.corner(self.sample).savefig(folder / "corner.png")
            figures.tree(self.fitted).savefig(folder / "tree.png")
            figures.boundary(self.sample, self.fitted).savefig(folder / "boundary.png")
            figures.confusion(self.trials.confusion).savefig(folder / "confusion.png")
            figures.importances(self.importances).savefig(folder / "importances.png")


def _sample(features: pd.DataFrame, source: str) -> Sample:
    y = (features["repeater_name"] != "").to_numpy()
    sources = features["repeater_name"].where(y, features["tns_name"]).factorize()[0]
    repeaters, one_offs = len(set(sources[y])), len(set(sources[~y]))
    if min(repeaters, one_offs) < MIN_SOURCES or len(y) > MAX_ROWS:
        raise InputError(
            f"{source}: has {len(y):,} rows with every feature, from {repeaters} repeaters and {one_offs} one-offs; "
            f"the study needs at least {MIN_SOURCES} of each, and at most {MAX_ROWS:,} rows"
        )
    return Sample(features[list(models.FEATURES)].to_numpy(), y, sources)


def _scores(trials: Trials) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": [method.name for method in models.METHODS],
            "f2_mean": trials.f2.mean(axis=0),
            "f2_sd": trials.f2.std(axis=0),
            "f2_by_source_mean": trials.f2_by_source.mean(axis=0),
            "f2_by_source_sd": trials.f2_by_source.std(axis=0),
            "paper_f2_mean": [method.paper_f2 for method in models.METHODS],
        }
    )


def run_study(
    catalogue: Catalogue,
    *,
    trials: int = 1000,
    seed: int = 0,
    other_candidates: Collection[str] | None = None,
    later: Catalogue | None = None,
    redshifts: Mapping[str, float] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Run the study on a labelled catalogue. The result depends on `seed`, and not on `jobs` or `scheduler`.

    The strongest candidates are those that the vote, k-NN and, if given, `other_candidates` all name. `later` is a
    catalogue with newer labels, which serves only to check the candidates.
    """
    table = read_catalogue(catalogue, needed=["repeater_name"])
    later_table = None if later is None else read_catalogue(later, needed=["repeater_name"])
    for labelled in (table, table if later_table is None else later_table):
        require_columns(labelled, "repeater_name", purpose="the labels")
    every = derive_features(table, redshifts=redshifts).drop(columns="dm")
    usable = np.isfinite(every[list(models.FEATURES)]).all(axis=1)
    sample = _sample(every[usable], table.attrs["source"])

    done = run_trials(sample, trials, seed=seed, jobs=jobs, scheduler=scheduler)
    rng = np.random.default_rng(seed)
    with threadpool_limits(1):
        fitted = models.fit(sample.x, sample.y, rng)
        importances = permutation_importances(sample, fitted, min(SHUFFLES, trials), rng)
    one_offs = candidates.mark_one_offs(every[usable], done.votes, trials, other_candidates)
    check = None
    if later_table is not None:
        repeaters = candidates.later_repeaters(one_offs["tns_name"], later_table)
        if repeaters.fillna("").any():  # otherwise it tells nothing new
            one_offs["later_repeater"] = repeaters
            check = candidates.check_against_later(one_offs)
    left_out = every.loc[~usable, ["tns_name", "sub_num", "message"]]
    return Study(_scores(done), one_offs, importances, left_out, check, sample, done, fitted)
