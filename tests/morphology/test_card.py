import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.morphology.card import SHIPPED_MODEL, Card
from frbtriage.morphology.classifier import Classifier, load_classifier
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe

SHIPPED = json.loads((SHIPPED_MODEL / "card.json").read_text())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "I", "II", "pairwise"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["history", "loss", "I"]), inner),
)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return shutil.copytree(SHIPPED_MODEL, tmp_path_factory.mktemp("card") / "model")


def test_a_card_comes_back_as_it_was_saved(tmp_path):
    card = Card("pairwise", ("I", "IV", "V"), (32, 128), 0.2, (0.4, 0.5, 0.6), "frbtriage train", 3, 10, {"a": [1]})
    card.save(tmp_path)
    assert Card.load(tmp_path) == card


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "upgrade"),
        ({"format": "other"}, "not the card"),
        ({"architecture": "resnet"}, "architecture"),
        ({"classes": ["II", "I"]}, "in the order"),
        ({"classes": ["I", "II"]}, "does not match its card"),
        ({"input_shape": [10**5] * 3}, "input shape"),
        ({"input_shape": [7]}, "train it again"),
        ({"trained_on": [1]}, "trained_on"),
        ({"architecture": "pairwise", "input_shape": [32, 32]}, "21 thresholds"),
        ({"architecture": "multiclass", "input_shape": [32, 32]}, "does not match its card"),
        ({"thresholds": "\ud800"}, "ud800"),
        ({"temperature": float("nan")}, "temperature"),
    ],
)
def test_a_wrong_card_is_refused_with_its_cause(copy, change, message):
    (copy / "card.json").write_text(json.dumps(SHIPPED | change))
    with pytest.raises(InputError, match=message):
        Classifier(copy)


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff\xfe\x00", b"[" * 100_000, b"9" * 5000])
def test_other_bytes_are_refused(tmp_path, content):
    (tmp_path / "card.json").write_bytes(content)
    with pytest.raises(InputError, match=r"card\.json"):
        Card.load(tmp_path)


@given(st.sampled_from([*SHIPPED, "thresholds"]), VALUES)
def test_any_value_loads_or_is_refused(copy, key, value):
    (copy / "card.json").write_text(json.dumps(SHIPPED | {key: value}))
    try:
        card = Card.load(copy)
    except InputError as error:
        assert "card.json" in str(error)
    else:
        assert all(card.histories.values())


def test_a_subset_of_types_shares_out_the_probability():
    classifier, waterfall = load_classifier(), Recipe().draw(0, 1).waterfall
    whole, part = (classifier.predict(waterfall, prepare(waterfall), types=t).probabilities for t in ((), ("V", "III")))
    assert np.flatnonzero(part).tolist() == [2, 4]
    assert part[[2, 4]] == pytest.approx(whole[[2, 4]] / whole[[2, 4]].sum())
    with pytest.raises(UsageError, match="two or more"):
        classifier.among(["I"])
