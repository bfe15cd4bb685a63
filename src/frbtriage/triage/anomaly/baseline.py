"""Signs of oddness that preparation takes for baseline or masks, and so are sought with both put back.

A baseline wanders everywhere, so each counts only as far as it exceeds what the data do away from the burst.
"""

import numpy as np

from frbtriage.measure import Measurement
from frbtriage.prepare import Prepared
from frbtriage.prepare.channels import Channels
from frbtriage.prepare.normalise import step_normalise
from frbtriage.prepare.resample import regroup_channels

_N_BANDS = 24
_NEAR_BANDS = 3
_QUARTERS = np.array([2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 37])  # samples, of the lengths that are tried
_N_BLOCKS = 12  # quarters on either side of a length, which give the level and its scatter
_BLOCKS = np.arange(-_N_BLOCKS, _N_BLOCKS + 4)
_INSIDE = slice(_N_BLOCKS, _N_BLOCKS + 4)
_PLATEAU_MARGIN, _GLOW_MARGIN = 4.0, 3.0  # in units of that scatter
_GLOW_SIGMAS = 60  # the most that a glow with all of the burst's power counts for, and so in proportion


def _dip(profile: np.ndarray, prepared: Prepared) -> float:
    """The S/N of the deepest dip that is as brief as the burst and on one side of it.

    A receiver's dip recovers slowly, and the one that detrending leaves lies on both sides.
    """
    start, width = prepared.box.start, prepared.box.width
    depths = np.convolve(profile, np.full(width, -(width**-0.5)))
    near = slice(max(start - 3 * width - 4, 0), start + 6 * width + 4)
    elsewhere = max(depths[: max(near.start - width, 0)].max(initial=0), depths[near.stop + width :].max(initial=2.5))
    deepest, burst = near.start + int(depths[near].argmax()), start + width - 1
    if deepest <= burst:
        depths, deepest, burst = depths[::-1], len(depths) - 1 - deepest, len(depths) - 1 - burst
    beyond = depths[deepest + width + 1 : min(deepest + 2 * width + 3, len(profile))]
    if not beyond.size:  # the data end before it is seen to recover
        return 0.0
    opposite = depths[max(burst - 3 * width - 4, 0) : max(burst - width + 1, 0)].max(initial=0)
    return max(float(depths[deepest] - max(elsewhere, opposite, 3 * beyond.mean())), 0)


