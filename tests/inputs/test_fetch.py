"""`frbtriage fetch`, against a server on loopback."""

import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import writers

from frbtriage.catalogues.known import load_known
from frbtriage.inputs import transfer

FREQ = np.linspace(400, 800, 32)
FIRST, SECOND = "FRB20180725A_waterfall.h5", "FRB20200101B_stokesi_dynamic_spectrum.h5"


class Archive(BaseHTTPRequestHandler):
    """Redirects, serves ranges, and commits the next of `server.faults` on each transfer."""

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if not self.path.startswith("/store/"):
            return self.answer(303, Location="/store" + self.path)
        content = self.server.files.get(self.path.removeprefix("/store/"))
        if content is None:
            return self.answer(404)
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = 0 if fault == "no_ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        if isinstance(fault, int) or start >= len(content):
            return self.answer(fault or 416)
        body = content[start:]
        headers = {"Content_Range": f"bytes {start}-{len(content) - 1}/{len(content)}"} if start else {}
        if fault != "silent":
            headers["Content_Length"] = 2**40 if fault == "huge" else len(body)
        body = body[:5000] if fault in ("short", "silent") else bytes(len(body)) if fault == "garbage" else body
        return self.answer(206 if start else 200, body, **headers)

    def log_message(self, *_):
        pass


@pytest.fixture
def archive(tmp_path, monkeypatch):
    data = writers.burst(FREQ, 1e-3, 128, time_s=0.05)
    with HTTPServer(("127.0.0.1", 0), Archive) as server:
        server.faults, server.starts = [], []
        server.files = {
            FIRST: writers.catalog1(tmp_path / "1", data, FREQ, 1e-3).read_bytes(),
            SECOND: writers.catalog2(tmp_path / "2", data, FREQ, 1e-3, name="FRB20200101B").read_bytes(),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FRBTRIAGE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FRBTRIAGE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("FRBTRIAGE_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(transfer, "_PAUSE_S", 0)
        yield server
        server.shutdown()


def test_names_come_from_either_catalogue_once(archive, cli, tmp_path):
    for _ in range(2):
        run = cli("fetch", "frb 20180725a", "20200101B")
        assert run.out.split() == [str(tmp_path / "cache/chime1" / FIRST), str(tmp_path / "cache/chime2" / SECOND)]
    assert archive.starts == [0, 0]


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        (["short"] * 5, [0, 5000, 10_000, 15_000, 20_000, 25_000]),
        (["silent"], [0, 5000]),
        (["short", "no_ranges"], [0, 0]),
        (["garbage", 503], [0, 0, 0]),
    ],
)
def test_faulty_transfers_end_in_the_whole_file(archive, cli, tmp_path, faults, starts):
    archive.faults = faults
    assert cli("fetch", "FRB20180725A", "-o", tmp_path / "out").status == 0
    assert [file.read_bytes() for file in (tmp_path / "out").iterdir()] == [archive.files[FIRST]]
    assert archive.starts == starts


def test_a_later_run_resumes(archive, cli, tmp_path):
    archive.faults = ["short"] + [503] * 4
    run = cli("fetch", "FRB20180725A", "-o", tmp_path / "out")
    assert run.status == 1 and "HTTP 503" in run.err and not (tmp_path / "out" / FIRST).exists()
    assert cli("fetch", "FRB20180725A", "-o", tmp_path / "out").status == 0
    assert archive.starts[-1] == 5000


@pytest.mark.parametrize(("fault", "cause"), [("garbage", "not sound"), ("huge", "far more"), (403, "HTTP 403")])
def test_a_bad_file_is_never_kept(archive, cli, tmp_path, fault, cause):
    archive.faults = [fault] * 9
    run = cli("fetch", "FRB20180725A", "-o", tmp_path / "out")
    assert run.status == 1 and cause in run.err and not list((tmp_path / "out").iterdir())


def test_a_damaged_copy_is_replaced_and_a_local_one_is_used(archive, cli, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / FIRST).write_bytes(archive.files[FIRST][:900])
    (tmp_path / SECOND).write_bytes(archive.files[SECOND])
    assert cli("fetch", "FRB20180725A", "FRB20200101B", "-o", tmp_path / "out").status == 0
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == archive.files
    assert archive.starts == [0]


def test_a_whole_catalogue_goes_on_past_a_missing_burst(archive, cli, tmp_path):
    (tmp_path / "chimefrbcat1.csv").write_text("tns_name,sub_num\nFRB20180101Z,0\nFRB20180725A,0\nFRB20180725A,1\n")
    run = cli("fetch", "chime1")
    assert run.status == 1 and "FRB20180101Z: no waterfall" in run.err and "1 of 2" in run.err
    assert run.out.strip().endswith(FIRST)


@pytest.mark.parametrize("name", ["../FRB20180725A", "FRB180725", "FRB20180725A/x", ""])
def test_names_are_checked_before_anything_is_asked_for(archive, cli, name):
    run = cli("fetch", "FRB20180725A", name)
    assert run.status == 2 and "expected a TNS name" in run.err and not archive.starts


def test_bursts_without_a_published_file_are_not_asked_for(archive, cli, tmp_path):
    (tmp_path / "chimefrbcat2.csv").write_text("tns_name\nFRB20190415C\nFRB20200101B\nFRB20190422B\nFRB20190517D\n")
    run = cli("fetch", "chime2")
    assert run.status == 0 and run.out.strip().endswith(SECOND) and run.err.count("published no waterfall") == 3
    run = cli("fetch", "FRB20190415C", "--catalog", "chime2")
    assert run.status == 1 and "published no waterfall" in run.err and archive.starts == [0]


def test_the_known_sources_are_fetched_into_the_cache(archive, cli, tmp_path):
    database = b"PSRJ J0534+2200\nRAJ 05:34:31.97\nDECJ +22:00:52.1\nDM 56.77\n@---\n"
    with tarfile.open(tmp_path / "package", "w:gz") as package:
        member = tarfile.TarInfo("psrcat_tar/psrcat.db")
        member.size = len(database)
        package.addfile(member, io.BytesIO(database))
    archive.files["psrcat_pkg.tar.gz"] = (tmp_path / "package").read_bytes()
    (tmp_path / "chimefrbcat2.csv").write_text("tns_name,ra,dec,dm_fitb\nFRB20200101B,10,20,300\n")
    assert cli("fetch", "sources", "-o", tmp_path).status == 2
    run = cli("fetch", "sources")
    assert run.status == 0 and len(run.out.splitlines()) == 2
    archive.faults = ["silent"]
    archive.files["psrcat_pkg.tar.gz"] = archive.files["psrcat_pkg.tar.gz"][:40]
    assert cli("fetch", "sources").status == 1
    assert sorted(load_known().sources["dm"]) == [56.77, 300]
