"""The real bursts in DATA, and their split by burst into those for development and those that are only scored.

In each folder the bursts are sorted by file name. Those at even positions, counted from zero, are for development.
"""

from pathlib import Path

import pandas as pd

PUBLISHED = ("arecibo_frb20121102a", "arecibo_4ghz", "chime_edge_cases", "dsa_and_chime", "chime_frb20180916b")
TRIGGERS, CANDIDATES, CHIME = "pathfinder_triggers", "meerkat_candidates", "chime_waterfalls"


def bursts_in(data: Path, name: str, *, development: bool) -> pd.DataFrame:
    """One half of a set's labels, with each burst's `path` and the `folder`."""
    folder = data / name if name == CHIME else data / "real" / name
    table = pd.read_csv(data / "labels" / f"{CHIME}.csv" if name == CHIME else folder / "labels.csv")
    table["path"], table["folder"] = [folder / f"{burst}.npz" for burst in table["name"]], name
    files = table["name"] + ".npz"
    bursts = files.str.replace(r"_(CHIME|DSA110)\.npz", "", regex=True)  # two telescopes saw each of these
    return table[bursts.isin(sorted(set(bursts))[0 if development else 1 :: 2])]
