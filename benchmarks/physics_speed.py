"""The CPU time of flux, scintillation and polarisation, and RM-Tools's on the same bursts.

python benchmarks/physics_speed.py [../shared/data]

Ours starts from the four dynamic spectra. RM-Tools is handed the summed spectra of the burst's band.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import cpu_s

from frbtriage import Waterfall
from frbtriage.core.observation import Observation
from frbtriage.measure.flux import measure_flux
from frbtriage.measure.polarisation import measure_polarisation
from frbtriage.measure.scintillation import measure_scintillation

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import drawn
from rm_tools import on_pulse_spectra, synthesis


def simulated(n_channels: int, *, scintles: int = 0) -> Waterfall:
    rng, freq_mhz = np.random.default_rng(0), drawn.channels(n_channels)
    image = drawn.pulse(freq_mhz, n_samples=162)
    if scintles:
        image = image * drawn.scintles(rng, n_channels, n_channels / scintles)[:, None]
    image = drawn.at_snr(image, 50)
    planes = drawn.stokes(image, freq_mhz, 300, 0.8)
    return drawn.observed(rng, image, freq_mhz, planes=planes, observation=Observation(sefd_jy=40))


def against_rm_tools(name: str, waterfall: Waterfall) -> None:
    fit = drawn.fitted(waterfall)
    spectra = on_pulse_spectra(*fit)
    ours, theirs = measure_polarisation(*fit).values, synthesis(spectra)
    ours_s, theirs_s = cpu_s(partial(measure_polarisation, *fit)), cpu_s(partial(synthesis, spectra), 2)
    print(
        f"{name:>14}: RM {ours['rm']:.1f} ± {ours['rm_err']:.1f}, L/I {ours['linear_fraction']:.2f}, "
        f"{1e3 * ours_s:.1f} ms; RM-Tools {theirs['phiPeakPIfit_rm2']:.1f} ± {theirs['dPhiPeakPIfit_rm2']:.1f}, "
        f"{theirs['fracPol']:.2f}, {1e3 * theirs_s:.0f} ms"
    )


if __name__ == "__main__":
    for n_channels in (256, 1024, 16384):
        plain, patchy = (drawn.fitted(simulated(n_channels, scintles=count)) for count in (0, 50))
        calls = ((measure_flux, plain), (measure_scintillation, plain), (measure_scintillation, patchy))
        times = (1e3 * cpu_s(partial(call, *fit), 20) for call, fit in calls)
        print(
            "{:5} channels: flux {:.2f} ms; scintillation {:.2f} ms without, {:.2f} ms with".format(n_channels, *times)
        )
    for n_channels in (336, 1024, 4096):
        against_rm_tools(f"{n_channels} channels", simulated(n_channels))
    folder = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2] / "shared" / "data")
    planes = np.load(folder / "real" / "askap_frb20220610a_iquv.npy")
    against_rm_tools("FRB 20220610A", Waterfall(planes[0], np.linspace(1105.5, 1437.5, 84), 5e-5, stokes=planes[1:]))
