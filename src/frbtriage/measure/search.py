"""Finding the components, with no starting values from the user."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from frbtriage.measure import model
from frbtriage.measure.grid import Bands, Pixels, noise_levels
from frbtriage.measure.model import ARRIVAL, CURVATURE, FLUENCE, TAIL, TILT, VARIANCE
from frbtriage.measure.solve import Fit, minimise, pixels_for, settle
from frbtriage.prepare import Prepared
from frbtriage.prepare.find import brightest_box, sub_band_series

MAX_COMPONENTS = 12
_GAIN_CHI2 = 22.0  # what a further component must explain: five parameters, tried at many places
_GAIN_SHARE = 0.002  # and this share of its neighbours' power, since no bright pulse is exactly Gaussian
_FAR_GAIN_CHI2 = 38.0
_TRIAL_SNR = 3.3
_FAR_TRIAL_SNR = 4.6
_MIN_POWER = 4.5**2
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
    own = _guess(bands, lit, box.start, box.width, data, tail)
    own[ARRIVAL] -= bands.offset[lit].mean()
    return model.joined(np.array([0, tail, -4, 0]), own)


def _sample_by_sample(fit: Fit) -> Fit:
    bands = fit.pixels.bands
    return Fit(Pixels(bands, np.arange(bands.n_samples + 1)), fit.params, fit.leeway)


def _with_residual_peaks(fit: Fit) -> Iterator[np.ndarray]:
    """The parameters with a component added on the brightest things left over: anywhere, then within the burst."""
    bands, residual = fit.pixels.bands, _sample_by_sample(fit).residual.astype(np.float32)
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
            own[ARRIVAL] -= (bands.offset + fit.params[model.SWEEP] * bands.slope)[box.channels].mean()
            params = np.append(fit.params, own)
            params[TAIL] = max(0.7 * tail, 0.2 * np.sqrt(model.parts(params)[:, VARIANCE].min()))
            yield params
            series[:, max(start - 1, 0) : start + box.width + 1] = 0


def _with_split(fit: Fit) -> Iterator[np.ndarray]:
    """The parameters with the worst-fitted component cut in two, if its profile shows more than noise."""
    residual, profiles = fit.residual, fit.model.images.sum(axis=1)
    lit = np.sqrt(fit.component_power / fit.component_power.sum(axis=1, keepdims=True))
    where = profiles > 0.05 * profiles.max(axis=1, keepdims=True)
    # Blended components show in the profile, or in how it differs between the top and the bottom of their band.
    side = np.where(np.cumsum(lit**2, axis=1) > 0.5, lit, -lit)
    power = (((lit @ residual) ** 2 + (side @ residual) ** 2 - 2) * where).sum(axis=1)
    excess = (power + 5) / np.sqrt(4 * where.sum(axis=1) + 1)
    worst = int(excess.argmax())
    if not excess[worst] > 1.2:
        return
    tail, sweep = fit.params[TAIL], fit.params[model.SWEEP]
    bands, weight = fit.pixels.bands, lit[worst] ** 2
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
    slope, position = bands.slope - weight @ bands.slope, bands.log_ratio / bands.log_span
    centre, tilted = weight @ position, sweep * np.sqrt(weight @ slope**2)
    if tilted > 0.5 * sigma and len(profiles) == 1:  # and a drifting pair for a wrong DM
        middle, spread = sweep * (weight @ bands.slope), np.sqrt(weight @ (position - centre) ** 2) + 1e-3
        params = split(middle - tilted, middle + tilted, 0.5, 0.8 * sigma, 0.5 * tail + 0.1 * sigma)
        params[model.SWEEP], own = 0, model.parts(params)
        own[:, CURVATURE] = -0.5 / spread**2
        own[:, TILT] = (centre + np.array([0.8, -0.8]) * spread) / spread**2
        yield params


def _needed_gain(fit: Fit, arrival: float) -> float:
    """What a component at `arrival` must explain, beside those of `fit`."""
    own, on = model.parts(fit.params), fit.pixels.bands.on
    close = np.abs(own[:, ARRIVAL] - arrival) < 3 * np.sqrt(own[:, VARIANCE]) + 4 * fit.params[TAIL] + 2
    neighbours = fit.component_power.sum(axis=1) @ np.where(close, 1, 0.05)
    within = close.any() or on.start - 8 < arrival + fit.pixels.bands.offset.mean() < on.stop + 8
    return (_GAIN_CHI2 if within else _FAR_GAIN_CHI2) + _GAIN_SHARE * neighbours


def _gain(richer: Fit, poorer: np.ndarray) -> float:
    """How much better `richer` describes the data than the parameters `poorer`, with the same leeway."""
    pixels = pixels_for(richer.pixels.bands, np.append(richer.params, model.parts(poorer)))
    first, second = Fit(pixels, richer.params), Fit(pixels, poorer)
    leeway = np.maximum(first.leeway, second.leeway)
    chi2 = [fit.shape_chi2 + float(((fit.found - fit.expected) ** 2 / (1 + leeway)).sum()) for fit in (first, second)]
    return chi2[1] - chi2[0]


def _likeness(fit: Fit) -> np.ndarray:
    """The cosine between each two components' spectra."""
    spectra = np.sqrt(fit.component_power / fit.component_power.sum(axis=1, keepdims=True))
    return spectra @ spectra.T


