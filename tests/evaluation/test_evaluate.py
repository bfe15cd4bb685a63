import csv
import json
import re

import numpy as np
import pytest
from burst_files import save
from scenes import scene
from writers import burst, filterbank

from frbtriage.morphology.prediction import PROBABILITY_COLUMNS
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


@pytest.mark.parametrize("fit", ["--fit", "--no-fit"])
def test_evaluate_scores_exactly_what_classify_answers(cli, tmp_path, fit):
    cli("simulate", "--count", 14, "--seed", 8, "-o", tmp_path / "set.h5")
    assert cli("evaluate", tmp_path / "set.h5", fit, "-o", tmp_path / "scores").status == 0
    cli("classify", tmp_path / "set.h5", *[fit] * (fit == "--no-fit"), "-o", tmp_path / "rows.json", "--jobs", 1)
    rows = {row["name"]: row for row in json.loads((tmp_path / "rows.json").read_text())}
    answers = table((tmp_path / "scores" / "answers.csv").read_text())
    assert len(answers) == len(rows) == 14
    for one in answers:
        row = rows[one["name"].split()[-1]]
        assert one["type"] == row["type"]
        assert [float(one[name]) for name in PROBABILITY_COLUMNS] == pytest.approx(
            [row[name] for name in PROBABILITY_COLUMNS], abs=1e-3
        )


@pytest.fixture
def night(tmp_path):
    """A recording with bursts at 0.5 and 1.5 s, a dedispersed burst, noise, and verdicts on them."""
    folder, freq_mhz = tmp_path / "night", np.linspace(1500, 1250, 64)
    save(folder / "cut.npz")
    save(folder / "-noise.npz", scene(shape=(64, 120)))
    data = sum(burst(freq_mhz, 1e-3, 2400, time_s=time_s, dm=200, seed=seed) for seed, time_s in enumerate((0.5, 1.5)))
    filterbank(folder / "obs.fil", data, freq_mhz, 1e-3)
    lines = [
        f"{folder / 'obs.fil'},obs,a,0.5,200,FRB,I",
        f"{folder / 'obs.fil'},obs,b,1.5,200,pulsar,none",
        f"{folder / 'obs.fil'},obs,c,1.0,200,rfi,II",
        "night/cut.npz,cut,d,0.05,,,I",
        f"{folder / '-noise.npz'},'-noise,e,,,RFI,none",
        f"{folder / 'absent.npz'},absent,f,,,,",
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["file,name,id,time_s,dm,verdict,type", *lines]))
    return folder


def test_a_reports_labels_are_scored_as_they_are_with_paths_or_without(cli, night, tmp_path):
    labels = tmp_path / "labels.csv"
    run = cli("evaluate", "--labels", labels, "-o", tmp_path / "scores")
    answers = table((tmp_path / "scores" / "answers.csv").read_text())
    assert [(row["label"], row["type"]) for row in answers] == [
        *[("I", "I"), ("burst", "I"), ("none", "none"), ("I", "I"), ("none", "none")]
    ]
    assert {row["metric"]: row["value"] for row in table(run.out)}["burst_or_not"] in ("1", "1.0")
    assert "trained on" not in run.err
    assert table(cli("evaluate", night / "obs.fil", "--labels", labels).out)[0]["count"] == "3"
    assert cli("evaluate", night.rename(tmp_path / "moved"), "--labels", labels).out == run.out


@pytest.mark.parametrize(
    ("line", "message"),
    [("obs.fil,,,1,200,maybe,", "line 2.*maybe"), ("obs.fil,,,,200,RFI,", "line 2.*needs a time_s")],
)
def test_a_verdict_that_cannot_be_placed_says_why(cli, night, line, message):
    (night / "labels.csv").write_text(f"file,name,id,time_s,dm,verdict,type\n{line}\n")
    run = cli("evaluate", "--labels", night / "labels.csv", "--dm", 200)
    assert run.status == 1 and re.search(message, run.err), run.err


def test_a_fine_tune_takes_a_reports_labels_and_evaluate_knows_its_bursts(cli, night, tmp_path):
    words = ("--labels", tmp_path / "labels.csv", "--jobs", 1)
    assert cli("train", "-o", tmp_path / "model", "--fine-tune", "--count", 80, "--epochs", 1, *words).status == 0
    assert "trained on 5 of these 5 bursts" in cli("evaluate", "--model", tmp_path / "model", *words).err
    (tmp_path / "labels.csv").write_text("name,type\nrenamed,I\nother,I\n")
    files = (night / "cut.npz").rename(night / "renamed.npz"), save(night / "other.npz", seed=1)
    assert "trained on 1 of these 2 bursts" in cli("evaluate", *files, "--model", tmp_path / "model", *words).err
