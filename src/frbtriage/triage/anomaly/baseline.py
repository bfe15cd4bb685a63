"""Signs of oddness that preparation takes for baseline, and so are sought with the baseline put back.

A baseline wanders everywhere, so each counts only as far as it exceeds what the data do away from the burst.
"""

import numpy as np

from frbtriage.measure import Measurement
from frbtriage.prepare import Prepared
from frbtriage.prepare.resample import regroup_channels

_N_BANDS = 16
_QUARTERS = np.array([2, 3, 5, 8, 12, 18, 27, 40])  # samples, of the lengths that are tried
_N_BLOCKS = 12  # quarters on either side of a length, which give the level and its scatter
_MARGIN = 4.0  # in units of that scatter


def _dip(profile: np.ndarray, prepared: Prepared) -> float:
    """The S/N of the deepest dip that is as brief as the burst and beside it."""
    start, width = prepared.box.start, prepared.box.width
    depths = np.convolve(profile, np.full(width, -(width**-0.5)))
    near = slice(max(start - 3 * width - 4, 0), start + 6 * width + 4)
    elsewhere = max(depths[: max(near.start - width, 0)].max(initial=0), depths[near.stop + width :].max(initial=2.5))
    return max(float(depths[near].max() - elsewhere), 0)


def _excess(series: np.ndarray, present: np.ndarray, starts: np.ndarray, quarters: np.ndarray) -> float:
    """The highest S/N, less the margin, of lasting emission in any row over four `quarters` from one of `starts`."""
    edges = np.clip(starts[:, None] + quarters[:, None] * np.arange(-_N_BLOCKS, _N_BLOCKS + 5), 0, len(present))
    totals = np.zeros((len(series) + 1, len(present) + 1))
    np.cumsum(np.vstack([series, present]), axis=1, out=totals[:, 1:])
    sums = np.diff(totals[:, edges])
    counts = sums[-1]
    means, outside = sums[:-1] / np.maximum(counts, 1), counts * (2 * counts > quarters[:, None])
    outside[:, _N_BLOCKS : _N_BLOCKS + 5] = 0  # and the next, into which emission may run on
    n_outside, n_blocks = np.maximum(outside.sum(axis=1), 1), np.count_nonzero(outside, axis=1)
    means -= (np.vecdot(means, outside) / n_outside)[..., None]
    scatter = np.sqrt(np.maximum(np.vecdot(means**2, outside) / np.maximum(n_blocks - 1, 1), 1))
    inside, n_inside = means[..., _N_BLOCKS : _N_BLOCKS + 4], counts[:, _N_BLOCKS : _N_BLOCKS + 4].sum(axis=1)
    height = np.minimum(inside.mean(axis=-1), 3 * inside.min(axis=-1) + 3 / np.sqrt(quarters))  # a blip is not lasting
    excess = height * np.sqrt(n_inside) - _MARGIN * scatter * np.sqrt(1 + n_inside / n_outside)
    return float((excess * (n_blocks >= 2)).max(initial=0))


def baseline_signs(
    prepared: Prepared, measurement: Measurement, residual: np.ndarray, amplitude: np.ndarray
) -> dict[str, float]:
    """`residual` is what the fit leaves of the prepared data, and `amplitude` the fit's S/N in each channel."""
    box, spectrum = prepared.box, amplitude / np.linalg.norm(amplitude)
    profile = spectrum @ prepared.data
    if prepared.baseline is not None:
        baseline = prepared.baseline * prepared.valid
        profile, residual = profile + spectrum @ baseline, residual + baseline
    present = np.logical_or.reduce(prepared.valid[box.channels])
    bands = regroup_channels(residual, prepared.weight, min(_N_BANDS, len(residual)))[0]
    middle, quarters = box.start + box.width // 2, _QUARTERS[box.width < 3 * _QUARTERS]
    plateau = _excess((spectrum @ residual)[None], present, middle - 2 * quarters, quarters)
    glow = _excess((bands[1:] + bands[:-1]) * 0.5**0.5, present, np.full(len(quarters), middle), quarters)
    total = measurement.snr**2 + 100
    return {"dip": _dip(profile, prepared) ** 2 / total, "plateau": plateau**2 / total, "afterglow": glow**2 / total}
