import pytest

from frbtriage.errors import UsageError, require_extra
from frbtriage.output import as_text, refuse_overwrite, whole_file, whole_folder


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "in.csv").write_text("data")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(UsageError, match="also an input"):
        refuse_overwrite(tmp_path / "link.csv", [tmp_path / "in.csv"])


def test_a_folder_gains_nothing_when_one_file_would_replace_an_input(tmp_path):
    (tmp_path / "b.csv").write_text("input")
    with pytest.raises(UsageError), whole_folder(tmp_path, inputs=[tmp_path / "b.csv"]) as scratch:
        (scratch / "a.csv").write_text("result")
        (scratch / "b.csv").write_text("result")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b.csv": "input"}


def test_formulas_stay_text():
    assert [as_text(cell) for cell in ("=1+1", " @x", "FRB1")] == ["'=1+1", "' @x", "FRB1"]


def test_a_missing_extra_says_what_to_install():
    with pytest.raises(UsageError, match=r"\[train\]"):
        require_extra("train", "no_such_module_here")
