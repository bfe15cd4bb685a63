"""The CPU time of opening raw files and of reading them, with the files in the page cache."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from frbtriage import io
from frbtriage.core.recording import Recording

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import writers

RAW = {
    "filterbank, 2 bits": (writers.filterbank, {"bits": 2}),
    "filterbank, 8 bits": (writers.filterbank, {"bits": 8}),
    "filterbank, 8 bits signed": (writers.filterbank, {"bits": 8, "signed": True}),
    "PSRFITS, 8 bits": (writers.psrfits_search, {"bits": 8, "per_row": 1024}),
}


def least_cpu_s(work: Callable[[], object]) -> float:
    spent = []
    for _ in range(3):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)


def report_raw(label: str, path: Path) -> None:
    recording = io.open(path)
    assert isinstance(recording, Recording)
    open_s = least_cpu_s(lambda: io.open(path))
    read_s = least_cpu_s(lambda: sum(1 for _ in recording.stored(0, recording.n_samples, 256)))
    print(f"{label}: open {1e3 * open_s:.1f} ms, stored samples {read_s / path.stat().st_size * 1e9:.2f} s a GB")


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        for n_channels in (256, 4096):
            noise = rng.standard_normal((n_channels, 2**24 // n_channels), np.float32)
            for name, (write, keys) in RAW.items():
                write(path, noise, np.linspace(1500, 1200, n_channels), 1e-4, **keys)
                report_raw(f"{name}, {n_channels} channels", path)
        writers.baseband(path, rng.standard_normal((1024, 30_000), np.float32), np.linspace(800, 400.39, 1024), 2.56e-6)
        print(f"CHIME baseband: {least_cpu_s(lambda: io.open(path)) / path.stat().st_size * 1e9:.2f} s a GB")


if __name__ == "__main__":
    main()
