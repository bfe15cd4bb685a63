"""Time and memory of reading one burst from filterbanks of growing size.

    python benchmarks/large_file.py [--search-gb 0.25 1]

The files of 1024 channels, 8 bits and 0.25 ms hold noise with a burst at DM 500. With a time given, all but the
16 s around the burst is a hole, so the disk need not hold 4 GB. The searched files hold noise throughout.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from frbtriage.inputs import read
from frbtriage.search import cutout  # noqa: F401 (loaded here, so that it is not timed)
from frbtriage.search.peak import peak

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import writers

FREQ_MHZ, DT_S, DM = np.linspace(1500, 1200, 1024), 2.5e-4, 500.0
PIECE = 4096  # samples


def write(path: Path, size_gb: float, *, sparse: bool) -> float:
    """Write the file and return the time of its burst."""
    n_pieces = round(size_gb * 2**30 / (PIECE * len(FREQ_MHZ)))
    noise, burst = (
        writers.digitised(writers.burst(FREQ_MHZ, DT_S, PIECE, time_s=0.2, dm=DM, snr=snr, seed=snr), 8)[0].T.tobytes()
        for snr in (0, 20)
    )
    axis = {"fch1": FREQ_MHZ[0], "foff": FREQ_MHZ[1] - FREQ_MHZ[0], "tsamp": DT_S}
    header, middle = writers.sigproc_header(nchans=len(FREQ_MHZ), nbits=8, **axis), n_pieces // 2
    with path.open("wb") as file:
        file.write(header)
        for piece in range(middle - 8, middle + 8) if sparse else range(n_pieces):
            file.seek(len(header) + piece * len(noise))
            file.write(burst if piece == middle else noise)
        file.truncate(len(header) + n_pieces * len(noise))
    return middle * PIECE * DT_S + 0.2


def measure(path: Path, time_s: float | None) -> tuple[float, float, float]:
    started = time.process_time()
    waterfall = read(path, dm=DM, time_s=time_s)
    cpu_s, memory_mb = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return cpu_s, memory_mb, waterfall.start_s + peak(waterfall).centre * waterfall.dt_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--search-gb", type=float, nargs="*", default=[0.25, 1.0])
    cases = [(size, True) for size in (0.0625, 1, 4)] + [(size, False) for size in parser.parse_args().search_gb]
    print("| File (GB) | Time given | CPU (s) | Peak memory (MB) | Error in time (ms) |\n|---|---|---|---|---|")
    # Each step has a process of its own, so that its peak memory is its own.
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        path = Path(folder, "large.fil")
        for size_gb, given in cases:
            true_s = pool.apply(write, (path, size_gb), {"sparse": given})
            cpu_s, memory_mb, found_s = pool.apply(measure, (path, true_s + 0.03 if given else None))
            error_ms = (found_s - true_s) * 1e3
            print(f"| {size_gb:g} | {'yes' if given else 'no'} | {cpu_s:.2f} | {memory_mb:.0f} | {error_ms:.2f} |")


if __name__ == "__main__":
    main()
