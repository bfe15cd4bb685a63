import json
import os
import random
import struct
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from burst_files import fill, log_rows, running, save, wait_until
from scenes import part, scene

from frbtriage.alerts import webhook


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.delenv("FRBTRIAGE_WEBHOOK", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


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
def server():
    """A webhook on loopback. It answers with each of `statuses`, then 200, and only while `willing` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            hook.willing.wait()
            self.send_response(hook.statuses.pop(0) if hook.statuses else 200)
            self.send_header("Location", hook.url)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hook:
        hook.url, hook.received, hook.statuses = f"http://127.0.0.1:{hook.server_port}/secret", [], []
        hook.willing, hook.handle_error = threading.Event(), lambda *_: None
        hook.willing.set()
        threading.Thread(target=hook.serve_forever, args=(0.01,), daemon=True).start()
        yield hook
        hook.willing.set()
        hook.shutdown()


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


def test_bursts_above_the_priority_are_posted_once(folder, once, server):
    save(folder / "<!channel>.npz", snr=150)
    save(folder / "faint.npz", snr=12)
    save(folder / "noise.npz", scene())
    for _ in range(2):
        assert once("--webhook", server.url, "--min-priority", 0.1).status == 0
    assert names(server.received) == ["<!channel>"]
    assert server.received[0]["text"].startswith("_!channel_: type I")


def test_a_hanging_webhook_holds_nothing_up_and_a_kill_loses_no_alert(folder, log, once, server):
    files = fill(folder, 5)
    server.willing.clear()
    with running("watch", folder, "-o", log, "--settle", 0, "--no-fit", "--webhook", server.url, "--min-priority", 0):
        wait_until(lambda: len(log_rows(log)) == 5 and server.received)
        assert len(server.received) == 1
    server.received.clear()
    server.willing.set()
    once("--webhook", server.url)
    assert sorted(names(server.received)) == [file.stem for file in files]


@pytest.mark.parametrize(
    ("statuses", "tries", "gives_up"),
    [([503, 429], 3, False), ([500] * 9, 5, True), ([404], 1, True), ([302], 1, True)],
)
def test_retries_are_bounded(folder, once, server, monkeypatch, statuses, tries, gives_up):
    monkeypatch.setattr(webhook, "PAUSES_S", (0, 0, 0, 0))
    save(folder / "burst.npz")
    server.statuses += statuses
    run = once("--webhook", server.url, "--min-priority", 0)
    assert (run.status, len(server.received), "gave up" in run.err) == (0, tries, gives_up)
    assert "secret" not in run.err


def test_a_dead_webhook_is_given_up(folder, log, once, closed_port, monkeypatch):
    monkeypatch.setattr(webhook, "PAUSES_S", (0,))
    save(folder / "burst.npz")
    assert "gave up posting 'burst'" in once("--webhook", f"http://127.0.0.1:{closed_port}", "--min-priority", 0).err
    assert names(log_rows(log)) == ["burst"]


def test_wrong_calls_are_refused(cli, folder, log):
    for call in [
        (folder / "absent", "-o", log),
        (folder, "-o", folder / "log.csv"),
        (folder, "-o", log, "--webhook", "not an address"),
        (folder, "-o", log, "--dm", -1),
    ]:
        assert cli("watch", *call, "--once").status == 2
    assert list(folder.iterdir()) == []
