"""Time every feature, through Python and the command, against baselines timed in the same run.

    python benchmarks/speed.py [SECTION...] [--flits PYTHON]

Run it on an idle machine. Python calls are timed by CPU on one thread, and commands by the wall clock. The inputs are
fresh simulations. The `catalogues` section needs `chime1`, and `fit` an interpreter that has FLITS (see fit_speed.py).
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from threadpoolctl import threadpool_limits
from timing import FRBTRIAGE, cpu_s, run

import frbtriage
from frbtriage.core.burst import Burst, Component
from frbtriage.simulate import Recipe, load_telescope
from frbtriage.simulate.store import write_set

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
import writers  # noqa: E402
from nights import heimdall, save_recording, spectra  # noqa: E402

CHIME = load_telescope("chime")
SEED = 20270102


def report(work: str, seconds: float, against: str = "", baseline_s: float = 0, peak_mb: float = 0) -> None:
    def shown(value: float) -> str:
        return f"{value:.2f} s" if value >= 1 else f"{1e3 * value:.3g} ms"

    ratio = f"{seconds / baseline_s:.2f} x {against} ({shown(baseline_s)})" if against else ""
    print(f"| {work} | {shown(seconds)} | {ratio} | {f'{peak_mb:.0f} MB' if peak_mb else ''} |", flush=True)


def chime_burst(n_channels: int, n_samples: int, seed: int = 0) -> frbtriage.Waterfall:
    """A scattered burst of S/N 40, with a third of the channels masked."""
    rng, freq_mhz = np.random.default_rng([SEED, seed]), CHIME.freq_mhz(n_channels)
    part = Component(n_samples / 3 * CHIME.dt_s, rng.uniform(4e-4, 1.2e-3), 1, 6, -12)
    data = Burst((part,), 400, scattering_s=2e-3).render(freq_mhz, CHIME.dt_s, n_samples)
    data *= 50 / np.linalg.norm(data)
    data += rng.standard_normal(data.shape, np.float32)
    data[rng.random(n_channels) < 0.33] = np.nan
    return frbtriage.Waterfall(data, freq_mhz, CHIME.dt_s)


def saved(writer, path: Path, waterfall: frbtriage.Waterfall) -> Path:
    return writer(path, waterfall.data, waterfall.freq_mhz, waterfall.dt_s)


def copies(files: list[Path], count: int, folder: Path) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}{files[0].suffix}").hardlink_to(files[number % len(files)])
    return folder


def bare_read(path: Path, dataset: str) -> float:
    with h5py.File(path) as file:
        return file[dataset][()].sum()


def chime_files(scratch: Path) -> None:
    for name, writer, dataset in (
        ("Catalog 1", writers.catalog1, "frb/wfall"),
        ("Catalog 2", writers.catalog2, "data"),
    ):
        for n_samples in (19, 162, 1620):
            path = saved(writer, scratch / f"{dataset[:3]}{n_samples}.h5", chime_burst(16384, n_samples))
            bare = cpu_s(partial(bare_read, path, dataset))
            work = f"{name} file, 16384 x {n_samples}, no fit"
            report(f"Python: {work}", cpu_s(partial(frbtriage.classify, path, fit=False)), "read and sum", bare)
            if n_samples == 162:
                few, many = (copies([path], count, scratch / f"{path.stem}-{count}") for count in (10, 110))
                first, second = (run(FRBTRIAGE, "classify", folder, "--no-fit", "--jobs", 1) for folder in (few, many))
                each = (second.wall_s - first.wall_s) / 100
                report(f"Command: each further {work}", each, "read and sum", bare, second.peak_mb)
        whole = run(FRBTRIAGE, "classify", path)
        report(f"Command: {name} file, 16384 x {n_samples}, whole row", whole.wall_s, peak_mb=whole.peak_mb)


def arrays(scratch: Path) -> None:
    import torch

    from frbtriage.training.paper_networks import PaperNetwork

    torch.set_num_threads(1)
    network = PaperNetwork("multiclass", (256, 256), 5, dense=(128, 16), dropout=(0.3, 0.2))
    network = network.eval().to(memory_format=torch.channels_last)
    usual = cpu_s(partial(frbtriage.classify, chime_burst(256, 162), fit=False), 50)
    # Our copy pools before each ReLU, which gives the same answers sooner than the published order.
    for against in ("the paper's network, pooling first", "the paper's forward pass"):
        with torch.inference_mode():
            forward = cpu_s(partial(network, torch.rand(1, 256, 256)), 50)
        report("Python: 256 x 162 array, no fit", usual, against, forward)
        layers = network.convolutions
        for pool in (1, 4, 7):
            layers[pool], layers[pool + 1] = layers[pool + 1], layers[pool]
    for n_channels in (64, 1024, 16384):
        shorter = 0.0
        for n_samples in (19, 400, 4000):
            seconds = cpu_s(partial(frbtriage.classify, chime_burst(n_channels, n_samples)), 3)
            against = "a tenth of the samples" if n_samples == 4000 else ""
            report(f"Python: {n_channels} x {n_samples} array, whole row", seconds, against, shorter)
            shorter = seconds


def start_up(scratch: Path) -> None:
    imports = run(sys.executable, "-c", "import numpy, h5py, onnxruntime", repeats=7).wall_s
    path = saved(writers.catalog2, scratch / "one.h5", chime_burst(16384, 162))
    for words in (["--help"], ["classify", path, "--no-fit"], ["classify", path]):
        done = run(FRBTRIAGE, *words, repeats=7)
        work = " ".join("FILE" if word == path else word for word in words)
        report(f"Command: `{work}`", done.wall_s, "the three imports", imports, done.peak_mb)


def simulating(scratch: Path) -> None:
    noise = cpu_s(partial(np.random.default_rng(0).standard_normal, (256, 256)), 200)
    recipe, count = Recipe("paper"), 600
    drawn = cpu_s(lambda: all(recipe.draw(SEED, number) for number in range(count)), 2) / count
    report("Python: one `paper` burst", drawn, "drawing the noise", noise)
    written = cpu_s(partial(write_set, scratch / "set.h5", recipe, count, seed=SEED, jobs=1), 2) / count
    report("Python: one `paper` burst, written", written, "drawing the noise", noise)
    words = FRBTRIAGE, "simulate", "--count", 20000, "-o", scratch / "large.h5", "--jobs"
    one, two = (run(*words, jobs, repeats=3) for jobs in (1, 2))
    report("Command: simulate 20,000 `survey` bursts, one core", one.wall_s, "two cores", two.wall_s, one.peak_mb)


def batches(scratch: Path) -> None:
    recipe = Recipe(telescope=CHIME)
    files = [saved(writers.chime_npz, scratch / f"{n}.npz", recipe.draw(SEED, n).waterfall) for n in range(250)]
    fewer = 0.0
    for count in (50, 500, 5000):
        folder = copies(files, count, scratch / f"batch{count}")
        one = run(FRBTRIAGE, "classify", folder, "--jobs", 1, "-o", scratch / f"{count}.csv")
        report(f"Command: {count} files, one core", one.wall_s, "a tenth of them" if fewer else "", fewer, one.peak_mb)
        fewer = one.wall_s
    two = run(FRBTRIAGE, "classify", folder, "--jobs", 2)
    report("Command: 5000 files, one core", one.wall_s, "two cores", two.wall_s, two.peak_mb)
    for work, words in {
        "500 files with a report": ["classify", scratch / "batch500", "--jobs", 1, "--report", scratch / "report.html"],
        "`population` of 5000": ["population", scratch / "5000.csv", "-o", scratch / "population"],
        "`explain`": ["explain", files[1], "-o", scratch / "explained.png"],
        "`demo`": ["demo", "-o", scratch / "demo"],
    }.items():
        done = run(FRBTRIAGE, *words)
        report(f"Command: {work}", done.wall_s, peak_mb=done.peak_mb)


def nights(scratch: Path) -> None:
    """A recording with a burst every two seconds: searched at their DM, and with a list that has each 100 times."""
    for seconds in (200, 2000):
        pulses = [(time_s, 300, 25) for time_s in range(1, seconds, 2)]
        folder = scratch / str(seconds)
        recording = save_recording(folder / "scan.fil", spectra(*pulses, seconds=seconds))
        lines = [
            (time_s, dm + step / 10, snr - abs(step) / 10) for time_s, dm, snr in pulses for step in range(-50, 50)
        ]
        (listed := folder / "scan.cand").write_text(heimdall(*lines))
        for work, words in {
            f"search for {len(pulses):,} bursts": [recording, "--dm", 300],
            f"a list of {len(lines):,} lines": [listed],
        }.items():
            done = run(FRBTRIAGE, "classify", *words, "--jobs", 1, "-o", folder / "rows.csv")
            report(f"Command: {work}", done.wall_s, peak_mb=done.peak_mb)
        if seconds == 200:
            took = cpu_s(partial(frbtriage.classify_all, recording, dm=300, jobs=1), 2)
            report(f"Python: search for {len(pulses):,} bursts", took)
            done = run(FRBTRIAGE, "plot", recording, "--dm", 300, "--time", 1, "-o", folder / "burst.pdf")
            report("Command: `plot`", done.wall_s, peak_mb=done.peak_mb)
    one, two = (run(FRBTRIAGE, "classify", recording, "--dm", 300, "--jobs", jobs) for jobs in (1, 2))
    report(f"Command: search for {len(pulses):,} bursts, one core", one.wall_s, "two cores", two.wall_s, two.peak_mb)


def training(scratch: Path) -> None:
    done = run(FRBTRIAGE, "train", "-o", scratch / "model", "--count", 12000)
    spent = json.loads((scratch / "model" / "card.json").read_text())["training"]
    work = "Command: simulating within `train --count 12000`"
    report(work, spent["simulation_s"], "the whole run", spent["simulation_s"] + spent["training_s"], done.peak_mb)


def script(name: str, *words: object) -> None:
    print(flush=True)
    subprocess.run([sys.executable, HERE / name, *map(str, words)], check=True)


SECTIONS = {one.__name__: one for one in (chime_files, arrays, start_up, simulating, batches, nights, training)}
SCRIPTS = {"catalogues": "repeaters_speed.py chime1", "gaps": "gap_filling.py"}
SCRIPTS |= {name: f"{name}_speed.py" for name in ("search", "lists", "physics", "report")}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join([*SECTIONS, *SCRIPTS]))
    parser.add_argument("--flits", metavar="PYTHON", help="also time the fit against FLITS in this interpreter")
    options = parser.parse_args()
    print("| Work | Time | Ratio | Peak memory |\n|---|---|---|---|")
    for chosen in options.sections or [*SECTIONS, *SCRIPTS]:
        if chosen in SCRIPTS:
            script(*SCRIPTS[chosen].split())
            continue
        with threadpool_limits(1), tempfile.TemporaryDirectory() as temporary:
            SECTIONS[chosen](Path(temporary))
    if options.flits:
        script("fit_speed.py", options.flits)
