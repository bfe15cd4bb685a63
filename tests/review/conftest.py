import os
import runpy
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from burst_files import save
from scenes import part, scene

import frbtriage
from frbtriage.core.rows import Outcome, make_row
from frbtriage.review.report import write_report


@pytest.fixture(scope="session")
def needs():
    """Skip without a package or a program. CI must have them."""

    def check(package, *programs):
        if not (find_spec(package) and all(map(shutil.which, programs))):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {package}, and {programs} on the PATH")

    return check


@pytest.fixture(scope="module")
def browser(needs):
    needs("playwright", "chromium")
    with runpy.run_path(Path(__file__).parents[2] / "tools" / "report_picture.py")["chromium"]() as started:
        yield started


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for a module's tests, since a new one costs more than most tests."""
    return browser.new_context(offline=True).new_page()


@pytest.fixture
def browse(tab, tmp_path):
    """Open a report offline. The page must raise no error, and ask for nothing but local files."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: message.type == "error" and trouble.append(message.text),
        "request": lambda request: request.url.startswith((tmp_path.as_uri(), "blob:")) or trouble.append(request.url),
    }

    def open_report(outcomes, *, width=1280, name="report.html", address="", **options):
        write_report(outcomes, tmp_path / name, **options)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((tmp_path / name).as_uri() + address)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_report
    tab.emulate_media(media="null")
    tab.evaluate("localStorage.clear()")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture(scope="session")
def classified(tmp_path_factory):
    """Outcomes by name: two components, one, noise, and a file that is not there."""
    folder = tmp_path_factory.mktemp("bursts")
    double = scene(part(50, 1, 700), part(70, 1, 500), snr=90)
    double.data[100:140] = float("nan")
    files = [save(folder / "double.npz", double), save(folder / "plain.npz"), save(folder / "noise.npz", scene())]
    results = frbtriage.classify_all([*files, folder / "broken.npz"], jobs=1)
    return {outcome.row["name"]: outcome for outcome in results.outcomes()}


@pytest.fixture(scope="session")
def like(classified):
    """A classified burst's outcome with some columns changed. Its id is its name."""

    def changed(name, original="plain", **columns):
        return Outcome(classified[original].row | {"name": name, "id": name} | columns, classified[original].picture)

    return changed


@pytest.fixture(scope="session")
def night(like):
    """Two FRBs, three pulses of a pulsar, RFI, noise, a duplicate and a failure, in no order."""

    def at(time_s, dm, **columns):
        return {"time_s": time_s, "mjd": 60000.5 + time_s / 86400, "dm": dm, "dm_data": dm + 1} | columns

    def sure(chance):
        return {f"p_{name}": 0.0 for name in ("III", "IV", "V", "VI", "none")} | {"p_I": chance, "p_II": 1 - chance}

    pulsar = {"origin": "galactic", "group": "B0329+54", "known_source": "B0329+54", "period_s": 0.71452} | sure(0.99)
    doubtful = sure(0.0) | {"p_II": 0.0, "p_III": 0.45, "p_none": 0.55}
    sifted = {"file": "scan.fil", "name": "echo", "id": "echo", "status": "ok", "flags": "", "duplicate_of": "near"}
    sifted |= {"type": "I"} | sure(1.0)
    return [
        like("pulse2", **at(40, 26.8, priority=0.06, snr=50, **pulsar)),
        like("far", **at(80, 1200, priority=0.5, snr=12, origin="extragalactic", flags="at_edge", **sure(0.6))),
        like("broken", "broken"),
        like("noise", "noise", **doubtful),
        like("radar", **at(60, 0.4, priority=0.01, snr=200, flags="zero_dm", **sure(0.9))),
        like("near", "double", **at(10, 165.25, priority=0.7, snr=90, origin="extragalactic")),
        Outcome(make_row(sifted | at(9.5, 400, snr=8, priority=0.0, reason="Duplicate of near."), fit=True)),
        like("pulse1", **at(30, 26.7, priority=0.07, snr=30, **pulsar)),
        like("pulse3", **at(50, 26.9, priority=0.05, snr=20, **pulsar)),
    ]
