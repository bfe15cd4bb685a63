import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from frbtriage.plumbing import download
from frbtriage.plumbing.errors import InputError

BODY = b"tns_name,dm\n" + b"FRB20180725A,715.9\n" * 100
REMOTE = download.Remote("cat.csv", "http://127.0.0.1/public/cat.csv", ("0" * 64, hashlib.sha256(BODY).hexdigest()))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        if self.server.length:
            self.send_header("Content-Length", str(self.server.length))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.length, server.body = [], 200, len(BODY), BODY
        monkeypatch.setenv("FRBTRIAGE_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("FRBTRIAGE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("FRBTRIAGE_DATA", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_downloads_once(server):
    assert download.find_local("cat.csv") is None
    assert download.fetch(REMOTE).read_bytes() == BODY
    assert download.fetch(REMOTE) == download.find_local("cat.csv")
    assert server.asked == ["/cat.csv"]


def test_the_data_folder_comes_first(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FRBTRIAGE_DATA", str(tmp_path))
    (tmp_path / "cat.csv").write_text("the user's own")
    assert download.fetch(REMOTE) == tmp_path / "cat.csv"
    assert server.asked == []


@pytest.mark.parametrize(("length", "message"), [(len(BODY), "cannot download"), (None, "cut short")])
def test_a_cut_off_transfer_leaves_nothing_and_can_be_retried(server, length, message):
    server.length, server.body = length, BODY[:500]
    with pytest.raises(InputError, match=message):
        download.fetch(REMOTE)
    assert list(download.cache_folder().iterdir()) == []
    server.body = BODY
    assert download.fetch(REMOTE).read_bytes() == BODY


def test_a_damaged_cached_file_is_replaced_but_not_lost_before_then(server):
    path = download.fetch(REMOTE)
    path.write_bytes(BODY[:10])
    server.status = 503
    with pytest.raises(InputError, match="HTTP 503"):
        download.fetch(REMOTE)
    assert path.read_bytes() == BODY[:10]
    server.status = 200
    assert download.fetch(REMOTE).read_bytes() == BODY


def test_without_a_network_it_says_which_file_to_put_where(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError) as error:
        download.fetch(REMOTE)
    assert all(part in str(error.value) for part in (REMOTE.url, str(download.cache_folder()), "FRBTRIAGE_DATA"))


def test_a_revised_file_is_refreshed_only_by_a_sound_copy(server):
    def check(path):
        if not path.read_bytes().startswith(b"tns_name"):
            raise InputError(f"{path}: has no names")

    remote = download.Remote("list.csv", "http://127.0.0.1/list.csv")
    assert download.refresh(remote, check).read_bytes() == BODY
    server.body, server.length = b"<html>", 6
    with pytest.raises(InputError, match="try again: has no names"):
        download.refresh(remote, check)
    assert download.find_local("list.csv").read_bytes() == BODY and len(server.asked) == 2
