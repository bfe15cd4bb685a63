"""CPU time of the search against a bare read and sum, and of one listed candidate against `your`.

    python benchmarks/search_speed.py [--mb 256] [--only search|candidate|memory]

The files hold noise from 1500 to 1200 MHz at 0.256 ms, and one burst at DM 500, whose cut-out is part of the cost.
They are in the page cache. The bare read sums the stored values with NumPy, without unpacking or scaling them.
"""

import argparse
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from timing import cpu_s

import frbtriage
from frbtriage import io, search
from frbtriage.core.options import Options

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import sweeps
import writers

DT_S, DM, BURST_S = 2.56e-4, 500.0, 0.2
PIECE = 4096  # samples
CASES = [("filterbank", bits, n) for bits in (2, 8, 32) for n in (256, 1024, 4096)]
CASES += [("PSRFITS", 8, 256), ("PSRFITS", 8, 1024), ("PSRFITS", 8, 4096), ("PSRFITS", 2, 1024)]


def write(path: Path, form: str, bits: int, n_channels: int, size_mb: float) -> float:
    """Write a piece of noise over and over, once with the burst, and return the burst's time."""
    freq_mhz = np.linspace(1500, 1200, n_channels)
    data = np.tile(np.random.default_rng(0).standard_normal((n_channels, PIECE), np.float32), 2)
    sweeps.add_burst(data, freq_mhz, DT_S, DM, PIECE * DT_S + BURST_S, 25, 2e-3)
    n_pieces = max(round(size_mb * 2**23 / (PIECE * n_channels * bits)), 4)
    order = [int(piece == n_pieces // 2) for piece in range(n_pieces)]
    if form == "filterbank":
        whole = writers.filterbank(
            path, data, freq_mhz, DT_S, bits=bits, tstart=6e4, src_raj=0.0, src_dej=0.0
        ).read_bytes()
        size = PIECE * n_channels * bits // 8
        with path.open("wb") as file:
            file.write(whole[: -2 * size])
            file.writelines(memoryview(whole)[-2 * size :][which * size :][:size] for which in order)
    else:
        from astropy.io import fits

        with fits.open(
            writers.psrfits_search(path, data, freq_mhz, DT_S, bits=bits, per_row=2048), memmap=False
        ) as hdus:
            hdus["SUBINT"].data = hdus["SUBINT"].data[[2 * which + row for which in order for row in (0, 1)]]
            hdus.writeto(path, overwrite=True)
    return n_pieces // 2 * PIECE * DT_S + BURST_S


def read_and_sum(path: Path, bits: int) -> None:
    buffer = np.empty(2**20, np.uint8)
    with path.open("rb", buffering=0) as file, np.errstate(all="ignore"):
        file.seek(path.stat().st_size % 4)
        while file.readinto(buffer):
            buffer.view("f4" if bits == 32 else "u1").sum()


def burst_times(path: Path) -> list[float]:
    options = Options(dm=DM)
    recording = io.open(path, options)
    spans = search.spans(recording, options)
    return [one.expected_s for span in spans for one in search.every_burst(recording, options, span)]


def searches(path: Path, size_mb: float) -> None:
    print("| Format | Bits | Channels | Read and sum (s/GB) | Search (s/GB) | Ratio |\n|---|---|---|---|---|---|")
    for form, bits, n_channels in CASES:
        time_s = write(path, form, bits, n_channels, size_mb)
        np.testing.assert_allclose(burst_times(path), [time_s], atol=2e-3)
        size_gb = path.stat().st_size / 1e9
        bare = cpu_s(lambda bits=bits: read_and_sum(path, bits), 3) / size_gb
        ours = cpu_s(lambda: burst_times(path), 2) / size_gb
        print(f"| {form} | {bits} | {n_channels} | {bare:.2f} | {ours:.2f} | {ours / bare:.1f} |", flush=True)


def candidate(path: Path) -> None:
    from your.candidate import Candidate

    time_s = write(path, "filterbank", 8, 1024, 64)

    def peer() -> None:
        one = Candidate(fp=str(path), dm=DM, tcand=time_s, width=8, label=-1, snr=25, min_samp=256)
        one.get_chunk()
        one.dedisperse()

    options = {"dm": DM, "time_s": time_s, "width_s": 8 * DT_S}
    print("\n| One candidate, 1024 channels | CPU (ms) |\n|---|---|")
    print(f"| `your` cuts it out and dedisperses it | {1e3 * cpu_s(peer):.0f} |")
    print(f"| frbtriage finds it and cuts it out | {1e3 * cpu_s(lambda: frbtriage.read(path, **options)):.0f} |")
    print(f"| frbtriage's whole row | {1e3 * cpu_s(lambda: frbtriage.classify(path, **options).row):.0f} |")


def memory(path: Path, size_mb: float) -> None:
    print("\n| File, 1024 channels of 8 bits (MB) | Peak memory of the search (MB) |\n|---|---|")
    for size in (size_mb, 4 * size_mb):
        write(path, "filterbank", 8, 1024, size)
        burst_times(path)
        tracemalloc.start()
        burst_times(path)
        print(f"| {size:g} | {tracemalloc.get_traced_memory()[1] / 2**20:.0f} |")
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mb", type=float, default=256)
    parser.add_argument("--only", choices=["search", "candidate", "memory"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording.fil")
        if args.only in (None, "search"):
            searches(path, args.mb)
        if args.only in (None, "candidate"):
            candidate(path)
        if args.only in (None, "memory"):
            memory(path, args.mb)


if __name__ == "__main__":
    main()
