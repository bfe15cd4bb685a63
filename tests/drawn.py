"""Bursts of known fluence, scintillation and polarisation, drawn with none of the package's own burst model."""

from functools import cache

import numpy as np
from scipy.signal import lfilter
from scipy.special import j0

from frbtriage import Waterfall
from frbtriage.measure import measure
from frbtriage.prepare import prepare

DT_S = 5e-4
SHAPES = ("gaussian", "scattered", "lorentzian", "flat", "double", "narrow", "steep")


def channels(count, band=(1200.0, 1500.0)):
    return band[0] + (band[1] - band[0]) * (np.arange(count) + 0.5) / count


def pulse(freq_mhz, shape="gaussian", n_samples=256, width=3.0):
    """A noise-free burst, shaped (frequency, time), centred two fifths of the way in."""
    lag = (np.arange(n_samples) - 0.4 * n_samples) / width
    across = np.linspace(0, 1, len(freq_mhz))[:, None]
    gaussian = np.exp(-0.5 * lag**2)
    image = {
        "scattered": lambda: [
            lfilter([1 - k], [1, -k], gaussian) for k in np.exp(-((freq_mhz / freq_mhz[0]) ** 4) / 9)
        ],
        "lorentzian": lambda: (abs(lag) < 8) / (1 + lag**2),
        "flat": lambda: 1.0 * (abs(lag) < 2),
        "double": lambda: sum(np.exp(-0.5 * (lag - t) ** 2 - 18 * (across - f) ** 2) for t, f in ((0, 0.7), (6, 0.4))),
        "narrow": lambda: gaussian * np.exp(-0.5 * ((across - 0.35) / 0.1) ** 2),
        "steep": lambda: gaussian * np.exp(-2 * across),
        "cut": lambda: gaussian * (across < 0.4),
    }.get(shape, lambda: gaussian)()
    return np.broadcast_to(image, (len(freq_mhz), n_samples)).astype(float)


def mask(rng, count, share):
    """Which channels are masked: a block that holds half of `share`, and single ones."""
    masked = rng.random(count) < share / 2
    start = rng.integers(count)
    masked[start : start + int(count * share / 2)] = True
    return masked


@cache
def _kolmogorov():
    """Delays, in turns a decorrelation bandwidth, and the power that a Kolmogorov screen scatters to each."""
    delay, baseline = np.append(0, np.geomspace(1e-3, 3e3, 500)), (np.arange(2000) + 0.5) / 250
    power = j0(np.outer(delay**0.5, baseline)) @ (baseline * np.exp(-(baseline ** (5 / 3))))
    lags = np.linspace(0, 0.08, 200)
    correlation = np.abs(np.trapezoid(power * np.exp(2j * np.pi * np.outer(lags, delay)), delay)) ** 2
    return delay * np.interp(-0.5, -correlation / correlation[0], lags), np.abs(power)


def scintles(rng, count, width, law="lorentzian", *, freq_mhz=None):
    """A spectrum of mean 1, whose autocorrelation follows `law` and falls to half at a lag of `width` channels.

    With `freq_mhz`, that is the width at the middle of the band, and it grows as the fourth power of frequency.
    """
    delay = width * np.arange(16 * count) / (2 * count)  # the spectrum is drawn eight times as finely
    power = {
        "lorentzian": lambda: np.exp(-2 * np.pi * delay),
        "kolmogorov": lambda: np.interp(delay, *_kolmogorov(), right=0),
        "gaussian": lambda: np.exp(-((np.pi * delay) ** 2) / np.log(2) * 2),
        "exponential": lambda: 1 / (1 + (4 * np.pi * delay / np.log(2)) ** 2),
    }[law]()
    if law in ("gaussian", "exponential"):
        power = power + np.roll(power[::-1], 1)
    fine = np.abs(np.fft.fft(np.sqrt(power) * (rng.standard_normal((len(delay), 2)) @ [1, 1j]))) ** 2
    if freq_mhz is not None:
        fine = np.interp(np.cumsum((freq_mhz.mean() / freq_mhz.repeat(8)) ** 4), np.arange(len(fine)), fine)
    spectrum = fine[: 8 * count].reshape(count, 8).mean(axis=1)
    return spectrum / spectrum.mean()


def stokes(image, freq_mhz, rm, linear, circular=0.0, pa_deg=20.0):
    """Q, U and V, averaged over each channel. `pa_deg` may be given for each sample."""
    fine_mhz = freq_mhz[:, None] + (freq_mhz[1] - freq_mhz[0]) * (np.arange(32) - 15.5) / 32
    rotation = np.exp(2j * rm * (299.792458 / fine_mhz) ** 2).mean(axis=1, keepdims=True)
    polarised = linear * image * rotation * np.exp(2j * np.radians(pa_deg))
    return np.array([polarised.real, polarised.imag, circular * image])


def at_snr(image, snr, masked=False):
    """Scaled to this matched-filter S/N in unit noise, over the channels that are not masked."""
    return image * snr / np.linalg.norm(image[~np.broadcast_to(masked, len(image))])


def observed(rng, image, freq_mhz, *, masked=False, gain=1.0, level=0.0, planes=None, **known):
    """A waterfall of `image` in unit noise, on a baseline `level`, times each channel's `gain`."""
    gain = np.where(masked, np.nan, gain * np.ones(len(image)))[:, None]
    data = ((image + level + rng.standard_normal(image.shape)) * gain).astype(np.float32)
    if planes is not None:
        known["stokes"] = ((planes + level / 9 + rng.standard_normal(planes.shape)) * gain).astype(np.float32)
    return Waterfall(data, freq_mhz, DT_S, **known)


def fitted(waterfall):
    """The arguments of each measurement."""
    prepared = prepare(waterfall)
    return waterfall, prepared, measure(prepared, dm=waterfall.dm)
