"""Starting values for a train of components that drift down in frequency.

At too high a DM such a train stacks up into what looks like one pulse, and adding Gaussians to that one at a time may
never take it apart. A fit of too few components picks that DM by itself, and so does a search for the highest S/N.
"""

from collections.abc import Iterator

import numpy as np

from frbtriage.core.burst import STEEPNESS
from frbtriage.measure import model
from frbtriage.measure.model import ARRIVAL, CURVATURE, FLUENCE, SLOPE, SMEAR, SWEEP, TAIL, TILT, VARIANCE
from frbtriage.measure.solve import Fit

_MIN_SNR = 14.0  # a fainter burst cannot show its drift as steps
_MIN_TILT = 0.7  # widths, over the burst's rms bandwidth
_MAX_COUNT = 4
_UNLIKE = 0.6  # the cosine between two spectra
_USUAL_GAP = 4.0  # widths, from one component to the next


class _Ridge:
    """The line of a fitted burst through time and frequency, with each band's `share` of its power."""

    def __init__(self, fit: Fit) -> None:
        self._fit, bands, power = fit, fit.pixels.bands, fit.component_power
        self.share, self.sigma = power.sum(axis=0) / power.sum(), float(np.average(fit.pulses.sigma, weights=power))
        self.time = np.average(fit.pulses.centre, axis=0, weights=power + 1e-12)
        self.delay = bands.delay - self.share @ bands.delay
        self.delay_spread = float(np.sqrt(self.share @ self.delay**2)) + 1e-3

    def time_at(self, sweep: float) -> np.ndarray:
        return self.time - self._fit.pixels.bands.offset - sweep * self._fit.pixels.bands.delay

    def train(self, sweep: float, count: int) -> np.ndarray:
        """Parameters with `count` components strung along the ridge, and upright at `sweep` but for the slope law."""
        bands, params = self._fit.pixels.bands, self._fit.params
        position = bands.log_ratio / bands.log_span
        spread = 1.8 / count * np.sqrt(self.share @ (position - self.share @ position) ** 2) * 2**0.5 + 1e-3
        places = np.interp((np.arange(count) + 0.5) / count, np.cumsum(self.share) - self.share / 2, position)
        own, sigma = np.zeros((count, model.N_OWN)), 0.75 * self.sigma
        own[:, FLUENCE] = model.parts(params)[:, FLUENCE].sum() / count
        own[:, TILT], own[:, CURVATURE] = places / spread**2, -0.5 / spread**2
        own[:, ARRIVAL], own[:, VARIANCE] = np.interp(places, position, self.time_at(sweep)), sigma**2
        own[:, SLOPE] = STEEPNESS * sigma
        return model.joined(np.array([sweep, 0.5 * params[TAIL] + 0.1 * self.sigma, -4, params[SMEAR]]), own)


def at_own_dm(fit: Fit) -> Iterator[np.ndarray]:
    """A train of one more component, if the burst is tilted at the waterfall's own DM and leaves structure behind."""
    count, sweep = len(fit.model.images) + 1, fit.pixels.bands.own_sweep
    if count > _MAX_COUNT or fit.snr < _MIN_SNR:
        return
    ridge, image = _Ridge(fit), fit.model.images.sum(axis=0)
    tilt = (ridge.share * ridge.delay) @ ridge.time_at(sweep) / ridge.delay_spread
    lit = image > 0.1 * image.max()
    if tilt > _MIN_TILT * ridge.sigma and (fit.residual[lit] ** 2).sum() > lit.sum() - len(fit.params):
        yield ridge.train(sweep, count)


def unstacked(fit: Fit) -> Iterator[np.ndarray]:
    """Trains at a lower DM, if Gaussians of unlike spectra arrive together."""
    count, arrival = len(fit.model.images), model.parts(fit.params)[:, ARRIVAL]
    if count < 2 or fit.snr < _MIN_SNR or fit.pixels.bands.fix_dm:
        return
    widths = model.boxcar_widths(fit.params)
    together = np.abs(arrival[:, None] - arrival) < (widths[:, None] + widths) / 2
    if not (together & (fit.likeness < _UNLIKE)).any():
        return
    ridge = _Ridge(fit)
    for length in range(2, min(count + 1, _MAX_COUNT) + 1):
        spread = _USUAL_GAP * ridge.sigma * np.arange(length).std()
        yield ridge.train(fit.params[SWEEP] - spread / ridge.delay_spread, length)
