import json
import os
import signal
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from burst_files import fill, log_rows, running, wait_until

from frbtriage.batch.settings import Settings
from frbtriage.batch.tasks import Task, run_tasks
from frbtriage.core.options import Options
from frbtriage.inputs import Source
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.parallel import ordered_map


def test_workers_give_the_same_rows_and_a_file_that_kills_one_is_an_error_row(tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Deadly(Source):
        def open(self):
            os._exit(1)

    monkeypatch.chdir(tmp_path)
    sources = [Source(path.relative_to(tmp_path)) for path in fill(tmp_path, 6)]

    def rows_with(jobs):
        settings = Settings(Pipeline.load(fit=False), Options(), jobs=jobs)
        return [outcome.row for (outcome,) in run_tasks(list(map(Task, sources)), settings)]

    expected = rows_with(1)
    sources[4] = Deadly(sources[4].path)
    rows = rows_with(2)
    assert rows[:4] + rows[5:] == expected[:4] + expected[5:]
    assert (rows[4]["name"], rows[4]["status"]) == ("b004", "error")
    assert "died" in rows[4]["message"]


def test_a_dask_cluster_gives_the_local_rows_although_a_worker_is_killed(cli, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    fill(tmp_path / "in", 70)
    output, contact = tmp_path / "out.json", tmp_path / "scheduler.json"
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        stack.enter_context(running("scheduler", *loopback, "--port", 0, "--scheduler-file", contact, module="dask"))
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = ("worker", address, *loopback, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        workers = [stack.enter_context(running(*worker, module="dask")) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        addresses = {pid: address for address, pid in client.run(os.getpid).items()}

        call = ("classify", "in", "--scheduler", address, "-o", output)
        with running(*call, cwd=tmp_path) as command:
            wait_until(lambda: log_rows(tmp_path / "out.json.partial.jsonl"))
            workers[0].send_signal(signal.SIGSTOP)  # so that it dies with work in hand
            assert not output.exists()
            wait_until(lambda: client.processing()[addresses[workers[0].pid]])
            workers[0].kill()
            assert command.wait(90) == 0

        # One core is left. The work still goes there, and its errors come back.
        assert list(ordered_map(lambda _: os.getpid(), [0], scheduler=address)) == [workers[1].pid]
        with pytest.raises(ZeroDivisionError):
            list(ordered_map(lambda number: 1 / number, [1, 0], scheduler=address))

        # Then none is.
        monkeypatch.setattr("frbtriage.plumbing.cluster.NO_WORKER_S", 0.5)
        with pytest.raises(ConnectionError, match="no worker for"):
            list(ordered_map(os._exit, [1], scheduler=address))

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        assert cli("classify", "in", "--jobs", 1, "-o", "local.json").status == 0
    assert output.read_text() == (tmp_path / "local.json").read_text()


def test_an_absent_scheduler_is_a_wrong_call(monkeypatch, closed_port):
    pytest.importorskip("distributed")
    monkeypatch.setattr("frbtriage.plumbing.cluster.CONNECT_S", 0.2)
    with pytest.raises(UsageError, match="no Dask scheduler answers"):
        list(ordered_map(abs, [1], scheduler=f"tcp://127.0.0.1:{closed_port}"))
