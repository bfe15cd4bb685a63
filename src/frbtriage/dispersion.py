"""The cold-plasma delay, in the convention of the CHIME catalogues and of pulsar software."""

import numpy as np
from numpy.typing import ArrayLike

DISPERSION_CONSTANT = 1 / 2.41e-4  # s MHz^2 per pc cm^-3


def delay_s(dm: float, freq_mhz: ArrayLike, ref_freq_mhz: float) -> np.ndarray:
    """How much later than at `ref_freq_mhz` a pulse arrives at each frequency."""
    return DISPERSION_CONSTANT * dm * (np.asarray(freq_mhz, dtype=float) ** -2 - ref_freq_mhz**-2)


def smearing_s(dm: float, freq_mhz: ArrayLike, channel_mhz: float) -> np.ndarray:
    """The sweep across a channel at each frequency, which shifting whole channels cannot remove."""
    return np.abs(2 * DISPERSION_CONSTANT * dm * channel_mhz * np.asarray(freq_mhz, dtype=float) ** -3)