def _block_means(series: np.ndarray, present: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means between `edges`, shaped (row, length, block), and how many samples each block has."""
    totals = np.zeros((len(series) + 1, len(present) + 1), np.float32)
    np.cumsum(np.vstack([series, present]), axis=1, out=totals[:, 1:])
    sums = np.diff(totals[:, np.clip(edges, 0, len(present))])
    return sums[:-1] / np.maximum(sums[-1], 1), sums[-1]


def _lasting(
    means: np.ndarray, counts: np.ndarray, quarters: np.ndarray, beside: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The S/N of emission that fills all four quarters, over the level of the blocks `beside`; and its real noise."""
    outside = counts * (2 * counts > quarters[:, None]) * beside
    n_outside, n_blocks = np.maximum(outside.sum(axis=1), 1), np.count_nonzero(outside, axis=1)
    means = means - (np.vecdot(means, outside) / n_outside)[..., None]
    variance = np.maximum(np.vecdot(means**2, outside) / np.maximum(n_blocks - 1, 1), 1)
    variance = np.maximum(variance, np.minimum(variance, 16).mean(axis=0))  # what is in some rows may come to any
    inside, n_inside = means[..., _INSIDE], counts[:, _INSIDE].sum(axis=1)
    height = np.minimum(inside.mean(axis=-1), 2.5 * (inside.min(axis=-1) + quarters**-0.5))  # a blip is not lasting
    return np.maximum(height, 0) * np.sqrt(n_inside) * (n_blocks >= 2), np.sqrt(variance * (1 + n_inside / n_outside))


def _plateau(profile: np.ndarray, prepared: Prepared) -> float:
    """The S/N, less the margin, of lasting emission that is centred on the burst."""
    box = prepared.box
    quarters = _QUARTERS[box.width < 3 * _QUARTERS]
    edges = box.start + box.width // 2 + quarters[:, None] * np.arange(-_N_BLOCKS - 2, _N_BLOCKS + 3)
    snr, noise = _lasting(
        *_block_means(profile[None], prepared.present, edges), quarters, (_BLOCKS < 0) | (_BLOCKS > 4)
    )
    return float((snr - _PLATEAU_MARGIN * noise).max(initial=0))


def _unmasked_bands(prepared: Prepared, residual: np.ndarray) -> np.ndarray:
    """Sub-bands of `residual` and of the channels that were masked for wandering, as those with a glow are."""
    weight, masked = prepared.weight.copy(), prepared.weight == 0
    if (binned := prepared.binned[masked]).any():
        stepped, gain = step_normalise(Channels(binned, binned != 0, prepared.freq_mhz[masked], prepared.rows, 1))
        residual = residual.copy()
        residual[masked], weight[masked] = stepped * prepared.present, gain > 0
    return regroup_channels(residual, weight, min(_N_BANDS, len(residual)))[0]


def _afterglow(prepared: Prepared, residual: np.ndarray, amplitude: np.ndarray, total: float) -> float:
    """How surely emission lingers in a small part of the burst's band. `total` is the burst's power."""
    box = prepared.box
    quarters = _QUARTERS[box.width < 1.5 * _QUARTERS]
    bands = _unmasked_bands(prepared, residual)
    power = regroup_channels(amplitude[:, None], prepared.weight, len(bands))[0][:, 0] ** 2
    near = np.convolve(power, np.ones(2 * _NEAR_BANDS + 1))[_NEAR_BANDS:-_NEAR_BANDS] + 1e-12
    # The burst must reach the glow's band, which RFI need not, and far beyond it, which a plain tail does not.
    trust = np.minimum(4 * near / near.max(), 1) * np.clip(4 * (1 - near / (power.sum() + 1e-12)), 0, 1)
    series, trusts = (bands[1:] + bands[:-1]) * 0.5**0.5, (trust[1:] + trust[:-1]) / 2
    if len(residual) < 2 * _N_BANDS:
        series, trusts = np.vstack([series, bands]), np.concatenate([trusts, trust])

    steps = np.arange(-_N_BLOCKS, _N_BLOCKS + 5)
    edges = np.where(
        steps < 0, box.start + quarters[:, None] * (steps + 1), box.samples.stop + quarters[:, None] * steps
    )
    blocks, before, strength = _block_means(series, prepared.present, edges), _BLOCKS < -1, trusts[:, None] ** 2
    for beside in (before, before | (_BLOCKS > 4)):  # it must begin at the burst, and end
        snr, noise = _lasting(*blocks, quarters, beside)
        strength = strength * np.clip(snr / noise - _GLOW_MARGIN, 0, _GLOW_SIGMAS * snr**2 / total)
        if not strength.any():
            return 0.0
    return float(strength.max() ** 0.5)


def baseline_signs(
    prepared: Prepared, measurement: Measurement, residual: np.ndarray, amplitude: np.ndarray
) -> dict[str, float]:
    """`residual` is what the fit leaves of the prepared data, and `amplitude` the fit's S/N in each channel."""
    spectrum = amplitude / np.linalg.norm(amplitude)
    profile = spectrum @ prepared.data
    if prepared.baseline is not None:
        baseline = prepared.baseline * prepared.valid
        profile, residual = profile + spectrum @ baseline, residual + baseline
    total = measurement.snr**2 + 100
    return {
        "dip": _dip(profile, prepared) ** 2 / total,
        "plateau": _plateau(spectrum @ residual, prepared) ** 2 / total,
        "afterglow": _afterglow(prepared, residual, amplitude, total),
    }
