import csv

import numpy as np
import pytest

from frbtriage.simulate import Recipe


def table(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_subset_is_scored_with_all_the_papers_figures(cli, tmp_path):
    run = cli("evaluate", "--simulate", 45, "--types", "I,III,V", "--burst", "sim000002", "-o", tmp_path)
    scores = {row["metric"]: row for row in table(run.out)}
    answers = table((tmp_path / "answers.csv").read_text())
    assert {row["type"] for row in answers} == {"I", "III", "V"}
    right = np.mean([row["type"] == row["label"] for row in answers])
    assert float(scores["accuracy"]["value"]) == pytest.approx(right, abs=1e-4)
    assert [row["pair"] for row in table((tmp_path / "pairs.csv").read_text())] == ["I-III", "I-V", "III-V"]
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        *("confusion", "pair_confusions", "error_rates", "confidence_matrix", "violins", "training", "accuracy_by_snr")
    }


def test_only_labelled_files_are_scored_and_a_bad_one_is_reported(cli, tmp_path):
    for number in range(3):
        drawn = Recipe().draw(0, number).waterfall
        np.savez(tmp_path / f"b{number}.npz", wfall=drawn.data, center_freq_mhz=drawn.freq_mhz, dt_s=drawn.dt_s)
    (tmp_path / "labels.csv").write_text("name,type\nb0,I\nb2,III\n")
    assert cli("evaluate", tmp_path / "b0.npz").status == 2
    run = cli("evaluate", tmp_path, "--labels", tmp_path / "labels.csv")
    assert (run.status, table(run.out)[0]["count"]) == (0, "2")
    assert "1 with no label" in run.err

    (tmp_path / "b2.npz").write_bytes(b"")
    run = cli("evaluate", tmp_path, "--labels", tmp_path / "labels.csv")
    assert (run.status, table(run.out)[0]["count"], "b2.npz" in run.err) == (1, "1", True)


def test_one_label_is_not_given_to_two_files_of_one_name(cli, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "burst.npz").touch()
    (tmp_path / "labels.csv").write_text("name,type\na/burst.npz,I\n")
    assert "both" in cli("evaluate", tmp_path, "--labels", tmp_path / "labels.csv").err


def test_a_stored_set_scores_as_fresh_simulations_do(cli, tmp_path):
    cli("simulate", "--count", 14, "--seed", 3, "-o", tmp_path / "set.h5")
    stored = cli("evaluate", tmp_path / "set.h5")
    assert (stored.status, stored.out) == (0, cli("evaluate", "--simulate", 14, "--seed", 3).out)


def test_twins_are_named_as_such(cli, tmp_path, shared_data):
    (tmp_path / "labels.csv").write_text("name,type\nFRB20180727A,II\nFRB20180729A,II\n")
    run = cli("evaluate", "--twins", shared_data / "catalogs" / "chimefrbcat1.csv", "--labels", tmp_path / "labels.csv")
    assert (table(run.out)[0]["data"], table(run.out)[0]["count"]) == ("twins", "10")


@pytest.mark.parametrize("words", ["", "--simulate 5 --twins chime1", "--simulate 5 --types I", "x --telescope fast"])
def test_a_wrong_call(cli, words):
    assert cli("evaluate", *words.split()).status == 2
