"""One review from start to finish in Firefox. The other tests of the report run in Chromium."""

import shutil

import pytest
from burst_files import csv_rows, wait_until

from frbtriage.review.report import write_report

NO_CONNECTIONS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture
def firefox(needs, tmp_path):
    needs("selenium", "firefox", "geckodriver")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    for name, value in (NO_CONNECTIONS | downloads).items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium fetches nothing.
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


def test_a_review_in_firefox(firefox, night, tmp_path):
    def find(selector):
        return firefox.find_elements("css selector", selector)

    write_report(night, tmp_path / "report.html")
    firefox.get((tmp_path / "report.html").as_uri())
    wait_until(lambda: len(find(".panel .frame canvas")) == 4)
    assert min(canvas.size["width"] for canvas in find(".panel .frame canvas")) > 140
    assert find("#count")[0].text == "5 bursts, 1 RFI, 1 none, 1 duplicate, 1 failed"
    find("body")[0].send_keys("fr")
    find("[name=q]")[0].send_keys("pulse")

    firefox.get("about:blank")
    firefox.back()
    wait_until(lambda: find("[name=q]")[0].get_property("value") == "pulse")
    assert [name.text for name in find("#lines bdi")] == ["pulse1", "pulse2", "pulse3"]

    firefox.refresh()
    assert find("#name")[0].text == "pulse1"
    find("#download-verdicts")[0].click()
    labels = tmp_path / "verdicts.csv"
    wait_until(lambda: labels.exists() and labels.stat().st_size)
    assert {row["name"]: row["verdict"] for row in csv_rows(labels.read_text())} == {"near": "FRB", "far": "RFI"}
