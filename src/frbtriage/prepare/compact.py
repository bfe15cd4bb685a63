"""Finding a burst on a baseline that wanders, steps, or carries stripes of dedispersed RFI.

At each time resolution a boxcar is measured from the running median around it, and against the scatter that boxcars of
its own size show elsewhere. A burst stands out at its own width, where a broad stripe is only baseline; at the stripe's
width, the rest of the stripe is its noise.
"""

from collections.abc import Iterator

import numpy as np

from frbtriage.core.noise import lower_sigma, median, running_median
from frbtriage.prepare.extent import length, lit_samples
from frbtriage.prepare.find import Box, sub_band_series, sub_bands
from frbtriage.prepare.resample import halved

COMPACT_SNR = 5.0  # a compact pulse this bright is preferred to something far wider, which may be baseline
_BASELINE_PIXELS = 20
_FEW_PIXELS = 128
_DEEPEST_SNR = 3.5  # of a trough in noise
_MAX_PEAKS = 24  # at each width
_OPEN_SNR = 4.5  # the most that a step or a slope counts for, so that any pulse comes before it


def finding_series(rough: np.ndarray, stepped: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`sub_band_series` of `rough_normalise`, scaled so that wander that most channels share is not taken for noise."""
    shared = float(median(np.vecdot(stepped, stepped)[weight > 0] / np.count_nonzero(rough, axis=1)[weight > 0]))
    return sub_band_series(rough, weight) * max(shared, 1) ** 0.5


def _baseline(series: np.ndarray) -> np.ndarray:
    if series.shape[1] <= _BASELINE_PIXELS:
        return np.broadcast_to(median(series)[:, None], series.shape)
    return running_median(series, _BASELINE_PIXELS, 4 if series.shape[1] > 160 else 2)


def _noise(level: np.ndarray, finer: np.ndarray) -> np.ndarray:
    """Each sub-band's noise in sums of two pixels, which is no less than it was at the `finer` resolution."""
    if level.shape[1] < 12:
        return finer
    pairs = (level[:, :-1] + level[:, 1:]) * 0.5**0.5
    own = np.maximum(lower_sigma(pairs), finer)
    # A stripe crosses each sub-band only briefly, but is in one or another most of the time.
    power = np.sort(((pairs / own[:, None]) ** 2).mean(axis=0))
    busy = power[len(power) * 7 // 10] / 1.25 if len(power) >= 32 else power[len(power) // 2]
    return own * max(float(busy), 1) ** 0.5


def _boxcars(series: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, int, int]]:
    """The S/N and its merit, in every sub-band and at every place, of boxcars of so many pixels and samples."""
    step, noise = 1, np.ones(len(series), np.float32)
    while series.shape[1] >= 5:
        level = series - _baseline(series)
        noise = _noise(level, noise)
        both = np.stack([level, series]) / noise[:, None]
        pairs = both[..., :-1] + both[..., 1:]
        trials = [(both, 1)] * (step == 1) + [(pairs * 0.5**0.5, 2)]
        if series.shape[1] >= 8:
            trials.append(((pairs[..., :-1] + both[..., 2:]) * 3**-0.5, 3))
        for (snr, sums), n_pixels in trials:
            merits, high = snr.copy(), np.flatnonzero(snr.max(axis=1) > _OPEN_SNR)
            if high.size:
                merits[high] = np.minimum(snr[high], np.maximum(_prominence(sums[high]), _OPEN_SNR + 1e-3 * snr[high]))
            yield snr, merits, n_pixels, step
        series, step = halved(series), 2 * step


def _prominence(sums: np.ndarray) -> np.ndarray:
    """How far the series comes down on both sides of each place. On a step or a slope, it does so on one side only."""
    return sums - np.maximum(np.minimum.accumulate(sums, axis=1), np.minimum.accumulate(sums[:, ::-1], axis=1)[:, ::-1])


def compact_boxes(series: np.ndarray, n_channels: int, within: slice) -> list[Box]:
    """The pulses in `sub_band_series` whose centres lie `within` these samples, clearest first, none overlapping."""
    _, _, limits, discount = sub_bands(n_channels)
    recorded, n_samples = np.flatnonzero(series[0]), series.shape[1]
    first, last = (int(recorded[0]), int(recorded[-1]) + 1) if recorded.size else (0, 0)
    peaks: list[tuple[float, float, int, int, int]] = []
    for snr, merits, n_pixels, step in _boxcars(series[:, first:last]):
        width = n_pixels * step
        merits *= discount[:, None]
        centre = first + np.arange(snr.shape[1]) * step + (width - 1) / 2
        peak = (centre >= within.start - step) & (centre < within.stop + step - 1)
        merit = np.where(peak, merits.max(axis=0), -np.inf)
        merit /= 1 + 2 * width / n_samples  # the wider the boxcar, the less is known of its noise
        peak[1:] &= merit[1:] >= merit[:-1]
        peak[:-1] &= merit[:-1] >= merit[1:]
        places = np.flatnonzero(peak)
        places = places[np.argsort(-merit[places])[:_MAX_PEAKS]]
        places = places[: max(np.count_nonzero(merit[places] > 4), 1)]
        bands = merits[:, places].argmax(axis=0)
        columns = (merit[places], snr[bands, places], bands, first + places * step, np.full(len(places), width))
        peaks += zip(*(column.tolist() for column in columns), strict=True)

    boxes, taken = [], np.zeros(series.shape[1], bool)
    for _, found_snr, band, start, width in sorted(peaks, reverse=True):
        if not taken[start : start + width].any():
            boxes.append(Box(slice(*limits[band].tolist()), start, width, found_snr))
            taken[max(start - width // 2, 0) : start + width + width // 2] = True
    return boxes or [Box(slice(0, n_channels), min(max(within.start, 0), len(taken) - 1), 1, 0.0)]


def as_broad_as(box: Box, n_channels: int) -> np.ndarray:
    """For each sub-band, 1 or, if it is far narrower than the burst, less: RFI shows best there."""
    breadth = np.diff(sub_bands(n_channels).limits)
    return np.where(3 * breadth < length(box.channels), np.float32(0.3), np.float32(1))


def compact_emission(series: np.ndarray, box: Box, n_channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Which samples hold emission, as `extent.emission` says of a flat baseline; and the series at the burst's scale.

    That series is less its baseline, and has unit noise in a boxcar as wide as `box`.
    """
    trust = as_broad_as(box, n_channels)
    discount = sub_bands(n_channels).discount[:, None] * trust
    on = np.zeros(series.shape[1], bool)
    on[box.samples] = True
    rest, step, noise = series, 1, np.ones(len(series), np.float32)
    levelled = series - median(series)[:, None]
    is_pulse = box.snr > COMPACT_SNR and box.lies_inside(len(on))
    while rest.shape[1] >= 6 and step <= max(4 * box.width, 8):
        baseline = _baseline(rest)
        claimed = on[: rest.shape[1] * step].reshape(-1, step).all(axis=1)
        noise = _noise(rest - baseline, noise)
        level = (rest - baseline) * (discount / noise[:, None])
        if is_pulse and rest.shape[1] <= _FEW_PIXELS and step >= max(box.width / 4, 4):
            # So few pixels give no noise. But a stripe has troughs as deep as its crests, or runs into an end.
            level = np.minimum(level, _prominence(rest * (discount / noise[:, None])))
            level /= max(-float(level.min()) / _DEEPEST_SNR, 1)
        lit = lit_samples(level * ~claimed)
        on[: len(lit) * step] |= lit.repeat(step)
        if step <= box.width:
            covered = baseline[:, np.minimum(np.arange(len(on)) // step, len(lit) - 1)] * step**-0.5
            levelled = (series - covered) / noise[:, None]
        rest, step = halved(np.where(lit | claimed, baseline, rest)), 2 * step
    return on, levelled * trust
