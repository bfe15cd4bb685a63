"""Which samples hold emission, and which of that emission belongs to the burst."""

from collections.abc import Callable

import numpy as np

from frbtriage.core.noise import lower_sigma
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.prepare.find import Box, sub_band_series, sub_bands
from frbtriage.prepare.neighbours import are_two_bursts
from frbtriage.prepare.resample import halved

EDGE_SNR = 4.3  # what counts as part of the burst
_MAX_NEIGHBOUR_SHARE = 0.25  # of the samples; pulses that fill more are RFI


def emission(series: np.ndarray, box: Box, n_channels: int) -> np.ndarray:
    """Which samples hold emission, that in `box` included.

    Emission is claimed from narrow to wide, so that a wide boxcar counts only what the narrow ones left over.
    """
    on = np.zeros(series.shape[1], bool)
    on[box.samples] = True
    rest, step = series * sub_bands(n_channels).discount[:, None] * ~on, 1
    while rest.shape[1] >= 4 and step <= max(4 * box.width, 8):
        # Noise can only be scaled down, so where nothing passes as it is, there is no need to measure it.
        pairs = rest[:, :-1] + rest[:, 1:]
        if pairs.max() > EDGE_SNR * 2**0.5 or rest.max() > EDGE_SNR:
            if rest.shape[1] >= 32:
                rest /= np.maximum(lower_sigma(rest), 1)[:, None]
            lit = lit_samples(rest)
            on[: len(lit) * step] |= lit.repeat(step)
            rest, step = halved(rest * ~lit), 2 * step
        else:
            rest, step = pairs[:, ::2] * 0.5**0.5, 2 * step
    return on


def lit_samples(series: np.ndarray) -> np.ndarray:
    """The samples that stand out of unit noise in any sub-band, alone or with the next."""
    lit, pairs = series.max(axis=0) > EDGE_SNR, (series[:, :-1] + series[:, 1:]).max(axis=0) > EDGE_SNR * 2**0.5
    lit[1:] |= pairs
    lit[:-1] |= pairs
    return lit


def runs(lit: np.ndarray) -> list[slice]:
    """The unbroken stretches of True."""
    padded = np.zeros(len(lit) + 2, bool)
    padded[1:-1] = lit
    return [slice(*run) for run in (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()]


def length(samples: slice) -> int:
    return int(samples.stop - samples.start)


def overlap(one: slice, other: slice) -> bool:
    return bool(one.start < other.stop and other.start < one.stop)


def run_snr(series: np.ndarray, run: slice) -> float:
    return float(series[:, run].sum(axis=1).max() / length(run) ** 0.5)


def without_rfi(lit: np.ndarray, series: np.ndarray, data: np.ndarray, weight: np.ndarray, box: Box) -> np.ndarray:
    """`lit` less the runs that swing as far down as up, or lie in a channel or two when the burst does not."""
    others = [run for run in runs(lit) if not run.start <= box.start < run.stop]
    if not others:
        return lit
    sums = np.column_stack([data[:, run].sum(axis=1) for run in (box.samples, *others)])
    whole = sub_band_series(sums, weight).max(axis=0)
    brightest = np.argsort(sums * weight[:, None], axis=0)[-max(len(data) // 64, 1) :]
    np.put_along_axis(sums, brightest, 0, axis=0)
    left = sub_band_series(sums, weight).max(axis=0)  # once the brightest channels are taken out
    lit = lit.copy()
    for run, run_whole, run_left in zip(others, whole[1:], left[1:], strict=True):
        # A scintillated component is narrow too, but is brief and leaves something in its other channels.
        is_bare = run_left < max(EDGE_SNR * length(run) ** 0.5, 0.2 * run_whole) or length(run) > 2 * box.width
        is_streak = left[0] > 0.7 * whole[0] and run_left < 0.45 * run_whole and is_bare
        around = series[:, max(run.start - length(run), 0) : run.stop + length(run)]
        swings = -around.min() > max(0.6 * series[:, run].max(), EDGE_SNR + 0.5)
        lit[run] = not (is_streak or swings)
    return lit


def extent(series: np.ndarray, lit: np.ndarray, box: Box, dt_s: float) -> slice:
    """The run of emission around `box`, with the runs that are near or bright enough to be its other components."""
    found = runs(lit)
    main = next(place for place, run in enumerate(found) if run.stop > box.start)
    start, stop = found[main].start, found[main].stop
    unit = max(box.width / 4, 1)
    for _, run in sorted(enumerate(found), key=lambda pair: abs(pair[0] - main))[1:]:
        gap = max(run.start - stop, start - run.stop)
        if _is_apart(gap, run, box, dt_s):
            continue
        share = 0.012 * (gap / unit - 20) if gap <= 100 * unit else np.inf  # of the box's S/N, which the run must have
        if gap <= 400 * unit and _is_compact(run, box):
            share = min(share, 0.3)
        if gap <= 6 * unit or (share < np.inf and run_snr(series, run) > max(BURST_SNR, share * box.snr)):
            start, stop = min(start, run.start), max(stop, run.stop)
    return slice(start, stop)


def _is_compact(run: slice, box: Box) -> bool:
    return length(run) <= 4 * box.width + 4


def _is_apart(gap: int, run: slice, box: Box, dt_s: float) -> bool:
    """Whether a run `gap` samples beyond the burst is another one. Each edge lies about a width from its peak."""
    return are_two_bursts((max(gap, 0) + box.width + min(length(run), 2 * box.width) / 2) * dt_s, box.width * dt_s)


def neighbours(series: np.ndarray, lit: np.ndarray, box: Box, on: slice, dt_s: float) -> list[slice]:
    """The samples of the bursts other than the one in `on`."""
    return far_pulses(
        series, lit, box, lambda run: _is_apart(max(run.start - on.stop, on.start - run.stop), run, box, dt_s)
    )


def far_pulses(series: np.ndarray, lit: np.ndarray, box: Box, is_far: Callable[[slice], bool]) -> list[slice]:
    """The samples of far pulses. Those that fill much of the data are RFI, and are left to be seen as such."""
    far = [run for run in runs(lit) if is_far(run) and max(run_snr(series, run), series[:, run].max()) > BURST_SNR]
    if sum(map(length, far)) > _MAX_NEIGHBOUR_SHARE * len(lit):
        return []
    return [slice(max(run.start - box.width, 0), run.stop + box.width) for run in far]


def relative_snrs(pulses: list[slice], data: np.ndarray, weight: np.ndarray, box: Box) -> tuple[float, ...]:
    """For those of `pulses` that show in the burst's own channels, their S/N there over the burst's."""
    if not pulses:
        return ()
    lit, boxcar = weight[box.channels], np.ones(box.width)
    sums = (np.convolve(lit @ data[box.channels, samples], boxcar).max() for samples in pulses)
    snrs = (float(total / max(lit @ lit * box.width, 1e-9) ** 0.5) for total in sums)
    return tuple(snr / max(box.snr, 1) for snr in snrs if snr > BURST_SNR)
