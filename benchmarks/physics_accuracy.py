"""How well fluence, scintillation and polarisation are recovered, on bursts drawn apart from the burst model.

python benchmarks/physics_accuracy.py [flux] [scintillation] [polarisation] [--count N] [--seed N]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from frbtriage.core.observation import Observation
from frbtriage.measure.flux import measure_flux
from frbtriage.measure.polarisation import measure_polarisation
from frbtriage.measure.scintillation import measure_scintillation

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import drawn
from rm_tools import rm_tools

SEFD_JY = 40.0


def covered(miss: pd.Series, error: pd.Series) -> str:
    return f"({(abs(miss) < error).mean():.2f}, {(abs(miss) < 3 * error).mean():.2f})"


def ideally_filled(spectrum: np.ndarray, masked: np.ndarray, width: float) -> float:
    """Fluence over truth, by kriging that has no noise to speak of and is told the bandwidth and the flat envelope."""
    place = np.arange(len(spectrum)) / width
    covariance = 10 + 1 / (1 + (place[:, None] - place[~masked]) ** 2)
    weights = np.linalg.solve(covariance[~masked] + 0.01 * np.eye(np.sum(~masked)), spectrum[~masked])
    return (spectrum[~masked].sum() + np.sum(covariance[masked] @ weights)) / spectrum.sum()


def flux(rng: np.random.Generator, count: int) -> None:
    print("S/N 30 to 100, up to half the channels masked, an uneven bandpass")
    print("shape: fluence over truth (median), within 10%, within one error; peak over truth (median)")
    ideal = []
    for shape in (*drawn.SHAPES, "scintillated"):
        found = []
        for _ in range(count):
            freq_mhz = drawn.channels(n_channels := rng.choice([64, 336, 1024]))
            masked, image = drawn.mask(rng, n_channels, rng.uniform(0, 0.5)), drawn.pulse(freq_mhz, shape)
            if shape == "scintillated":
                image = image * drawn.scintles(rng, n_channels, n_channels / 60)[:, None]
            image = drawn.at_snr(image, 30 * (10 / 3) ** rng.random(), masked)
            gain, known = 2 + np.sin(freq_mhz / 40), Observation(sefd_jy=SEFD_JY)
            waterfall = drawn.observed(rng, image, freq_mhz, masked=masked, gain=gain, level=30, observation=known)
            profile_jy = image.mean(axis=0) * SEFD_JY / np.sqrt(2 * 300e6 / n_channels * drawn.DT_S)
            fit = drawn.fitted(waterfall)
            one, truth = measure_flux(*fit, measure_scintillation(*fit)), profile_jy.sum() * 1e3 * drawn.DT_S
            if shape == "scintillated":
                ideal.append(ideally_filled(image.sum(axis=1), masked, n_channels / 60))
            found.append(
                (one.fluence_jy_ms / truth, one.fluence_jy_ms_err / truth, one.peak_flux_jy / profile_jy.max())
            )
        ratio, error, peak = np.transpose(found)
        within = np.mean(abs(ratio - 1) < 0.1), np.mean(abs(ratio - 1) < error)
        print(f"  {shape:13} {np.median(ratio):.3f} {within[0]:.2f} {within[1]:.2f}; {np.median(peak):.3f}")
    print(f"  the last, filled ideally: within 10% {np.mean(abs(np.array(ideal) - 1) < 0.1):.2f}")


def least_error(scintles: int, snr: float) -> float:
    """The Cramer-Rao bound on ln(bandwidth), for a Gaussian process with a Lorentzian law and an unknown index."""
    decay = 2 * np.pi * np.arange(1, 512) / scintles
    share = 1 / (1 + np.exp(decay) / (np.pi * snr**2 / 2 / scintles))  # of each delay's power that is not noise
    slopes = share * [1 - decay, np.ones(len(decay))]
    return np.linalg.inv(0.8 * slopes @ slopes.T)[0, 0] ** 0.5


def scintillation(rng: np.random.Generator, count: int) -> None:
    print("1024 channels, a fifth masked")
    print("band over bandwidth, S/N: measured; over truth (median), within 25%, within one error and three;")
    print("modulation index over truth (median), within 25%; the Cramer-Rao bound, and the share within 25% at it")
    plain = [(20, 50), (20, 200), (40, 50), (100, 20), (100, 50), (400, 50)]
    others = [(40, 100, kind) for kind in ("gaussian", "kolmogorov", "scaling", "half modulated")]
    freq_mhz = drawn.channels(1024)
    for scintles, snr, kind in [*((*case, "") for case in plain), *others, (100, 100, "narrow")]:
        found, depth = [], 0.5 if kind == "half modulated" else 1
        law, scaled = kind if kind in ("gaussian", "kolmogorov") else "lorentzian", kind == "scaling"
        for _ in range(count):
            gain = drawn.scintles(rng, 1024, 1024 / scintles, law, freq_mhz=freq_mhz if scaled else None)
            image = drawn.pulse(freq_mhz, kind) * (1 - depth + depth * gain[:, None])
            masked = drawn.mask(rng, 1024, 0.2)
            waterfall = drawn.observed(rng, drawn.at_snr(image, snr, masked), freq_mhz, masked=masked)
            if (one := measure_scintillation(*drawn.fitted(waterfall))) and not one.scintillation_is_limit:
                truth_mhz = 300 / scintles * (one.scintillation_freq_mhz / 1350) ** (4 * scaled)
                found.append(
                    (one.scintillation_mhz / truth_mhz, one.scintillation_mhz_err / truth_mhz, one.modulation_index)
                )
        ratio, error, index = np.reshape(found, (-1, 3)).T
        least = least_error(scintles, snr)
        bound = "" if kind else f"; {least:.2f} {np.diff(ndtr(np.log([0.75, 1.25]) / least))[0]:.2f}"
        print(
            f"  {scintles:3}, {snr:3} {kind:14}: {len(ratio) / count:.2f}; {np.median(ratio):.2f} "
            f"{np.sum(abs(ratio - 1) < 0.25) / count:.2f} {covered(ratio - 1, error)}; "
            f"{np.median(index / depth):.2f} {np.sum(abs(index / depth - 1) < 0.25) / count:.2f}{bound}"
        )
    claimed = dict.fromkeys((*drawn.SHAPES, "cut"), 0)
    for shape in claimed:
        for _ in range(count // 2):
            freq_mhz = drawn.channels(rng.choice([64, 336, 1024]))
            image = drawn.at_snr(drawn.pulse(freq_mhz, shape), 15 * 20 ** rng.random())
            waterfall = drawn.observed(rng, image, freq_mhz, masked=drawn.mask(rng, len(freq_mhz), 0.3))
            one = measure_scintillation(*drawn.fitted(waterfall))
            claimed[shape] += bool(one and not one.scintillation_is_limit)
    print(f"  bandwidths claimed for {count // 2} smooth spectra of each shape, at S/N 15 to 300: {claimed}")


def polarisation(rng: np.random.Generator, count: int) -> None:
    print("S/N 20 to 100, L/I 0.5 to 0.95, |RM| up to 12,000. Pairs are the shares within one error and within three.")
    freq_mhz = drawn.channels(336)
    for name, swing_deg in (("flat", 0), ("swings", 10)):
        found = []
        for _ in range(2 * count):
            rm = rng.choice([-1, 1]) * 12000 ** rng.random()
            linear, circular = rng.uniform(0.5, 0.95), rng.uniform(-0.3, 0.3)
            masked, shape = drawn.mask(rng, 336, 0.2), rng.choice(drawn.SHAPES)
            image = drawn.at_snr(drawn.pulse(freq_mhz, shape), 20 * 5 ** rng.random(), masked)
            planes = drawn.stokes(image, freq_mhz, rm, linear, circular, swing_deg * np.arange(256).clip(90, 124))
            fit = drawn.fitted(drawn.observed(rng, image, freq_mhz, masked=masked, planes=planes, level=30))
            truth = {"true_rm": rm, "linear": linear, "circular": circular}
            found.append(truth | measure_polarisation(*fit).values | ({} if swing_deg else rm_tools(*fit, 13000)))
        table = pd.DataFrame(found).dropna(subset="rm")
        linear, circular = (table[f"{kind}_fraction"] - table[kind] for kind in ("linear", "circular"))
        print(
            f"  {name}: RM found {len(table) / len(found):.2f}, "
            f"{covered(table['rm'] - table['true_rm'], table['rm_err'])}; "
            f"L/I less truth {linear.mean():+.3f} ± {linear.std():.3f}, "
            f"V/I {circular.mean():+.3f} ± {circular.std():.3f}; "
            f"said to swing {(table['pa_shape'] == 'swings').mean():.2f}"
        )
        if not swing_deg:
            theirs, error = table["phiPeakPIfit_rm2"], table["dPhiPeakPIfit_rm2"]
            apart = covered(theirs - table["rm"], np.hypot(error, table["rm_err"]))
            print(
                f"    RM-Tools against ours {apart}, and against the truth {covered(theirs - table['true_rm'], error)}"
            )
    image = drawn.at_snr(drawn.pulse(freq_mhz), 40)
    waterfalls = (drawn.observed(rng, image, freq_mhz, planes=np.zeros((3, 336, 256))) for _ in range(4 * count))
    snr = np.array([measure_polarisation(*drawn.fitted(one)).values["rm_snr"] for one in waterfalls])
    print(f"  unpolarised: an RM for {np.sum(snr >= 6)} of {len(snr)}; the highest S/N is {snr.max():.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (flux, scintillation, polarisation)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    for name in given.parts:
        parts[name](np.random.default_rng(given.seed), given.count)
