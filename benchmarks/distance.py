"""How well a small discriminator tells prepared real bursts from simulated ones of like parameters, and by what.

python benchmarks/distance.py DATA [--development] [--each 5]

Each real burst is matched with simulations on its own axes and of like S/N, width, bandwidth, place in the band and
length of window, once in simulated noise and once in the real backgrounds of the development half. No simulation serves
twice, or the forest would know it again. An ROC area of 0.5 means no difference.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from real_sets import bursts_in
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import frbtriage
from frbtriage.core.telescope import Telescope
from frbtriage.evaluation.noise import cut_backgrounds
from frbtriage.plumbing.scratch import scratch_folder
from frbtriage.prepare import Prepared, prepare
from frbtriage.prepare.resample import regroup_channels
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.recipe import Recipe

SETS = ("arecibo_frb20121102a", "chime_edge_cases", "dsa_and_chime", "arecibo_4ghz")
TYPES = ("I", "II", "II", "III", "II", "I", "IV", "III", "II", "V")
POOL = 60  # simulations for each real burst


def parameters(prepared: Prepared) -> np.ndarray:
    (low, high, _), (n_channels, n_samples) = prepared.box.channels.indices(256), prepared.data.shape
    sizes = np.log([max(prepared.snr, 4) ** 2, prepared.box.width + 1, (high - low) / n_channels, n_samples])
    return np.append(sizes, 1.5 * (low + high) / n_channels)


def features(prepared: Prepared) -> dict[str, float]:
    """What the network could see of the noise and the burst, other than the matched parameters."""
    image, weight = regroup_channels(prepared.window(96), prepared.weight, min(32, len(prepared.data)))
    on = np.zeros(96, bool)
    on[prepared.pixels(prepared.on, 96)] = True
    around = np.ma.masked_equal(image[:, ~on], 0)
    variance = around.var() or 1
    spectrum = image[:, on].sum(axis=1) / np.sqrt(on.sum())
    profile = np.maximum(spectrum, 0) @ image / (np.linalg.norm(np.maximum(spectrum, 0)) + 1e-9)
    lag, light = np.arange(96)[on], np.maximum(profile[on], 0) + 1e-9
    lag = lag - np.average(lag, weights=light)
    spread = np.average(lag**2, weights=light) + 0.1
    found = {
        "noise: variance": variance,
        "noise: kurtosis": (around**4).mean() / variance**2,
        "noise: correlation in time": (around[:, 1:] * around[:, :-1]).mean() / variance,
        "noise: correlation in frequency": (around[1:] * around[:-1]).mean() / variance,
        "noise: at the burst's width": prepared.noise_factor,
        "noise: baseline removed": 0 if prepared.baseline is None else prepared.baseline.std(),
        "channels: share masked": np.mean(prepared.weight == 0),
        "channels: unevenness": prepared.weight[prepared.weight > 0].std(),
        "profile: skew": np.average(lag**3, weights=light) / spread**1.5,
        "profile: kurtosis": np.average(lag**4, weights=light) / spread**2,
        "profile: extent over width": (prepared.on.stop - prepared.on.start) / prepared.box.width,
        "profile: deepest dip": profile.min(),
        "spectrum: roughness": np.abs(np.diff(spectrum[weight > 0.5])).mean() / (1 + np.abs(spectrum).mean()),
    }
    return {name: float(np.ma.filled(value, 0)) for name, value in found.items()}


def nearest(pool: list[Prepared], real: Prepared, count: int) -> list[Prepared]:
    """Take the likest out of `pool`."""
    pool.sort(key=lambda one: np.linalg.norm(parameters(one) - parameters(real)))
    return [pool.pop(0) for _ in range(count)]


def report(title: str, rows: list[dict]) -> None:
    table = pd.DataFrame(rows).fillna(0)
    real, group = table.pop("real"), table.pop("group")
    forest = ExtraTreesClassifier(150, min_samples_leaf=5, class_weight="balanced", random_state=0)
    chances = cross_val_predict(forest, table, real, groups=group, cv=GroupKFold(5), method="predict_proba")[:, 1]
    alone = pd.Series({name: roc_auc_score(real, values) for name, values in table.items()})
    print(f"{title}: area {roc_auc_score(real, chances):.2f} for {real.sum()} real bursts")
    for name in (alone - 0.5).abs().nlargest(4).index:
        medians = table[name].groupby(real).median()
        print(f"    {name}: {alone[name]:.2f}; median {medians[True]:.2f} against {medians[False]:.2f}")


def main(data: Path, development: bool, each: int) -> None:
    rows: dict[str, list[dict]] = {"Simulated noise": [], "Real backgrounds": []}
    with scratch_folder() as scratch:
        for name in SETS:
            files = list(bursts_in(data, name, development=development)["path"])
            real = [prepare(waterfall) for waterfall in map(frbtriage.read, files)]
            axes = Telescope(name, real[0].band_mhz, max(len(real[0].data), 16), real[0].dt_s)
            recipe, own = Recipe(telescope=axes, types=TYPES), bursts_in(data, name, development=True)["path"]
            for title, source in zip(
                rows, (recipe, Injection(recipe, cut_backgrounds(own, scratch), vary=True)), strict=True
            ):
                pool = [prepare(source.draw(0, number).waterfall) for number in range(POOL * len(real))]
                for file, burst in zip(files, real, strict=True):
                    alike = [burst, *nearest(pool, burst, each)]
                    rows[title] += [features(one) | {"real": one is burst, "group": file.stem} for one in alike]
    for title, own in rows.items():
        report(title, own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--each", type=int, default=3, help="simulations for each real burst")
    arguments = parser.parse_args()
    main(arguments.data, arguments.development, arguments.each)
