"""Plain bursts in white noise, built apart from the recipes that the shipped model was trained on."""

import numpy as np

from frbtriage import Waterfall
from frbtriage.core.burst import Burst, Component

DT_S = 1e-3


def part(sample, width=1.0, peak_mhz=None, sigma_mhz=50.0, fluence=1.0, *, ref_mhz=400.0, dt_s=DT_S):
    """A component at `sample`, flat or with a spectrum that is Gaussian in log frequency."""
    if peak_mhz is None:
        return Component(sample * dt_s, width * dt_s, fluence)
    running = -0.5 * (peak_mhz / sigma_mhz) ** 2
    return Component(sample * dt_s, width * dt_s, fluence, -2 * running * np.log(peak_mhz / ref_mhz), running)


def scene(*parts, snr=40, shape=(256, 160), band=(400.0, 800.0), dt_s=DT_S, seed=0, **burst):
    freq_mhz = band[0] + (band[1] - band[0]) * (np.arange(shape[0]) + 0.5) / shape[0]
    data = np.random.default_rng(seed).standard_normal(shape, np.float32)
    if parts:
        model = Burst(parts, band[0], **burst).render(freq_mhz, dt_s, shape[1])
        data += model * (snr / np.linalg.norm(model))
    return Waterfall(data, freq_mhz, dt_s)


def with_data(waterfall, data):
    return Waterfall(data, waterfall.freq_mhz, waterfall.dt_s)
