"""Stokes Q, U and V for a burst of the one burst model."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.burst import Burst
from frbtriage.core.noise import robust_sigma
from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.faraday import Wavelengths
from frbtriage.plumbing.errors import InputError

_SLICES = 15  # of a component whose angle swings


@dataclass(frozen=True)
class Polarised:
    """How a burst is polarised.

    Attributes:
        rm: In rad m^-2, positive where the angle rises with wavelength.
        circular_fraction: V / I, with its sign.
        pa_deg: The position angle at infinite frequency, at the first component's arrival.
        swing_deg_per_ms: How fast the angle turns at the source. Scattering and smearing flatten what is seen.
    """

    rm: float = 0.0
    linear_fraction: float = 1.0
    circular_fraction: float = 0.0
    pa_deg: float = 0.0
    swing_deg_per_ms: float = 0.0

    def __post_init__(self) -> None:
        if not (self.linear_fraction >= 0 and np.hypot(self.linear_fraction, self.circular_fraction) <= 1 + 1e-9):
            raise InputError(
                f"expected a polarised fraction from 0 to 1 in all, found `linear_fraction` {self.linear_fraction:g} "
                f"and `circular_fraction` {self.circular_fraction:g}"
            )

    def render(self, burst: Burst, freq_mhz: np.ndarray, dt_s: float, n_samples: int) -> np.ndarray:
        """Noise-free Q, U and V, shaped (3, frequency, time), to go with `burst.render`."""
        total = burst.render(freq_mhz, dt_s, n_samples)
        waves = Wavelengths.of(freq_mhz, float(np.abs(np.diff(freq_mhz)).min()))
        rotation = waves.kept(self.rm) * np.exp(2j * np.radians(self.pa_deg)) / waves.derotation(self.rm)
        turned = self._swung(burst, freq_mhz, dt_s, n_samples) if self.swing_deg_per_ms else 1
        linear = self.linear_fraction * rotation[:, None] * turned * total
        return np.array([linear.real, linear.imag, self.circular_fraction * total], np.float32)

    def _swung(self, burst: Burst, freq_mhz: np.ndarray, dt_s: float, n_samples: int) -> np.ndarray:
        """The mean of exp(2i angle) in each sample. Each component is cut into slices, which reach us as it does."""
        offsets = np.linspace(-3.5, 3.5, _SLICES)
        shares = np.exp(-0.5 * offsets**2) / np.exp(-0.5 * offsets**2).sum()
        total, turned = np.full((len(freq_mhz), n_samples), 1e-30), np.zeros((len(freq_mhz), n_samples), complex)
        for part in burst.components:
            for offset, share in zip(offsets, shares, strict=True):
                arrival_s = part.arrival_s + offset * part.width_s
                piece = replace(part, arrival_s=arrival_s, width_s=part.width_s / 4, fluence=share * part.fluence)
                image = np.abs(replace(burst, components=(piece,)).render(freq_mhz, dt_s, n_samples))
                angle_deg = 1e3 * self.swing_deg_per_ms * (arrival_s - burst.components[0].arrival_s)
                total += image
                turned += image * np.exp(2j * np.radians(angle_deg))
        return turned / total

    def observe(self, waterfall: Waterfall, burst: Burst, rng: np.random.Generator) -> Waterfall:
        """A waterfall that holds `burst`, given Stokes planes with its own noise level and mask."""
        shape = waterfall.data.shape
        noise = waterfall.data - burst.render(waterfall.freq_mhz, waterfall.dt_s, shape[1])
        stokes = self.render(burst, waterfall.freq_mhz, waterfall.dt_s, shape[1])
        stokes += robust_sigma(np.nan_to_num(noise))[:, None] * rng.standard_normal((3, *shape), np.float32)
        stokes[:, np.isnan(waterfall.data)] = np.nan
        return replace(waterfall, stokes=stokes)
