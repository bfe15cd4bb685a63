"""Redshift from dispersion measure, and distance from redshift: equations 1 and 2 of Luo et al. (2023)."""

from functools import cache

import numpy as np

H0_KM_S_MPC = 67.4
OMEGA_MATTER = 0.315
OMEGA_BARYON = 0.0493
IGM_FRACTION = 0.83
ELECTRONS_PER_BARYON = 7 / 8
DM_HALO = 30.0
DM_HOST = 70.0
MIN_REDSHIFT = 0.00225  # 10 Mpc
MAX_REDSHIFT = 20.0

# In cgs units. They are written out because importing Astropy's would take longer than a catalogue's features.
MPC_CM = 3.0856775814913673e24
_C, _G, _PROTON_MASS = 2.99792458e10, 6.6743e-8, 1.67262192369e-24
_H0 = H0_KM_S_MPC * 1e5 / MPC_CM


@cache
def _grid() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Redshift, with the excess DM and the comoving distance in Mpc there. Interpolation is good to 1e-6."""
    z = np.expm1(np.linspace(0, np.log1p(MAX_REDSHIFT), 4001))
    middle = (z[1:] + z[:-1]) / 2
    step = np.diff(z) / np.sqrt(OMEGA_MATTER * (1 + middle) ** 3 + 1 - OMEGA_MATTER)
    dm_scale = 3 * _C * _H0 * OMEGA_BARYON * IGM_FRACTION * ELECTRONS_PER_BARYON / (8 * np.pi * _G * _PROTON_MASS)
    dm_igm = dm_scale / (MPC_CM / 1e6) * np.append(0, np.cumsum((1 + middle) * step))
    return z, DM_HALO + dm_igm + DM_HOST / (1 + z), _C / _H0 / MPC_CM * np.append(0, np.cumsum(step))


def redshift_from_dm(dm_excess: np.ndarray) -> np.ndarray:
    """The redshift at which halo, intergalactic medium and host add up to `dm_excess`; NaN past `MAX_REDSHIFT`."""
    z, dm, _ = _grid()
    return np.maximum(np.interp(dm_excess, dm, z, right=np.nan), MIN_REDSHIFT)


def luminosity_distance_mpc(redshift: np.ndarray) -> np.ndarray:
    """In a flat universe; NaN past `MAX_REDSHIFT`."""
    z, _, comoving_mpc = _grid()
    return (1 + redshift) * np.interp(redshift, z, comoving_mpc, right=np.nan)
