import subprocess
import sys

import numpy as np
import pytest

from frbtriage import Waterfall
from frbtriage.morphology.classifier import load_classifier
from frbtriage.morphology.explain import explain
from frbtriage.morphology.types import TYPES
from frbtriage.prepare import prepare

FREQ_MHZ = np.linspace(400, 800, 128)


@pytest.fixture(scope="module")
def waterfall():
    """A narrow-band burst at 525 MHz and 0.1 s, which fills 2% of the image."""
    burst = np.exp(-0.5 * (((FREQ_MHZ[:, None] - 525) / 14) ** 2 + ((np.arange(200) - 100) / 2) ** 2))
    data = 5 * burst + np.random.default_rng(0).standard_normal(burst.shape)
    data[100:108] = np.nan
    return Waterfall(data, FREQ_MHZ, 1e-3, name="a $burst")


@pytest.fixture(scope="module")
def pairwise(tmp_path_factory):
    from frbtriage.simulate import Recipe
    from frbtriage.training.run import train
    from frbtriage.training.settings import usual_settings

    folder = tmp_path_factory.mktemp("explain") / "model"
    recipe = Recipe("paper", types=("I", "III"))
    train(usual_settings("pairwise", recipe, quick=True, count=200, epochs=8), folder, jobs=1)
    return folder


@pytest.mark.parametrize("architecture", ["default", "pairwise"])
def test_values_add_up_and_fall_on_the_burst(request, waterfall, architecture):
    classifier = load_classifier(None if architecture == "default" else request.getfixturevalue("pairwise"))
    found = explain(classifier, waterfall, prepare(waterfall), evaluations=1200)
    chances = found.prediction.probabilities[[TYPES.index(name) for name in found.classes]]
    assert found.prediction.type == "III"
    assert found.base + found.values.sum(axis=(1, 2)) == pytest.approx(chances, abs=1e-4)

    freq, time = found.freq_edges_mhz, found.time_edges_s
    on_burst = np.outer((freq[1:] > 497) & (freq[:-1] < 553), (time[1:] > 0.096) & (time[:-1] < 0.105))
    area = np.outer(np.diff(freq), np.diff(time))
    values = found.values[found.classes.index("III")]
    assert area[on_burst].sum() < 0.15 * area.sum()
    assert values[on_burst].sum() > 0.2
    assert np.abs(values[on_burst]).sum() > 0.6 * np.abs(values).sum()


def test_values_add_up_for_noise_too():
    noise = Waterfall(np.random.default_rng(1).standard_normal((128, 60)), FREQ_MHZ, 1e-3)
    found = explain(load_classifier(), noise, prepare(noise), evaluations=100)
    assert found.base + found.values.sum(axis=(1, 2)) == pytest.approx(found.prediction.probabilities, abs=1e-5)


@pytest.fixture
def file(tmp_path, waterfall):
    np.savez(tmp_path / "a $burst.npz", wfall=waterfall.data, center_freq_mhz=FREQ_MHZ, dt_s=1e-3)
    return tmp_path / "a $burst.npz"


def test_the_command_draws_a_pairwise_model_without_torch(file, tmp_path, pairwise):
    code = "import sys; sys.modules.update(torch=None, shap=None); from frbtriage.cli.app import main; main()"
    words = ["explain", file, "-o", tmp_path / "why.png", "--model", pairwise, "--evaluations", "100"]
    subprocess.run([sys.executable, "-c", code, *words], check=True)
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")


def test_a_wrong_call_or_file_draws_nothing(cli, file, tmp_path):
    assert cli("explain", file, "-o", tmp_path / "why.csv").status == 2
    assert cli("explain", file, "-o", tmp_path / "why.png", "--index", 3).status == 2
    file.write_bytes(b"")
    run = cli("explain", file, "-o", tmp_path / "why.png")
    assert (run.status, "empty" in run.err) == (1, True)
    assert list(tmp_path.iterdir()) == [file]
