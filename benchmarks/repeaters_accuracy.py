"""Judge the repeater model as a user meets it: on the first burst of sources that it has never seen.

python benchmarks/repeaters_accuracy.py chime2 [--splits 5] [--nested]
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import beta, rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from frbtriage.catalogues.chime import read_catalogue
from frbtriage.repeaters import training
from frbtriage.repeaters.features import derive_features
from frbtriage.repeaters.inputs import INPUTS
from frbtriage.repeaters.study import models

CUTS_MJD = {"2019-07-02": 58666, "2020-07-01": 59031, "2021-07-01": 59396}


def figures(y, scores):
    """ROC AUC, average precision and repeaters among the top 50, each averaged over the rows of `scores`."""
    n = y.sum()
    auc = (rankdata(scores, axis=1)[:, y].sum(axis=1) - n * (n + 1) / 2) / n / (~y).sum()
    ranked = y[np.argsort(-scores, axis=1)]
    precision = (ranked * ranked.cumsum(axis=1) / np.arange(1, len(y) + 1)).sum(axis=1) / n
    return np.mean([auc, precision, ranked[:, :50].sum(axis=1)], axis=1)


def report(title, y, scores_by_name, baseline=None):
    """Print each method's figures, with 95% intervals from resampling the sources."""
    rng = np.random.default_rng(0)
    draws = [np.concatenate([rng.choice(np.flatnonzero(y == c), (y == c).sum()) for c in (0, 1)]) for _ in range(300)]
    print(f"\n{title}: {len(y):,} sources, {y.sum()} repeaters\n")
    print("| Score | ROC AUC | Average precision | Repeaters in the top 50 |\n|---|---|---|---|")
    resampled = {}
    for name, scores in scores_by_name.items():
        scores = np.atleast_2d(scores)
        resampled[name] = np.array([figures(y[draw], scores[:, draw]) for draw in draws])
        cells = zip(figures(y, scores), *np.quantile(resampled[name], [0.025, 0.975], axis=0), (3, 2, 1), strict=True)
        print(f"| {name} | " + " | ".join(f"{v:.{d}f} ({a:.{d}f} to {b:.{d}f})" for v, a, b, d in cells) + " |")
    if baseline:
        gain = resampled["`p_repeater`"][:, 0] - resampled[baseline][:, 0]
        print(f"\nGain in AUC of `p_repeater` over {baseline}: {np.quantile(gain, [0.025, 0.5, 0.975]).round(3)}")


def calibration(name, y, chances):
    chance = chances.mean(axis=0)
    brier = ((chances - y) ** 2).mean()
    print(f"\nCalibration of {name}: Brier score {brier:.4f}, against {y.var():.4f} for a constant\n")
    print("| Predicted | Sources | Mean predicted | Seen to repeat (95% interval) |\n|---|---|---|---|")
    for bounds, rows in pd.Series(chance).groupby(pd.cut(chance, [0, 0.01, 0.03, 0.1, 0.3, 1]), observed=True):
        hits, n = y[rows.index].sum(), len(rows)
        low, high = beta.ppf([0.025, 0.975], hits + 0.5, n - hits + 0.5)
        seen = f"{hits / n:.3f} ({low:.3f} to {high:.3f})"
        print(f"| {bounds.left:g} to {bounds.right:g} | {n} | {rows.mean():.3f} | {seen} |")


def paper_svm(features, trained, tested, seed):
    """The paper's SVM on its own features. A burst's score is its sub-bursts' mean; a missing value is the median."""
    x = features[list(models.FEATURES)]
    rows = features["tns_name"].isin(trained.name) & x.notna().all(axis=1)
    y = features["tns_name"].isin(trained.name[trained.y])
    fitted = models.fit(x[rows].to_numpy(), y[rows].to_numpy(), np.random.default_rng(seed), (models.SVM,))
    asked = features["tns_name"].isin(tested.name)
    score = fitted.models["SVM"].decision_function(
        fitted.scaler.transform(x[asked].fillna(x[rows].median()).to_numpy())
    )
    return pd.Series(score).groupby(features["tns_name"][asked].to_numpy()).mean()[tested.name].to_numpy()


