"""What a short fine-tune on a telescope's own noise gains, on bursts injected into a stretch that it never saw.

python benchmarks/fine_tune.py [--data ../shared/data] [--count 12000] [--tests 1500]
"""

import argparse
import resource
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from head_to_head import FIVE, TEST_SEED, print_table, run_command, summary

from frbtriage.evaluation.answers import Answer, answer
from frbtriage.evaluation.cases import simulated_cases
from frbtriage.evaluation.noise import cut_stretches
from frbtriage.io.sigproc import describe
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection

# The seconds to train on and to test on. Both keep clear of the real burst's sweep.
RECORDINGS = {
    "askap_frb20180417a": ((2.8, 6.4), (0, 1.9)),
    "arecibo_frb20121102a_b58": ((0, 1.9), (2.8, 3.9)),
    "parkes_rfi_4bit": ((0, 1.2), (1.25, 2.09)),
}


def copy_stretch(source: Path, span_s: tuple[float, float], target: Path) -> Path:
    header, content = describe(source), source.read_bytes()
    offset = content.index(b"HEADER_END") + len("HEADER_END")
    size = len(header.freq_mhz) * header.n_products * header.bits // 8
    first, last = (offset + size * int(time_s / header.dt_s) for time_s in span_s)
    target.write_bytes(content[:offset] + content[first:last])
    return target


def hits(answers: list[Answer]) -> np.ndarray:
    return np.array([one.label == one.prediction.type for one in answers], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--count", type=int, default=12000)
    parser.add_argument("--tests", type=int, default=1500)
    options = parser.parse_args()
    rows = []
    for name, (training_s, test_s) in RECORDINGS.items():
        with TemporaryDirectory() as scratch:
            folder, source = Path(scratch), options.data / "telescopes" / f"{name}.fil"
            noise = copy_stretch(source, training_s, folder / "training.fil")
            began = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            run_command("train", "-o", folder / "model", "--fine-tune", "--noise", noise, "--count", options.count)
            took = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - began

            stretches = cut_stretches([copy_stretch(source, test_s, folder / "test.fil")], folder, seed=TEST_SEED)
            cases = simulated_cases(Injection(Recipe(types=(*FIVE, "none")), stretches), options.tests, TEST_SEED)
            before, after = (answer(cases, model, jobs=1).answered for model in (None, folder / "model"))
        gain, quiet = hits(after) - hits(before), np.array([one.label == "none" for one in before])
        rows.append(
            {"Noise": name, "Shipped": summary(before), "Fine-tuned": summary(after)}
            | {"Gain": f"{gain.mean():+.3f} +- {1.96 * gain.std() / len(gain) ** 0.5:.3f}"}
            | {"Noise called none": f"{hits(before)[quiet].mean():.3f} to {hits(after)[quiet].mean():.3f}"}
            | {"CPU (s)": round(took)}
        )
    print("Accuracy (95% interval) / balanced accuracy.\n")
    print_table(rows)


if __name__ == "__main__":
    main()
