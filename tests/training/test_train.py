import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from burst_files import fill

import frbtriage
from frbtriage.core.telescope import Telescope
from frbtriage.evaluation.answers import answer
from frbtriage.evaluation.cases import simulated_cases
from frbtriage.morphology.card import SHIPPED_MODEL, Card
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.inputs import FIRST_INPUT_SIZE, INPUT_SIZE
from frbtriage.simulate import Recipe
from frbtriage.training import loop
from frbtriage.training.examples import Examples
from frbtriage.training.paper_networks import PaperNetwork
from frbtriage.training.run import complete
from frbtriage.training.settings import Settings, usual_settings
from frbtriage.training.trainers import new_network
from frbtriage.training.workspace import workspace
from frbtriage.triage.anomaly import Reference

TAKE_CONTEXT = ("shape.0.0.weight", "embed.0.0.weight")
TINY = ("--count", 80, "--epochs", 1, "--jobs", 1)


def accuracy(folder, recipe, **options):
    answers = answer(simulated_cases(recipe, 60, 0), folder, fit=False, jobs=1, **options).answered
    return np.mean([one.label == one.prediction.type for one in answers])


def weights(folder):
    with np.load(folder / "weights.npz") as stored:
        return np.concatenate([stored[name].ravel() for name in stored])


def test_the_usual_settings_are_the_shipped_models():
    assert usual_settings("default", Recipe()) == Settings()


def test_the_full_size_multiclass_network_is_the_papers():
    network = PaperNetwork("multiclass", (256, 256), 5, dense=(128, 16), dropout=(0.3, 0.2))
    assert sum(values.numel() for values in network.parameters()) == 610_917


def test_the_default_network_learns_and_leaves_only_its_folder(cli, tmp_path):
    run = cli(
        "train",
        "-o",
        tmp_path / "model",
        "--quick",
        "--count",
        400,
        "--batch-size",
        16,
        "--types",
        "I,III,none",
        "--jobs",
        1,
    )
    assert (run.status, run.out) == (0, "")
    assert "Simulating took" in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert str(tmp_path) not in (tmp_path / "model" / "card.json").read_text()
    assert accuracy(tmp_path / "model", Recipe(types=("I", "III", "none"))) > 0.65


def test_a_run_gives_its_folder_a_decision_and_a_reference_calibrated_on_real_bursts(tmp_path):
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("anomaly*", "decision*"))
    recipe = Recipe(telescope=Telescope("dish", (1200, 1500), 16, 1e-3))
    settings = usual_settings("default", recipe, count=4800, ordinary=tuple(fill(tmp_path / "real", 20)))
    card = complete(settings, settings.recipe, folder, jobs=1)
    assert card.training["decision"]["examples"] > 60
    assert len(set(card.trained_on) - set(Card.load(SHIPPED_MODEL).trained_on)) == 20
    assert Reference.load(folder).network and len(Reference.load(folder).snr) <= 120
    assert frbtriage.classify(tmp_path / "real" / "b010.npz", model=folder).type == "I"


def test_a_fine_tune_of_a_version_1_network_ignores_the_inputs_that_it_lacked(tmp_path):
    state = {name: values.numpy() for name, values in new_network(Settings()).state_dict().items()}
    old = {name: values for name, values in state.items() if not name.startswith("oddness.")}
    lacking = INPUT_SIZE - FIRST_INPUT_SIZE
    np.savez(tmp_path / "weights.npz", **old | {name: old[name][:, :-lacking] for name in TAKE_CONTEXT})
    Card("default", Recipe().classes, (FIRST_INPUT_SIZE,), format_version=1).save(tmp_path)
    network, inputs = new_network(Settings(start_from=tmp_path, seed=1)).eval(), torch.rand(2, INPUT_SIZE)
    inputs[:, FIRST_INPUT_SIZE:] = 0
    expected = new_network(Settings()).eval()(inputs)[0][:, :-1]
    inputs[:, FIRST_INPUT_SIZE:] = 3
    assert torch.allclose(network(inputs)[0][:, :-1], expected, atol=1e-5)


def test_pairwise_networks_learn_and_vote_among_any_subset(cli, tmp_path):
    words = ("--architecture", "pairwise", "--types", "I,III,V", "--time-series", "--quick", "--count", 360)
    assert cli("train", "-o", tmp_path, *words, "--jobs", 1).status == 0
    card = Card.load(tmp_path)
    assert list(card.histories) == ["I-III", "I-V", "III-V"]
    assert len(card.thresholds) == 3
    recipe = Recipe("paper", types=card.classes)
    assert accuracy(tmp_path, recipe) > 0.75
    assert accuracy(tmp_path, recipe, types=("I", "III")) > 0.9
    prediction = load_classifier(tmp_path).run(np.ones((1, 32, 64), np.float32))[0]
    assert prediction.type == card.classes[prediction.votes.sums.argmax()]
    assert prediction.probabilities.sum() == pytest.approx(1)


def test_the_full_size_input_trains_and_runs(cli, tmp_path):
    words = ("--architecture", "multiclass", "--input-size", 256, "--types", "I,II", "--count", 20, "--epochs", 1)
    assert cli("train", "-o", tmp_path, *words, "--jobs", 1).status == 0
    (one,) = answer(simulated_cases(Recipe(), 1, 0), tmp_path).answered
    assert load_classifier(tmp_path).card.input_shape == (256, 256)
    assert one.prediction.probabilities[:2].sum() == pytest.approx(1)