def all_scores(features, trained, tested, seed):
    model = training.fit_model(trained, seed=seed)
    alone, seen = model.probabilities(tested.x, tested.exposure_h)
    no_dm = model.probabilities(np.where(np.array(INPUTS) == "log_dm", np.nan, tested.x))[0]
    return {
        "`sp_run` alone": -tested.x[:, INPUTS.index("asinh_sp_run")],
        "the paper's SVM": paper_svm(features, trained, tested, seed),
        "`p_repeater` without a DM": no_dm,
        "`p_repeater`": alone,
        "`p_seen_repeating`": np.where(np.isnan(seen), alone, seen),
    }


def cross_validate(bursts, splits, score):
    """Each of the arrays that `score(trained, tested, seed)` gives, for first bursts, shaped (split, source)."""
    first, found = bursts.is_first, {}
    for seed in range(splits):
        for held in training.folds(bursts, seed):
            for name, values in score(bursts[~held], bursts[held & first], seed).items():
                found.setdefault(name, np.empty((splits, first.sum())))[seed, held[first]] = values
    return found


def forward_in_time(features, bursts):
    for date, cut in CUTS_MJD.items():
        past = bursts[bursts.mjd < cut]
        past = replace(past, repeater=np.where(np.bincount(past.source)[past.source] > 1, past.repeater, ""))
        future = bursts[bursts.is_first & (bursts.mjd >= cut)]
        title = (
            f"Trained on what was known on {date} ({len(set(past.repeater)) - 1} repeaters), tested on later sources"
        )
        report(title, future.y, all_scores(features, past, future, 0))


def ideas(table):
    """Ways to fit a scorer. Each takes bursts and a seed, and returns a function from bursts to scores."""
    errors = pd.DataFrame(
        {
            "width": np.log((table["width_err_ms"] / table["width_ms"]).clip(1e-3, 3)),
            "sp_run": np.arcsinh(table["sp_run"] / table["sp_run_err"]),
        }
    )
    catalogue_only = np.log(table[["flux_jy", "fluence_jy_ms", "boxcar_width_ms"]].assign(dm=table["dm_excess"] + 30))
    errors, catalogue_only = (extra.groupby(table["tns_name"]).mean() for extra in (errors, catalogue_only))

    def kernel(bursts, seed, gamma=training.GAMMA, weight=None, repeater_weight=training.REPEATER_WEIGHT, extra=None):
        def inputs(some):
            return some.x if extra is None else np.hstack([some.x, extra.loc[some.name]])

        weight = training.source_weights(bursts, repeater_weight) * (1 if weight is None else weight)
        scorer = training.fit_scorer(inputs(bursts), bursts.y, weight, seed, gamma)
        return lambda some: scorer.score(inputs(some))

    def unlabelled(bursts, seed):
        """One-offs count for less the more they look like repeaters."""
        looks = 1 / (1 + np.exp(-kernel(bursts, seed)(bursts)))
        return kernel(bursts, seed, weight=np.where(bursts.y, 1, 1 - looks))

    def followed(bursts, seed):
        """One-offs count by the exposure that came after them."""
        after = np.sqrt(np.nan_to_num(bursts.exposure_h, nan=100).clip(max=500) * (bursts.mjd.max() + 30 - bursts.mjd))
        return kernel(bursts, seed, weight=np.where(bursts.y, 1, after / after.mean()))

    def augmented(bursts, seed):
        """New bursts of each repeater are drawn between two of its own."""
        rng, source = np.random.default_rng(seed), bursts.source
        pairs = np.vstack([rng.choice(np.flatnonzero(source == one), (10, 2)) for one in set(source[bursts.y])])
        more, mix = bursts[np.r_[: len(source), pairs[:, 0]]], rng.random((len(pairs), 1))
        more.x[len(source) :] = mix * bursts.x[pairs[:, 0]] + (1 - mix) * bursts.x[pairs[:, 1]]
        return kernel(more, seed)

    def logistic(bursts, seed):
        model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
        model.fit(bursts.x, bursts.y, logisticregression__sample_weight=training.source_weights(bursts))
        return lambda some: model.decision_function(some.x)

    def trees(bursts, seed):
        model = ExtraTreesClassifier(60, min_samples_leaf=10, random_state=seed)
        model.fit(bursts.x, bursts.y, training.source_weights(bursts))
        return lambda some: logit(model.predict_proba(some.x)[:, 1].clip(0.005, 0.995))

    return {
        "the shipped settings": kernel,
        "a wider kernel": partial(kernel, gamma=0.5),
        "a narrower kernel": partial(kernel, gamma=4),
        "repeaters not weighted up": partial(kernel, repeater_weight=1),
        "with fit uncertainties": partial(kernel, extra=errors),
        "with flux, fluence, boxcar width and excess DM": partial(kernel, extra=catalogue_only),
        "one-offs as unlabelled": unlabelled,
        "one-offs weighted by later exposure": followed,
        "augmented within sources": augmented,
        "logistic regression": logistic,
        "extra trees": trees,
    }


