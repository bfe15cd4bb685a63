"""RFI that makes a search report a candidate, as it looks once dedispersed at the DM that was reported.

Times are in samples. `delay` is how far dedispersion has moved each channel earlier.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise
from frbtriage.simulate.interference import high_passed


class FalseAlarm(NamedTuple):
    """A noise-free image. With `needs_dm`, it could pass for a burst with a wrong DM unless the DM is known."""

    kind: str
    image: np.ndarray
    dm: float
    needs_dm: bool = False


class _Window(NamedTuple):
    freq_mhz: np.ndarray
    delay: np.ndarray
    n_samples: int
    centre: float


_Drawn = tuple[np.ndarray, np.ndarray | float, bool]  # the image, the factor for each channel, and `needs_dm`


def _along(rng: np.random.Generator, level: np.ndarray, arrival: np.ndarray, n_samples: int) -> np.ndarray:
    """The time series `level`, with its middle at each channel's `arrival`. A sweep may smear it within a channel."""
    spread = np.ceil(np.abs(np.gradient(arrival)) * pick(rng, (0, 1, 1)) + 1e-6).astype(int)[:, None]
    total = np.concatenate([[0], np.cumsum(level)]).astype(np.float32)
    start = np.rint(len(level) / 2 - arrival[:, None] - spread / 2).astype(int) + np.arange(n_samples)
    return (total.take(start + spread, mode="clip") - total.take(start, mode="clip")) / spread.astype(np.float32)


def _flash(rng: np.random.Generator, width: float, n_samples: int, *, period: float = 0) -> np.ndarray:
    """A square or rounded pulse of FWHM `width` amid `n_samples`, or one in every `period`."""
    lag = np.arange(n_samples) - n_samples // 2 + 0.01
    if period:
        lag = (lag + period / 2) % period - period / 2
    return 0.5 ** np.minimum(np.minimum(np.abs(2 * lag / width), 20) ** pick(rng, (2, 30)), 40)