def test_a_killed_run_resumes_to_the_same_model_as_its_cards_command_gives(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = shlex.split(
        "train -o model --architecture multiclass --quick --count 60 --epochs 30 --patience 30 --jobs 1"
    )
    with subprocess.Popen([sys.executable, "-m", "frbtriage", *words], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("model.unfinished-*/*.pt")):
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "model").exists()
    (tmp_path / "model.unfinished-0123abcd").mkdir()

    assert "resuming" in cli(*words).err
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    resumed = weights(tmp_path / "model")
    assert "resuming" not in cli(*shlex.split(Card.load(tmp_path / "model").command)[1:]).err
    assert np.array_equal(resumed, weights(tmp_path / "model"))


def numbered(number):
    return np.full(2, number), np.eye(7)[number % 2], 0, 0


def test_simulation_resumes_after_a_half_written_example(tmp_path):
    examples = Examples(tmp_path / "examples", (2,))
    examples.fill(numbered, 5, jobs=1)
    examples.path.write_bytes(examples.path.read_bytes()[:-3])
    examples.fill(numbered, 9, jobs=1)
    assert examples.read(range(9))["inputs"][:, 0].tolist() == list(range(9))


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path):
    examples, network = Examples(tmp_path / "examples", (2,)), torch.nn.Linear(2, 1)
    examples.fill(numbered, 4, jobs=1)
    scores, seen = iter([0.5, 0.9, 0.8, 0.7, 1.0]), []

    def objective(logits, records):
        if not network.training:
            seen.append(network.weight.clone())
        return logits.sum(), 0 if network.training else next(scores)

    network.forward = lambda inputs: (inputs @ network.weight.T, None)
    settings = Settings("multiclass", keep_by="accuracy", epochs=5, patience=2)
    history = loop.fit(network, objective, examples, np.arange(2), np.arange(2, 4), settings, tmp_path / "c.pt")
    assert len(history) == 4
    assert torch.equal(network.weight, seen[1]) and not torch.equal(seen[1], seen[3])


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    with workspace(tmp_path / "model", "00000000") as work:
        with pytest.raises(ValueError, match="another process"), workspace(tmp_path / "model", "00000000"):
            pass
        assert work.exists()


def test_a_fine_tune_starts_with_the_shipped_answers_for_its_types():
    settings = usual_settings("default", Recipe(types=("II", "V", "none")), start_from=SHIPPED_MODEL)
    inputs = torch.rand(2, *settings.input_shape)
    whole = new_network(replace(settings, recipe=Recipe())).eval()(inputs)[0]
    assert torch.allclose(new_network(settings).eval()(inputs)[0], whole[:, [1, 4, 6, 7, 8]], atol=1e-4)


def test_a_fine_tune_takes_noise_and_labelled_bursts_and_survives_a_bad_file(cli, tmp_path):
    bursts, rows = tmp_path / "bursts", ["name,type"]
    bursts.mkdir()
    for number in range(7):
        drawn = Recipe(types=("I", "IV")).draw(0, number).waterfall
        np.savez(bursts / f"b{number}.npz", wfall=drawn.data, center_freq_mhz=drawn.freq_mhz, dt_s=drawn.dt_s)
        rows.append(f"b{number},{('I', 'IV')[number % 2] * (number < 6)}")
    (bursts / "empty.npz").touch()
    (bursts / "labels.csv").write_text("\n".join(rows))
    noise = np.random.default_rng(0).normal(size=(64, 500))
    np.savez(tmp_path / "noise.npz", wfall=noise, center_freq_mhz=np.linspace(1200, 1500, 64), dt_s=1e-3)

    words = ("--labels", bursts / "labels.csv", "--fine-tune", "--noise", tmp_path / "noise.npz")
    run = cli("train", bursts, "-o", tmp_path / "model", *words, "--telescope", "askap", *TINY)
    card = Card.load(tmp_path / "model")
    assert (run.status, "empty.npz" in run.err) == (1, True)
    assert card.training["labelled"] == {"used": 6, "failed": 1}
    assert "VI" not in card.classes
    assert accuracy(tmp_path / "model", Recipe(types=("I", "III", "none"))) > 0.65


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--architecture resnet", 2, "pairwise"),
        ("--types I", 2, "two types"),
        ("--input-size 64", 2, "go with"),
        ("--architecture pairwise --input-size 100", 2, "sides"),
        ("--architecture pairwise --fine-tune", 2, "only the default"),
        ("--recipe paper --snr-shares 1,2", 2, "share"),
        ("--recipe paper --noise x.fil", 2, "white noise"),
        ("--learning-rate nan", 2, "learning rate"),
        ("--labels x.csv", 1, "x.csv"),
        ("--profiles nowhere.npz", 1, "nowhere.npz"),
        ("--tuned study", 2, "goes with"),
        ("--model nowhere", 1, "not a model folder"),
        ("--noise nowhere.fil", 1, "nowhere.fil"),
        ("--architecture multiclass --tuned nowhere", 1, "frbtriage tune"),
        ("--architecture multiclass --input-size 256 --count 100000000", 1, "GB"),
    ],
)
def test_a_wrong_call_fails_at_once_and_leaves_nothing(cli, tmp_path, words, status, message):
    run = cli("train", "-o", tmp_path / "model", *words.split())
    assert (run.status, message in run.err) == (status, True), run.err
    assert not list(tmp_path.iterdir())
