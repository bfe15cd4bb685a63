import os
import random
import shutil
import signal
import struct
import sys
import time
from pathlib import Path

import pytest
from burst_files import fill, log_rows, running, save, wait_until
from nights import heimdall, save_recording, spectra
from scenes import part, scene

from frbtriage import pipeline
from frbtriage.batch import arrivals
from frbtriage.population.sample import read_sample
from frbtriage.search import whole_file


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def log(folder):
    return folder / "log.jsonl"


@pytest.fixture
def once(cli, folder, log):
    def run(*options):
        return cli("watch", folder, "-o", log, "--once", "--settle", 0, "--patience", 0, "--no-fit", *options)

    return run


@pytest.fixture
def live(cli, folder, log, monkeypatch):
    """Watch in this process. Whenever nothing is ready, take the next of `steps`; after the last, stop it."""

    def run(*steps, options=()):
        left, real = [*steps, lambda: signal.raise_signal(signal.SIGTERM)], arrivals.Arrivals.ready
        with monkeypatch.context() as patch:
            patch.setattr(arrivals.Arrivals, "ready", lambda self: real(self) or (left.pop(0)() and []))
            return cli("watch", folder, "-o", log, "--settle", 0, "--patience", 0, "--no-fit", *options)

    return run


@pytest.fixture
def reads(monkeypatch):
    """The time of each burst that is classified."""

    def prepare(waterfall, real=pipeline.prepare, **options):
        times_s.append(waterfall.expected_s)
        return real(waterfall, **options)

    times_s = []
    monkeypatch.setattr(pipeline, "prepare", prepare)
    return times_s


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def times(log):
    return [row["time_s"] for row in log_rows(log)]


def names(rows):
    return [row["name"] for row in rows]


def test_kills_at_any_moment_lose_and_repeat_nothing(folder, log, once):
    files, chance = fill(folder, 150), random.Random(0)
    for _ in range(4):
        before = len(log_rows(log))
        with running("watch", folder, "-o", log, "--settle", 0, "--no-fit", "--jobs", 1):
            wait_until(lambda before=before: len(log_rows(log)) > before or before == len(files))
            time.sleep(chance.uniform(0, 0.02))
    assert once("--jobs", 1).status == 0
    assert sorted(names(log_rows(log))) == [file.stem for file in files]
    assert {row["format_version"] for row in log_rows(log)} == {1}


