"""Dispersion measure, distance and energy at a redshift, with the parameters of Luo et al. (2023)."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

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
_JY_MS_MHZ_MPC2_ERG = 1e-23 * 1e-3 * 1e6 * MPC_CM**2


@cache
def _grid() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Redshift, with the intergalactic DM and the comoving distance in Mpc there. Interpolation is good to 1e-6."""
    z = np.expm1(np.linspace(0, np.log1p(MAX_REDSHIFT), 4001))
    middle = (z[1:] + z[:-1]) / 2
    step = np.diff(z) / np.sqrt(OMEGA_MATTER * (1 + middle) ** 3 + 1 - OMEGA_MATTER)
    dm_scale = 3 * _C * _H0 * OMEGA_BARYON * IGM_FRACTION * ELECTRONS_PER_BARYON / (8 * np.pi * _G * _PROTON_MASS)
    dm_igm = dm_scale / (MPC_CM / 1e6) * np.append(0, np.cumsum((1 + middle) * step))
    return z, dm_igm, _C / _H0 / MPC_CM * np.append(0, np.cumsum(step))


def cosmic_dm(redshift: ArrayLike) -> np.ndarray:
    """The mean DM of the intergalactic medium (the Macquart relation); NaN past `MAX_REDSHIFT`."""
    z, dm_igm, _ = _grid()
    return np.interp(np.asarray(redshift, float), z, dm_igm, right=np.nan)


def redshift_from_dm(dm_excess: np.ndarray) -> np.ndarray:
    """The redshift at which halo, intergalactic medium and host add up to `dm_excess`; NaN past `MAX_REDSHIFT`."""
    z, dm_igm, _ = _grid()
    return np.maximum(np.interp(dm_excess, DM_HALO + dm_igm + DM_HOST / (1 + z), z, right=np.nan), MIN_REDSHIFT)


def luminosity_distance_mpc(redshift: ArrayLike) -> np.ndarray:
    """In a flat universe; NaN past `MAX_REDSHIFT`."""
    z, _, comoving_mpc = _grid()
    return np.add(1, redshift) * np.interp(np.asarray(redshift, float), z, comoving_mpc, right=np.nan)


def isotropic_energy_erg(fluence_jy_ms: ArrayLike, bandwidth_mhz: ArrayLike, redshift: ArrayLike) -> np.ndarray:
    """The energy of a burst with this mean fluence over this observed bandwidth.

    Luo et al. put the peak frequency for the bandwidth, which stands for emission beyond the observed band.
    """
    per_area = np.multiply(fluence_jy_ms, bandwidth_mhz) * _JY_MS_MHZ_MPC2_ERG
    return 4 * np.pi * luminosity_distance_mpc(redshift) ** 2 * per_area / np.add(1, redshift)
