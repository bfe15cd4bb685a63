"""The fit's speed against FLITS 1.6 on the same arrays, on one core. FLITS starts near the truth, and we from nothing.

python -m venv flits-env && flits-env/bin/pip install flits==1.6.0
python benchmarks/fit_speed.py flits-env/bin/python
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from timing import cpu_s

import frbtriage
from frbtriage.core.burst import Burst, Component
from frbtriage.core.telescope import chime
from frbtriage.measure import measure
from frbtriage.prepare import prepare
from frbtriage.simulate.simulation import transformed

N_SAMPLES = 162
BROAD, NARROW = Component(0.06, 1.5e-3, 1, 2, -6), Component(0.06, 2.5e-3, 1, 30, -50)
CASES = [  # a name, the components, the S/N, the channels
    ("broadband, S/N 30", (BROAD,), 30, 256),
    ("narrow-band, S/N 15", (NARROW,), 15, 256),
    ("broadband, S/N 150", (BROAD,), 150, 256),
    ("two components, S/N 50", (NARROW, Component(0.075, 2e-3, 0.8, 20, -50)), 50, 256),
    ("broadband, S/N 30", (BROAD,), 30, 16384),
]


def main(flits_python: Path) -> None:
    rng, telescope = np.random.default_rng(0), chime()
    print("CPU ms: our preparation and fit, our whole row, FLITS's fit; then the mean width in ms: true, ours, FLITS's")
    for name, components, snr, n_channels in CASES:
        burst, freq_mhz = Burst(components, 400.0, scattering_s=4e-3), telescope.freq_mhz(n_channels)
        gain = snr / np.linalg.norm(burst.render(freq_mhz, telescope.dt_s, N_SAMPLES))
        data = transformed(burst, gain=gain).render(freq_mhz, telescope.dt_s, N_SAMPLES)
        data += rng.standard_normal(data.shape, np.float32)
        waterfall = frbtriage.Waterfall(data, freq_mhz, telescope.dt_s, dm=500.0)
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "burst.npz"
            rows = [tuple(vars(part).values())[:5] for part in components]
            settings = {"ref_freq_mhz": burst.ref_freq_mhz, "scattering_s": burst.scattering_s, "dt_s": telescope.dt_s}
            np.savez(
                path, data=data, freq_mhz=freq_mhz, components=rows, repeats=5 if n_channels < 1000 else 1, **settings
            )
            answer = subprocess.check_output(
                [flits_python, Path(__file__).with_name("fit_flits_peer.py"), path],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            )
        (peer,) = json.loads(answer)
        fit = cpu_s(lambda waterfall=waterfall: measure(prepare(waterfall)))
        row = cpu_s(lambda waterfall=waterfall: frbtriage.classify(waterfall))
        print(
            f"{n_channels:5d} channels, {name:23s} {1e3 * fit:5.1f} ({peer['cpu_s'] / fit:5.1f}x) "
            f"{1e3 * row:5.1f} ({peer['cpu_s'] / row:5.1f}x) {1e3 * peer['cpu_s']:6.0f}   "
            f"{1e3 * np.mean([part.width_s for part in components]):.2f} "
            f"{measure(prepare(waterfall)).values['width_ms']:.2f} {peer['width_ms']:.2f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flits_python", type=Path, help="a Python interpreter that has FLITS installed")
    with threadpool_limits(1):
        main(parser.parse_args().flits_python)
