from pathlib import Path

import pytest

from frbtriage.morphology.labels import label_for, read_labels, split_in_two
from frbtriage.plumbing.errors import InputError


def labels_of(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    return read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "name,type\nFRB20190131D,IV\nother,\n",
        "My labels\n\nTNS Name;Label\nfrb 20190131d; type iv\n",
        "file\tclass\nC:\\bursts\\FRB20190131D.npz\t4\n",
    ],
)
def test_labels_are_found_however_they_are_spelled(tmp_path, text):
    labels = labels_of(tmp_path, text)
    assert label_for(labels, "FRB20190131D", Path("bursts/FRB20190131D.npz")) == "IV"
    assert label_for(labels, "other") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,type\na,I\nb,VII\n", "line 3.*VII"),
        ("name,type\na,I\nA,II\n", "earlier row"),
        ("name,type\n,I\n", "name is empty"),
        ("name,type\na,\n", "no row has a type"),
        ("name,dm\na,3\n", "type"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        labels_of(tmp_path, text)


def test_none_is_a_label_and_not_a_missing_value(tmp_path):
    assert labels_of(tmp_path, "name,type\na,None\nb,none\n") == {"a": "none", "b": "none"}


def test_halves_share_each_type_and_no_burst():
    first, second = split_in_two({f"b{n}": "I" if n < 6 else "V" for n in range(10)})
    assert not first.keys() & second.keys()
    assert sorted(first.values()) == sorted(second.values()) == ["I", "I", "I", "V", "V"]
