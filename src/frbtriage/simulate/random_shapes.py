"""Emission of any shape at all, from which a network learns where ordinary bursts end.

No shape is made to imitate a kind of odd burst: they are random blobs, random fields and randomly distorted bursts.
Images are shaped (row, sample). The rows span the band, and the emission keeps to about the middle half of the samples.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.signal import fftconvolve

from frbtriage.core.burst import Burst, Component
from frbtriage.core.telescope import Telescope
from frbtriage.core.waterfall import Waterfall
from frbtriage.prepare.resample import cut_window
from frbtriage.simulate import observe, sky
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise
from frbtriage.simulate.simulation import transformed
from frbtriage.simulate.survey import draw_telescope, draw_window, record, told_dm

_ROWS = 64
_PLACE = np.linspace(0, 1, _ROWS, dtype=np.float32)[:, None]
_MAX_WIDTH = 25.0  # samples; that of the widest ordinary pulse


def _unit(image: np.ndarray) -> np.ndarray:
    return image / (np.linalg.norm(image) + 1e-20)


def _curve(rng: np.random.Generator, length: int) -> np.ndarray:
    """A smooth function with zero mean and unit scatter, from a gentle slope to several turns."""
    curve = smooth_noise(rng, 1, length, length * log_uniform(rng, 0.08, 1))[0]
    return ((curve - curve.mean()) / (curve.std() + 1e-9)).astype(np.float32)


def _bump(lag: np.ndarray, power: float, skew: float) -> np.ndarray:
    """A Gaussian for a power of two; flat-topped above that and heavy-tailed below. `skew` stretches its later side."""
    scaled = np.abs(lag) * np.where(lag > 0, np.float32(1 / skew), np.float32(skew))
    return np.exp(-np.minimum((0.7 * scaled) ** np.float32(power), 30))


def _form(rng: np.random.Generator) -> tuple[float, float]:
    return pick(rng, (2.0, log_uniform(rng, 0.45, 10))), pick(rng, (1.0, 1.0, log_uniform(rng, 0.2, 5)))


def _field(rng: np.random.Generator, n_samples: int, length: float) -> np.ndarray:
    """Unit Gaussian noise with a random grain: its size, elongation and slant, and how regular it is."""
    along = np.fft.rfftfreq(n_samples) * max(length * log_uniform(rng, 0.02, 0.5), 1)
    across = np.fft.fftfreq(2 * _ROWS)[:, None] * _ROWS * log_uniform(rng, 0.04, 2)
    across = across + along * pick(rng, (0, rng.normal(0, 3)))
    gain = np.exp(-np.minimum(10 * (along**2 + across**2), 30))
    phases = np.exp(2j * np.pi * rng.random(gain.shape, np.float32))
    field = np.fft.irfft2(gain * phases * rng.exponential(1, gain.shape) ** 0.5, (2 * _ROWS, n_samples))[:_ROWS]
    return ((field - field.mean()) / (field.std() + 1e-12)).astype(np.float32)


def _blobs(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """Blobs of any size, place, slant and outline. How alike they are in each respect is random too."""
    count, length = int(log_uniform(rng, 1.4, 20)), log_uniform(rng, 10, 150)
    time = np.arange(-length, length, dtype=np.float32)

    def between(low: float, high: float) -> np.ndarray:
        alike = pick(rng, (0, rng.uniform(0, 0.9), rng.uniform(0.5, 0.9)))
        return (low + (high - low) * (alike * rng.random() + (1 - alike) * rng.random(count))).astype(np.float32)

    widest = min(length / (1 + 2 * count**0.7), _MAX_WIDTH)
    widths, breadths = np.exp(between(np.log(0.35), np.log(widest))), np.exp(between(np.log(0.025), np.log(1.2)))
    if count <= 2:
        widths *= widest / widths.max() * rng.uniform(0.3, 1)
    arrivals = rng.uniform(-0.5, 0.5, count) * length * rng.random() ** (0.2 + (count <= 3))
    slanted, form, outline = rng.random() < 0.25, _form(rng), pick(rng, ((2.0, 1.0), _form(rng)))
    image = np.zeros((_ROWS, len(time)), np.float32)
    for arrival, width, place, breadth in zip(arrivals, widths, between(-0.05, 1.05), breadths, strict=True):
        lag = time - np.float32(arrival)
        if slanted:
            lag = lag + (_PLACE - place) / min(breadth, 0.3) * np.float32(rng.normal(0, 1 + 1.5 * width))
        blob = _bump(lag / width, *form) * _bump((_PLACE - place) / breadth, *outline)
        image += _unit(blob) * np.float32(rng.lognormal(0, 0.35) * (-0.7 if rng.random() < 0.03 else 1))
    return image


def _pattern(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """The peaks or the contours of a random field, under an envelope."""
    length = log_uniform(rng, 10, 130)
    time = np.arange(-length, length, dtype=np.float32)
    field = _field(rng, len(time), length)
    contour = np.exp(-0.5 * np.minimum(((field - rng.uniform(-0.5, 1.2)) / log_uniform(rng, 0.12, 0.5)) ** 2, 60))
    pattern = pick(rng, (contour, contour, np.maximum(field - rng.uniform(-1, 1), 0), np.exp(field)))
    envelope = _bump(time / (0.25 * length), log_uniform(rng, 2, 10), 1)
    return pattern * envelope * _bump((_PLACE - rng.uniform(0.2, 0.8)) / log_uniform(rng, 0.15, 1.5), 3, 1)


def _ordinary(rng: np.random.Generator, telescope: Telescope) -> tuple[np.ndarray, float]:
    """An ordinary burst with room around it, and about how many samples it lasts."""
    burst = sky.draw_burst(rng, telescope, 40, multi=rng.random() < 0.3)
    length = (
        burst.components[-1].arrival_s + 4 * burst.components[0].width_s + burst.scattering_s / 3
    ) / telescope.dt_s
    length = min(length + 2, 150)
    burst = transformed(burst, delay_s=(length + 60) * telescope.dt_s)
    return burst.render(telescope.freq_mhz(_ROWS), telescope.dt_s, int(3 * length) + 120), length


def _bent(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """An ordinary burst with each row moved in time."""
    image, length = _ordinary(rng, telescope)
    curve, power = _curve(rng, _ROWS), (image**2).sum(axis=1)
    curve -= np.average(curve, weights=power)
    curve *= min(length * log_uniform(rng, 0.3, 2.5), 25) / np.sqrt(np.average(curve**2, weights=power) + 0.02)
    rows, samples = np.indices(image.shape, np.float32)
    return map_coordinates(image, [rows, samples - curve[:, None]], order=1)


def _wandering(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """Emission whose place in the band, and its bandwidth, wander while it lasts."""
    length = log_uniform(rng, 8, 120)
    time = np.arange(-length, length, dtype=np.float32)
    during = np.abs(time) < length / 2
    place, breadth = (_curve(rng, 3 * len(time) // 2)[: len(time)] for _ in range(2))
    place = (place - place[during].mean()) / (place[during].std() + 1e-6) * rng.uniform(0, 0.25) + rng.uniform(0.2, 0.8)
    breadth = log_uniform(rng, 0.025, 0.2) * np.exp(breadth * pick(rng, (0, rng.uniform(0, 1.5))))
    return _bump((_PLACE - place) / breadth, 2, 1) * _bump(time / (0.3 * length), log_uniform(rng, 1.5, 12), 1)


def _smeared(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """An ordinary burst smeared by a random kernel, whose length is a random function of frequency."""
    image, length = _ordinary(rng, telescope)
    reach = min(length * log_uniform(rng, 0.3, 3), 20) * np.exp(
        _curve(rng, _ROWS) * pick(rng, (0, rng.uniform(0, 1.3)))
    )
    lag = np.arange(-60, 61, dtype=np.float32) / reach[:, None]
    kernel = _bump(lag, log_uniform(rng, 0.4, 10), pick(rng, (1.0, log_uniform(rng, 0.15, 7), pick(rng, (0.1, 10)))))
    return fftconvolve(image, kernel / kernel.sum(axis=1, keepdims=True), "same", axes=1)


def _mottled(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """A smooth pulse, brighter here and fainter there."""
    length = log_uniform(rng, 12, 100)
    time = np.arange(-length, length, dtype=np.float32)
    pulse = _bump(time / (0.22 * length), 2, 1) * _bump((_PLACE - rng.random()) / log_uniform(rng, 0.15, 1.5), 2, 1)
    return pulse * np.maximum(1 + rng.uniform(0.6, 2) * _field(rng, len(time), 0.6 * length), pick(rng, (0, 0, 0, -1)))


_Family = Callable[[np.random.Generator, Telescope], np.ndarray]
_FAMILIES: tuple[_Family, ...] = (_blobs,) * 8 + (_pattern, _bent, _wandering, _smeared) * 2 + (_mottled,)


def _span(image: np.ndarray) -> tuple[int, int]:
    """The samples between which all but the faint ends of the emission lie."""
    total = np.cumsum(np.linalg.norm(image, axis=0))
    start, stop = np.searchsorted(total, np.array([0.02, 0.98]) * total[-1])
    return int(start), int(stop) + 1


def _shape(rng: np.random.Generator, telescope: Telescope) -> np.ndarray:
    """One shape or, laid over it, an ordinary burst or a second shape."""
    image = _unit(pick(rng, _FAMILIES)(rng, telescope))
    if rng.random() < 0.3:
        other = _ordinary(rng, telescope)[0] if rng.random() < 0.6 else pick(rng, _FAMILIES)(rng, telescope)
        start, stop = _span(image)
        middle = np.clip(start + (stop - start) * rng.uniform(-0.2, 1.2), 1, image.shape[1] - 1)
        laid = cut_window(other, int(sum(_span(other)) / 2 - middle), image.shape[1], 1)
        image = image + _unit(laid) * log_uniform(rng, 0.5, 2)
    return image


def draw_random_shape(
    rng: np.random.Generator, snr: float, telescope: Telescope | None = None, noise: np.ndarray | None = None
) -> Waterfall:
    """One shape, recorded as the survey recipe records ordinary bursts: in `noise`, where it fits in."""
    telescope = telescope or draw_telescope(rng)
    freq_mhz = telescope.freq_mhz(min(telescope.channels, 256))
    while not np.linalg.norm(image := _shape(rng, telescope)) > 0.1:
        pass
    start, stop = _span(image)
    if noise is not None and noise.shape[1] < 1.5 * (stop - start):
        noise = None
    lead, n_samples = draw_window(rng, stop - start, len(freq_mhz), np.inf if noise is None else noise.shape[1])
    rows = np.linspace(0, _ROWS - 1, len(freq_mhz))
    between = np.maximum(1 - np.abs(rows[:, None] - np.arange(_ROWS)) / max(_ROWS / len(rows), 1), 0)
    data = (between * observe.draw_modulation(rng, telescope, freq_mhz)[0][:, None]).astype(np.float32)
    data = data @ cut_window(image, start - int(lead), n_samples, 1)
    near = Burst((Component((lead + (stop - start) / 3) * telescope.dt_s, telescope.dt_s),), telescope.band_mhz[0])
    record(rng, data, np.abs(data).sum(axis=1)[None], near, snr, telescope, freq_mhz, noise)
    return Waterfall(data, freq_mhz, telescope.dt_s, dm=told_dm(rng))
