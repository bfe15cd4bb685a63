"""How often the preparation finds a plain pulse in troubled noise, and the S/N that it gives it.

    python benchmarks/preparation.py DATA [--count 100]

DATA is the folder that holds `telescopes/`. Pulses are Gaussians of 0.8 to 7 samples and S/N 12 to 60 in white noise.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from frbtriage import Waterfall
from frbtriage.core.dispersion import delay_s
from frbtriage.io.opening import open_file
from frbtriage.prepare import prepare

SIMULATED = ("white", "stripes", "wander", "step", "one channel", "correlated")
RECORDED = {  # the file, the first sample that is clear of its burst, and the DMs
    "Parkes, DM 0": ("parkes_rfi_4bit.fil", 0, (0, 0)),
    "Parkes, DM 20 to 180": ("parkes_rfi_4bit.fil", 0, (20, 180)),
    "ASKAP": ("askap_frb20180417a.fil", 2200, (0, 500)),
}
_opened = cache(open_file)


def simulated(rng: np.random.Generator, kind: str, n_samples: int) -> tuple[Waterfall, float]:
    """Noise of unit variance with one kind of trouble, and how much brighter a pulse must be for the same S/N."""
    n_channels, factor = rng.choice([16, 64, 128]), 1.0
    data, sample = rng.standard_normal((n_channels, n_samples)), np.arange(n_samples)
    if kind == "stripes":
        for _ in range(rng.integers(1, 4)):
            band = np.linspace(0, 1, n_channels)[:, None] - rng.random()
            offset = (sample - n_samples * (rng.random() + rng.uniform(0.7, 4) * band)) / rng.uniform(20, 80)
            data += rng.uniform(0.7, 4) * rng.choice([1, 1, -1]) * np.exp(-0.5 * offset**2)
    elif kind == "wander":
        data += lfilter([rng.uniform(0.03, 0.2) / n_channels**0.5], [1, -0.99], rng.standard_normal(n_samples))
    elif kind == "step":
        data += (sample > n_samples * rng.random()) * rng.uniform(1, 8) * rng.choice([-1, 1]) / n_channels**0.5
    elif kind == "one channel":
        start = rng.integers(n_samples - 30)
        data[rng.integers(n_channels), start : start + rng.integers(3, 30)] += rng.uniform(4, 50)
    elif kind == "correlated":
        link = rng.uniform(0.15, 0.6)
        data, factor = lfilter([(1 - link**2) ** 0.5], [1, -link], data), ((1 + link) / (1 - link)) ** 0.5
    return Waterfall(data, np.linspace(1200, 1500, n_channels), 5e-4), factor


def recorded(rng: np.random.Generator, kind: str, n_samples: int, folder: Path) -> tuple[Waterfall, float]:
    """A dedispersed stretch of a recording, not cleaned, in units of each channel's noise from sample to sample."""
    name, first, dms = RECORDED[kind]
    recording = _opened(folder / "telescopes" / name)
    freq_mhz = recording.freq_mhz
    shifts = np.rint(delay_s(rng.uniform(*dms), freq_mhz, freq_mhz.max()) / recording.dt_s).astype(int)
    length = n_samples + int(shifts.max())
    start = int(rng.integers(first, recording.n_samples - length))
    data = np.take_along_axis(recording.spectra(start, start + length).T, shifts[:, None] + np.arange(n_samples), 1)
    sigma = np.diff(data).std(axis=1, keepdims=True) / 2**0.5
    return Waterfall(data / np.where(sigma > 0, sigma, np.nan), freq_mhz, recording.dt_s), 1.0


def trial(kind: str, seed: int, folder: Path) -> tuple[bool, float, float]:
    """Whether the pulse is found with nothing else joined to it, its S/N over the true one, and the CPU time."""
    rng = np.random.default_rng([1, seed])
    n_samples = int(rng.choice([256, 512, 900]))
    noise, factor = recorded(rng, kind, n_samples, folder) if kind in RECORDED else simulated(rng, kind, n_samples)
    sigma, snr = np.exp(rng.uniform(np.log([0.8, 12]), np.log([7, 60])))
    centre, band = n_samples * rng.uniform(0.35, 0.65), np.linspace(0, 1, len(noise.data))
    spectrum = np.exp(-0.5 * ((band - rng.uniform(0.2, 0.8)) / rng.choice([0.2, np.inf])) ** 2)
    pulse = np.outer(spectrum, np.exp(-0.5 * ((np.arange(n_samples) - centre) / sigma) ** 2))
    waterfall = Waterfall(noise.data + pulse * (factor * snr / np.linalg.norm(pulse)), noise.freq_mhz, noise.dt_s)

    start_s = time.process_time()
    prepared = prepare(waterfall)
    cpu_s = time.process_time() - start_s
    near = abs(prepared.kept.start + prepared.box.centre - centre) < 2.5 * sigma + 2
    return near and prepared.on.stop - prepared.on.start < 12 * sigma + 10, prepared.snr / snr, cpu_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    print("| Noise | Found | S/N over the true one: 10%, median, 90% | CPU ms |\n|---|---|---|---|")
    for kind in (*SIMULATED, *RECORDED):
        found, snrs, cpu_s = np.array([trial(kind, seed, arguments.data) for seed in range(arguments.count)]).T
        spread = ", ".join(f"{value:.2f}" for value in np.percentile(snrs, [10, 50, 90]))
        print(f"| {kind} | {found.mean():.2f} | {spread} | {1e3 * cpu_s.mean():.0f} |")


if __name__ == "__main__":
    main()
