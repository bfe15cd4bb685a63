import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from frbtriage.catalogues.chime import read_catalogue
from frbtriage.plumbing.errors import InputError
from frbtriage.repeaters import training
from frbtriage.repeaters.estimator import RepeaterClassifier
from frbtriage.repeaters.model import RepeaterModel
from frbtriage.repeaters.prediction import predict
from frbtriage.repeaters.scorer import Detection


def test_first_bursts_of_unseen_sources(catalogs):
    bursts = training.labelled_bursts(catalogs / "chimefrbcat2.csv")
    bursts = bursts[bursts.problem == ""]
    chances, first = np.empty((2, len(bursts.name))), bursts.is_first
    for held in training.folds(bursts, seed=0):
        assert set(bursts.source[held]).isdisjoint(bursts.source[~held])
        chances[:, held] = training.fit_model(bursts[~held]).probabilities(bursts.x[held], bursts.exposure_h[held])
    y, alone = bursts.y[first], chances[0, first]
    seen = np.where(np.isnan(chances[1, first]), alone, chances[1, first])
    assert y.sum() == 84
    assert roc_auc_score(y, alone) >= 0.83
    assert roc_auc_score(y, seen) >= 0.86
    assert seen.sum() == pytest.approx(84, rel=0.1)


def test_the_shipped_model_is_what_training_gives(catalogs):
    path = catalogs / "chimefrbcat2.csv"
    model, x = training.train(path), training.labelled_bursts(path).x
    assert model.trained_on == RepeaterModel.load().trained_on
    np.testing.assert_allclose(model.probabilities(x)[0], RepeaterModel.load().probabilities(x)[0], atol=0.02)


def test_calibration_recovers_a_known_law():
    rng, law = np.random.default_rng(0), Detection(-2.0, 1.3, 0.3, -5.0, 1.0)
    score, exposure = rng.normal(-2, 1.5, 20_000), rng.lognormal(0, 1.5, 20_000)
    found = training.fit_detection(score, exposure, rng.random(20_000) < law.probability(score, exposure))
    assert np.abs(found.probability(score, exposure) - law.probability(score, exposure)).mean() < 0.005


def test_train_then_predict(cli, made_up, tmp_path):
    path = tmp_path / "own.csv"
    made_up.drop(columns=["exp_up", "snr_fitb"]).to_csv(path, index=False)
    assert "12 repeaters and 120 one-offs" in cli("repeaters", "train", path, "-o", tmp_path / "model").err
    assert cli("repeaters", "predict", path, "--model", tmp_path / "model", "-o", tmp_path / "p.json").status == 0
    ranked = pd.read_json(tmp_path / "p.json")
    assert roc_auc_score(ranked["repeater_name"] != "", ranked["p_repeater"]) > 0.95
    assert ranked["in_training"].all() and ranked["p_seen_repeating"].isna().all()
    np.testing.assert_allclose(ranked["p_repeater"], predict(path, training.train(path))["p_repeater"], rtol=1e-5)


def test_training_needs_labels_of_both_kinds(made_up):
    with pytest.raises(InputError, match="no column named repeater_name"):
        training.train(made_up.drop(columns="repeater_name"))
    with pytest.raises(InputError, match="0 repeaters"):
        training.train(made_up[:100])


def test_scikit_learn_conventions(made_up):
    y, x = made_up["repeater_name"] != "", made_up.drop(columns="repeater_name")
    groups = made_up["repeater_name"].where(y, made_up["tns_name"])
    classifier = clone(RepeaterClassifier(random_state=3))
    with pytest.raises(NotFittedError):
        classifier.predict_proba(x)
    scores = cross_val_score(classifier, x, y, groups=groups, cv=StratifiedGroupKFold(2), scoring="roc_auc")
    assert scores.min() > 0.9
    chances = classifier.fit(made_up).predict_proba(x)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(classifier.fit(x, y, groups).predict_proba(x), chances)
    assert classifier.score(x, y) > 0.9
    assert RepeaterClassifier.load().predict_proba(x.assign(width_fitb=np.nan))[0, 1] == 84 / 3564


def test_labels_can_be_added_to_a_read_catalogue(made_up):
    table = read_catalogue(made_up.drop(columns="repeater_name"))
    for one_off in ("", None):
        table["repeater_name"] = [name or one_off for name in made_up["repeater_name"]]
        assert training.labelled_bursts(table).y.sum() == 36
