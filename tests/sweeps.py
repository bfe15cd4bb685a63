"""Dispersed bursts and RFI, added in place to (frequency, time) data of unit noise without the product's own code."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

KINDS = ("broadband", "band_limited", "scattered", "drifting")
RFI_KINDS = ("impulse", "flash", "radar", "narrow_block", "flicker", "upward_chirp", "step", "swell")


class Injected(NamedTuple):
    snr: float
    fwhm_s: float
    first_s: float
    last_s: float


def add_burst(data, freq_mhz, dt_s, dm, time_s, snr, fwhm_s, kind="broadband", rng=None):
    """`snr` is that of a matched filter over the channels that are not NaN. The sweep within a channel is included."""
    place = (freq_mhz - freq_mhz.min()) / np.ptp(freq_mhz)
    parts, tail_s = [(0.0, np.ones(len(place)))], 0.0
    if kind == "band_limited":
        parts = [(0.0, np.exp(-0.5 * ((place - rng.uniform(0.1, 0.9)) * 2.355 / rng.uniform(0.08, 0.4)) ** 2))]
    elif kind == "drifting":
        top, breadth, gap_s = rng.uniform(0.5, 0.9), rng.uniform(0.15, 0.3), min(rng.uniform(1.2, 2.5) * fwhm_s, 0.15)
        spectra = (np.exp(-0.5 * ((place - top + 0.5 * k * breadth) * 2.355 / breadth) ** 2) for k in range(3))
        parts = [(k * gap_s, rng.uniform(0.5, 1) * spectrum) for k, spectrum in enumerate(spectra)]
    elif kind == "scattered":
        tail_s = fwhm_s * (freq_mhz / freq_mhz.mean()) ** -4 / 2

    smearing_s = 8.3e3 * dm * abs(freq_mhz[1] - freq_mhz[0]) / freq_mhz**3
    sigma_s = np.sqrt((fwhm_s / 2.355) ** 2 + (smearing_s**2 + dt_s**2) / 12)[:, None]
    arrival_s = time_s + dm / 2.41e-4 * (freq_mhz**-2 - freq_mhz.max() ** -2)
    before_s, after_s = 5 * sigma_s.max(), 5 * sigma_s.max() + parts[-1][0] + 6 * np.max(tail_s)
    columns = ((arrival_s - before_s) // dt_s).astype(int)[:, None] + np.arange(int((before_s + after_s) / dt_s) + 2)
    since_s = (columns + 0.5) * dt_s - arrival_s[:, None]
    pulse = sum(level[:, None] / sigma_s * np.exp(-0.5 * ((since_s - lag_s) / sigma_s) ** 2) for lag_s, level in parts)
    if kind == "scattered":
        keep = np.exp(-dt_s / tail_s)
        pulse = np.array([lfilter([1 - one], [1, -one], row) for one, row in zip(keep, pulse, strict=True)])
    pulse *= np.isfinite(data[:, :1])
    pulse *= snr / np.sqrt((pulse**2).sum())
    inside = (columns >= 0) & (columns < data.shape[1])
    data[np.nonzero(inside)[0], columns[inside]] += pulse[inside]
    return Injected(snr, fwhm_s, time_s - before_s / 2, time_s + after_s - before_s / 2)


def add_rfi(data, dt_s, kind, rng, at=None):
    """One event of this kind that starts at sample `at`, or anywhere."""
    n_channels, n_samples = data.shape
    at = rng.integers(n_samples) if at is None else at
    rest = data[:, at:]

    def spread(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    def band(least, most):
        size = max(round(spread(least, most) * n_channels), 1)
        return slice(first := rng.integers(n_channels - size + 1), first + size)

    if kind == "impulse":
        rest[:, : int(spread(1, 20))] += spread(1, 30) * rng.uniform(0.3, 1, (n_channels, 1))
    elif kind == "flash":
        sigma = spread(1, 20)
        shape = np.exp(-0.5 * (np.arange(8 * sigma) / sigma - 4) ** 2)[: rest.shape[1]]
        rest[band(0.05, 0.5), : len(shape)] += spread(1, 15) * shape
    elif kind == "radar":
        period = int(rng.uniform(0.02, 0.2) / dt_s)
        rest = rest[band(0.01, 0.06), : 10 * period]
        rest += spread(3, 30) * (np.arange(rest.shape[1]) % period < rng.integers(1, 5))
    elif kind == "narrow_block":
        rest[band(1 / 256, 4 / 256), : rng.integers(10, 300)] += rng.uniform(2, 8)
    elif kind == "flicker":
        rest = rest[band(1 / 256, 3 / 256), : int(3 / dt_s)]
        rest += spread(2, 20) * rng.exponential(size=rest.shape[1] // 8 + 1).repeat(8)[: rest.shape[1]] ** 2
    elif kind == "upward_chirp":  # rows descend in frequency
        rest, length = rest[band(0.3, 1)], spread(0.02, 0.3) / dt_s
        rest = rest[:, : int(length) + 12]
        rest += spread(2, 10) * (np.abs(np.arange(rest.shape[1]) - np.linspace(length, 0, len(rest))[:, None] - 4) < 2)
    elif kind == "step":
        rest += rng.normal(0, 0.3)
    else:
        shape = np.sin(np.linspace(0, np.pi, int(rng.uniform(1, 4) / dt_s)))[: rest.shape[1]] ** 2
        rest[:, : len(shape)] += rng.normal(0, 0.3) * shape
