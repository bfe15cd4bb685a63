"""How many injected bursts the search of a whole recording finds, and how many rows it should not give.

    python benchmarks/search_completeness.py [--bursts 300] [--noise-minutes 10] [--seed 1] [--classify]

Bursts are broadband, band-limited, scattered or drifting. S/N is that of a matched filter in white noise of each
channel's variance, so coloured noise and RFI count against the search. The simulated recordings hold one RFI event
a second. The real backgrounds are the filterbanks in the shared data, with their own RFI, used over and over.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from frbtriage import io, search
from frbtriage.core.options import Options
from frbtriage.pipeline import Pipeline

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import sweeps
import writers

TELESCOPES = Path(__file__).resolve().parents[2] / "shared/data/telescopes"
# Each with the range of DMs whose sweep it holds, and the time of its own burst.
REAL = {
    "askap_frb20180417a.fil": ((100, 1000), 2.03),
    "arecibo_frb20121102a_b58.fil": ((100, 700), 2.0),
    "parkes_rfi_4bit.fil": ((20, 120), None),
    "parkes_rfi_2bit.fil": ((20, 120), None),
}
SIMULATED = [
    (np.linspace(1500, 1200, 256), 5e-4),
    (np.linspace(800, 400, 256), 1e-3),
    (np.linspace(1750, 1000, 128), 2.5e-4),
]
SNR_EDGES, WIDTH_EDGES_MS = (6, 8, 10, 12, 16, 30, 300), (0.5, 2, 8, 30, 100)


@dataclass
class Scene:
    data: np.ndarray
    freq_mhz: np.ndarray
    dt_s: float
    dm: float
    bursts: list[sweeps.Injected]
    own_s: float | None = None


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def inject(scene: Scene, time_s: float, widest_ms: float, rng: np.random.Generator) -> None:
    step = rng.integers(len(SNR_EDGES) - 1)
    snr, fwhm_s = log_uniform(rng, *SNR_EDGES[step : step + 2]), 1e-3 * log_uniform(rng, WIDTH_EDGES_MS[0], widest_ms)
    kind = rng.choice(sweeps.KINDS)
    scene.bursts.append(
        sweeps.add_burst(scene.data, scene.freq_mhz, scene.dt_s, scene.dm, time_s, snr, fwhm_s, kind, rng)
    )


def simulated(rng: np.random.Generator) -> Iterator[Scene]:
    while True:
        freq_mhz, dt_s = SIMULATED[rng.integers(len(SIMULATED))]
        dm = log_uniform(rng, 50, 1000 if freq_mhz[0] > 1000 else 300)
        scene = Scene(rng.standard_normal((len(freq_mhz), round(46 / dt_s)), np.float32), freq_mhz, dt_s, dm, [])
        for time_s in 1 + 2 * np.arange(20) + rng.uniform(0, 0.5, 20):
            inject(scene, time_s, WIDTH_EDGES_MS[-1], rng)
        for kind in rng.choice(sweeps.RFI_KINDS, 46):
            sweeps.add_rfi(scene.data, dt_s, kind, rng)
        yield scene


def real(name: str, rng: np.random.Generator) -> Iterator[Scene]:
    recording, (dms, own_s) = io.open(TELESCOPES / name, Options()), REAL[name]
    noise = recording.spectra(0, recording.n_samples).T
    sigma = noise.std(axis=1, keepdims=True)
    noise = (noise - noise.mean(axis=1, keepdims=True)) / np.where(sigma > 0, sigma, np.nan)
    while True:
        scene = Scene(noise.copy(), recording.freq_mhz, recording.dt_s, log_uniform(rng, *dms), [], own_s)
        room_s = recording.duration_s - recording.sweep(scene.dm).max() * recording.dt_s
        time_s = rng.uniform(0.15, 0.85) * room_s
        if own_s is None or abs(time_s - own_s) > 0.7:
            inject(scene, time_s, 30, rng)
            yield scene


def rows(path: Path, dm: float, pipeline: Pipeline | None) -> list[float]:
    options = Options(dm=dm)
    recording = io.open(path, options)
    found = (one for span in search.spans(recording, options) for one in search.every_burst(recording, options, span))
    return [one.expected_s for one in found if pipeline is None or pipeline(one).type != "none"]


def score(scenes: Iterator[Scene], n_bursts: int, path: Path, pipeline: Pipeline | None) -> tuple[np.ndarray, int, int]:
    """(S/N, width in ms, found) for each burst, and the numbers of false and of double rows."""
    results, n_false, n_double = [], 0, 0
    while len(results) < n_bursts:
        scene = next(scenes)
        times = np.array(rows(writers.filterbank(path, scene.data, scene.freq_mhz, scene.dt_s), scene.dm, pipeline))
        explained = np.abs(times - (scene.own_s or np.inf)) < 0.6  # at another DM, its own burst is smeared
        for burst in scene.bursts:
            mine = (burst.first_s - 0.01 < times) & (times < burst.last_s + 0.01)
            results.append((burst.snr, 1e3 * burst.fwhm_s, mine.any()))
            n_double += max(mine.sum() - 1, 0)
            explained |= mine
        n_false += np.count_nonzero(~explained)
    return np.array(results), n_false, n_double


def share(found: np.ndarray) -> str:
    return f"{found.mean():.2f} ({len(found)})" if len(found) else ""


def report(name: str, results: np.ndarray, n_false: int, n_double: int) -> None:
    snr, width_ms, found = results.T
    print(f"\n{name}: {share(found[snr >= 12])} found above S/N 12; {n_false} false and {n_double} double rows", end="")
    print(f" for {len(found)} bursts\n")
    columns = list(pairwise(SNR_EDGES))
    print("| FWHM (ms) |", " | ".join(f"S/N {low} to {high}" for low, high in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for narrow, wide in pairwise(WIDTH_EDGES_MS):
        if (chosen := (narrow <= width_ms) & (width_ms < wide)).any():
            cells = (share(found[chosen & (low <= snr) & (snr < high)]) for low, high in columns)
            print(f"| {narrow} to {wide} |", " | ".join(cells), "|")


def pure_noise(minutes: float, path: Path, rng: np.random.Generator) -> None:
    freq_mhz, dt_s = SIMULATED[0]
    with path.open("wb") as file:
        axes = {"fch1": freq_mhz[0], "foff": freq_mhz[1] - freq_mhz[0], "tsamp": dt_s, "nchans": len(freq_mhz)}
        file.write(writers.sigproc_header(nbits=8, **axes))
        for _ in range(round(60 * minutes)):
            noise = rng.standard_normal((round(1 / dt_s), len(freq_mhz)), np.float32)
            file.write(writers.digitised(noise, 8)[0].tobytes())
    print(
        f"\n{minutes:g} minutes of noise at DM 50, 500 and 2000:",
        *(len(rows(path, dm, None)) for dm in (50, 500, 2000)),
        "rows",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bursts", type=int, default=300, help="in simulated noise, and again in all the real noise")
    parser.add_argument("--noise-minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--classify", action="store_true", help="count only the rows whose type is not `none`")
    args = parser.parse_args()
    rng, pipeline = np.random.default_rng(args.seed), Pipeline.load() if args.classify else None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.fil")
        report("Simulated noise and RFI", *score(simulated(rng), args.bursts, path, pipeline))
        scores = [score(real(name, rng), args.bursts // len(REAL), path, pipeline) for name in REAL]
        results, n_false, n_double = zip(*scores, strict=True)
        report("Real noise", np.concatenate(results), sum(n_false), sum(n_double))
        for name, (one, false, double) in zip(REAL, scores, strict=True):
            print(f"{name}: {share(one[one[:, 0] >= 12, 2])} above S/N 12; {false} false and {double} double rows")
        pure_noise(args.noise_minutes, path, rng)


if __name__ == "__main__":
    main()
