"""What 50 verdicts on one night gain on the next, with a kind of RFI that the model has not seen.

python benchmarks/verdicts.py [--count 40000] [--tests 300]

The RFI is a radio's packet: a short preamble, a gap, and a longer payload, in a fixed fifth of the band.
"""

import argparse
from pathlib import Path

import numpy as np
from head_to_head import run_command

from frbtriage.core.telescope import Telescope
from frbtriage.evaluation.answers import answer
from frbtriage.evaluation.cases import file_cases
from frbtriage.plumbing.scratch import scratch_folder
from frbtriage.plumbing.tables import write_table
from frbtriage.simulate import Recipe

DISH = Telescope("dish", (1200, 1500), 128, 5e-4)
BURSTS = Recipe(telescope=DISH, types=("I", "II", "III", "II", "IV", "III", "V"))


def packet(rng: np.random.Generator) -> np.ndarray:
    time, channel = np.arange(256) - rng.uniform(90, 150), np.arange(128)[:, None] - rng.uniform(84, 92)
    lag, length = rng.uniform(7, 12), rng.uniform(2, 4)
    profile = np.exp(-0.5 * (time / 0.8) ** 2) + rng.uniform(0.4, 0.8) * np.exp(-(np.abs((time - lag) / length) ** 3))
    image = profile * np.exp(-((channel / 13) ** 4)) * (1 - 0.6 * np.exp(-((channel / 2) ** 2)))
    return rng.standard_normal(image.shape) + image * 15 * 6 ** rng.random() / np.linalg.norm(image)


def write_night(folder: Path, count: int, seed: int) -> Path:
    """Every second candidate is RFI. Returns the labels, as the report's download has them."""
    folder.mkdir()
    rng, rows = np.random.default_rng(seed), []
    for number in range(count):
        drawn, path = BURSTS.draw(seed, number // 2), folder / f"{number}.npz"
        data = packet(rng) if number % 2 else drawn.waterfall.data
        np.savez(path, wfall=data, center_freq_mhz=drawn.waterfall.freq_mhz, dt_s=DISH.dt_s)
        verdict = {"verdict": "RFI", "type": "none"} if number % 2 else {"verdict": "FRB", "type": drawn.type}
        rows.append({"file": str(path), "name": path.stem, "id": "", "time_s": None, "dm": None} | verdict)
    write_table(rows, folder / "labels.csv")
    return folder / "labels.csv"


def main(count: int, tests: int) -> None:
    with scratch_folder() as scratch:
        labels, next_night = write_night(scratch / "first", 50, 1), write_night(scratch / "next", tests, 2)
        run_command("train", "--fine-tune", "--labels", labels, "-o", scratch / "model", "--count", count)
        for title, model in (("Shipped", None), ("Fine-tuned", scratch / "model")):
            answers = answer(file_cases([], next_night), model, jobs=1).answered
            label, answered = np.array([(one.label, one.prediction.type) for one in answers]).T
            rfi = label == "none"
            print(
                f"{title}: RFI typed as a burst {np.sum(answered[rfi] != 'none')} of {rfi.sum()}; "
                f"bursts found {np.sum(answered[~rfi] != 'none')} and typed rightly "
                f"{np.sum((answered == label)[~rfi])} of {np.sum(~rfi)}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40_000, help="simulations in the fine-tune")
    parser.add_argument("--tests", type=int, default=300, help="candidates of the next night")
    main(*vars(parser.parse_args()).values())
