"""Signs of oddness in the image: what the fit leaves over, and what needs no fit."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from frbtriage.core.flags import Flag
from frbtriage.measure import Measurement
from frbtriage.prepare import Prepared
from frbtriage.prepare.resample import cut_window, halved, regroup_channels
from frbtriage.triage.anomaly.asymmetry import asymmetry_signs
from frbtriage.triage.anomaly.baseline import baseline_signs

_N_BANDS = 16
_GAP_CELLS = 24
_LIT_SNR = 3.5  # of one cell
_MAX_PIXELS = 256
_SHAPE_SNR = 15.0  # below this, noise and RFI can give a pulse any outline


def _surroundings(prepared: Prepared, image: np.ndarray) -> np.ndarray:
    """`image` over the burst and as long again on either side, in few enough pixels."""
    margin = max(prepared.on.stop - prepared.on.start, 12)
    start, stop = max(prepared.on.start - margin, 0), min(prepared.on.stop + margin, image.shape[1])
    scale = -((start - stop) // _MAX_PIXELS)
    return cut_window(image, start, (stop - start) // scale, scale)


def _excess(cells: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's power beyond that of the noise, and the margin for chance. Most cells are taken to be noise."""
    squares = np.square(cells)
    ordered = np.sort(squares[squares > 0])
    level = max(float(ordered[len(ordered) // 2]) / 0.455, 1) if len(ordered) >= 30 else 1.3
    return squares.sum(axis=1) - level * np.count_nonzero(squares, axis=1), 4.5 * level * len(ordered) ** 0.5


def _leftovers(residual: np.ndarray, spectrum: np.ndarray) -> tuple[float, float]:
    """The power left in the image and in the profile, each at its best time scale."""
    image_power = profile_power = 0.0
    while residual.shape[1] >= 3:
        power, margin = _excess(residual)
        power.sort()
        power[-2:] = power[-3]  # interference fills one band or two, so those count only as much as the third
        image_power = max(image_power, power.sum() - margin - 0.05 * residual.size)
        profile = spectrum @ residual
        power, margin = _excess(profile[None])
        profile_power = max(profile_power, power[0] - margin - 0.1 * len(profile))
        residual = halved(residual)
    return image_power, profile_power


@cache
def _abrupt_shapes(n_pixels: int) -> tuple[np.ndarray, np.ndarray]:
    """Flat and rising pulses against the time before their end, and the power of each if it ends at each pixel."""
    before = np.arange(n_pixels)
    lengths = 1.13 ** np.arange(15, np.log(max(0.7 * n_pixels, 7)) / np.log(1.13))[:, None]
    shapes = np.vstack([before < lengths, np.exp(-np.minimum(2 * before / lengths[::2], 20))], dtype=np.float32)
    return shapes, np.maximum(np.cumsum(shapes**2, axis=1) - np.cumsum(shapes, axis=1) ** 2 / n_pixels, 1)


def _abrupt_end(profile: np.ndarray, fitted: np.ndarray) -> float:
    """How much better than the fit a pulse does that is flat or rising and then stops dead, as a share of its power.

    Propagation only ever stretches the end of a pulse. The fit can imitate such an end with several components.
    """
    profile, fitted = profile - profile.mean(), fitted - fitted.mean()
    shapes, norms = _abrupt_shapes(len(profile))
    ending_at = sliding_window_view(np.concatenate([profile[::-1], np.zeros_like(profile[1:])]), len(profile))[::-1]
    best = (np.maximum(shapes @ ending_at.T.copy(), 0) ** 2 / norms)[:, 8:].max(initial=0)
    by_fit = (profile @ fitted) ** 2 / (fitted @ fitted + 1e-12)
    whole = max(by_fit, profile @ profile - 1.3 * len(profile) - 4 * len(profile) ** 0.5, 50)
    return float(max((best - 6) / whole - 0.9, 0))


def _smoothed(values: np.ndarray, weight: np.ndarray, length: int) -> np.ndarray:
    window = np.hanning(length + 2)[1:-1]
    return np.convolve(values * weight, window, "same") / (np.convolve(weight, window, "same") + 1e-9)


def _dark_share(cells: np.ndarray, weight: np.ndarray, lit_snr: np.ndarray | float) -> float:
    level = np.maximum(cells - lit_snr, 0) / np.maximum(weight, 0.5)
    sides = np.minimum.outer(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])[:-1, 1:]
    # Entry (i, j) is for the cells after i, up to j.
    found, power = (total[None, :-1] - total[:-1, None] for total in (np.cumsum(cells * weight), np.cumsum(weight**2)))
    power = np.maximum(power, 1e-6)
    darkness = np.clip(1.25 - 5 * (found + np.sqrt(power)) / power / (sides + 1e-6), 0, 1)
    return float((darkness * power / len(cells) * np.minimum(4 * sides / (level.max() + 1e-6), 1)).max())


def _spectral_gap(prepared: Prepared, model: np.ndarray) -> float:
    """The share of the band that lies dark between two lit parts. Scintles and fringes leave only narrow gaps."""
    profile = model.sum(axis=0)
    profile -= profile.mean()
    profile /= np.linalg.norm(profile) + 1e-12
    bands, weight = regroup_channels(prepared.data, prepared.weight, min(_GAP_CELLS, len(model)))
    cells = bands @ profile
    if (share := _dark_share(cells, weight, _LIT_SNR)) < 1 / _GAP_CELLS:
        return share
    # Interference that only crosses the burst is as bright at other times.
    rest = np.fft.rfft(bands - cells[:, None] * profile)
    elsewhere = np.abs(np.fft.irfft(rest * np.fft.rfft(profile).conj(), len(profile))).max(axis=1)
    return _dark_share(cells, weight, np.maximum(1.5 * elsewhere, _LIT_SNR))


def residual_signs(prepared: Prepared, measurement: Measurement) -> dict[str, float]:
    """Shares of the burst's power, so that brightness alone does not raise them."""
    model = measurement.model(prepared)
    counts = np.maximum(np.count_nonzero(prepared.valid, axis=1), 1)
    centred = (model - (model.sum(axis=1) / counts)[:, None].astype(np.float32)) * prepared.valid
    power = np.vecdot(centred, centred).astype(float) + 1e-12
    found = np.vecdot(prepared.data, centred)
    # Every channel may scintillate on its own, and has a baseline of its own.
    gain = (found + 1) / (power + 1)
    residual = prepared.data - gain[:, None].astype(np.float32) * model
    residual -= (residual.sum(axis=1) / counts)[:, None].astype(np.float32) * prepared.valid

    lit = np.flatnonzero(power > 1e-3 * power.max())
    margin = max((lit[-1] - lit[0]) // 4, 3)
    rows = slice(max(lit[0] - margin, 0), lit[-1] + margin + 1)
    n_bands = min(_N_BANDS, len(power[rows]))
    in_channels = np.sqrt(power, dtype=np.float32)
    weight, amplitude = prepared.weight[rows], in_channels[rows]
    cells, _ = regroup_channels(_surroundings(prepared, residual[rows]), weight, n_bands)
    spectrum = regroup_channels(amplitude[:, None], weight, n_bands)[0][:, 0]
    saturated = Flag.SATURATED in measurement.flags
    total = (measurement.snr**2 + 100) * (4 if saturated else 1)
    image, profile = _leftovers(cells, spectrum / (np.linalg.norm(spectrum) + 1e-12))

    # Scintles and fringes average out over a fifth of the band; a second hump in the spectrum does not.
    live, length = (prepared.weight > 0).astype(float), max(len(power) // 3, 3)
    broad = _smoothed((found - power) / np.sqrt(power), live, length)
    humps = (live @ broad**2 - 10) / measurement.snr**2
    signs = {
        "residual": image / total,
        "profile_residual": profile / total,
        "spectral_gap": _spectral_gap(prepared, model),
        "humps": max(humps, 0),
    }
    if measurement.snr < _SHAPE_SNR:
        return signs
    if not saturated:
        amplitude = amplitude / np.linalg.norm(amplitude)
        profiles = np.array([amplitude @ prepared.data[rows], amplitude @ model[rows]])
        signs["abrupt_end"] = _abrupt_end(*_surroundings(prepared, profiles))
    signs |= asymmetry_signs(prepared, model, in_channels)
    return signs | baseline_signs(prepared, measurement, residual, in_channels)


def profile_signs(prepared: Prepared) -> dict[str, float]:
    """What the band-summed profile shows without any fit."""
    box, on = prepared.box, prepared.on
    weight = prepared.weight[box.channels]
    series = weight @ prepared.data[box.channels] / (np.linalg.norm(weight) + 1e-12)
    profile = _surroundings(prepared, series[None].astype(np.float32))[0]
    power = np.abs(np.fft.rfft(profile, 4 * len(profile))) ** 2 / len(profile)
    # A single pulse's power only falls with frequency, and a pair's comes back at once. A train's lies low for long.
    total = np.cumsum(power)
    index = np.arange(len(power))
    between = (total[(0.8 * index).astype(int)] - total[(0.2 * index).astype(int)]) / np.maximum(0.6 * index, 1)
    contrast = (power - 8) / (between + 2 + 0.003 * power[0])
    unit_s = max(prepared.dt_s, 1e-3)
    return {
        "periodicity": float(max(contrast[12:].max(initial=0), 0)),
        "duration": float(np.log((on.stop - on.start) * prepared.dt_s / unit_s)),
    }
