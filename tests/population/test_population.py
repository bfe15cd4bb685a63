import numpy as np
import pandas as pd
import pytest
from burst_files import csv_rows, save
from scenes import part, scene

from frbtriage.plumbing.errors import InputError
from frbtriage.population.clusters import map_embeddings
from frbtriage.population.confusion import Trials
from frbtriage.population.fractions import draw_fractions, type_fractions
from frbtriage.population.parameters import compare_repeaters, parameters
from frbtriage.population.sample import read_sample

CONFUSION = np.array([[0.7, 0.3, 0.0], [0.05, 0.9, 0.05], [0.0, 0.4, 0.6]])


def test_the_correction_recovers_the_true_fractions():
    truth, types = np.array([0.5, 0.2, 0.3]), ("I", "II", "III")
    answers = pd.Series(np.repeat(types, np.rint(5000 * truth @ CONFUSION).astype(int)))
    table = type_fractions(answers, types, 5000 * CONFUSION)
    assert table["raw_fraction"].tolist() == pytest.approx([0.36, 0.45, 0.19])
    assert table["fraction"].tolist() == pytest.approx(truth, abs=0.01)
    assert ((table["low"] < truth) & (truth < table["high"])).all()


def test_the_intervals_cover_the_truth():
    rng, covered = np.random.default_rng(1), []
    for truth in rng.dirichlet([2, 2, 2], 40):
        draws = draw_fractions(rng.multinomial(300, truth @ CONFUSION), rng.multinomial(150, CONFUSION), chains=150)
        low, high = np.quantile(draws, [0.16, 0.84], axis=0)
        covered += list((low < truth) & (truth < high))
    assert 0.56 < np.mean(covered) < 0.8


def test_the_confusion_matrix_follows_the_samples_brightness():
    rows = [("I", "II", 9)] * 30 + [("I", "I", 9)] * 30 + [("I", "I", 80)] * 200
    trials = Trials(pd.DataFrame(rows, columns=["label", "type", "snr"]), "")
    assert trials.confusion(("I", "II"), np.full(9, 10.0)) == pytest.approx(np.array([[30, 30], [0, 0]]))
    assert trials.confusion(("I", "II"), np.full(9, 50.0)) == pytest.approx(np.array([[200, 0], [0, 0]]))


def test_clusters_are_found_without_being_counted_first():
    rng = np.random.default_rng(0)
    truth = np.repeat([1, 2, 3], [50, 30, 15])
    mapped = map_embeddings(rng.standard_normal((4, 20))[truth] + 0.1 * rng.standard_normal((95, 20)))
    assert mapped["cluster"].tolist() == truth.tolist()


def test_repeaters_come_from_a_column_and_each_source_counts_once(tmp_path):
    lines = [f"r{n},II,9,A" for n in range(50)] + ["b,III,1,B", "c,III,2,C"] + [f"o{n},I,{n + 1}," for n in range(3)]
    (tmp_path / "r.csv").write_text("\n".join(["Name,Type,Width MS,repeater_name", *lines, "x,none,,", "y,,,"]))
    sample = read_sample(tmp_path / "r.csv")
    (row,) = compare_repeaters(parameters(sample.bursts), sample.bursts).to_dict("records")
    assert (sample.left_out, row["repeater_sources"], row["one_off_sources"], row["repeater_median"]) == (2, 3, 3, 2)
    assert row["p_value"] > 0.5


def test_rfi_is_left_out_whatever_its_type(tmp_path):
    (tmp_path / "r.csv").write_text("name,type,flags\na,I,faint\nb,I,at_edge many_beams\nc,II,zero_dm\n")
    sample = read_sample(tmp_path / "r.csv")
    assert (sample.bursts["name"].tolist(), sample.left_out) == (["a"], 2)


def test_repeaters_come_from_a_catalogue_by_name(tmp_path, shared_data):
    (tmp_path / "r.csv").write_text("name,type\nFRB20180916B_waterfall,II\nfrb 20180725a,II\nmine,I\n")
    bursts = read_sample(tmp_path / "r.csv", shared_data / "catalogs" / "chimefrbcat1.csv").bursts
    assert bursts["repetition"].tolist() == ["repeater", "one-off", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,snr\na,3", "no column named type"),
        ("name,type\na,I\nb,IX", "line 3: expected a type"),
        ("name,type\na,none", "none of its 1 rows"),
        ("name,type,model\na,I,x\nb,I,y", "several models"),
        ("name,type,embedding\na,I,[1 2]\nb,I,[1]", "line 3: expected an embedding of 2"),
    ],
)
def test_bad_results_are_explained(tmp_path, text, cause):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_sample(tmp_path / "r.csv")


def test_from_bursts_to_a_population(cli, tmp_path):
    for number in range(16):
        parts = (part(50, 1), part(70, 1)) if number < 7 else (part(50, 3, 500, 25),)
        save(tmp_path / "in" / f"{number:02d}.npz", scene(*parts, shape=(64, 120), seed=number))
    for name in ("r.csv", "r.json"):
        cli("classify", tmp_path / "in", "-o", tmp_path / name, "--jobs", 1)
    from_csv, from_json = read_sample(tmp_path / "r.csv"), read_sample(tmp_path / "r.json")
    assert np.array_equal(from_csv.embeddings, from_json.embeddings)
    pd.read_csv(tmp_path / "r.csv").copy().assign(repeater=np.arange(16) >= 7).to_csv(tmp_path / "r.csv", index=False)

    run = cli("population", tmp_path / "r.csv", "-o", tmp_path / "out", "--simulate", 60, "--jobs", 1)
    fractions = {row["type"]: row for row in csv_rows(run.out)}
    assert (run.status, fractions["III"]["count"], fractions["IV"]["count"]) == (0, "9", "7")
    assert sum(float(row["fraction"]) for row in fractions.values()) == pytest.approx(1, abs=1e-3)
    mapped = pd.read_csv(tmp_path / "out" / "map.csv")[["cluster", "group"]]
    assert mapped.to_numpy().tolist() == [[2, "one-off"]] * 7 + [[1, "repeater"]] * 9
    widths = pd.read_csv(tmp_path / "out" / "parameters.csv").set_index(["parameter", "group"]).loc["width_ms"]
    assert widths["median"][["III", "repeater", "one-off"]].tolist() == pytest.approx([3, 3, 1], rel=0.2)
    assert len(list((tmp_path / "out").glob("*.png"))) == 4


@pytest.mark.usefixtures("undrawn")
def test_another_models_results_need_that_model_or_its_answers(cli, tmp_path):
    (tmp_path / "r.csv").write_text("name,type,model\n" + "a,I,other\n" * 30 + "b,II,other\n" * 30)
    (tmp_path / "answers.csv").write_text("label,type\n" + "I,I\n" * 600 + "I,II\n" * 200 + "II,II\n" * 800)
    call = ("population", tmp_path / "r.csv", "-o", tmp_path / "out")
    refused = cli(*call)
    assert (refused.status, "--model" in refused.err, (tmp_path / "out").exists()) == (2, True, False)
    run = cli(*call, "--confusion", tmp_path / "answers.csv")
    assert float(csv_rows(run.out)[0]["fraction"]) == pytest.approx(2 / 3, abs=0.04)
    assert "for want of trials: III, IV, V, VI" in run.err
    assert "No map" in run.err
