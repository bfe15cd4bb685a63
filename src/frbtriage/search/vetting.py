"""Telling a burst from interference in raw data. Boxes count their columns as `Cells` does."""

import numpy as np

from frbtriage.prepare.find import Box, brightest_box, sub_band_series
from frbtriage.search.cells import BASELINE, Cells, Impulse, levelled

IMPULSE_SNR = 10.0


def impulse_behind(stretch: Cells, box: Box, weight: np.ndarray) -> Impulse | None:
    """The flash of which a box may be a part, if dedispersion makes that much fainter."""
    first = box.start + stretch.earliest[box.channels].min()
    last = box.start + box.width + stretch.latest[box.channels].max() + 4
    if last - first <= 1.5 * box.width + 4:
        return None
    margin = min(BASELINE // 2, first)
    raw = levelled(stretch.raw[:, first - margin : min(last + margin, stretch.filled)])[0][:, margin:][
        :, : last - first
    ]
    flash = brightest_box(sub_band_series(raw, weight), len(raw))
    rows, when = flash.channels, first + flash.start
    earliest, latest = stretch.earliest[rows].min(), stretch.latest[rows].max()
    if flash.snr < max(box.snr, IMPULSE_SNR) or latest - earliest < flash.width + 4:
        return None
    # The same cells of a burst, however wide or bright, add up to at least as much along its sweep.
    start, stop = when - flash.width, when + 2 * flash.width
    streak = stretch.dedispersed[rows, max(start - latest, 0) : stop - earliest]
    swept = np.convolve(weight[rows] @ streak, np.ones(flash.width)).max() if streak.size else np.inf
    if weight[rows] @ stretch.raw[rows, when : when + flash.width].sum(axis=1) <= 1.5 * max(swept, 0):
        return None
    strength = raw[:, flash.start : flash.start + flash.width].sum(axis=1) / flash.width**0.5
    lit = np.convolve(strength > 3, np.ones(3))[1:-1] > 0
    lit[rows] = True
    channels = np.repeat(lit, stretch.per_cell)[: len(stretch.shifts)]
    return Impulse(channels, stretch.origin + start * stretch.factor, stretch.origin + stop * stretch.factor)


def vetted_snr(stretch: Cells, box: Box, weight: np.ndarray) -> float:
    """The S/N that is left of a box when steps, narrow-band and undispersed interference are allowed for."""
    start, stop = box.start, box.start + box.width
    cells, weight = stretch.dedispersed[box.channels], weight[box.channels]
    gap, span = box.width // 2 + 1, max(2 * box.width, 16)
    flanks = cells[:, max(start - gap - span, 0) : max(start - gap, 0)], cells[:, stop + gap : stop + gap + span]
    flank = max((side.mean(axis=1) for side in flanks if side.size), key=weight.dot)  # a step has one high side
    on = cells[:, start:stop]
    excess = weight * (on.sum(axis=1) - flank * np.count_nonzero(on, axis=1)) / box.width**0.5

    earliest, latest = start + stretch.earliest[box.channels], stop + stretch.latest[box.channels]
    raw = stretch.raw[box.channels, earliest.min() : latest.max() + 4]
    if raw.shape[1] > 1.5 * box.width + 8:
        impulse = brightest_box(sub_band_series(levelled(raw)[0], weight), len(raw))
        if impulse.snr > 1.2 * box.snr:
            when = earliest.min() + impulse.start
            excess[(earliest <= when + impulse.width) & (latest >= when)] = 0

    # One cell counts for little more than the next brightest.
    order = np.argsort(excess)
    excess[order[-1]] = min(excess[order[-1]], max(2 * excess[order[-2]], 3))
    norm = max(weight @ weight, 1) ** 0.5
    sides = (
        cells[:, max(start - 24 * box.width, 0) : max(start - gap, 0)],
        cells[:, stop + gap :][:, : 24 * box.width],
    )
    return min(box.snr, float(excess.sum() / norm / _wander([weight @ side / norm for side in sides], box.width)))


def _wander(sides: list[np.ndarray], width: int) -> float:
    """By how much more than white noise the series on either side of a box vary over its width."""
    steps = []
    for side in sides:
        total = np.cumsum(side[side != 0], dtype=float)
        sums = total[width:] - total[:-width]
        steps.append(np.abs(sums[width:] - sums[:-width]))
    every = np.concatenate(steps)
    if len(every) < 2 * width:
        return 1.0
    spread = np.median(every) / (0.954 * width**0.5)
    return float(spread) if spread > 1 + 2.5 * (width / len(every)) ** 0.5 else 1.0
