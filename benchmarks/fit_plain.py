"""Whether plain pulses are one component: those that are no Gaussians, and Gaussians in real noise.

python benchmarks/fit_plain.py DATA [--count 100] [--seed 400]   (the folder of real bursts and catalogues)
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import skewnorm

from frbtriage import Waterfall, io
from frbtriage.core.dispersion import delay_s
from frbtriage.core.noise import robust_sigma
from frbtriage.measure import FitError, measure
from frbtriage.prepare import prepare

SHAPES = {
    "Lorentzian": lambda x: 1 / (1 + x**2),
    "flat-topped": lambda x: ndtr(6 * (x + 1.5)) - ndtr(6 * (x - 1.5)),
    "skewed, sharp rise": lambda x: skewnorm.pdf(x / 1.7, 6),
    "skewed, sharp fall": lambda x: skewnorm.pdf(x / 1.7, -6),
}
NOISES = {"Parkes": "parkes_rfi_4bit.fil", "ASKAP": "askap_frb20180417a.fil"}
ASKAP_BURST_S = 2.7  # the file's own burst has left the band by then
N_SAMPLES = 512
CHIME_MHZ = np.linspace(400, 800, 128)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def image(rng: np.random.Generator, freq_mhz: np.ndarray, profile: np.ndarray, snr: float) -> np.ndarray:
    """A power-law spectrum or, one time in three, a band-limited one."""
    place = (freq_mhz - freq_mhz.min()) / np.ptp(freq_mhz)
    limited = np.exp(-0.5 * ((place - rng.uniform(0.15, 0.85)) / rng.uniform(0.1, 0.25)) ** 2)
    pulse = np.outer(limited if rng.random() < 1 / 3 else freq_mhz ** rng.uniform(-2, 1), profile)
    return pulse * snr / np.linalg.norm(pulse)


def fitted(waterfall: Waterfall) -> dict:
    try:
        return measure(prepare(waterfall)).columns()
    except FitError:
        return {"n_components": 0, "width_ms": np.nan}


def in_white_noise(rng: np.random.Generator, profile: np.ndarray, snr: float) -> dict:
    pulse = image(rng, CHIME_MHZ, profile, snr)
    return fitted(Waterfall(pulse + rng.standard_normal(pulse.shape), CHIME_MHZ, 1e-3))


def real_profiles(data: Path) -> Iterator[tuple[np.ndarray, float]]:
    """Every other profile, where Catalog 1 gives one component and its own S/N is over 10, with that S/N."""
    counts = pd.read_csv(data / "catalogs" / "chimefrbcat1.csv").groupby("tns_name").size()
    with np.load(data / "real" / "chime_profiles.npz") as profiles:
        for name in profiles.files[1::2]:
            profile = profiles[name] - np.median(profiles[name])
            power = profile @ profile / robust_sigma(profile) ** 2 - len(profile)
            if counts.get(name) == 1 and power > 100:
                yield np.pad(profile, 80), power**0.5


def in_real_noise(rng: np.random.Generator, path: Path, count: int) -> Iterator[dict]:
    recording = io.open(path)
    freq_mhz, dt_s = recording.freq_mhz, recording.dt_s
    spectra = recording.spectra(round(ASKAP_BURST_S / dt_s) * ("askap" in path.name), recording.n_samples).T
    sigma = spectra.std(axis=1, keepdims=True)
    for _ in range(count):
        shifts = np.rint(delay_s(rng.uniform(50, 200), freq_mhz, freq_mhz.max()) / dt_s).astype(int)
        first = rng.integers(spectra.shape[1] - shifts.max() - N_SAMPLES)
        noise = np.take_along_axis(spectra, first + shifts[:, None] + np.arange(N_SAMPLES), axis=1)
        width = log_uniform(rng, 1, 8)
        profile = np.exp(-0.5 * ((np.arange(N_SAMPLES) - N_SAMPLES / 2 + rng.random()) / width) ** 2)
        pulse = image(rng, freq_mhz, profile, log_uniform(rng, 15, 80))
        yield fitted(Waterfall(noise + sigma * pulse, freq_mhz, dt_s)) | {"true_ms": 1e3 * width * dt_s}


def report(name: str, table: pd.DataFrame) -> None:
    line = f"{name}: one component for {(table.n_components == 1).sum()} of {len(table)}"
    if "true_ms" in table:
        line += f"; width within 1.5 times for {(table.width_ms / table.true_ms).between(1 / 1.5, 1.5).sum()}"
    print(line)


def main(data: Path, count: int, seed: int) -> None:
    rng, time = np.random.default_rng(seed), np.arange(256) - 115.3
    for name, shape in SHAPES.items():
        draws = [(shape(time / log_uniform(rng, 1.5, 10)), log_uniform(rng, 15, 300)) for _ in range(count)]
        report(name, pd.DataFrame(in_white_noise(rng, *draw) for draw in draws))
    # A profile brings its own noise, which a higher S/N than its own would turn into components.
    report("CHIME profiles", pd.DataFrame(in_white_noise(rng, one, 0.8 * snr) for one, snr in real_profiles(data)))
    for name, file in NOISES.items():
        report(f"Gaussians in {name} noise", pd.DataFrame(in_real_noise(rng, data / "telescopes" / file, count)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=400)
    main(**vars(parser.parse_args()))
