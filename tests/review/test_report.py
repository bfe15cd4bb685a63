import os
import runpy
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from burst_files import save
from scenes import part, scene

import frbtriage
from frbtriage.batch.run import Outcome, classify_sources
from frbtriage.inputs import Source
from frbtriage.pipeline import Pipeline
from frbtriage.review.picture import Picture
from frbtriage.review.report import write_report

MARKUP = '</script><img src=x onerror="document.title=1"><!--<script> & {{ 1 }}'
DOUBLE = scene(part(50, 1, 700), part(70, 1, 500), snr=90)
DOUBLE.data[100:140] = np.nan


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and find_spec("playwright")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Playwright, and chromium on the PATH")
    with runpy.run_path(Path(__file__).parents[2] / "tools" / "report_picture.py")["chromium"]() as started:
        yield started


@pytest.fixture
def browse(browser, tmp_path):
    """Open a report offline. The page must raise no error and ask for nothing but itself."""
    page, path, trouble = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: trouble.append(request.url) if request.url != path.as_uri() else None)

    def open_report(outcomes):
        write_report(outcomes, path)
        page.goto(path.as_uri())
        page.wait_for_selector("#plots[data-shows]")
        return page

    yield open_report
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    sources = [
        Source(folder / "broken.npz"),
        Source(save(folder / "noise.npz", scene())),
        Source(save(folder / "faint.npz", snr=15), name=MARKUP),
        Source(save(folder / "double.npz", DOUBLE)),
    ]
    return list(classify_sources(sources, Pipeline.load(), pictures=True, jobs=1))


def shown(page):
    return page.locator("#ranking td.name").all_text_contents()


def test_the_ranking_sorts_and_filters_and_names_stay_text(browse, night):
    page = browse(night)
    assert shown(page) == ["double", MARKUP, "noise", "broken"]
    page.get_by_role("button", name="S/N").click()
    page.get_by_role("button", name="S/N").click()
    assert shown(page) == ["noise", MARKUP, "double", "broken"]
    page.fill("#least-snr", "10")
    assert shown(page) == [MARKUP, "double"]
    page.fill("#search", "ONERROR")
    assert (shown(page), page.inner_text("#count")) == ([MARKUP], "1 of 4 bursts, 1 failed")
    assert page.inner_text("#name").startswith(MARKUP)
    assert (page.title(), page.locator("img").count()) == ("frbtriage report", 0)
    page.fill("#search", "")
    page.fill("#least-snr", "")
    page.select_option("#type", "error")
    assert (shown(page), page.inner_text("#remarks")) == (["broken"], "no such file")


def test_a_burst_shows_its_pictures_probabilities_and_reason(browse, night):
    page, row = browse(night), night[3].row
    assert page.inner_text("#reason") == row["reason"]
    assert f"{row['p_V']:.0%}" in page.locator("#probabilities tr").nth(4).inner_text()
    assert page.locator("#components tr").count() == 3
    planes = page.evaluate("Promise.all(JSON.parse(bursts[0].picture.textContent).planes.map(unpack))")
    picture = Picture.of(frbtriage.classify(DOUBLE))
    rest, model = (np.reshape(plane, picture.data.shape) for plane in planes)
    np.testing.assert_allclose(rest + model, picture.data, atol=0.3)
    assert np.nanstd(rest) == pytest.approx(1, abs=0.15)

    drawn = page.locator("#plots").screenshot()
    page.keyboard.press("ArrowDown")
    page.wait_for_selector("#plots[data-shows='2']")
    assert page.locator("#plots").screenshot() != drawn


def test_a_long_ranking_is_drawn_as_it_is_scrolled(browse, night):
    row, picture = night[3].row, night[3].picture
    page = browse(Outcome(row | {"name": f"n{number}", "priority": number / 1e3}, picture) for number in range(700))
    assert shown(page)[:2] == ["n699", "n698"]
    assert len(shown(page)) == 200
    page.evaluate("scroller.scrollTop = 1e6")
    page.wait_for_selector("#ranking tbody tr:nth-child(400)", state="attached")
    page.fill("#search", "n0")
    assert shown(page) == ["n0"]


def test_a_picture_has_true_axes():
    picture = Picture.of(frbtriage.classify(DOUBLE, fit=False))
    n_bands, n_pixels = picture.data.shape
    times_ms = []
    for half, peak_mhz in ((slice(0, n_bands // 2), 500), (slice(n_bands // 2, None), 700)):
        band, pixel = np.unravel_index(np.nanargmax(picture.data[half]), picture.data[half].shape)
        assert np.interp(half.start + band + 0.5, (0, n_bands), picture.band_mhz) == pytest.approx(peak_mhz, abs=30)
        times_ms.append(np.interp(pixel + 0.5, (0, n_pixels), picture.time_ms))
    assert times_ms[0] - times_ms[1] == pytest.approx(20, abs=2)
    assert np.isnan(picture.data[n_bands // 2]).all()