def test_half_written_files_are_waited_for(tmp_path, folder, log):
    whole = save(tmp_path / "whole.npz").read_bytes()
    (folder / "paused.npz").write_bytes(whole[:5000])
    (folder / "copying.npz.part").write_bytes(whole)
    with running("watch", folder, "-o", log, "--settle", 0.05, "--patience", 600, "--no-fit") as watch:
        save(folder / "inner" / "first.npz")
        wait_until(lambda: log_rows(log))
        assert names(log_rows(log)) == ["first"]
        with (folder / "paused.npz").open("ab") as file:
            file.write(whole[5000:])
        (folder / "copying.npz.part").rename(folder / "copying.npz")
        wait_until(lambda: len(log_rows(log)) == 3)
        watch.terminate()
        assert watch.wait(60) == 0
    assert sorted((row["name"], row["status"]) for row in log_rows(log)) == [
        (name, "ok") for name in ("copying", "first", "paused")
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows who is writing a file")
def test_a_file_that_is_open_for_writing_is_left_alone(folder, log, once):
    with save(folder / "open.npz").open("ab"):
        once()
        assert log_rows(log) == []
    once()
    assert names(log_rows(log)) == ["open"]


def test_a_broken_file_is_logged_once_and_again_when_it_is_mended(folder, log, once):
    (folder / "burst.npz").write_bytes(b"PK\x03\x04")
    assert (once("--patience", 0.3).status, once().status) == (1, 0)
    save(folder / "burst.npz")
    once()
    assert [row["status"] for row in log_rows(log)] == ["error", "ok"]


def test_touching_or_moving_repeats_nothing_but_a_new_burst_under_an_old_name_is_not_lost(cli, folder, log, once):
    burst = save(folder / "latest.npz")
    once()
    os.utime(burst, (1, 1))
    moved = folder.rename(folder.with_name("moved"))
    cli("watch", moved, "-o", moved / log.name, "--once", "--settle", 0)
    moved.rename(folder)
    assert len(log_rows(log)) == 1
    save(burst, seed=1)
    once()
    assert names(log_rows(log)) == ["latest", "latest"]


def save_filterbank(path, waterfall, n_samples=None):
    def text(word):
        return struct.pack("<i", len(word)) + word.encode()

    numbers = {"nchans": 64, "nbits": 32, "nifs": 1, "fch1": waterfall.freq_mhz[0], "foff": 6.25, "tsamp": 1e-3}
    fields = (text(key) + struct.pack("<i" if type(value) is int else "<d", value) for key, value in numbers.items())
    header = text("HEADER_START") + b"".join(fields) + text("HEADER_END")
    path.write_bytes(header + waterfall.data[:, :n_samples].T.tobytes())


def test_a_filterbank_that_grows_gives_its_burst_once(folder, log, once):
    for n_samples in (1500, 2400):
        save_filterbank(folder / "growing.fil", scene(part(900, 2), shape=(64, 2400)), n_samples)
        once("--dm", 0)
    assert [row["time_s"] for row in log_rows(log)] == [pytest.approx(0.9, abs=0.003)]


def test_a_burst_that_was_logged_from_half_its_sweep_gets_a_whole_row_later(folder, log, once):
    waterfall = scene(part(1400, 2), shape=(64, 2400), snr=60, dm_error=30)
    for n_samples in (1050, 2400):
        save_filterbank(folder / "growing.fil", waterfall, n_samples)
        once("--dm", 30)
    assert ["sweep_outside_file" in row["flags"] for row in log_rows(log)] == [True, False]


def test_a_list_of_candidates_that_grows_gives_each_burst_once(folder, log, once):
    save_filterbank(folder / "scan.fil", scene(part(600, 2), part(1800, 2), shape=(64, 2400), snr=60))
    for sample in (600, 1800):
        with (folder / "scan.cand").open("a") as candidates:
            candidates.write(f"40 {sample} {sample / 1000} 2 0 0.0 1 {sample} {sample}\n")
        assert once().status == 0
    assert [row["time_s"] for row in log_rows(log)] == pytest.approx([0.6, 1.8], abs=0.003)


@pytest.mark.parametrize("place", ["scan.fil", "../data/scan.fil"])
def test_a_list_that_comes_before_its_data_waits_for_them(folder, log, once, live, place):
    write(folder / "lists" / "scan.cand", heimdall((1.0, 300, 30), (3.0, 300, 30)))
    assert (once().status, log_rows(log)) == (0, [])
    live(lambda: save_recording(folder / "lists" / place, spectra((1.0, 300, 30), (3.0, 300, 30))))
    assert times(log) == pytest.approx([1, 3], abs=0.003)


def test_a_list_finds_data_that_come_later_outside_the_folder(tmp_path, folder, log, live, monkeypatch):
    monkeypatch.setattr(arrivals, "RECHECK_S", 0.2)
    data = tmp_path / "data" / "scan.fil"
    write(folder / "candidates.txt", f"file dm time\n{data} 300 1.0\n")
    live(lambda: (save_recording(data, spectra((1.0, 300, 30))), time.sleep(0.2)))
    assert times(log) == pytest.approx([1], abs=0.003)


def test_a_listed_burst_is_read_again_when_the_rest_of_its_sweep_comes(cli, folder, log, live, reads):
    samples = spectra((1.0, 300, 30), (1.9, 300, 60))
    save_recording(folder / "scan.fil", samples[:2000])
    write(folder / "scan.cand", heimdall((0.3, 300, 7), (1.0, 300, 30), (1.9, 300, 60)))
    live(lambda: save_recording(folder / "scan.fil", samples), options=("--voevent", folder / "events"))
    *_, first, part, whole = log_rows(log)
    assert (whole["replaces"], whole["duplicate_of"], len(reads)) == (part["id"], None, 4)
    assert len(list((folder / "events").glob("*.xml"))) == 2
    assert sorted(read_sample(log).bursts["id"]) == sorted([first["id"], whole["id"]])


def test_lines_are_logged_while_their_list_and_their_data_keep_growing(folder, log, once, monkeypatch):
    def prepare(waterfall, real=pipeline.prepare, **options):
        for name, more in (("scan.fil", spectra(seconds=0.1).tobytes()), ("scan.cand", b"\n")):
            with (folder / name).open("ab") as file:
                file.write(more)
        return real(waterfall, **options)

    monkeypatch.setattr(pipeline, "prepare", prepare)
    save_recording(folder / "scan.fil", spectra((1.0, 300, 30)))
    write(folder / "scan.cand", heimdall((1.0, 300, 30)))
    assert (once().status, times(log)) == (0, pytest.approx([1], abs=0.003))


def test_once_ends_although_a_file_keeps_changing(folder, log, once, monkeypatch):
    def files_in(folder, real=arrivals.files_in):
        write(folder / "restless.npz", "x" * next(looks))
        return real(folder)

    looks = iter(range(1, 200))
    monkeypatch.setattr(arrivals, "files_in", files_in)
    save(folder / "burst.npz")
    assert (once("--settle", 0.05).status, names(log_rows(log))) == (0, ["burst"])


@pytest.mark.parametrize("first", ["scan.cand", "scan.fil", "both"])
def test_a_recording_behind_an_empty_list_is_no_error(folder, log, live, first):
    steps = {"scan.cand": lambda: write(folder / "scan.cand", "")}
    steps["scan.fil"] = lambda: save_recording(folder / "scan.fil", spectra(seconds=1))
    for name in list(steps) if first == "both" else [first]:
        steps.pop(name)()
    live(*steps.values(), options=("--patience", 600 * (first == "scan.fil")))
    assert log_rows(log) == []


def test_the_table_of_your_gives_the_dms_for_its_recording(folder, log, once):
    data = save_recording(folder / "scan.fil", spectra((1.0, 300, 30)))
    write(folder / "results.csv", f"file,snr,stime,width,dm,label,chan_mask_path,num_files\n{data},30,1.0,2,300,0,,1\n")
    assert (once().status, once().status, times(log)) == (0, 0, pytest.approx([1], abs=0.003))


def test_a_list_that_is_rewritten_repeats_no_line_and_reads_none_again(folder, log, once, reads):
    save_recording(folder / "scan.fil", spectra((1.0, 300, 30), (3.0, 300, 30)))
    lines = heimdall((3.0, 300, 30), (3.0, 300, 30)) + "30 1 2 x y z 1 1 1\n"
    write(folder / "scan.cand", lines)
    once()
    write(folder / "scan.cand", lines + heimdall((3.001, 298, 25)))
    once("--sefd", 30)
    assert (len(log_rows(log)), len(reads)) == (4, 1)
    write(folder / "scan.cand", heimdall((1.0, 300, 30), (3.001, 298, 25), (3.0, 300, 30), (3.0, 300, 30)))
    once()
    assert (len(log_rows(log)), len(reads)) == (5, 2)


def test_a_long_recording_has_no_none_beside_its_bursts_and_only_its_end_is_searched_again(
    folder, log, once, reads, monkeypatch
):
    monkeypatch.setattr(whole_file, "_MAX_SPAN", 2000)
    samples = spectra((1.0, 300, 30), (9.0, 300, 30), seconds=10)
    for n_samples in (7000, 10000):
        save_recording(folder / "scan.fil", samples[:n_samples])
        once("--dm", 300)
    assert [row["type"] for row in log_rows(log)] == ["I", "I"]
    assert [round(time_s) for time_s in reads if time_s] == [1, 9]


def test_files_that_come_out_of_order_or_are_deleted_repeat_no_burst(folder, log, once):
    samples = spectra((1.0, 300, 30), (3.0, 300, 30), (5.0, 300, 30), seconds=6)
    for number in (1, 0, 2):
        if number == 2:
            (folder / "scan_0.fil").unlink()
        save_recording(folder / f"scan_{number}.fil", samples[2000 * number :][:2000], start_s=2 * number)
        once("--dm", 300)
    assert [(row["mjd"] - 60000) * 86400 for row in log_rows(log)] == pytest.approx([3, 1, 5], abs=0.003)


def test_every_burst_of_an_observation_is_logged_once_as_its_files_come(folder, log, once):
    samples = spectra((1.0, 300, 30), (2.0, 300, 30), (3.99, 300, 40), (6.0, 300, 30), seconds=8)
    for number, start in enumerate((0, 4000)):
        save_recording(folder / f"scan_{number}.fil", samples[start : start + 4000], start_s=start / 1000)
        assert once("--dm", 300).status == 0
    replaced = {row["replaces"] for row in log_rows(log)}
    final = [row for row in log_rows(log) if row["id"] not in replaced]
    assert [row["time_s"] for row in final] == pytest.approx([1, 2, 3.99, 6], abs=0.003)
    assert len({row["group"] for row in final}) == 1


def test_duplicates_in_a_list_keep_their_lines_also_across_a_restart(folder, log, once):
    save_recording(folder / "scan.fil", spectra((1.0, 300, 30)))
    (folder / "scan.cand").write_text(heimdall((1.001, 296, 22), (1.0, 300, 30)))
    once()
    (folder / "scan.cand").write_text(heimdall((1.001, 296, 22), (1.0, 300, 30), (0.999, 303, 24)))
    once()
    best, *others = log_rows(log)
    assert best["priority"] > 0.3
    assert [(row["duplicate_of"], row["priority"]) for row in others] == [(best["id"], 0)] * 2


def test_a_rerun_with_an_added_option_mends_failures_and_repeats_no_burst(folder, log, once):
    save(folder / "burst.npz")
    save_recording(folder / "scan.fil", spectra((1.0, 300, 30)))
    for options in ([], ["--dm", 300], ["--dm", 300, "--sefd", 30]):
        once(*options)
    assert len(read_sample(log).bursts) == 2
    assert [(row["name"], row["status"]) for row in log_rows(log)] == [
        ("burst", "ok"),
        ("scan", "error"),
        ("scan", "ok"),
    ]


def test_a_log_of_the_first_release_is_carried_on(folder, log, once):
    released = Path(__file__).parents[1] / "released" / "watch"
    shutil.copyfile(released / "burst.npz", folder / "burst.npz")
    shutil.copyfile(released / "log.jsonl", log)
    save(folder / "new.npz")
    assert once().status == once("--dm", 300).status == 0
    assert log.read_bytes().startswith((released / "log.jsonl").read_bytes())
    assert names(log_rows(log)) == ["burst", "new"]


def test_wrong_calls_are_refused(cli, folder, log):
    for call in [
        (folder / "absent", "-o", log),
        (folder, "-o", folder / "log.csv"),
        (folder, "-o", log, "--webhook", "not an address"),
        (folder, "-o", log, "--dm", -1),
    ]:
        assert cli("watch", *call, "--once").status == 2
    assert list(folder.iterdir()) == []
