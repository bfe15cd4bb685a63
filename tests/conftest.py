import os
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real catalogues and bursts beside the checkout. CI must have it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the real data (../shared/data) is absent")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process: `cli("classify", path)`."""
    from frbtriage.cli.app import main

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def closed_port():
    """A port of our own on loopback, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(autouse=True, scope="session")
def no_outside_settings(tmp_path_factory):
    """Tests see neither the user's cached catalogues nor their webhook."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRBTRIAGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("no_proxy", "127.0.0.1")
        for name in ("FRBTRIAGE_WEBHOOK", "FRBTRIAGE_DATA", "FRBTRIAGE_MIRROR"):
            patch.delenv(name, raising=False)
        yield
