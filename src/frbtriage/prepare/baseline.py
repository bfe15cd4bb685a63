"""The baseline under a burst: wander, steps and stripes of dedispersed RFI."""

import numpy as np

from frbtriage.core.noise import median

_MAX_BLOCKS = 96
_N_SMOOTHINGS = 12
_SUB_BANDS = (64, 16, 4, 1)
_EVIDENCE = 3.5  # the gain in log likelihood at which one series is taken to wander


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
