import os
import signal
import subprocess
import sys
import time

import pytest
from burst_files import save
from nights import save_recording, spectra

from frbtriage.plumbing.errors import UsageError, require_extra
from frbtriage.plumbing.folders import whole_folder
from frbtriage.plumbing.output import OWN_SPACE, as_text, refuse_overwrite, whole_file


def visible(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def write_folder(folder, kind="trial", **files):
    with whole_folder(folder, kind) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text)


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path, OWN_SPACE) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_the_next_run_removes_a_killed_runs_scratch_files_and_spares_a_live_ones(tmp_path):
    script = (
        "import sys, pathlib; from frbtriage.plumbing.output import OWN_SPACE, whole_file\n"
        "with whole_file(pathlib.Path(sys.argv[1]), OWN_SPACE) as scratch:\n"
        "    scratch.write_text('whole'); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    killed, live = (subprocess.Popen([sys.executable, "-c", script, tmp_path / name], **pipes) for name in "ab")
    for process in (killed, live):
        process.stdout.readline()
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    with whole_file(tmp_path / "c", OWN_SPACE) as scratch:
        scratch.write_text("whole")
    live.communicate()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "c"]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "in.csv").write_text("data")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(UsageError, match="also an input"):
        refuse_overwrite(tmp_path / "link.csv", [tmp_path / "in.csv"])


def test_a_folder_loses_its_stale_files_and_keeps_the_users(tmp_path):
    write_folder(tmp_path, a="1", b="1", edited="1")
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "edited").write_text("mine")
    write_folder(tmp_path, a="2")
    assert visible(tmp_path) == {"a": "2", "notes": "mine", "edited": "mine"}


@pytest.mark.parametrize("owner", ["the user", "another command", "the user, after a run"])
def test_a_folder_gains_nothing_when_someone_elses_file_is_in_the_way(tmp_path, owner):
    if owner != "the user":
        write_folder(tmp_path, "other" if owner == "another command" else "trial", b="first")
    (tmp_path / "b").write_text("first" if owner == "another command" else "mine")
    before = visible(tmp_path)
    with pytest.raises(UsageError, match="would be replaced"):
        write_folder(tmp_path, a="result", b="result")
    assert visible(tmp_path) == before


def test_a_folder_of_the_first_release_loses_its_stale_files_and_keeps_the_users(tmp_path):
    old = {"fractions.csv": "type,count,raw_fraction,raw_low\n", "map.csv": "name,type,group,cluster,x,y\n"}
    users = {"repeaters.csv": "mine\n", "clusters.csv": "cluster,count,my_notes\n"}
    for name, text in (old | users).items():
        (tmp_path / name).write_text(text)
    os.utime(tmp_path / "clusters.csv", (time.time() + 3600,) * 2)
    write_folder(tmp_path, "population", **{"fractions.csv": "new"})
    assert visible(tmp_path) == users | {"fractions.csv": "new"}


def test_a_nights_results_are_not_taken_for_an_earlier_demo(cli, tmp_path):
    cli("classify", save(tmp_path / "in" / "a.npz"), "--no-fit", "-o", tmp_path / "results.csv")
    (tmp_path / "night.fil").write_text("my data")
    with pytest.raises(UsageError, match="would be replaced"):
        write_folder(tmp_path, "demo", **{"night.fil": "", "results.csv": "file,name,status,message\n"})


def test_a_table_of_known_sources_is_an_input(cli, tmp_path):
    call = ("classify", save_recording(tmp_path / "a.fil", spectra((1, 300, 30))), "--dm", 300, "--no-fit")
    assert cli(*call, "-o", tmp_path / "seen.csv").status == 0
    assert "also an input" in cli(*call, "-o", tmp_path / "seen.csv", "--known", tmp_path / "seen.csv").err


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("out.csv", "classify burst.npz -o out.csv"),
        ("out.json", "classify burst.npz --no-fit -o out.json"),
        ("out.html", "classify burst.npz --report out.html"),
        ("out.h5", "simulate --count 2 -o out.h5"),
        ("out.pdf", "explain burst.npz --evaluations 20 -o out.pdf"),
        ("out.csv", "repeaters predict table.csv -o out.csv"),
    ],
)
def test_a_command_replaces_its_own_output_and_nothing_else(cli, tmp_path, monkeypatch, name, call):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "burst.npz")
    (tmp_path / "table.csv").write_text("tns_name,snr,dm,width_ms,sp_idx,sp_run\na,20,350,4.0,60,-150\n")
    assert [cli(*call.split()).status for _ in range(2)] == [0, 0]
    (tmp_path / name).write_text("name,type\nmine,I\n")
    run = cli(*call.split())
    assert (run.status, (tmp_path / name).read_text()) == (2, "name,type\nmine,I\n")
    assert "choose another output name" in run.err


def test_results_with_a_users_added_column_are_theirs(cli, tmp_path):
    burst, output = save(tmp_path / "burst.npz"), tmp_path / "out.csv"
    cli("classify", burst, "--no-fit", "-o", output)
    output.write_text(output.read_text().replace("\n", ",notes\n"))
    assert cli("classify", burst, "-o", output).status == 2


def test_a_loop_of_links_is_refused(cli, tmp_path):
    (tmp_path / "loop.csv").symlink_to(tmp_path / "loop.csv")
    run = cli("classify", save(tmp_path / "burst.npz"), "-o", tmp_path / "loop.csv", "--report", tmp_path / "a.html")
    assert run.status == 2
    assert "cannot be written" in run.err


def test_formulas_stay_text():
    assert [as_text(cell) for cell in ("=1+1", " @x", "FRB1")] == ["'=1+1", "' @x", "FRB1"]


def test_a_missing_extra_says_what_to_install():
    with pytest.raises(UsageError, match=r"\[train\]"):
        require_extra("train", "no_such_module_here")
