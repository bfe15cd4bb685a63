import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import fbeta_score
from sklearn.tree import DecisionTreeClassifier

from frbtriage.plumbing.errors import InputError
from frbtriage.repeaters.study import models, trials
from frbtriage.repeaters.study.adaboost import RealAdaBoost
from frbtriage.repeaters.study.candidates import read_names
from frbtriage.repeaters.study.run import run_study


def keys(table):
    return set(zip(table["tns_name"], table["sub_num"], strict=True))


def test_a_short_study_of_catalog_1(catalogs, paper_tables, monkeypatch):
    monkeypatch.setattr(trials, "MAX_TRIALS_BY_SOURCE", 8)
    other = read_names(catalogs / "zhuge2023_candidates.csv")
    study = run_study(
        catalogs / "chimefrbcat1.csv", trials=20, jobs=1, other_candidates=other, later=catalogs / "chimefrbcat2.csv"
    )
    scores, one_offs = study.scores, study.one_offs
    # Twenty trials leave a standard error of 0.015.
    np.testing.assert_allclose(scores["f2_mean"], scores["paper_f2_mean"], atol=0.05)
    assert scores["f2_by_source_mean"].mean() < scores["f2_mean"].mean() - 0.1
    assert keys(one_offs[one_offs["by_knn"]]) == set(paper_tables[3])
    assert len(keys(one_offs[one_offs["by_vote"]]) & set(paper_tables[2])) >= 22
    assert keys(one_offs[one_offs["strongest"]]) <= {key for key, row in paper_tables[2].items() if "✓+" in row[-1]}
    assert set(study.later_check["all_since_repeated"]) == {12}
    assert len(study.left_out) == 6
    assert set(study.importances.groupby("feature")["importance"].mean().nlargest(2).index) == set(models.TWO_FEATURES)


def test_splits():
    rng, y = np.random.default_rng(0), np.arange(594) < 94
    test = trials.draw_test_rows(y, np.arange(594), rng)
    assert (test.sum(), y[test].sum()) == (179, 28)
    source = np.where(y, np.arange(594) % 18, np.arange(594))
    test = trials.draw_test_rows(y, source, rng)
    assert set(source[test]).isdisjoint(source[~test])


def test_f2_agrees_with_scikit_learn():
    truth, predicted = np.random.default_rng(0).random((2, 100)) < 0.3
    assert models.f2_score(truth, predicted) == pytest.approx(fbeta_score(truth, predicted, beta=2))


def test_adaboost_agrees_with_samme_r_on_scikit_learns_stumps():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 3)).round(1)
    y = x[:, 0] + x[:, 1] ** 2 + rng.normal(size=300) > 1
    weight, votes = np.ones(300), np.zeros(300)
    for _ in range(8):
        shares = DecisionTreeClassifier(max_depth=1, random_state=0).fit(x, y, weight).predict_proba(x)
        vote = np.diff(np.log(shares.clip(np.finfo(float).eps)))[:, 0] / 2
        weight, votes = weight * np.exp(np.where(y, -vote, vote)), votes + vote
    assert (RealAdaBoost(8).fit(x, y).predict(x) == (votes > 0)).all()


def test_the_command_gives_the_same_for_any_number_of_jobs(cli, made_up, tmp_path):
    made_up.to_csv(tmp_path / "own.csv", index=False)
    study = ("repeaters", "study", tmp_path / "own.csv", "--trials", 2, "-o")
    one, two = cli(*study, tmp_path / "1", "--jobs", 1), cli(*study, tmp_path / "2", "--jobs", 2, "--no-figures")
    assert one.status == 0 and "split by source" in one.out and one.out == two.out
    assert len(pd.read_csv(tmp_path / "2" / "scores.csv")) == 8
    tables = list((tmp_path / "2").glob("*.csv"))
    assert len(tables) == 7
    for table in tables:
        assert table.read_bytes() == (tmp_path / "1" / table.name).read_bytes()
    assert {path.stem for path in (tmp_path / "1").glob("*.png")} == {
        "corner",
        "tree",
        "boundary",
        "confusion",
        "importances",
    }


def test_too_few_repeaters(made_up):
    with pytest.raises(InputError, match="from 2 repeaters"):
        run_study(made_up[:126])
