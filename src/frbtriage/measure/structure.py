"""The DM at which a burst's profile is sharpest (Hessels et al. 2019), found without the burst model."""

import numpy as np

from frbtriage.core.burst import STEEPNESS
from frbtriage.measure import model
from frbtriage.measure.model import SWEEP, TAIL, VARIANCE
from frbtriage.measure.solve import Fit

_MAX_PIXELS = 256
_TRIALS = np.linspace(-1, 1, 61)
_LEAST_POWER = 30.0  # in the fluctuations that are too fast for the burst's envelope


def sharpest_sweep(fit: Fit) -> tuple[float, float] | None:
    """The sweep that most sharpens the band-summed profile and its error, if the burst has structure within it.

    Fluctuations count by their frequency squared, as in the profile's derivative, and only as far as they stand above
    the noise. The envelope of a drifting burst is left out, since stacking its components would sharpen that.
    """
    bands, image = fit.pixels.bands, fit.by_sample.model.images.sum(axis=0)
    lit = np.flatnonzero((image > 0.01 * image.max()).any(axis=0))
    margin = (lit[-1] - lit[0]) // 4 + 2
    start, stop = max(lit[0] - margin, 0), min(lit[-1] + margin, bands.n_samples)
    step = -((start - stop) // _MAX_PIXELS)
    size = (stop - start) // step
    data = fit.by_sample.pixels.data[:, start : start + size * step].reshape(len(image), size, step).sum(axis=2)
    weight = np.maximum(fit.taken, 0) / np.linalg.norm(np.maximum(fit.taken, 0))
    harmonics = (np.fft.rfft(data * weight[:, None], 2 * size) / np.sqrt(size * step))[:, 1:].T
    rate = np.pi / (size * step) * np.arange(1, size + 1)  # radians a sample

    delay = bands.delay - weight**2 @ bands.delay
    spread = np.sqrt(weight**2 @ delay**2)
    width = np.sqrt(model.parts(fit.params)[:, VARIANCE].max() + 0.3) + 0.3 * fit.params[TAIL]
    sweeps = fit.params[SWEEP] + _TRIALS * 2.5 * width / spread
    aligned = harmonics * np.exp(1j * rate[:, None] * (bands.offset + fit.params[SWEEP] * delay))

    def power(trials: np.ndarray) -> np.ndarray:
        """Shaped (harmonic, trial). Noise gives 1."""
        angle = (rate[:, None, None] * (trials - fit.params[SWEEP])[:, None] * delay).astype(np.float32)
        return np.abs(np.matmul(np.cos(angle) + 1j * np.sin(angle), aligned[..., None])[..., 0]) ** 2

    coarse = power(sweeps)
    smooth = np.convolve(coarse.max(axis=1), np.ones(size // 16 + 3) / (size // 16 + 3), "same")
    signal = np.maximum(smooth - 3, 0)
    profile = weight @ image
    duration = np.sqrt(np.cov(np.arange(len(profile)), aweights=np.maximum(profile, 0) ** 2, bias=True) * 2)
    emphasis = rate**2 * signal / (signal + 3) * (1 - np.exp(-((rate * duration / 1.8) ** 6)))
    best = int((emphasis @ coarse).argmax())
    if (coarse[:, best] - 1) @ (emphasis / rate**2) / 2 < _LEAST_POWER or best in (0, len(sweeps) - 1):
        return None
    fine = sweeps[best] + _TRIALS[::6] * (sweeps[1] - sweeps[0])
    powers = power(fine)
    curve = np.polyfit(fine - sweeps[best], emphasis @ powers, 2)
    if curve[0] >= 0:
        return None
    # The scatter of the sharpness's gradient, in which noise beats against the signal. Padding doubles each harmonic.
    scatter = np.sqrt(4 * (emphasis * rate) ** 2 @ powers[:, len(fine) // 2]) * spread
    sweep = np.clip(sweeps[best] - curve[1] / (2 * curve[0]), fine[0], fine[-1])
    return float(sweep), float(np.hypot(scatter / (2 * curve[0]), _sweep_of_slopes(fit)))


def _sweep_of_slopes(fit: Fit) -> float:
    """The sweep that the slope law gives the sharpest components, and that no sharpening can tell from a DM."""
    sigma = np.sqrt(model.parts(fit.params)[:, VARIANCE])
    sweeps = STEEPNESS * sigma * fit.prior.limited * (fit.spectra**2 @ fit.pixels.bands.sweep_per_slope)
    return float(np.average(sweeps, weights=fit.component_power.sum(axis=1) / (sigma**2 + 0.3) ** 2))
