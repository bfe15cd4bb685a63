"""Choosing among the ways to read a file whose header leaves them open: the brightest burst decides."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.plumbing.errors import InputError
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.detections import Detection, Findings
from frbtriage.search.stretch import search_around

_CLEARLY = 9.0  # the gain in squared S/N that settles it
_HARMLESS_BLUR_S = 0.005


def dedispersers(recording: Recording, options: Options) -> list[Dedisperser]:
    """One for each reading, the header's own first."""
    readings = [recording, *recording.other_readings]
    dm = recording.burst_dm if options.dm is None else options.dm
    if dm is None:
        raise InputError("these data are not dedispersed: give the burst's DM with `dm`")
    return [Dedisperser(reading, dm, options.mask) for reading in readings]


def best_reading(
    readings: list[Dedisperser],
    search: Callable[[Dedisperser], Findings],
    choose: Callable[[Findings], Detection | None],
    *,
    is_promised: bool = False,
) -> Findings:
    """What `search` finds under the reading that shows the chosen burst best.

    The others are tried only around that burst, and searched in full only if the first reading has none. Unless
    a burst `is_promised`, a reading that would only have blurred a burst is not worth that.
    """
    first, *others = readings
    found = search(first)
    if (burst := choose(found)) is None:
        rest = [search(other) for other in others if is_promised or not _only_blurs(other)]
        found = max([found, *rest], key=lambda one: chosen.peak.snr if (chosen := choose(one)) else 0)
        if found.data.recording.dm != first.recording.dm and not is_promised:  # undispersed RFI would look the same
            _flag(found.data, Flag.DEDISPERSION_ASSUMED)
        return found
    if not others:
        return found

    own, *snrs = (_snr_of(burst, first, reading) for reading in readings)
    best, rival = max(snrs), others[int(np.argmax(snrs))]
    if best**2 > own**2 + _CLEARLY and best > 1.01 * own:
        return search(rival)
    if own**2 < best**2 + _CLEARLY and (doubt := _doubt(rival, first, burst)):
        _flag(first, doubt)
    return found


def _snr_of(burst: Detection, first: Dedisperser, reading: Dedisperser) -> float:
    """Under another sweep, the same samples belong to a pulse that lies as far off as their lags differ."""
    peak, ratio = burst.peak, first.dt_s / reading.dt_s
    moved = (first.shifts * ratio - reading.shifts)[first.channels(peak.low, peak.high)]
    centre, width = peak.centre * ratio + (moved.min() + moved.max()) / 2, peak.width * ratio
    reach = 2 * width + np.ptp(moved) / 2
    near = search_around(reading, centre, reach, width).bursts
    return max((one.peak.snr for one in near if abs(one.peak.centre - centre) < reach + 8), default=0)


def _flag(data: Dedisperser, flag: Flag) -> None:
    data.recording = replace(data.recording, flags=(*data.recording.flags, flag))


def _bit_order_blur(other: Dedisperser) -> float | None:
    """By how many samples the wrong order moves a typical channel, if this reading is the other bit order."""
    if Flag.BIT_ORDER_SWAPPED not in other.recording.flags:
        return None
    piece = next(iter(other.recording.stored(0, other.recording.n_samples, 1)))
    return float(np.abs(np.diff(other.shifts)).mean() * 4 / piece.bits)


def _only_blurs(other: Dedisperser) -> bool:
    return (blur := _bit_order_blur(other)) is not None and blur * other.dt_s < _HARMLESS_BLUR_S


def _doubt(rival: Dedisperser, first: Dedisperser, burst: Detection) -> Flag | None:
    """The flag for a choice that the burst cannot settle, unless it is harmless or the reader has flagged it."""
    if (blur := _bit_order_blur(rival)) is not None:
        return Flag.BIT_ORDER_ASSUMED if blur > burst.peak.width / 8 else None
    if np.ptp(rival.shifts - first.shifts) > burst.peak.width / 4:
        return Flag.DEDISPERSION_ASSUMED
    return None
