"""The one-offs that look like repeaters, and how many of them have repeated since."""

from collections.abc import Collection
from os import PathLike

import numpy as np
import pandas as pd
from scipy.stats import hypergeom
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from frbtriage.catalogues.chime import NAME, current_names, tidy_names
from frbtriage.plumbing.tables import read_table
from frbtriage.repeaters.study.models import FEATURES

LISTS = {"by_vote": "Candidates by vote", "by_knn": "Candidates by k-NN", "strongest": "Strongest candidates"}
NEIGHBOURS = 5
VOTE_SHARE = 0.1  # 100 of the paper's 1000 trials
# The paper's Table 3 comes out only with the observed bandwidth in place of the rest-frame one, and without SMOTE.
_KNN_FEATURES = [name.replace("log_rest_bandwidth", "log_bandwidth") for name in FEATURES]


def read_names(path: str | PathLike[str]) -> set[str]:
    """The burst names in another study's table."""
    return set(tidy_names(read_table(path, [NAME])["tns_name"])) - {""}


def among_repeaters(features: pd.DataFrame) -> np.ndarray:
    """Leave-one-out k-NN: whether most of each row's five nearest other rows are repeaters."""
    search = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(scale(features[_KNN_FEATURES].to_numpy()))
    is_repeater = (features["repeater_name"] != "").to_numpy()
    return is_repeater[search.kneighbors(return_distance=False)].mean(axis=1) > 0.5


def mark_one_offs(
    features: pd.DataFrame, votes: np.ndarray, trials: int, other: Collection[str] | None
) -> pd.DataFrame:
    """The one-offs, most votes first, with a column for each method that may name them."""
    marked = features.assign(score=votes, by_vote=votes / trials >= VOTE_SHARE, by_knn=among_repeaters(features))
    if other is not None:
        marked["by_other_study"] = current_names(marked["tns_name"]).isin(current_names(pd.Series(list(other))))
    marked["strongest"] = marked.filter(like="by_").all(axis=1)
    one_offs = marked[marked["repeater_name"] == ""].drop(columns=["repeater_name", "message"])
    return one_offs.sort_values("score", ascending=False, kind="stable")


def later_repeaters(names: pd.Series, later: pd.DataFrame) -> pd.Series:
    """The repeater that a later catalogue gives each burst: empty for a one-off, NaN for a burst that it lacks."""
    return current_names(names).map(later.groupby(current_names(later["tns_name"]))["repeater_name"].max())


def check_against_later(one_offs: pd.DataFrame) -> pd.DataFrame:
    """For each list of candidates, the bursts that have since repeated, beside what chance would give."""
    bursts = one_offs.dropna(subset="later_repeater").groupby("tns_name").max()
    repeated = bursts["later_repeater"] != ""
    rows = []
    for name in LISTS:
        named, hits = int(bursts[name].sum()), int((bursts[name] & repeated).sum())
        rows.append(
            {
                "list": name,
                "bursts": named,
                "since_repeated": hits,
                "by_chance": named * repeated.mean(),
                "p_value": hypergeom.sf(hits - 1, len(bursts), repeated.sum(), named),
                "all_one_offs": len(bursts),
                "all_since_repeated": int(repeated.sum()),
            }
        )
    return pd.DataFrame(rows)
