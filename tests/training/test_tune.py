import csv
import json
import subprocess
import sys

import pytest

from frbtriage.morphology.card import Card
from frbtriage.training import tune
from frbtriage.training.search_space import TABLE_2

SMALL = ("--architecture", "pairwise", "--types", "IV,V", "--input-size", "32", "--count", "60", "--epochs", "2")
SMALL += ("--jobs", "1")


def test_an_interrupted_and_shared_study_equals_a_plain_one(cli, tmp_path, monkeypatch):
    run = cli("tune", "-o", tmp_path / "plain", "--trials", 4, *SMALL)
    rows = list(csv.DictReader((tmp_path / "plain" / "trials.csv").read_text().splitlines()))
    assert [row["trial"] for row in rows] == ["0", "1", "2", "3"]
    assert all(float(row[name]) in values for row in rows for name, values in TABLE_2.items())
    assert len({tuple(row[name] for name in TABLE_2) for row in rows}) == 4
    (best,) = csv.DictReader(run.out.splitlines())
    assert float(best["accuracy"]) == max(float(row["accuracy"]) for row in rows)

    shared, runs, train_network = tmp_path / "shared", [], tune.train_network
    words = ["tune", "-o", str(shared), "--trials", "4", *SMALL]

    def interrupted(*arguments):
        runs.append(arguments)
        if len(runs) == 4:  # while this worker holds trial 1, another does all the rest
            other = subprocess.run([sys.executable, "-m", "frbtriage", *words], capture_output=True, text=True)
            assert (other.returncode, "1 trials are still" in other.stderr) == (0, True), other.stderr
            raise KeyboardInterrupt
        return train_network(*arguments)

    monkeypatch.setattr(tune, "train_network", interrupted)
    assert cli(*words).status != 0
    assert cli(*words).status == 0
    assert len(runs) == 6
    assert (shared / "trials.csv").read_text() == (tmp_path / "plain" / "trials.csv").read_text()
    assert not (shared / "unfinished").exists()

    assert "other settings" in cli(*words, "--seed", 1).err
    assert cli("train", "-o", tmp_path / "model", "--tuned", shared, *SMALL).status == 0
    tuned = Card.load(tmp_path / "model").training["settings"]["tuned"]["IV-V"]
    assert tuned["dense"] == [int(best["dense_1"]), int(best["dense_2"])]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade"),
        ({"networks": {"I-II": {}}}, "tuned I-II"),
        ({"networks": {"IV-V": {}}}, "key"),
    ],
)
def test_an_unusable_result_is_refused(cli, tmp_path, change, message):
    (tmp_path / "best.json").write_text(json.dumps({"format": "frbtriage tuning", "format_version": 1} | change))
    run = cli("train", "-o", tmp_path / "model", "--tuned", tmp_path, *SMALL)
    assert (run.status, message in run.err) == (1, True)


def test_a_users_folder_of_the_working_folders_name_is_left_alone(cli, tmp_path):
    (tmp_path / "unfinished").mkdir()
    (tmp_path / "unfinished" / "paper.tex").touch()
    assert cli("tune", "-o", tmp_path, "--trials", 1, *SMALL).status == 2
    assert (tmp_path / "unfinished" / "paper.tex").exists()
