"""Gaussians that are no part of the burst: RFI, baseline structure and other bursts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.model import ARRIVAL, VARIANCE
from frbtriage.measure.solve import Fit, settle
from frbtriage.prepare.neighbours import are_two_bursts

_STRAY_SNR = 7.0
_SLOW_SNR = 10.0
_SLOW_WIDTHS = 6.0  # of the burst's tallest component
_PEDESTAL_HEIGHT = 0.3
_OFF_PULSE = 0.2  # a Gaussian with less of its power on the prepared burst lies beside it


def _spikiness(fit: Fit) -> np.ndarray:
    """The power in each component's few brightest channels over its power in the bands, which dilute a narrow flash."""
    bands, images = fit.pixels.bands, fit.by_sample.model.images
    profiles = images.sum(axis=1)
    found = (profiles / np.linalg.norm(profiles, axis=1, keepdims=True)).astype(np.float32) @ bands.prepared.data.T
    band = np.maximum(np.searchsorted(bands.edges, np.arange(found.shape[1]), "right") - 1, 0)
    power = fit.component_power
    lit = power > 0.05 * power.max(axis=1, keepdims=True)
    excess = np.sort(np.maximum(np.maximum(found, 0) ** 2 - 9, 0) * lit[:, band], axis=1)
    return excess[:, -max(len(band) // 32, 1) :].sum(axis=1) / power.sum(axis=1)


def _narrow(fit: Fit, main: int, breadth: np.ndarray) -> np.ndarray:
    """Far narrower in frequency than the burst."""
    n_bands = 1 / (fit.spectra**4).sum(axis=1)
    cut_off = fit.spectra[:, [0, -1]].max(axis=1) ** 2 > 0.2  # most of its spectrum may lie outside the band
    narrow = (breadth < 0.3 * breadth[main]) & (((breadth < 0.035) & ~cut_off) | (n_bands < 1.5))
    narrow |= (breadth < 0.25 * breadth[main]) & ((breadth < 0.06) | (n_bands < 2.4)) & ~cut_off
    if np.any(few := (n_bands < 3) & (n_bands < 0.6 * n_bands[main])):
        spikiness = _spikiness(fit)
        narrow |= few & (spikiness > max(1.1, 2 * spikiness[main]))
    return narrow


def _stray(fit: Fit, main: int) -> np.ndarray:
    """Faint, and unlike every other in spectrum or far from them all."""
    own, power = model.parts(fit.params), fit.component_power.sum(axis=1)
    unlike = (fit.likeness - np.eye(len(own))).max(axis=1) < 0.6
    nearest = np.sort(np.abs(own[:, ARRIVAL, None] - own[:, ARRIVAL]), axis=1)[:, 1] / (own[main, VARIANCE] + 1) ** 0.5
    return (unlike & (power < _STRAY_SNR**2 + 1e-3 * power[main])) | ((nearest > 30) & (power < _STRAY_SNR**2))


def _baseline(fit: Fit, main: int) -> np.ndarray:
    """Slower than the burst, and cut by an end of the data, a swell of a wandering baseline, faint, or a pedestal."""
    own, power = model.parts(fit.params), fit.component_power.sum(axis=1)
    sigma, middle = np.sqrt(own[:, VARIANCE] + 0.5), fit.pixels.bands.n_samples / 2
    height = np.sqrt(power / model.boxcar_widths(fit.params))
    peak = int((height * (power > 0.25 * power[main])).argmax())
    faint = power < _SLOW_SNR**2 + 1e-3 * power[main]
    pedestal = (height < _PEDESTAL_HEIGHT * height[peak]) & (np.abs(own[:, ARRIVAL] - own[peak, ARRIVAL]) < 2 * sigma)
    cut = (sigma > 3 * sigma[peak]) & (np.abs(own[:, ARRIVAL] - middle) + 2.5 * sigma > middle)
    swell = (fit.excess_noise > 1) & (_share_on_pulse(fit) < _OFF_PULSE) & (sigma > sigma[peak])
    return cut | swell | ((sigma > _SLOW_WIDTHS * sigma[peak]) & (faint | pedestal))


def _other_bursts(fit: Fit, main: int) -> np.ndarray:
    """Outside the burst as it was prepared, and parted from the main component by a gap that makes two bursts."""
    arrival, bands = model.parts(fit.params)[:, ARRIVAL], fit.pixels.bands
    order, widths, dt_s = arrival.argsort(), model.boxcar_widths(fit.params), bands.prepared.dt_s
    gaps = [are_two_bursts((arrival[b] - arrival[a]) * dt_s, widths[[a, b]].max() * dt_s) for a, b in pairwise(order)]
    burst = np.cumsum([False, *gaps])[order.argsort()]
    return (burst != burst[main]) & (_share_on_pulse(fit) < _OFF_PULSE)


def _share_on_pulse(fit: Fit) -> np.ndarray:
    """The share of each Gaussian's power that lies where the preparation found the burst."""
    edges, on, power = fit.pixels.edges, fit.pixels.bands.on, (fit.model.images**2).sum(axis=1)
    return power @ ((edges[1:] > on.start) & (edges[:-1] < on.stop)) / (power.sum(axis=1) + 1e-30)


def without_interference(fit: Fit) -> Fit:
    """The fit with those Gaussians dropped. Baseline is subtracted from the data, and the rest is masked."""
    while len(fit.model.images) > 1:
        bands, images = fit.pixels.bands.released(), fit.by_sample.model.images
        breadth = 1 / (fit.spectra**4 / bands.breadth).sum(axis=1)
        main = int((fit.component_power.sum(axis=1) * (_share_on_pulse(fit) + 0.01) * breadth**0.7).argmax())
        if (dropped := _baseline(fit, main)).any():
            wander = images[dropped].sum(axis=0) * np.clip(fit.taken / fit.expected, 0, 3)[:, None]
            bands = replace(bands, sums=bands.sums - wander * np.sqrt(bands.power))
        else:
            dropped = _narrow(fit, main, breadth) | _stray(fit, main) | _other_bursts(fit, main)
            dropped[main] = False
            if not dropped.any():
                break
            bands = bands.masked(images[dropped].sum(axis=0) <= np.maximum(images[~dropped].sum(axis=0), 1))
        fit = settle(bands, model.without(fit.params, dropped))
    return fit