def _channels(rng: np.random.Generator, n_channels: int, share: float) -> np.ndarray:
    """A run of channels with sharp edges, as transmitters have."""
    count = max(round(share * n_channels), 1)
    start = int(np.clip(rng.integers(-count // 2, n_channels - count // 2), 0, n_channels - count))
    return (np.arange(n_channels) >= start) & (np.arange(n_channels) < start + count)


def _spectrum(rng: np.random.Generator, n_channels: int) -> np.ndarray:
    lumps = smooth_noise(rng, 1, n_channels, n_channels * log_uniform(rng, 0.01, 0.4))[0]
    spectrum = np.exp(lumps * pick(rng, (0, rng.uniform(0, 0.5), rng.uniform(0, 1.2), rng.uniform(0, 1.2))))
    return spectrum * _channels(rng, n_channels, pick(rng, (1, 1, log_uniform(rng, 0.08, 1))))


def _centred(arrival: np.ndarray, spectrum: np.ndarray, centre: float) -> tuple[np.ndarray, float]:
    """`arrival` with its brightest part at `centre`, and how far it sweeps where the spectrum is lit."""
    power = np.cumsum(spectrum**2)
    first, middle, last = arrival[np.searchsorted(power, np.array([0.04, 0.5, 0.96]) * power[-1])]
    return arrival - middle + centre, abs(last - first)


def _impulse(rng: np.random.Generator, window: _Window) -> _Drawn:
    """An undispersed flash, alone or in a cluster, and often ringing."""
    width, spectrum = log_uniform(rng, 1, pick(rng, (6, 20))), _spectrum(rng, len(window.delay))
    level = _flash(rng, width, 3 * window.n_samples)
    if rng.random() < 0.35:
        lags = rng.normal(0, width * log_uniform(rng, 2, 25), rng.integers(1, 9)).astype(int)
        level = level + sum(np.roll(level, lag) * rng.uniform(-0.6, 1) for lag in lags)
    if rng.random() < 0.3:
        level = high_passed(level[None], width * log_uniform(rng, 0.5, 10))[0] * pick(rng, (1, 1, -1))
    arrival, sweep = _centred(-window.delay, spectrum, window.centre)
    if sweep < 3 + 1.2 * width:  # nothing could tell it from a burst
        return _block(rng, window)
    return _along(rng, level, arrival, window.n_samples), spectrum, sweep < 70 + 4 * width


def _periodic(rng: np.random.Generator, window: _Window) -> _Drawn:
    """Radar, or the mains."""
    period, n_channels = log_uniform(rng, 4, window.n_samples / 3), len(window.delay)
    level = _flash(rng, max(period * log_uniform(rng, 0.03, 0.5), 1), 8 * window.n_samples, period=period)
    narrow = rng.random() < 0.5
    spectrum = _channels(rng, n_channels, log_uniform(rng, 0.004, 0.12)) if narrow else _spectrum(rng, n_channels)
    arrival, sweep = _centred(-window.delay, spectrum, window.centre)
    arrival = (arrival + window.n_samples) % (period * (2 * window.n_samples // period))
    return _along(rng, level, arrival, window.n_samples), spectrum, not narrow and sweep < 25


def _block(rng: np.random.Generator, window: _Window) -> _Drawn:
    """A transmitter that is on for a moment in a few channels, and perhaps in others at other times."""
    n_channels, image = len(window.delay), np.zeros((len(window.delay), window.n_samples), np.float32)
    for number in range(pick(rng, (1, 1, 1, 2, 5))):
        share = log_uniform(rng, 0.003, pick(rng, (0.025, 0.025, 0.13)))
        rows = _channels(rng, n_channels, share)
        length = log_uniform(rng, 1 if share < 0.025 else 5, 0.8 * window.n_samples)
        centre = rng.uniform(0, window.n_samples) if number else window.centre + pick(rng, (0, length / 2))
        arrival = centre - window.delay[rows] + window.delay[rows].mean()
        lit = np.abs(np.arange(window.n_samples) - arrival[:, None]) <= length / 2
        image[rows] += lit * rng.lognormal(0, pick(rng, (0, 0.4)), (len(lit), 1)) * (rng.random() if number else 1)
    if rng.random() < 0.3:
        image *= np.abs(1 + 0.5 * smooth_noise(rng, 1, window.n_samples, log_uniform(rng, 0.5, 10)))
    return image, 1.0, False


def _chirp(rng: np.random.Generator, window: _Window) -> _Drawn:
    """A tone that sweeps steadily. Downward, a search takes the DM that follows it best, which leaves a bow."""
    spectrum = _channels(rng, len(window.delay), pick(rng, (1, rng.uniform(0.25, 1)))).astype(float)
    ramp = (window.freq_mhz[-1] - window.freq_mhz) / np.ptp(window.freq_mhz)
    lit, width = spectrum > 0, log_uniform(rng, 1, 8)
    if rng.random() < 0.4:
        arrival = -window.delay - ramp * log_uniform(rng, 10, 1500)
    else:
        touching = np.interp(rng.random(), (0, 1), np.flatnonzero(lit)[[0, -1]])
        rate = np.gradient(window.delay, ramp)[int(touching)] * rng.lognormal(0, pick(rng, (0.02, 0.2)))
        arrival = ramp * rate - window.delay
        shape = np.column_stack([np.ones(lit.sum()), window.delay[lit]])
        bow = np.ptp(arrival[lit] - shape @ np.linalg.lstsq(shape, arrival[lit])[0])
        if bow < 2.5 * width + 2:  # nothing could tell it from dispersion
            return _impulse(rng, window)
        arrival += window.centre - arrival[int(touching)]
        return _along(rng, _flash(rng, width, 200), arrival, window.n_samples), spectrum, True
    arrival, sweep = _centred(arrival, spectrum, window.centre)
    return _along(rng, _flash(rng, width, 200), arrival, window.n_samples), spectrum, sweep < 150


def _storm(rng: np.random.Generator, window: _Window) -> _Drawn:
    """Steps and surges of the whole baseline, and channels that wander on their own, which may drown the noise."""
    n_channels, n_samples = len(window.delay), window.n_samples
    length, image = 6 * n_samples, np.zeros((n_channels, n_samples), np.float32)
    arrival = n_samples / 2 - (window.delay - window.delay.mean()) * min(1, 5 * n_samples / (window.delay[0] + 1e-9))
    for _ in range(rng.integers(1, 4)):
        if rng.random() < 0.6:
            level = rng.standard_normal(length + 1)[np.cumsum(rng.random(length) < log_uniform(rng, 1, 20) / n_samples)]
        else:
            level = smooth_noise(rng, 1, length, log_uniform(rng, 1.5, 0.2 * n_samples))[0]
            level *= np.exp(smooth_noise(rng, 1, length, n_samples / 6)[0] * rng.uniform(0, 1.5))
        if rng.random() < 0.5:
            level = high_passed(level[None], log_uniform(rng, 5, 80))[0]
        image += _along(rng, level, arrival, n_samples) * _spectrum(rng, n_channels)[:, None] * rng.lognormal(0, 0.5)
    if rng.random() < 0.5:
        own = smooth_noise(rng, n_channels, n_samples, log_uniform(rng, 2, 25))
        image += own * rng.lognormal(0, 1, (n_channels, 1)) * image.std() * log_uniform(rng, 0.05, 2)
    return image, 1.0, False


_DRAWS: dict[str, Callable[[np.random.Generator, _Window], _Drawn]] = {
    "impulse": _impulse,
    "block": _block,
    "chirp": _chirp,
    "periodic": _periodic,
    "storm": _storm,
}
_MIX = ("impulse",) * 7 + ("block",) * 4 + ("chirp",) * 3 + ("periodic",) * 3 + ("storm",) * 3


def draw_false_alarm(rng: np.random.Generator, freq_mhz: np.ndarray, dt_s: float, n_samples: int) -> FalseAlarm:
    kind = pick(rng, _MIX)
    # Undispersed flashes are reported at the lowest DMs that a search tries, and narrow-band RFI at any.
    dm = log_uniform(rng, 2, pick(rng, (60, 400))) if kind in ("impulse", "storm") else log_uniform(rng, 5, 1500)
    delay = delay_s(dm, freq_mhz, freq_mhz[-1]) / dt_s
    if delay[0] > (most := 50 * n_samples):
        dm, delay = dm * most / delay[0], delay * most / delay[0]
    window = _Window(freq_mhz, delay, n_samples, n_samples * rng.uniform(0.25, 0.75))
    image, spectrum, needs_dm = _DRAWS[kind](rng, window)
    return FalseAlarm(kind, (image * np.reshape(spectrum, (-1, 1))).astype(np.float32), dm, needs_dm)


def draw_matched_chirp(
    rng: np.random.Generator, freq_mhz: np.ndarray, dt_s: float, n_samples: int
) -> tuple[FalseAlarm, float]:
    """A chirp over part of the band, at the DM that follows it best, and its rms bow in widths: often barely one."""
    place, width, bow = np.linspace(0, 1, len(freq_mhz)), log_uniform(rng, 0.7, 6), log_uniform(rng, 0.25, 4)
    spectrum = np.exp(-0.5 * np.abs((place - rng.uniform(0.1, 0.9)) / rng.uniform(0.1, 0.6)) ** pick(rng, (2, 2, 8)))
    delay = delay_s(1, freq_mhz, freq_mhz[-1]) / dt_s
    left = np.polyval(np.polyfit(place, delay, 1, w=spectrum), place) - delay
    dm = bow * width / np.sqrt(np.average(left**2, weights=spectrum**2))
    lag = np.arange(n_samples) - n_samples / 2 - (dm * left + place * rng.normal(0, 2 * width))[:, None]
    image = spectrum[:, None] * np.exp(-0.5 * np.minimum((lag / width) ** 2, 60))
    return FalseAlarm("chirp", image.astype(np.float32), float(dm), needs_dm=True), bow