def _is_interference(fit: Fit) -> np.ndarray:
    """Which components are far narrower than the burst, faint and in another band, or as slow as a baseline."""
    power, variance = fit.component_power, model.parts(fit.params)[:, VARIANCE]
    total = power.sum(axis=1)
    n_bands = total**2 / (power**2).sum(axis=1)
    breadth = total**2 / (power**2 / fit.pixels.bands.breadth).sum(axis=1)
    main = int((total * breadth**0.7).argmax())
    cut_off = power[:, [0, -1]].max(axis=1) > 0.2 * total  # most of its spectrum may lie outside the band
    narrow = (breadth < 0.3 * breadth[main]) & (((breadth < 0.035) & ~cut_off) | (n_bands < 1.5))
    narrow |= (breadth < 0.25 * breadth[main]) & ((breadth < 0.06) | (n_bands < 2.4)) & ~cut_off
    stray = (total < 6.5**2) & ((_likeness(fit) - np.eye(len(total))).max(axis=1) < 0.35)
    slow = (variance > 50 * (variance[main] + 0.5)) & (total < 10**2 + 1e-3 * total[main])
    return (narrow | stray | slow) & (np.arange(len(total)) != main)


def _grown(fit: Fit) -> Fit | None:
    """The fit with one more component, if the data call for one."""
    bands = fit.pixels.bands
    for params in chain(_with_residual_peaks(fit), _with_split(fit)):
        pixels, needed = pixels_for(bands, params), _needed_gain(fit, model.parts(params)[-1, ARRIVAL])
        before = Fit(pixels, fit.params)
        start = Fit(pixels, params)
        trial = minimise(start, tolerance=0.05 * needed, goal=before.cost - 0.7 * needed)
        if trial.chi2 > before.chi2 - 0.6 * needed:
            continue
        trial = settle(bands, trial.params)
        if _gain(trial, fit.params) > _needed_gain(fit, model.parts(trial.params)[-1, ARRIVAL]):
            return trial
    return None


def _grown_fully(fit: Fit) -> Fit:
    while len(model.parts(fit.params)) < MAX_COMPONENTS and (grown := _grown(fit)) is not None:
        fit = grown
    return fit


