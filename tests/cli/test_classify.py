import json
import os
import subprocess
import sys

import pytest
from burst_files import csv_rows, fill, log_rows, running, save, wait_until
from scenes import part, scene, with_data

from frbtriage import pipeline


@pytest.fixture
def night(tmp_path):
    """A faint burst, a bright double one, noise and a broken file."""
    folder = tmp_path / "night"
    save(folder / "a_faint.npz", snr=15)
    save(folder / "b_double.npz", scene(part(50, 1), part(70, 1), snr=90))
    save(folder / "c_noise.npz", scene())
    (folder / "d_broken.npz").write_bytes((folder / "a_faint.npz").read_bytes()[:999])
    return folder


def test_a_pipe_gets_one_csv_row_for_each_file_in_order(cli, night):
    run = cli("classify", night)
    rows = csv_rows(run.out)
    assert run.status == 1
    assert [(row["name"], row["status"], row["type"]) for row in rows[1:]] == [
        ("b_double", "ok", "IV"),
        ("c_noise", "ok", "none"),
        ("d_broken", "error", ""),
    ]
    assert "truncated" in rows[3]["message"]
    assert "d_broken.npz: truncated" in run.err
    assert float(rows[1]["priority"]) > float(rows[0]["priority"]) > float(rows[2]["priority"]) == 0


