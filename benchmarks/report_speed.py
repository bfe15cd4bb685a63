"""How fast a large report is written, opened and worked: python benchmarks/report_speed.py [ROWS]

The rows are the demo's classified ones over and over, each with its picture, a time of its own and no group, so that
the bursts do not fold away. Needs Playwright, and `chromium` on the PATH.
"""

import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from timing import cpu_s

import frbtriage
from frbtriage.cli.demo import CANDIDATES, run_demo
from frbtriage.core.rows import Outcome
from frbtriage.review.picture import Picture
from frbtriage.review.report import write_report

chromium = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "report_picture.py"))["chromium"]
DRAWN = "() => document.getElementById('panels').dataset.shows === view.chosen.key"
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def repeated(outcomes: list[Outcome], count: int) -> Iterator[Outcome]:
    rng = np.random.default_rng(0)
    for number in range(count):
        row, picture = (one := outcomes[number % len(outcomes)]).row, one.picture
        own = {"name": f"candidate_{number}", "id": f"{number:012x}", "mjd": 61041.4 + 0.4 * rng.random()}
        yield Outcome(row | own | {"group": None, "priority": row["priority"] * rng.random()}, picture)


def browse(path: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
        processes = browser.new_browser_cdp_session()

        def browser_cpu_s() -> float:
            return sum(one["cpuTime"] for one in processes.send("SystemInfo.getProcessInfo")["processInfo"])

        works: dict[str, Callable[[], object]] = {
            "Open": partial(page.goto, path.as_uri()),
            "Next": partial(page.keyboard.press, "j"),
            "Verdict": partial(page.keyboard.press, "f"),
            "Sort by name": partial(page.select_option, "[name=sort]", "name"),
            "Filter by text": partial(page.fill, "[name=q]", "frb"),
        }
        time.sleep(3)  # the browser's own start goes on for a while
        for name, work in works.items():
            wall_s, used_s = time.perf_counter(), browser_cpu_s()
            work()
            page.wait_for_function(DRAWN)
            page.evaluate(PAINTED)
            print(
                f"{name}: {time.perf_counter() - wall_s:.2f} s; CPU of all processes {browser_cpu_s() - used_s:.2f} s"
            )


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        run_demo(Path("demo"))
        results = frbtriage.classify_all(Path("demo") / CANDIDATES, jobs=1)
        best = max(results, key=lambda one: one.priority)
        print(f"One picture: {1e3 * cpu_s(lambda: Picture.of(best).packed()):.1f} ms")
        outcomes, path = [one for one in results.outcomes() if one.picture], Path(folder) / "large.html"
        written_s = cpu_s(lambda: write_report(repeated(outcomes, count), path), repeats=1)
        print(f"Write {count} rows: {written_s:.2f} s, {path.stat().st_size / 1e6:.0f} MB")
        browse(path)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