def _merged(params: np.ndarray, pair: tuple[int, int], weight: np.ndarray) -> np.ndarray:
    own = model.parts(params)
    two, weight = own[list(pair)], weight[list(pair)] / weight[list(pair)].sum()
    one = weight @ two
    one[FLUENCE] = two[:, FLUENCE].sum()
    one[VARIANCE] += weight @ (two[:, ARRIVAL] - one[ARRIVAL]) ** 2
    return model.joined(params, np.vstack([np.delete(own, pair, axis=0), one]))


def _dips(fit: Fit) -> np.ndarray:
    """For each two components, whether the profile falls between them."""
    images = _sample_by_sample(fit).model.images
    profile, peaks = images.sum(axis=(0, 1)), images.sum(axis=1).argmax(axis=1)
    between = [[profile[min(a, b) : max(a, b) + 1] for a in peaks] for b in peaks]
    return np.array([[run.min() < 0.85 * min(run[0], run[-1]) for run in row] for row in between])


def _closest_pair(fit: Fit, saturated: bool) -> tuple[tuple[int, int], float]:
    """The two components that are hardest to tell apart, and their distance in time and spectrum."""
    own = model.parts(fit.params)
    sigma = np.sqrt(own[:, VARIANCE] + fit.params[model.SMEAR] + 0.3)
    distance = np.abs(own[:, ARRIVAL, None] - own[:, ARRIVAL]) / (sigma[:, None] + sigma)
    if saturated:  # a flat top looks like a row of components
        distance *= np.where(_dips(fit), 1, 0.45)
    distance += np.clip(0.75 - _likeness(fit), 0, 0.5)
    np.fill_diagonal(distance, np.inf)
    first, second = divmod(int(distance.argmin()), len(own))
    return (first, second), float(distance.min())


def _pruned(fit: Fit, saturated: bool) -> Fit | None:
    """The fit with one component fewer, if one is blended with another or no longer needed."""
    bands, own, power = fit.pixels.bands, model.parts(fit.params), fit.component_power.sum(axis=1)
    if len(own) == 1:
        return None
    if (interference := _is_interference(fit)).any():
        images = _sample_by_sample(fit).model.images
        spoilt = images[interference].sum(axis=0) > np.maximum(images[~interference].sum(axis=0), 1)
        return settle(bands.masked(~spoilt), model.joined(fit.params, own[~interference]))
    pair, distance = _closest_pair(fit, saturated)
    if distance < _APART:
        return settle(bands, _merged(fit.params, pair, power))
    faintest, trials = int(power.argmin()), []
    if power[faintest] < 4 * _GAIN_CHI2 and (len(own) > 2 or power[faintest] < _MIN_POWER):
        trials.append((faintest, model.joined(fit.params, np.delete(own, faintest, axis=0))))
    if distance < 1.3 and len(own) > 2:
        trials.append((pair[0], _merged(fit.params, pair, power)))
    for lost, params in trials:
        poorer = settle(bands, params)
        if power[lost] < _MIN_POWER or _gain(fit, poorer.params) < _needed_gain(poorer, own[lost, ARRIVAL]):
            return poorer
    return None


def find_components(bands: Bands, prepared: Prepared, *, saturated: bool) -> tuple[Fit, int]:
    """The fit with every component that can be told apart, and how many more were blended with those.

    Components are added while they explain enough. Those that only mend the shape of another are then merged into it.
    """
    levels = noise_levels(bands, bands.sums)
    fit = _grown_fully(settle(bands.reweighted(levels), _first_guess(bands, prepared)))
    # A tail or a faint component passes for noise until it is fitted.
    refined = noise_levels(bands, _sample_by_sample(fit).residual * np.sqrt(bands.power * levels[:, None]))
    if np.average(np.abs(np.log(refined / levels)), weights=fit.component_power.sum(axis=0)) > 0.1:
        fit = _grown_fully(settle(bands.reweighted(refined), fit.params))
    n_found = np.count_nonzero(~_is_interference(fit))
    while (pruned := _pruned(fit, saturated)) is not None:
        fit = pruned
    return fit, max(int(n_found) - len(model.parts(fit.params)), 0)