def test_json_holds_each_component(cli, night, tmp_path):
    run = cli("classify", night / "b_double.npz", "-o", tmp_path / "out.json")
    (row,) = json.loads((tmp_path / "out.json").read_text())
    assert (run.status, run.out) == (0, "")
    assert [one["arrival_s"] for one in row["components"]] == pytest.approx([0.05, 0.07], abs=1e-3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["night", "out.json"]


def test_a_terminal_gets_a_table_sorted_by_priority(cli, night, monkeypatch):
    (night / "a_faint.npz").rename(night / "[red]\x1b[2J.npz")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = cli("classify", night).out
    places = [out.index(name) for name in ("Priority", "b_double", r"[red]\x1b[2J", "c_noise", "d_broken")]
    assert places == sorted(places)
    assert "\x1b[2J" not in out


def test_every_kind_of_bad_file_is_a_row_that_names_the_cause(cli, tmp_path):
    save(tmp_path / "masked.npz", with_data(scene(), scene().data * float("nan")))
    (tmp_path / "empty.h5").touch()
    (tmp_path / "unknown.bin").write_bytes(bytes(range(256)))
    causes = {"masked.npz": "masked", "empty.h5": "empty", "unknown.bin": "unknown format", "gone.h5": "no such file"}
    run = cli("classify", *(tmp_path / name for name in causes), save(tmp_path / "good.npz"), "--no-fit")
    *bad, good = csv_rows(run.out)
    assert (run.status, good["status"]) == (1, "ok")
    for row, cause in zip(bad, causes.values(), strict=True):
        assert row["status"] == "error"
        assert cause in row["message"]


def test_a_bad_table_is_named_once_with_its_line(cli, tmp_path):
    (tmp_path / "list.csv").write_text("file,dm\na.fil,x\n")
    run = cli("classify", tmp_path / "list.csv")
    assert csv_rows(run.out)[0]["message"].startswith(f"{tmp_path / 'list.csv'}, line 2: dm is 'x'")
    assert run.err.count("list.csv") == 1


def test_an_unexpected_exception_is_one_error_row(cli, tmp_path, monkeypatch):
    def prepare(waterfall, real=pipeline.prepare, **options):
        return [][0] if waterfall.name == "b001" else real(waterfall)

    monkeypatch.setattr(pipeline, "prepare", prepare)
    rows = csv_rows(cli("classify", *fill(tmp_path, 3), "--no-fit", "--jobs", 1).out)
    assert [row["status"] for row in rows] == ["ok", "error", "ok"]
    assert "unexpected IndexError" in rows[1]["message"]


def test_names_stay_text_in_a_spreadsheet(cli, tmp_path):
    (row,) = csv_rows(cli("classify", save(tmp_path / '=SUM(1,"2").npz'), "--no-fit").out)
    assert row["name"] == '\'=SUM(1,"2")'


def test_a_folder_may_hold_its_own_outputs(cli, tmp_path):
    fill(tmp_path, 2)
    assert cli("watch", tmp_path, "-o", tmp_path / "log.jsonl", "--once", "--settle", 0).status == 0
    for name in ("out.json", "out.tsv", "out.jsonl", "out.ecsv", "out.csv", "out.csv"):
        assert cli("classify", tmp_path, "-o", tmp_path / name, "--report", tmp_path / "report.html").status == 0
    assert [row["name"] for row in csv_rows((tmp_path / "out.csv").read_text())] == ["b000", "b001"]


def test_a_table_among_the_inputs_is_not_overwritten(cli, tmp_path):
    save(tmp_path / "a.npz")
    (tmp_path / "labels.csv").write_text("name,type\na,I\n")
    assert cli("classify", tmp_path, "-o", tmp_path / "labels.csv").status == 2
    assert (tmp_path / "labels.csv").read_text() == "name,type\na,I\n"


def test_no_input_is_overwritten(cli, tmp_path):
    burst, table = save(tmp_path / "in" / "burst.fits"), tmp_path / "in" / "candidates.csv"
    table.write_text("file,dm,time\nburst.fits,0,0.05\n")
    before = burst.read_bytes(), table.read_bytes()
    for given, option, target in [
        (burst, "-o", burst),
        (burst.parent, "-o", burst),
        (burst.parent, "--report", burst),
        (table, "-o", table),
        (table, "-o", burst),
    ]:
        run = cli("classify", given, option, target)
        assert (run.status, "also an input" in run.err) == (2, True), run.err
    assert (burst.read_bytes(), table.read_bytes()) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "out.xlsx"], "written as .csv"),
        (["-o", "."], "is a folder"),
        (["-o", "same.csv", "--report", "same.csv"], "both name"),
        (["--types", "I,IX"], "expected a type"),
        (["--weights", "absent.toml"], "absent.toml"),
        (["--model", "absent"], "not a model folder"),
        (["--dm", "-3"], "expected --dm"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(cli, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    run = cli("classify", save(tmp_path / "one.npz"), *options)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["one.npz"]


def test_a_killed_run_leaves_no_output_and_resumes(cli, tmp_path):
    files = fill(tmp_path / "in", 40)
    output, partial = tmp_path / "out.csv", tmp_path / "out.csv.partial.jsonl"
    call = ("classify", tmp_path / "in", "--jobs", 1)
    with running(*call, "-o", output):
        wait_until(lambda: len(log_rows(partial)) >= 5)
    done = len(log_rows(partial))
    assert not output.exists()
    with partial.open("ab") as file:
        file.write(b'{"format_version": 1, "id": "torn')
    save(files[0], scene())  # changed since, so its row is stale

    assert f"Resuming: {done - 1} of 40" in cli(*call, "-o", output).err
    assert output.read_text() == cli(*call).out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.csv"]


@pytest.mark.parametrize(("options", "resumed"), [([], True), (["--no-resume"], False), (["--types", "I,II"], False)])
def test_only_the_same_call_is_resumed(cli, tmp_path, monkeypatch, options, resumed):
    def prepare(waterfall, real=pipeline.prepare, **options):
        if waterfall.name == "b002":
            raise KeyboardInterrupt
        return real(waterfall)

    call = ("classify", *fill(tmp_path, 3), "--no-fit", "--jobs", 1, "-o", tmp_path / "out.csv")
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "prepare", prepare)
        assert cli(*call).status == 130
    assert ("Resuming: 2 of 3" in cli(*call, *options).err) == resumed


def test_the_quick_path_loads_no_heavy_library(tmp_path):
    call = [sys.executable, "-X", "importtime", "-m", "frbtriage", "classify", *fill(tmp_path, 3), "--no-fit"]
    run = subprocess.run(call, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "onnxruntime" in loaded
    assert not loaded & {"scipy", "pandas", "matplotlib", "astropy", "joblib", "sklearn", "torch", "jinja2"}


def test_a_name_that_is_not_utf8_is_classified(cli, tmp_path):
    if sys.platform != "linux":
        pytest.skip("only Linux allows such names")
    save(tmp_path / "in" / os.fsdecode(b"caf\xe9.npz"))
    run = cli("classify", tmp_path / "in", "--no-fit", "--report", tmp_path / "report.html")
    assert (run.status, csv_rows(run.out)[0]["name"]) == (0, r"caf\udce9")


def test_real_bursts_get_whole_rows(cli, shared_data):
    run = cli("classify", shared_data / "chime_waterfalls", "--jobs", 1)
    rows = csv_rows(run.out)
    assert (run.status, len(rows)) == (0, 52)
    assert sum(all(row[name] for name in ("width_ms", "p_repeater", "anomaly", "reason")) for row in rows) >= 49
