import io
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from frbtriage.catalogues.known import fetch_sources, load_known
from frbtriage.plumbing.errors import InputError

PSRCAT = """#CATALOGUE 2.6
PSRB     B0531+21                      sr68
PSRJ     J0534+2200                    sr68
RAJ      05:34:31.973             5    mcn71
DECJ     +22:00:52.06             6    mcn71
DM       56.77118                 24   bkk+16
@-----------------------------------------------------------------
PSRJ     J0030+0451                    lzb+00
ELONG    8.91035                  1    abb+18
ELAT     1.44570                  4    abb+18
DM       4.332772                 11   abb+18
@-----------------------------------------------------------------
PSRJ     J0007+7303                    aaa+09c
RAJ      00:07:01.7               2    awd+12
DECJ     +73:03:07.4              8    awd+12
@-----------------------------------------------------------------
"""
TNS = """"ID","Name","RA","DEC","Repeater of Primary Burst","DM","DM-Err","Discovery Date (UT)"
"1","FRB 20210807D","19:56:53.1","-00:45:44.5","","251.9","0.2","2021-08-07 15:48:10.256"
"2","FRB 20181119D","05:31:58.7","+33:08:52.5","FRB 20121102A","565.0","","2018-11-19 09:38:49"
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FRBTRIAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FRBTRIAGE_DATA", raising=False)


def read(path, text=None):
    if text is not None:
        path.write_text(text)
    return load_known([path]).sources


def entry(sources, name):
    return sources[sources["name"] == name][0]


@pytest.mark.parametrize(
    ("file", "count", "name", "place", "kind"),
    [
        ("sources/atnf_pulsars.txt", 4185, "B0355+54", (59.724, 54.220, 57.14), "is_pulsar"),
        ("sources/frbstats.csv", 777, "FRB 20180417A", (186.233, 14.217, 474.8), "is_frb"),
        ("sources/localised_frbs.csv", 88, "FRB20121102A", (82.995, 33.148, 558.1), "repeats"),
        ("catalogs/chimefrbcat2.csv", 4924, "FRB20180725A", (93.703, 64.758, 715.91), "is_frb"),
    ],
)
def test_public_lists_are_read(shared_data, file, count, name, place, kind):
    sources = read(shared_data / file)
    found = entry(sources, name)
    assert len(sources) == count and found[kind]
    assert (found["ra_deg"], found["dec_deg"], found["dm"]) == pytest.approx(place, abs=0.005)


def test_a_tns_export(tmp_path):
    one_off, repeat = read(tmp_path / "tns.csv", TNS)
    assert (one_off["dec_deg"], one_off["dm_err"], one_off["mjd"]) == pytest.approx(
        (-0.7624, 0.2, 59433.6585), abs=1e-4
    )
    assert (repeat["name"], repeat["repeats"], one_off["repeats"]) == ("FRB 20121102A", True, False)


def test_a_position_in_round_figures_is_taken_as_rough(tmp_path):
    sources = read(tmp_path / "mine.csv", "name,ra,dec,dm,radius\nA,1,+08:10,50,\nB,1,8.12345,50,\nC,1,8,50,3")
    assert sources["radius_deg"].tolist() == [0.2, 0.01, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,dm\nA,5", "no column named ra"),
        ("name,ra,dec,dm\nA,25:00:00,1,5", "line 2"),
        ("name,ra,dec,dm\nA,1,1,", "no row with both"),
        ("name,ra,dec,dm\nA,1,1,5\n,2,2,6", "line 3: expected the source's name"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "mine.csv", text)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    (folder := tmp_path / "mirror").mkdir()
    with tarfile.open(folder / "psrcat_pkg.tar.gz", "w:gz") as package:
        member = tarfile.TarInfo("psrcat_tar/psrcat.db")
        member.size = len(PSRCAT)
        package.addfile(member, io.BytesIO(PSRCAT.encode()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FRBTRIAGE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield folder
        server.shutdown()


def test_fetched_lists_are_used_by_default(mirror, shared_data, tmp_path):
    assert len(load_known().sources) == 0
    with pytest.raises(InputError, match=r"chimefrbcat2\.csv"):
        fetch_sources()
    crab, ecliptic = load_known().sources
    assert (crab["name"], crab["dm"]) == ("B0531+21", 56.77118)
    assert (ecliptic["ra_deg"], ecliptic["dec_deg"]) == pytest.approx((7.6143, 4.8610), abs=1e-3)

    shutil.copy(shared_data / "catalogs/chimefrbcat2.csv", mirror)
    paths = fetch_sources()
    shutil.rmtree(mirror)
    sources = load_known(["chime2"]).sources
    assert np.count_nonzero(sources["name"] == "FRB20180916B") > 50 and sources["is_pulsar"].sum() == 2

    paths[0].write_text("{")
    with pytest.raises(InputError, match="is damaged"):
        len(load_known().sources)
