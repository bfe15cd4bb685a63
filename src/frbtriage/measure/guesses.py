"""Starting values: for the first component, and for each further one that is worth a try."""

from collections.abc import Iterator

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands
from frbtriage.measure.model import ARRIVAL, FLUENCE, TAIL, VARIANCE
from frbtriage.measure.solve import Fit
from frbtriage.prepare.find import brightest_box, sub_band_series

_TRIAL_SNR = 3.8
_FAR_TRIAL_SNR = 4.6


def _guess(bands: Bands, lit: slice, start: int, width: int, residual: np.ndarray, tail: float) -> np.ndarray:
    """A component like the emission in a box of `residual`, which has unit noise."""
    fluence = residual[:, start : start + width].sum(axis=1)
    noise = np.sqrt(bands.power[:, start : start + width].mean(axis=1))
    position = bands.log_ratio[lit] / bands.log_span
    weight = np.maximum(fluence[lit], 1e-9) * np.maximum(noise[lit], 1e-9)
    weight /= weight.sum()
    centre = weight @ position
    spread = max(weight @ (position - centre) ** 2, 1e-4)
    curvature = -0.3 / spread if spread < 0.04 else -2.0
    mean = max(fluence[lit] @ noise[lit] / max(noise[lit] @ noise[lit], 1e-9), 1e-3)
    sigma = max(0.3 * width - 0.3 * tail, 0.15 * width)
    arrival = start + width / 2 - min(0.6 * tail, width / 3)
    return np.array([1.3 * mean * len(weight) / len(noise), -2 * curvature * centre, curvature, arrival, sigma**2, 0])


def first_guess(bands: Bands) -> np.ndarray:
    box = bands.prepared.box
    low = max(int(np.searchsorted(bands.edges, box.channels.start, "right")) - 1, 0)
    lit = slice(low, max(int(np.searchsorted(bands.edges, box.channels.stop)), low + 1))
    data = bands.sums / np.sqrt(np.maximum(bands.power, 1e-30))
    tail = 0.15 * box.width
    own = _guess(bands, lit, box.start, box.width, data, tail)
    own[ARRIVAL] -= bands.offset[lit].mean()
    smear = min(bands.smear or 0, box.width**2 / 12)
    own[VARIANCE] = max(own[VARIANCE] - smear, 0.3 * own[VARIANCE])
    return model.joined(np.array([bands.own_sweep * bands.fix_dm, tail, -4, smear]), own)


def with_residual_peaks(fit: Fit) -> Iterator[np.ndarray]:
    """The parameters with a component added on the brightest things left over: anywhere, then within the burst."""
    bands, residual = fit.pixels.bands, fit.by_sample.residual.astype(np.float32)
    # The brightest of a band's samples may be interference; a burst is the sum of many bands.
    series = sub_band_series(np.clip(residual, -5 - 0.02 * fit.snr, 5 + 0.02 * fit.snr), np.ones(len(residual)))
    margin = 4 + bands.noise_length
    near = slice(max(bands.on.start - margin, 0), bands.on.stop + 2 * margin)
    for stretch, least_snr, tries in ((slice(0, None), _FAR_TRIAL_SNR, 3), (near, _TRIAL_SNR, 1)):
        for _ in range(tries):
            box = brightest_box(series[:, stretch], len(residual))
            if box.snr < least_snr:
                break
            start, tail = stretch.start + box.start, fit.params[TAIL]
            own = _guess(bands, box.channels, start, box.width, residual, tail)
            own[ARRIVAL] -= (bands.offset + fit.params[model.SWEEP] * bands.delay)[box.channels].mean()
            params = np.append(fit.params, own)
            params[TAIL] = max(0.7 * tail, 0.2 * np.sqrt(model.parts(params)[:, VARIANCE].min()))
            yield params
            series[:, max(start - 1, 0) : start + box.width + 1] = 0


def with_split(fit: Fit, *, always: bool = False) -> Iterator[np.ndarray]:
    """The parameters with the worst-fitted component cut in two, if its profile shows more than noise."""
    residual, profiles = fit.residual, fit.model.images.sum(axis=1)
    lit = fit.spectra
    where = profiles > 0.05 * profiles.max(axis=1, keepdims=True)
    # Blended components show in the profile, or in how it differs between the top and the bottom of their band.
    side = np.where(np.cumsum(lit**2, axis=1) > 0.5, lit, -lit)
    power = (((lit @ residual) ** 2 + (side @ residual) ** 2 - 2) * where).sum(axis=1)
    excess = (power + 5) / np.sqrt(4 * where.sum(axis=1) + 1)
    worst = int(np.nan_to_num(excess).argmax())
    if not (always or excess[worst] > 1.2):
        return
    tail = fit.params[TAIL]
    sigma = np.sqrt(model.parts(fit.params)[worst, VARIANCE] + 0.1)

    def split(early: float, late: float, share: float, width: float, new_tail: float) -> np.ndarray:
        params = np.append(fit.params, model.parts(fit.params)[worst])
        two, own = [worst, -1], model.parts(params)
        own[two, ARRIVAL] += early, late
        own[two, FLUENCE] *= 1 - share, share
        own[two, VARIANCE], params[TAIL] = width**2, new_tail
        return params

    yield split(0.2 * tail - 0.8 * sigma, 0.2 * tail + 0.8 * sigma, 0.5, 0.55 * sigma, 0.7 * tail + 0.1 * sigma)
    if tail > 0.7 * sigma:  # a second component may pass for a tail
        yield split(0.3 * tail, 1.7 * tail + sigma, 0.35, sigma + 0.1 * tail, 0.25 * tail)
