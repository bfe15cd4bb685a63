"""Compute the shipped maps of the Milky Way's DM, by NE2001 and YMW16. It takes about five minutes.

pygedm does not build with pip everywhere, so run this in an environment of its own:

    micromamba create -p ./gedm -c conda-forge pygedm 'scipy<1.14' 'setuptools<80'
    ./gedm/bin/python tools/galactic_dm_maps.py
"""

from pathlib import Path

import numpy as np
import pygedm

OUTPUT = Path(__file__).parents[1] / "src/frbtriage/sky/galactic_dm.npz"
EDGE_PC = 30_000  # neither model has electrons beyond it
N_LONGITUDES, N_LATITUDES = 480, 201
FINE_WITHIN_DEG = 4.0  # latitudes are 0.15 degrees apart in the plane, and 3.4 at the poles


def main():
    gl_deg = np.arange(N_LONGITUDES) * 360 / N_LONGITUDES
    stretched = np.linspace(-1, 1, N_LATITUDES) * np.arcsinh(90 / FINE_WITHIN_DEG)
    gb_deg = np.clip(FINE_WITHIN_DEG * np.sinh(stretched), -90, 90)
    maps = {}
    for model in ("ne2001", "ymw16"):
        dm = [[pygedm.dist_to_dm(gl, gb, EDGE_PC, method=model)[0].value for gl in gl_deg] for gb in gb_deg]
        maps[model] = np.round(1000 * np.log(dm)).astype(np.uint16)  # good to 0.05%
    np.savez_compressed(OUTPUT, format_version=1, gb_deg=gb_deg, **maps)


if __name__ == "__main__":
    main()
