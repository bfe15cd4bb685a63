"""The whole way from waterfall to `p_repeater`, on twins of Catalog 2, with whole sources held out.

python benchmarks/repeater_chain.py [CATALOG] [--one-offs N]

Each source's first burst is redrawn with noise, prepared, fitted and scored by a model that never saw that source.
Twins are easier than real data. A failed fit counts as the lowest chance.
"""

import argparse
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from frbtriage.measure import FitError, measure
from frbtriage.prepare import prepare
from frbtriage.repeaters import training
from frbtriage.simulate.twins import published_fits
from frbtriage.triage.repeater import repeater_chance


def main(catalogue: str, n_one_offs: int | None, seed: int) -> None:
    fits, bursts = published_fits(catalogue), training.labelled_bursts(catalogue)
    bursts = bursts[bursts.problem == ""]
    rng = np.random.default_rng(seed)
    tested = bursts.is_first & np.isin(bursts.name, list(fits))
    if n_one_offs is not None:
        tested[rng.permutation(np.flatnonzero(tested & ~bursts.y))[n_one_offs:]] = False

    scores = {name: np.zeros(len(tested)) for name in ("catalogue's values", "twins", "twins, DM unknown")}
    failed = 0
    for held in training.folds(bursts, seed):
        model = training.fit_model(bursts[~held], seed=seed)
        scores["catalogue's values"][held] = model.probabilities(bursts[held].x)[0]
        for place in np.flatnonzero(held & tested):
            waterfall = fits[bursts.name[place]].twin(seed).waterfall
            prepared = prepare(waterfall)
            try:
                measurement = measure(prepared, dm=waterfall.dm)
            except FitError:
                failed += 1
                continue
            scores["twins"][place] = repeater_chance(measurement, prepared, model)
            measurement = replace(measurement, values=measurement.values | {"dm": None})
            scores["twins, DM unknown"][place] = repeater_chance(measurement, prepared, model)

    y = bursts.y[tested]
    print(f"{len(y)} sources, of which {y.sum()} repeat; {failed} fits failed")
    resamples = rng.integers(len(y), size=(200, len(y)))
    for name, score in scores.items():
        score = score[tested]
        error = np.std([roc_auc_score(y[rows], score[rows]) for rows in resamples])
        print(
            f"{name}: AUC {roc_auc_score(y, score):.3f} +- {error:.3f}, mean chance of a one-off {score[~y].mean():.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogue", nargs="?", default="chime2")
    parser.add_argument("--one-offs", type=int, help="score only so many of them, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    main(arguments.catalogue, arguments.one_offs, arguments.seed)
