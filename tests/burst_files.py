"""Bursts on disk, and the command as a process of its own."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
from scenes import part, scene


def save(path, waterfall=None, *, seed=0, snr=40):
    """Write a CHIME npz file, of a plain broadband burst unless one is given."""
    waterfall = waterfall or scene(part(50, 2), snr=snr, shape=(64, 120), seed=seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez(file, wfall=waterfall.data, center_freq_mhz=waterfall.freq_mhz, dt_s=waterfall.dt_s)
    return path


def fill(folder, count):
    return [save(folder / f"b{number:03d}.npz", seed=number, snr=20 + number % 50) for number in range(count)]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def log_rows(path):
    """The complete lines of a log that may be being written."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


def wait_until(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


@contextmanager
def running(*args, module="frbtriage", **options):
    """Start a command, and kill it and its children at the end of the block."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    with subprocess.Popen(
        [sys.executable, "-m", module, *map(str, args)], start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
