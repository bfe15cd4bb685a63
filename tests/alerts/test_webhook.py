import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from burst_files import fill, log_rows, running, save, wait_until
from nights import heimdall, save_recording, spectra
from scenes import scene

from frbtriage.alerts import outbox


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def watch(cli, folder, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_PAUSE_S", 0.002)
    monkeypatch.setattr(outbox, "LONGEST_PAUSE_S", 0.01)

    def run(url, min_priority=0):
        quick = ("--once", "--settle", 0, "--patience", 0, "--no-fit")
        return cli(
            "watch", folder, "-o", folder / "log.jsonl", *quick, "--webhook", url, "--min-priority", min_priority
        )

    return run


@pytest.fixture
def server():
    """A webhook on loopback. It answers with each of `statuses`, then 200, and only while `willing` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            hook.times.append(time.time())
            hook.willing.wait()
            self.send_response(hook.statuses.pop(0) if hook.statuses else 200)
            self.send_header("Location", hook.url)
            self.send_header("Retry-After", hook.retry_after)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hook:
        hook.url, hook.received, hook.statuses = f"http://127.0.0.1:{hook.server_port}/secret", [], []
        hook.retry_after, hook.times = "0", []
        hook.willing, hook.handle_error = threading.Event(), lambda *_: None
        hook.willing.set()
        threading.Thread(target=hook.serve_forever, args=(0.01,), daemon=True).start()
        yield hook
        hook.willing.set()
        hook.shutdown()


def names(bodies):
    return [body["burst"]["name"] for body in bodies]


def test_an_event_gets_one_alert_that_says_when_where_and_why(folder, watch, server):
    save_recording(folder / "scan.fil", spectra((1.0, 600, 30)))
    (folder / "scan.cand").write_text(heimdall((1.001, 595, 22), (1.0, 600, 30), (3.0, 100, 7)))
    assert [watch(server.url, 0.3).status for _ in range(2)] == [0, 0]
    (body,) = server.received
    for fact in ("2023-02-25T00:00:0", "RA 19.5250, Dec -45.2053", "DM 600.0", body["burst"]["reason"]):
        assert fact in body["text"]


def test_the_body_has_no_key_that_a_chat_service_would_misread_and_names_stay_text(folder, watch, server):
    save(folder / "<!channel> @all.npz")
    save(folder / "noise.npz", scene())
    watch(server.url)
    (body,) = server.received
    assert set(body) == {"text", "content", "id", "burst"}
    assert body["burst"] == next(row for row in log_rows(folder / "log.jsonl") if row["alert"])
    assert body["text"].startswith("_!channel_ _all: type I")
    assert not set("<@") & set(body["text"] + body["content"])


def test_a_hanging_webhook_holds_nothing_up_and_a_kill_loses_no_alert(folder, watch, server):
    files, log = fill(folder, 5), folder / "log.jsonl"
    server.willing.clear()
    with running("watch", folder, "-o", log, "--settle", 0, "--no-fit", "--webhook", server.url, "--min-priority", 0):
        wait_until(lambda: len(log_rows(log)) == 5 and server.received)
        assert len(server.received) == 1
    server.received.clear()
    server.willing.set()
    watch(server.url)
    assert sorted(names(server.received)) == [file.stem for file in files]


def test_an_alert_outlasts_any_number_of_failures(folder, watch, server):
    save(folder / "burst.npz")
    server.statuses += [503, 429, 500, 408] * 5
    assert (watch(server.url).status, len(server.received)) == (0, 21)


def test_an_outage_is_a_failure_until_the_alert_is_delivered(folder, watch, server, closed_port, monkeypatch):
    save(folder / "burst.npz")
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "LAST_CALL_S", 0.05)
        runs = [watch(f"http://127.0.0.1:{closed_port}/secret") for _ in range(2)]
    assert [(run.status, "still waiting" in run.err, "secret" in run.err) for run in runs] == [(1, True, False)] * 2
    assert (watch(server.url).status, names(server.received)) == (0, ["burst"])


def test_retry_after_is_honoured_also_across_a_restart(folder, watch, server):
    save(folder / "burst.npz")
    server.statuses, server.retry_after = [429], "1"
    assert watch(server.url).status == 0
    assert server.times[1] - server.times[0] >= 1
    save(folder / "later.npz")
    server.statuses, server.retry_after = [429], "3600"
    assert [watch(server.url).status for _ in range(2)] == [1, 1]
    assert len(server.received) == 3


@pytest.mark.parametrize("status", [404, 302])
def test_a_refusal_is_final_for_that_address_alone(folder, watch, server, status):
    save(folder / "burst.npz")
    server.statuses += [status]
    refused = watch(server.url)
    assert (refused.status, f"answered {status}" in refused.err, "secret" in refused.err) == (1, True, False)
    assert (watch(server.url).status, len(server.received)) == (0, 1)
    assert (watch(server.url + "/mended").status, len(server.received)) == (0, 2)
