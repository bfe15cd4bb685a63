"""Telling which detections are one event, seen at other DM trials, widths and beams.

A pulse dedispersed at too high a DM comes early, by anything from nothing to the error's whole sweep, depending on
where in the band it is bright. So its detections fill a bow tie in DM and time, and fade with distance from its knot.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from frbtriage.core.dispersion import delay_s

_SLACK_S = 0.005  # programs differ by a few samples on when a pulse came
_USUAL_WIDTH_S = 0.01  # where a list gives none
_NEAR_DM, _NEAR_SHARE = 10.0, 0.2  # this close in DM, a detection is a duplicate however slowly the S/N falls
_BAND_SHARE = 0.5  # farther off, it must be as faint as a pulse that fills this much of the band would be
_NOISE_SNR = 3.0  # what noise may add
_MOST_SMEARED = 64  # a boxcar this many times narrower than the smeared pulse has found something else
MANY_BEAMS = 5  # a source between beams is seen in up to four


class Detection(NamedTuple):
    """One detection, or arrays of them. The time is at the top of the band, and the width is a boxcar's."""

    time_s: Any
    dm: Any
    width_s: Any
    snr: Any


class Sifted(NamedTuple):
    """For each line: the index of its event's best detection, and whether that event is in many beams at once."""

    best: np.ndarray
    many_beams: np.ndarray


def explains(bright: Detection, faint: Detection, sweep_s: Any, most_smeared: float = _MOST_SMEARED) -> Any:
    """Whether the pulse behind `bright` would also give `faint`. `sweep_s` is the delay across the band at DM 1."""
    smear_s = (faint.dm - bright.dm) * sweep_s
    slack_s = (bright.width_s + faint.width_s) / 2 + _SLACK_S
    in_bow_tie = abs(faint.time_s - bright.time_s + smear_s / 2) <= abs(smear_s) / 2 + slack_s

    # A broad hump of RFI must not swallow a narrow burst on top of it, nor a pulsar an FRB far along its bow tie.
    sharp_snr = bright.snr * np.sqrt(faint.width_s / bright.width_s)
    near = abs(faint.dm - bright.dm) <= _NEAR_DM + _NEAR_SHARE * bright.dm
    spread_s = np.maximum(faint.width_s, np.hypot(bright.width_s, _BAND_SHARE * smear_s))
    faded = faint.snr <= 1.2 * sharp_snr * bright.width_s / spread_s + _NOISE_SNR
    wide = most_smeared * faint.width_s >= abs(smear_s)
    return in_bow_tie & ((near & (faint.snr <= 2 * sharp_snr + _NOISE_SNR)) | (faded & wide))


def in_many_beams(detections: Iterable[tuple[Hashable, float]], beams_in_use: int) -> bool:
    """Whether an event, given as (beam, S/N), is about as strong all over the field, as no source is."""
    snrs: dict[Hashable, float] = {}
    for beam, snr in detections:
        snrs[beam] = max(snr, snrs.get(beam, 0))
    top = max(snrs.values())
    if sum(snr >= top / 3 for snr in snrs.values()) >= max(MANY_BEAMS, beams_in_use / 10):
        return True
    return sum(snr >= top / 2 for snr in snrs.values()) == beams_in_use == MANY_BEAMS - 1


def sift(
    time_s: Sequence[float | None] | np.ndarray,
    dm: Sequence[float | None] | np.ndarray,
    width_s: Sequence[float | None] | np.ndarray,
    snr: Sequence[float | None] | np.ndarray,
    *,
    band_mhz: tuple[float, float],
    beam: Sequence[Hashable] | None = None,
) -> Sifted:
    """Group a list's lines into events, without reading any data. The brightest line of each event is its best.

    Times are at the top of the band, all on one clock. A line with no time, DM or S/N is an event of its own.
    """
    lines = np.array([time_s, dm, width_s, snr], dtype=float).reshape(4, -1)
    lines[2] = np.where((lines[2] > 0) & np.isfinite(lines[2]), lines[2], _USUAL_WIDTH_S)
    usable = np.flatnonzero(np.isfinite(lines).all(axis=0))
    usable = usable[np.argsort(lines[0, usable], kind="stable")]
    best = np.arange(lines.shape[1])
    if len(usable):
        best[usable] = usable[_best_of(lines[:, usable], float(delay_s(1, min(band_mhz), max(band_mhz))))]
    many = np.zeros(len(best), bool)
    if beam is not None and (in_use := len(set(beam) - {None})) > 1:
        events: dict[int, list[tuple[Hashable, float]]] = {}
        # A crowded list has strays all over the bow tie, so only lines near its knot count.
        at_once = abs(lines[0] - lines[0, best]) <= 2 * (lines[2] + lines[2, best]) + 4 * _SLACK_S
        for line in np.flatnonzero(at_once & (np.bincount(best)[best] >= MANY_BEAMS - 1)).tolist():
            if beam[line] is not None:
                events.setdefault(best[line], []).append((beam[line], lines[3, line]))
        many[[line for line, seen in events.items() if in_many_beams(seen, in_use)]] = True
    return Sifted(best, many[best])


def _best_of(lines: np.ndarray, sweep_s: float) -> np.ndarray:
    """Going from bright to faint, each free line takes the free lines that it explains. `lines` are in time order."""
    time_s, dm, width_s, snr = lines
    faded_s = width_s * (1.2 * snr / max(snr.min() - _NOISE_SNR, 1)) ** 2 / _BAND_SHARE
    faded_s = np.minimum(faded_s, min(np.ptp(dm) * sweep_s, _MOST_SMEARED * width_s.max()))
    reach_s = np.maximum(faded_s, (_NEAR_DM + _NEAR_SHARE * abs(dm)) * sweep_s)
    reach_s += (width_s + width_s.max()) / 2 + _SLACK_S
    starts, stops = np.searchsorted(time_s, time_s - reach_s), np.searchsorted(time_s, time_s + reach_s, "right")
    best, free = np.arange(len(dm)), np.ones(len(dm), bool)
    for line in np.argsort(-snr, kind="stable").tolist():
        if free[line]:
            free[line] = False
            others = free[starts[line] : stops[line]].nonzero()[0] + starts[line]
            if len(others):
                taken = others[explains(Detection(*lines[:, line].tolist()), Detection(*lines[:, others]), sweep_s)]
                best[taken], free[taken] = line, False
    return best
