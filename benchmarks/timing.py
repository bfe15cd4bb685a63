"""Clocks for the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FRBTRIAGE = Path(sys.executable).with_name("frbtriage")
# A child's peak memory counts what its parent held at the fork, so a small process starts the command.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))
sys.exit(bool(status))
"""


def cpu_s(work: Callable[[], object], repeats: int = 5) -> float:
    """The least CPU time that `work` takes."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@dataclass(frozen=True, order=True)
class Run:
    wall_s: float
    peak_mb: float  # of the largest process


def run(*words: object, repeats: int = 1) -> Run:
    """The fastest run of a command."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *map(str, words)], capture_output=True, text=True, env=environment
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(Run(*map(float, done.stdout.split())))
    return min(runs)
