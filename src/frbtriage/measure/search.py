"""Finding the components, with no starting values from the user."""

from collections.abc import Iterator

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands, Pixels
from frbtriage.measure.model import ARRIVAL, CURVATURE, FLUENCE, TAIL, TILT, VARIANCE
from frbtriage.measure.solve import Fit, minimise, pixels_for, settle
from frbtriage.prepare import Prepared
from frbtriage.prepare.find import brightest_box, sub_band_series

MAX_COMPONENTS = 12
_GAIN_CHI2 = 26.0  # what a further component must explain: five parameters, tried at many places
_GAIN_SHARE = 0.002  # and this share of the burst's power, since no bright pulse is exactly Gaussian
_FAR_GAIN_CHI2 = 42.0
_TRIAL_SNR = 3.6
_APART = 0.66  # the least gap between two components, over the sum of their sigmas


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
    return np.array([1.3 * mean * len(weight) / len(noise), -2 * curvature * centre, curvature, arrival, sigma**2])


def _first_guess(bands: Bands, prepared: Prepared) -> np.ndarray:
    box = prepared.box
    low = max(int(np.searchsorted(bands.edges, box.channels.start, "right")) - 1, 0)
    lit = slice(low, max(int(np.searchsorted(bands.edges, box.channels.stop)), low + 1))
    data = bands.sums / np.sqrt(np.maximum(bands.power, 1e-30))
    tail = 0.15 * box.width
    own = _guess(bands, lit, box.start - bands.first, box.width, data, tail)
    own[ARRIVAL] -= bands.offset[lit].mean()
    return model.joined(np.array([0, tail, -4, 0]), own)


def _residual_guesses(fit: Fit, samples: Pixels) -> Iterator[np.ndarray]:
    """Components for the brightest things that the fit leaves over."""
    bands = samples.bands
    residual = Fit(samples, fit.params, fit.leeway).residual.astype(np.float32)
    # The brightest of a band's samples may be interference; a burst is the sum of many bands.
    series = sub_band_series(np.clip(residual, -5 - 0.02 * fit.snr, 5 + 0.02 * fit.snr), np.ones(len(residual)))
    for _ in range(3):
        box = brightest_box(series, len(residual))
        beside = box.start < bands.on.stop + 2 and box.start + box.width > bands.on.start - 2
        if box.snr < _TRIAL_SNR:
            return
        if beside or box.snr > 5:
            own = _guess(bands, box.channels, box.start, box.width, residual, fit.params[TAIL])
            own[ARRIVAL] -= (bands.offset + fit.params[model.SWEEP] * bands.slope)[box.channels].mean()
            yield own
        if box.snr < 6:
            return
        series[:, max(box.start - 1, 0) : box.start + box.width + 1] = 0


def _split(fit: Fit) -> np.ndarray | None:
    """The parameters with the worst-fitted component cut in two, if its profile shows more than noise."""
    residual, images = fit.residual, fit.model.images
    lit = np.sqrt(fit.component_power) * np.maximum(fit.taken / fit.expected, 0)
    lit /= np.maximum(np.linalg.norm(lit, axis=1, keepdims=True), 1e-12)
    where = images.sum(axis=1)
    where = where > 0.08 * where.max(axis=1, keepdims=True)
    # Blended components show in the profile, or in how it differs between the top and the bottom of their band.
    side = np.where(np.cumsum(lit**2, axis=1) > 0.5, lit, -lit)
    power = (((lit @ residual) ** 2 + (side @ residual) ** 2 - 2) * where).sum(axis=1)
    excess = (power + 5) / np.sqrt(4 * where.sum(axis=1) + 1)
    worst = int(excess.argmax())
    if excess[worst] < 1.5:
        return None
    params = fit.params.copy()
    own = model.parts(params)
    sigma = np.sqrt(own[worst, VARIANCE] + 0.25 * params[TAIL] ** 2 + 0.1)
    own[worst, ARRIVAL] += 0.3 * params[TAIL] - 0.8 * sigma
    own[worst, FLUENCE] /= 2
    own[worst, VARIANCE] = 0.3 * sigma**2
    params[TAIL] *= 0.6
    later = own[worst].copy()
    later[ARRIVAL] += 1.6 * sigma
    return np.append(params, later)


def _trials(fit: Fit, samples: Pixels) -> Iterator[np.ndarray]:
    for own in _residual_guesses(fit, samples):
        params = np.append(fit.params, own)
        params[TAIL] = max(params[TAIL], 0.2 * np.sqrt(model.parts(params)[:, VARIANCE].min()))
        yield params
    if (params := _split(fit)) is not None:
        yield params


def _needed_gain(fit: Fit) -> float:
    return _GAIN_CHI2 + _GAIN_SHARE * fit.snr**2


