"""What release 0.1.0 stored. simulated_set.json holds that release's own answers for the bursts of the set."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import frbtriage
from frbtriage.morphology.card import Card
from frbtriage.simulate.store import read_simulation
from frbtriage.triage.anomaly import Reference

RELEASED = Path(__file__).parents[1] / "released"
ANSWERS = json.loads((RELEASED / "simulated_set.json").read_text())


@pytest.fixture(scope="module")
def stored():
    return [read_simulation(RELEASED / "simulated_set.h5", number) for number in range(6)]


def test_a_simulated_set_opens_with_its_truth(stored):
    assert [one.type for one in stored] == ["I", "II", "III", "IV", "V", "none"]
    assert [one.snr for one in stored] == ANSWERS["snr"]
    assert {one.waterfall.dm for one in stored} == {None}
    assert {part.slope_s_per_mhz for one in stored[:5] for part in one.burst.components} == {0}


@pytest.mark.parametrize("name", ["model", "pairwise_model"])
@pytest.mark.parametrize("fit", [False, True])
def test_a_model_folder_classifies_as_it_did(stored, name, fit):
    for one, before in zip(stored, ANSWERS[name], strict=True):
        if name == "model" or not fit or one.type in ("IV", "V"):
            assert frbtriage.classify(one.waterfall, model=RELEASED / name, fit=fit).probabilities == pytest.approx(
                before, abs=0.1
            )


def test_an_anomaly_reference_keeps_its_bursts_and_the_signs_that_are_still_measured(stored):
    reference = Reference.load(RELEASED / "model")
    with np.load(RELEASED / "model" / "anomaly.npz") as old:
        kept = ~np.isin(old["names"], ["novelty", "other_pulse"])
        assert reference.names == tuple(old["names"][kept])
        assert np.array_equal(reference.signs[:-1], old["signs"][:-1][kept])
    assert reference.network
    scores = [frbtriage.classify(one.waterfall, model=RELEASED / "model").anomaly for one in stored[:5]]
    assert np.median(scores) == pytest.approx(np.median(ANSWERS["anomaly"][:5]), abs=0.3)


def test_a_tuning_study_goes_on_and_its_result_trains(cli, tmp_path):
    study = shutil.copytree(RELEASED / "tuning_study", tmp_path / "study")
    words = ("--types", "IV,V", "--count", 60, "--epochs", 1, "--input-size", 32, "--jobs", 1)
    (first,) = csv.DictReader((study / "trials.csv").read_text().splitlines())
    assert "other settings" in cli("tune", "-o", study, *words, "--trials", 2, "--repeats", 2).err
    assert cli("train", "-o", tmp_path / "model", "--architecture", "multiclass", "--tuned", study, *words).status == 0
    assert Card.load(tmp_path / "model").training["settings"]["tuned"]["multiclass"]["dense"] == [32, 64]

    assert cli("tune", "-o", study, *words, "--trials", 2, "--repeats", 1).status == 0
    trials = list(csv.DictReader((study / "trials.csv").read_text().splitlines()))
    assert (len(trials), trials[0]) == (2, first)
