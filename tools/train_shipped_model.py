"""Train the shipped model: `frbtriage train`, given the development half of the real data.

python tools/train_shipped_model.py DATA OUT [options of frbtriage train]

An interrupted run goes on. Copy the files in OUT to src/frbtriage/morphology/model afterwards.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.cli.app import main
from frbtriage.morphology.card import Card
from frbtriage.morphology.labels import name_key, read_labels, split_in_two

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from real_sets import CANDIDATES, TRIGGERS, bursts_in

COMMAND = "python tools/train_shipped_model.py DATA OUT"
WITHOUT_BURSTS = ("parkes_rfi_1bit.fil", "parkes_rfi_4bit.fil")
OTHER_TELESCOPES = ("askap_frb20180417a_candidate.h5", "gbt_three_components.h5", "dwingeloo_faint.h5")


def write_profiles(data: Path, path: Path) -> None:
    """Those of bursts that Catalog 1 fits with one component, less any that is scored as a waterfall or a twin."""
    counts = pd.read_csv(data / "catalogs" / "chimefrbcat1.csv")["tns_name"].value_counts()
    scored = set(split_in_two(read_labels(data / "labels" / "catalog1_development.csv"))[1])
    scored |= {name_key(file.stem) for file in data.rglob("FRB*.npz")}
    with np.load(data / "real" / "chime_profiles.npz") as stored:
        np.savez(
            path, **{name: stored[name] for name in stored if counts.get(name) == 1 and name_key(name) not in scored}
        )


def real_data(data: Path, profiles: Path) -> list[str]:
    """The options that give `frbtriage train` the real data."""

    def files(*names: str) -> list[Path]:
        return [path for name in names for path in bursts_in(data, name, development=True)["path"]]

    triggers = bursts_in(data, TRIGGERS, development=True).groupby("label")["path"].agg(list)
    ordinary = files("arecibo_frb20121102a", "arecibo_4ghz", "dsa_and_chime") + triggers["pulse"]
    others = files("chime_edge_cases", CANDIDATES) + [data / "telescopes" / name for name in OTHER_TELESCOPES]
    given = {
        "--noise": triggers["rfi"] + [data / "telescopes" / name for name in WITHOUT_BURSTS],
        "--backgrounds": ordinary + others,
        "--ordinary": ordinary,
        "--profiles": [profiles],
        "--noise-share": [0.3],
    }
    return [str(word) for option, values in given.items() for value in values for word in (option, value)]


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    data, out, more = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    if not (profiles := out.with_name(f"{out.name}.profiles.npz")).exists():  # a new file would be a new run
        write_profiles(data, profiles)
    try:
        main(["train", "-o", str(out), *real_data(data, profiles), *more])
    except SystemExit as stop:
        if stop.code:
            raise
    replace(Card.load(out), command=" ".join([COMMAND, *more])).save(out)
    profiles.unlink()
