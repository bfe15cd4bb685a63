import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.journal import open_journal


@given(st.lists(st.text(), min_size=1, max_size=5), st.floats(0, 1))
def test_a_journal_cut_anywhere_keeps_its_whole_lines_and_carries_on(tmp_path_factory, texts, share):
    path = tmp_path_factory.mktemp("journal") / "log.jsonl"
    with open_journal(path) as journal:
        for number, text in enumerate(texts):
            journal.append(str(number), {"text": text})
    whole = path.read_bytes()
    kept = whole[: round(share * len(whole))]
    path.write_bytes(kept)
    with open_journal(path) as journal:
        assert len(journal) == whole[: len(kept) + 1].count(b"\n")
        for number, text in enumerate(texts):
            if str(number) not in journal:
                journal.append(str(number), {"text": text})
        assert [journal[key]["text"] for key in journal] == texts
    assert path.read_bytes() == whole


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"my own notes", "not a frbtriage log"),
        (b'{"format_version": 1, "notes": "mine"', "not a frbtriage log"),
        (b'{"format_version": 2, "id": "a"}\n', "format version 2"),
        (b'{"format_version": 1, "id": "a"}\nrubbish\n', "line 2 is damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_and_left_alone(tmp_path, content, cause):
    path = tmp_path / "log.jsonl"
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause), open_journal(path):
        pass
    assert path.read_bytes() == content


def test_a_last_line_that_an_editor_left_without_its_end_is_kept(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"format_version": 1, "id": "a"}')
    with open_journal(tmp_path / "log.jsonl") as journal:
        journal.append("b", {})
        assert [record["id"] for record in journal.records()] == ["a", "b"]


def test_two_writers_are_refused(tmp_path):
    path = tmp_path / "log.jsonl"
    with open_journal(path), pytest.raises(InputError, match="another frbtriage"), open_journal(path):
        pass