def _gain(richer: Fit, poorer: np.ndarray) -> float:
    """How much better `richer` describes the data than the parameters `poorer`, with the same leeway."""
    pixels = pixels_for(richer.pixels.bands, np.append(richer.params, model.parts(poorer)))
    first, second = Fit(pixels, richer.params), Fit(pixels, poorer)
    leeway = np.maximum(first.leeway, second.leeway)
    chi2 = [fit.shape_chi2 + float(((fit.found - fit.expected) ** 2 / (1 + leeway)).sum()) for fit in (first, second)]
    return chi2[1] - chi2[0]


def _is_interference(fit: Fit) -> np.ndarray:
    """Which components lie in a band or two although the burst does not, or are as long as the baseline's drifts."""
    power = fit.component_power
    n_bands = power.sum(axis=1) ** 2 / np.maximum((power**2).sum(axis=1), 1e-30)
    variance = model.parts(fit.params)[:, VARIANCE]
    snr = np.sqrt(power.sum(axis=1))
    main = int((snr * n_bands**0.25).argmax())
    narrow = n_bands < min(2.6, 0.3 * n_bands[main])
    slow = (variance > 50 * (variance[main] + 0.5)) & (snr < 12 + 0.03 * snr[main])
    return narrow | slow


def _grown(fit: Fit, samples: Pixels) -> Fit | None:
    """The fit with one more component, if the data call for one."""
    bands, needed = samples.bands, _needed_gain(fit)
    for params in _trials(fit, samples):
        pixels = pixels_for(bands, params)
        before = Fit(pixels, fit.params)
        start = Fit(pixels, params)
        trial = minimise(start, tolerance=0.05 * needed, goal=before.cost - 0.7 * needed)
        if trial.chi2 > before.chi2 - 0.6 * needed:
            continue
        trial = settle(bands, trial.params)
        arrival = model.parts(trial.params)[-1, ARRIVAL] + bands.offset.mean()
        far = not bands.on.start - 8 < arrival < bands.on.stop + 8
        if _gain(trial, fit.params) > needed + far * (_FAR_GAIN_CHI2 - _GAIN_CHI2):
            return trial
    return None


def _merged(params: np.ndarray, pair: tuple[int, int], weight: np.ndarray) -> np.ndarray:
    own = model.parts(params)
    two, weight = own[list(pair)], weight[list(pair)] / weight[list(pair)].sum()
    one = weight @ two
    one[FLUENCE] = two[:, FLUENCE].sum()
    one[VARIANCE] += weight @ (two[:, ARRIVAL] - one[ARRIVAL]) ** 2
    return model.joined(params, np.vstack([np.delete(own, pair, axis=0), one]))


def _closest_pair(fit: Fit) -> tuple[tuple[int, int], float]:
    """The two components that are hardest to tell apart, and their distance in time and spectrum."""
    own, power = model.parts(fit.params), fit.component_power
    sigma = np.sqrt(own[:, VARIANCE] + fit.params[model.SMEAR] + 0.3)
    spectra = np.sqrt(power / np.maximum(power.sum(axis=1, keepdims=True), 1e-30))
    unlike = np.clip(0.75 - spectra @ spectra.T, 0, 0.5)
    distance = np.abs(own[:, ARRIVAL, None] - own[:, ARRIVAL]) / (sigma[:, None] + sigma) + unlike
    np.fill_diagonal(distance, np.inf)
    first, second = divmod(int(distance.argmin()), len(own))
    return (first, second), float(distance.min())


def _pruned(fit: Fit) -> Fit | None:
    """The fit with one component fewer, if one is blended with another or no longer needed."""
    bands, own, power = fit.pixels.bands, model.parts(fit.params), fit.component_power.sum(axis=1)
    if len(own) == 1:
        return None
    if (interference := _is_interference(fit)).any():
        return settle(bands, model.joined(fit.params, own[~interference]))
    pair, distance = _closest_pair(fit)
    if distance < _APART:
        return settle(bands, _merged(fit.params, pair, power + 1e-9))
    needed, trials = _needed_gain(fit), []
    if power.min() < 4 * needed and (len(own) > 2 or power.min() < needed):
        trials.append(model.joined(fit.params, np.delete(own, power.argmin(), axis=0)))
    if distance < 1.3 and len(own) > 2:
        trials.append(_merged(fit.params, pair, power + 1e-9))
    for params in trials:
        poorer = settle(bands, params)
        if _gain(fit, poorer.params) < needed:
            return poorer
    return None


def find_components(bands: Bands, prepared: Prepared) -> tuple[Fit, Fit]:
    """The fit with every component that can be told apart, and the richest one tried on the way.

    Components are added while they explain enough. Those that only mend the shape of another are then merged into it.
    """
    samples = Pixels(bands, np.arange(bands.n_samples + 1))
    fit = settle(bands, _first_guess(bands, prepared))
    while len(model.parts(fit.params)) < MAX_COMPONENTS and (grown := _grown(fit, samples)) is not None:
        fit = grown
    richest = fit
    while (pruned := _pruned(fit)) is not None:
        fit = pruned
    return fit, richest
