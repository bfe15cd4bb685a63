"""Gaussians that are no part of the burst: RFI, baseline structure and other bursts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.model import ARRIVAL, VARIANCE
from frbtriage.measure.odds import Traits, log, log_odds
from frbtriage.measure.solve import Fit, settle
from frbtriage.prepare.neighbours import are_two_bursts

_SLOW_WIDTHS = 2.0  # of the burst's own
_SWELL_WIDTHS, _PEDESTAL_WIDTHS, _PEDESTAL_HEIGHT = 3.0, 6.0, 0.3  # of the burst's tallest component
_OFF_PULSE = 0.2  # a Gaussian with less of its power on the prepared burst lies beside it


class Gaussians:
    """How each Gaussian of a fit stands to the burst.

    Attributes:
        main: The one most like a burst: bright, broad in frequency, and where the preparation found it.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit, self._power = fit, fit.component_power.sum(axis=1)
        self._arrival, self.widths = model.parts(fit.params)[:, ARRIVAL], model.boxcar_widths(fit.params)
        edges, on, power = fit.pixels.edges, fit.pixels.bands.on, (fit.model.images**2).sum(axis=1)
        self._on_pulse = power @ ((edges[1:] > on.start) & (edges[:-1] < on.stop)) / (power.sum(axis=1) + 1e-30)
        self._to_end = np.minimum(self._arrival, fit.pixels.bands.n_samples - self._arrival)
        self._breadth = 1 / (fit.spectra**4 / fit.pixels.bands.breadth).sum(axis=1)
        self.main = int((self._power * (self._on_pulse + 0.01) * self._breadth**0.7).argmax())
        self._tallest = (self._power / self.widths * (self._power > 0.25 * self._power[self.main])).argmax()

    def _spikiness(self) -> np.ndarray:
        """The power in each one's few brightest channels over its power in the bands, which dilute a narrow flash."""
        fit, bands = self._fit, self._fit.pixels.bands
        profiles = fit.by_sample.model.images.sum(axis=1)
        found = (profiles / np.linalg.norm(profiles, axis=1, keepdims=True)).astype(np.float32) @ bands.prepared.data.T
        band = np.maximum(np.searchsorted(bands.edges, np.arange(found.shape[1]), "right") - 1, 0)
        lit = fit.component_power > 0.05 * fit.component_power.max(axis=1, keepdims=True)
        excess = np.sort(np.maximum(np.maximum(found, 0) ** 2 - 9, 0) * lit[:, band], axis=1)
        return excess[:, -max(len(band) // 32, 1) :].sum(axis=1) / self._power

    def traits(self) -> Traits:
        fit, main, power, widths = self._fit, self.main, self._power, self.widths
        bands, lag, itself = fit.pixels.bands, self._arrival - self._arrival[main], np.eye(len(power))
        lit = fit.model.images > 0.1 * fit.model.images.max(axis=(1, 2), keepdims=True)
        misfit = ((fit.residual**2 - 1) * lit).sum(axis=(1, 2))
        scatter = fit.spectra**2 @ ((fit.found - fit.expected) ** 2 - 1)
        (height, bandwidth), spikiness = fit.heights, np.arcsinh(self._spikiness())
        return {
            "is_main": itself[main],
            "count": log(len(power)),
            "power": log(power / fit.excess_noise),
            "main_power": log(power[main]),
            "excess_noise": log(fit.excess_noise),
            "noise_level": log(fit.spectra**2 @ bands.levels),
            "coloured_noise": bands.prepared.noise is not None,
            "width": log(widths),
            "width_over_main": log(widths / widths[main]),
            "width_over_tallest": log(widths / widths[self._tallest]),
            "width_over_window": log(widths / bands.n_samples),
            "to_end": np.arcsinh(self._to_end / np.sqrt(model.parts(fit.params)[:, VARIANCE] + 0.5)),
            "on_pulse": self._on_pulse,
            "gap": np.arcsinh((2 * np.abs(lag[:, None] - lag) / (widths[:, None] + widths) + 1e3 * itself).min(axis=1)),
            "gap_to_main": np.arcsinh(np.abs(lag) / widths[main]),
            "breadth": log(self._breadth),
            "main_breadth": log(self._breadth[main]),
            "bands": -log((fit.spectra**4).sum(axis=1)),
            "at_band_edge": fit.spectra[:, [0, -1]].max(axis=1) ** 2,
            "likeness": (fit.likeness - itself).max(axis=1),
            "likeness_to_main": fit.likeness[main],
            "fall": np.arcsinh(np.sign(lag) * (height[main] - height) / bandwidth[main]),
            "spikiness": spikiness,
            "main_spikiness": spikiness[main],
            "raggedness": np.arcsinh(3 * scatter / ((fit.spectra**4).sum(axis=1) * power + 1)),
            "misfit_sigmas": np.arcsinh(misfit / np.sqrt(2 * lit.sum(axis=(1, 2)) + 1)),
            "misfit_share": np.arcsinh(10 * misfit / power),
        }

    def ruled_out(self) -> np.ndarray:
        """Those that are no components by definition: other bursts, low pedestals, and swells that run off the data."""
        tallest, height = self._tallest, np.sqrt(self._power / self.widths)
        under = np.abs(self._arrival - self._arrival[tallest]) < 0.7 * self.widths
        wider = self.widths / self.widths[tallest]
        pedestal = under & (wider > _PEDESTAL_WIDTHS) & (height < _PEDESTAL_HEIGHT * height[tallest])
        return self._other_bursts() | pedestal | ((wider > _SWELL_WIDTHS) & (self._to_end < 0.9 * self.widths))

    def _other_bursts(self) -> np.ndarray:
        """Outside the burst as it was prepared, and parted from the main one by a gap that makes two bursts."""
        dt_s, order = self._fit.pixels.bands.prepared.dt_s, self._arrival.argsort()
        arrival_s, widths_s = self._arrival * dt_s, self.widths * dt_s
        gaps = [are_two_bursts(arrival_s[b] - arrival_s[a], widths_s[[a, b]].max()) for a, b in pairwise(order)]
        burst = np.cumsum([False, *gaps])[order.argsort()]
        return (burst != burst[self.main]) & (self._on_pulse < _OFF_PULSE)


def dropping(fit: Fit, dropped: np.ndarray, slow: np.ndarray) -> Fit:
    """The fit without some Gaussians. They are subtracted from the data and, unless they are `slow`, masked."""
    bands, images = fit.pixels.bands.released(), fit.by_sample.model.images
    wander = images[dropped].sum(axis=0) * fit.gain.clip(0, 3)[:, None]
    kept = images[dropped & ~slow].sum(axis=0) <= np.maximum(images[~dropped].sum(axis=0), 1)
    bands = replace(bands, sums=bands.sums - wander * np.sqrt(bands.power)).masked(kept)
    return settle(bands, model.without(fit.params, dropped))


def without_interference(fit: Fit) -> tuple[Fit, float]:
    """The fit of the burst's own Gaussians, and the log odds that a second one is among them, kept or not."""
    second = -np.inf
    while len(fit.model.images) > 1:
        gaussians = Gaussians(fit)
        odds = np.where(gaussians.ruled_out(), -np.inf, log_odds("belongs", gaussians.traits()))
        surest, dropped, second = int(odds.argmax()), odds < 0, float(np.sort(odds)[-2])
        dropped[surest] = False
        if dropped[gaussians.main]:  # the others were judged against it
            dropped = np.arange(len(odds)) == gaussians.main
        if not dropped.any():
            break
        fit = dropping(fit, dropped, gaussians.widths > _SLOW_WIDTHS * gaussians.widths[surest])
    return fit, second
