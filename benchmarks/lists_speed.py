"""CPU time to turn 100,000 lines of each kind of list into sources, before any of them is read.

python benchmarks/lists_speed.py
"""

import struct
import tempfile
import time
from pathlib import Path

import numpy as np

from frbtriage.inputs import sources
from frbtriage.plumbing.mjd import DAY_S

LINES, BEAMS, DT_S, SAMPLES, START_MJD = 100_000, 13, 0.01, 30_000, 60000.0


def write_filterbank(path: Path, beam: int, rng: np.random.Generator) -> None:
    def word(text: str) -> bytes:
        return struct.pack("<i", len(text)) + text.encode()

    keys = {"nchans": 16, "nbits": 8, "nifs": 1, "ibeam": beam}
    keys |= {"fch1": 1500.0, "foff": -8.0, "tsamp": DT_S, "tstart": START_MJD}
    cards = [word(key) + struct.pack("<i" if isinstance(value, int) else "<d", value) for key, value in keys.items()]
    samples = rng.normal(128, 12, 16 * SAMPLES).astype("u1")
    path.write_bytes(b"".join([word("HEADER_START"), *cards, word("HEADER_END"), samples.tobytes()]))


def main() -> None:
    rng = np.random.default_rng(0)
    columns = np.sort(rng.integers(1, SAMPLES, LINES)), rng.uniform(10, 2000, LINES), rng.integers(BEAMS, size=LINES)
    rows = [(sample, sample * DT_S, dm, beam + 1) for sample, dm, beam in zip(*columns, strict=True)]
    lists = {
        "all.cand": [f"9.1 {n} {s:.6g} 2 5 {dm:.2f} 1 1 1 1 1 1 9.1 {beam}" for n, s, dm, beam in rows],
        "beam1.singlepulse": [f"{dm:.2f} 9.1 {s:.6f} {n} 2" for n, s, dm, _ in rows],
        "dated.csv": [
            "file,dm,mjd,snr,ra,dec",
            *(f"beam{beam}.fil,{dm:.2f},{START_MJD + s / DAY_S:.11f},9,1:{beam}:3,-4:5:6" for _, s, dm, beam in rows),
        ],
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for beam in range(1, BEAMS + 1):
            write_filterbank(folder / f"beam{beam}.fil", beam, rng)
        for name, lines in lists.items():
            (folder / name).write_text("\n".join(lines))
            started = time.process_time()
            sound = sum(source.candidate is not None for source in sources([folder / name]))
            print(f"{name:20}{sound:8,} candidates{time.process_time() - started:6.1f} CPU-s")


if __name__ == "__main__":
    main()
