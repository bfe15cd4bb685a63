"""Remake the manual's picture of the demo's report: python tools/report_picture.py [OUT.png]

Needs Playwright, and `chromium` on the PATH.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run"]
QUIET += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium() -> Iterator[Browser]:
    """A headless browser that makes no connections of its own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


def main(picture: Path) -> None:
    from frbtriage.cli.demo import REPORT, run_demo

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        run_demo(Path(folder))
        page = browser.new_page(viewport={"width": 1440, "height": 900}, offline=True)
        page.goto((Path(folder) / REPORT).as_uri())
        page.wait_for_selector("#panels[data-shows]")
        page.screenshot(path=picture)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "images" / "report.png")
