import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scenes import part, scene

import frbtriage
from frbtriage.core.flags import Flag
from frbtriage.measure import FitError, measure
from frbtriage.morphology.card import SHIPPED_MODEL
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe
from frbtriage.training.decision import Fitted, learn_decision
from frbtriage.triage.decision import decide
from frbtriage.triage.decision_model import DECISION_FILE, evidence_of, load_decision_model

ONE, TWO = scene(part(70, 2), shape=(64, 160)), scene(part(65), part(78), shape=(64, 160))


def decided(waterfall, fit, **options):
    prepared, classifier = prepare(waterfall), load_classifier()
    prediction = classifier.predict(waterfall, prepared, types=options.get("types", ()))
    return decide(classifier, prediction, waterfall, prepared, fit=lambda count: fit(prepared, count), **options)


def test_the_type_never_contradicts_the_count():
    results = [frbtriage.classify(Recipe().draw(5, number).waterfall) for number in range(70)]
    counted = [result for result in results if result.type in TYPES[:5] and result.measurement]
    assert len(counted) > 40
    assert all((result.type in ("IV", "V")) == (result.n_components > 1) for result in counted)
    assert all(result.n_components is None for result in results if result.type == "none")
    assert all(sum(result.probabilities.values()) == pytest.approx(1) for result in results)


@pytest.mark.parametrize(("waterfall", "count", "types"), [(TWO, 1, ("I", "II", "III")), (ONE, 2, ("IV", "V"))])
def test_an_imposed_count_sets_the_type_and_imposed_types_the_count(waterfall, count, types):
    for options in ({"components": count}, {"types": types}):
        result = frbtriage.classify(waterfall, **options)
        assert (result.n_components, result.type in types) == (count, True)


def test_where_no_other_count_can_be_fitted_the_type_gives_way():
    def only_one(prepared, count):
        if count == 2:
            raise FitError("no room")
        return measure(prepared, components=1)

    assert decided(TWO, only_one).prediction.type in ("I", "II")


def test_a_failed_fit_leaves_the_networks_answer():
    decision = decided(ONE, lambda prepared, count: 1 / 0)
    assert (decision.prediction.type, decision.measurement) == ("I", None)
    assert "ZeroDivisionError" in decision.fit_error


@pytest.mark.parametrize("flag", [Flag.RFI, Flag.NO_BURST_FOUND])
def test_what_the_search_has_ruled_out_is_none_and_is_not_fitted(flag):
    decision = decided(replace(ONE, flags=(flag,)), lambda prepared, count: pytest.fail("fitted"))
    assert decision.prediction.columns()["p_none"] == 1


def test_the_same_tilted_pulse_is_a_burst_or_rfi_by_its_dm():
    tilted = scene(part(110), band=(1200.0, 1500.0), shape=(64, 200), dm_error=-20)
    for fit in (True, False):
        assert frbtriage.classify(replace(tilted, dm=20), fit=fit).type == "none"
        assert frbtriage.classify(replace(tilted, dm=600), fit=fit).type == "I"


def test_all_evidence_that_the_shipped_decision_weighs_is_made():
    result = frbtriage.classify(TWO)
    evidence = evidence_of(result.prediction, result.prepared, TWO, result.measurement)
    assert set(load_decision_model(SHIPPED_MODEL).names) <= set(evidence)
    assert np.isfinite(list(evidence.values())).all()


def test_a_decision_learns_from_evidence_that_the_network_lacks(tmp_path):
    rng, scores = np.random.default_rng(0), np.where(np.isin(TYPES, ["I", "none"]), 0, -np.inf)
    examples = [
        Fitted({"telling": value, "idle": rng.normal()}, scores, np.eye(7)[0 if value > 0 else 6])
        for value in rng.normal(size=200)
    ]
    learnt, record = learn_decision(examples)
    assert record["loss"] < 0.3 < 0.69 < record["network_loss"]
    learnt.save(tmp_path)
    prediction = replace(frbtriage.classify(ONE, fit=False).prediction, scores=scores)
    answers = [load_decision_model(tmp_path).scores(prediction, {"telling": value}).argmax() for value in (1, -1)]
    assert answers == [0, 6]


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 9}, "upgrade"), ({"mean": [1]}, "belong"), ({"output": "x"}, "train")]
)
def test_a_newer_or_altered_decision_is_refused(tmp_path, change, message):
    path = shutil.copytree(SHIPPED_MODEL, tmp_path / "model") / DECISION_FILE
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises((InputError, ValueError), match=message):
        frbtriage.classify(ONE, model=path.parent)
