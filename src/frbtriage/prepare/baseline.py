"""The baseline under a burst: wander, steps and stripes of dedispersed RFI, and the dip that follows a bright pulse."""

import numpy as np

from frbtriage.core.noise import median
from frbtriage.prepare.find import Box

_MAX_BLOCKS = 96
_N_SMOOTHINGS = 12
_SUB_BANDS = (64, 16, 4, 1)
_EVIDENCE = 3.5  # the gain in log likelihood at which one series is taken to wander
_DIP_SNR = 15.0  # behind a fainter burst, a dip is lost in the noise
_DIP_CHI2 = 30.0
_DIP_WIDTHS = np.geomspace(0.5, 300, 96)  # the time constants that are tried, in widths of the burst


def wander(data: np.ndarray, weight: np.ndarray, off: np.ndarray, width: int) -> np.ndarray | None:
    """The baseline of data with unit noise and zero mean in the `off` samples, or None if it is flat.

    Each channel, and then each of ever wider sub-bands, is taken for a random walk in white noise. The likeliest pace
    of the walk sets how closely the baseline follows the data, though never more closely than a burst of `width`
    samples. Only `off` samples count: under the burst the baseline is a straight line, so it takes no fluence.
    """
    n_samples = len(off)
    edges = np.arange(0, n_samples, max(-(-n_samples // _MAX_BLOCKS), width // 3))
    counts = np.add.reduceat(off.astype(float), edges)
    held = counts > 0
    if np.count_nonzero(held) < 6 or not weight.any():
        return None
    sample, root = np.arange(n_samples), np.sqrt(counts[held])
    times = np.add.reduceat(sample * off, edges)[held] / counts[held]

    # In these modes, which leave out the mean, both the walk and the noise are uncorrelated.
    centring = np.eye(len(root)) - np.outer(root, root) / counts.sum()
    walk = -0.5 * np.abs(times[:, None] - times) * root
    power, modes = np.linalg.eigh(centring @ (root[:, None] * walk) @ centring)
    power, modes = power[1:], modes[:, 1:]
    rest = np.add.reduceat(data * off, edges, axis=1)[:, held] / root @ modes
    paces = np.geomspace(max(width / 2, 2), max(n_samples, width), _N_SMOOTHINGS) ** -2.0

    smooth, live = np.zeros_like(rest), weight > 0
    for n_bands in (len(data), *(n for n in _SUB_BANDS if 2 * n <= len(data))):
        if n_bands == len(data):
            smooth[live] = part = _walks(rest[live], power, paces)
            rest[live] -= part
            continue
        shares = (np.arange(len(data)) * n_bands // len(data) == np.arange(n_bands)[:, None]) * weight
        shares = shares[shares.any(axis=1)]
        shares /= np.linalg.norm(shares, axis=1, keepdims=True)
        part = shares.T @ _walks(shares @ rest, power, paces)
        smooth, rest = smooth + part, rest - part
    if not smooth.any():
        return None
    levels = (smooth @ modes.T / root).astype(np.float32)
    place = np.interp(sample, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    share = (place - before).astype(np.float32)
    return levels[:, before] * (1 - share) + levels[:, before + 1] * share


def _walks(rows: np.ndarray, power: np.ndarray, paces: np.ndarray) -> np.ndarray:
    """The part of each row that is a walk, by a Wiener filter. `power` is that of a walk of unit pace, ascending."""
    white = max(float(median((rows[:, : len(power) // 2 + 1] ** 2).ravel())) / 0.455, 1)
    signal = paces[:, None] * power
    passed = signal / (1 + signal)
    evidence = 0.5 * (rows**2 / white @ passed.T - np.log1p(signal).sum(axis=1))
    clear = evidence.max(axis=1) > _EVIDENCE + np.log(len(rows))
    return rows * passed[evidence.argmax(axis=1)] * clear[:, None]


def dip(data: np.ndarray, weight: np.ndarray, present: np.ndarray, box: Box, on: slice) -> np.ndarray | None:
    """The dip that a receiver's high-pass filter leaves behind a bright burst, or None if there is none.

    Such a filter takes off a running mean of the signal. So the dip deepens as the fluence arrives and then recovers
    exponentially, and one time constant sets both its depth and its length.
    """
    first = max(min(on.start, box.start - box.width // 2), 0)
    last = max(on.stop, box.samples.stop) + box.width // 2 + 1  # the dip hides the burst's end
    if box.snr < _DIP_SNR or np.count_nonzero(present[:first]) < 6 or np.count_nonzero(present[last:]) < 6:
        return None
    before = slice(max(first - max(8 * box.width, 48), 0), first)
    data = (data - (data[:, before].sum(axis=1) / max(present[before].sum(), 1))[:, None]) * (weight > 0)[:, None]
    spectrum = data[:, box.samples].sum(axis=1)
    size = float(np.linalg.norm(spectrum))
    profile = spectrum @ data / max(size, 1e-9) * present

    constants = np.maximum(_DIP_WIDTHS * box.width, 2)[:, None]
    arrived = np.zeros(len(profile))
    arrived[first + 1 : last + 1] = np.cumsum(profile[first:last])
    arrived[last:] = arrived[last]
    shapes = -arrived / constants * np.exp(-np.maximum(np.arange(len(profile)) - last, 0) / constants)

    judged = present.copy()
    judged[: before.start] = judged[first:last] = False
    residuals = np.vstack([profile, profile - shapes])[:, judged]
    chi2 = residuals.var(axis=1) * residuals.shape[1]
    best = int(chi2[1:].argmin())
    left = max(chi2[1 + best] / residuals.shape[1], 1)
    if arrived[last] <= 0 or chi2[0] - chi2[1 + best] < max(_DIP_CHI2 * left, 0.5 * (chi2[0] - residuals.shape[1])):
        return None
    return np.outer(spectrum / size, shapes[best]).astype(np.float32)
