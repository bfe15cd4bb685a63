import socket

import pytest


@pytest.fixture
def closed_port():
    """A port of our own on loopback, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