def nested(ways, trained, tested, seed):
    """Score every way, and the one that wins on folds inside the training sources."""
    first = trained[trained.is_first]
    inner = cross_validate(
        trained, 1, lambda some, held, _: {name: fit(some, seed)(held) for name, fit in ways.items()}
    )
    best = max(inner, key=lambda name: roc_auc_score(first.y, inner[name][0]))
    scores = {name: fit(trained, seed)(tested) for name, fit in ways.items()}
    usual_h = np.nanmedian(first.exposure_h)
    detection = training.fit_detection(inner[best][0], first.exposure_h / usual_h, first.y)
    return scores | {
        "**chosen inside the folds**: `p_repeater`": detection.probability(scores[best]),
        "**chosen inside the folds**: `p_seen_repeating`": detection.probability(
            scores[best], np.nan_to_num(tested.exposure_h / usual_h, nan=1)
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogue")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--nested", action="store_true", help="compare other ways to fit, choosing inside the folds")
    options = parser.parse_args()
    table = read_catalogue(options.catalogue)
    bursts = training.labelled_bursts(table)
    bursts = bursts[bursts.problem == ""]
    first, title = bursts[bursts.is_first], f"{options.splits} splits into five folds by source"
    if options.nested:
        report(title, first.y, cross_validate(bursts, options.splits, partial(nested, ideas(table))))
        return

    features = derive_features(table)
    scores = cross_validate(bursts, options.splits, partial(all_scores, features))
    report(title, first.y, scores, baseline="the paper's SVM")
    for name in ("`p_repeater`", "`p_seen_repeating`"):
        calibration(name, first.y, scores[name])
    forward_in_time(features, bursts)

    print("\nThe likeliest one-offs, out of fold\n")
    columns = ["ra_deg", "dec_deg", "dm"]
    about = table.groupby("tns_name")[columns].mean().loc[first.name]
    about = about.assign(**{name: scores[name].mean(axis=0) for name in ("`p_repeater`", "`p_seen_repeating`")})
    print("| Burst | `p_repeater` | `p_seen_repeating` | RA | Dec | DM |\n|---|---|---|---|---|---|")
    for name, row in about[~first.y].nlargest(25, "`p_repeater`").iterrows():
        chances = f"{row['`p_repeater`']:.2f} | {row['`p_seen_repeating`']:.2f}"
        print(f"| {name} | {chances} | {row['ra_deg']:.1f} | {row['dec_deg']:.1f} | {row['dm']:.0f} |")


if __name__ == "__main__":
    main()
