"""Choosing among the ways to read a file whose header leaves them open: the brightest burst decides."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.plumbing.errors import InputError
from frbtriage.search.dedisperse import Dedisperser
from frbtriage.search.stretch import Detection, Findings, search_around

_CLEARLY = 9.0  # the gain in squared S/N that settles it
_HARMLESS_BLUR_S = 0.005


def dedispersers(recording: Recording, options: Options) -> list[Dedisperser]:
    """One for each reading, the header's own first."""
    readings = [recording, *recording.other_readings]
    dm = recording.burst_dm if options.dm is None else options.dm
    if dm is None and (dm := max(reading.dm for reading in readings)) == 0:
        raise InputError("these data are not dedispersed: give the burst's DM with `dm`")
    return [Dedisperser(reading, dm, options.mask) for reading in readings]


def best_reading(
    readings: list[Dedisperser],
    search: Callable[[Dedisperser], Findings],
    choose: Callable[[Findings], Detection | None],
    *,
    is_quick: bool = False,
) -> Findings:
    """What `search` finds under the reading that shows the chosen burst best.

    The others are tried only around that burst, and searched in full only if the first reading has none. Unless
    the search `is_quick`, a reading that would only have blurred a burst is not worth that.
    """
    first, *others = readings
    found = search(first)
    if (burst := choose(found)) is None:
        rest = [search(other) for other in others if is_quick or not _only_blurs(other)]
        return max([found, *rest], key=lambda one: chosen.peak.snr if (chosen := choose(one)) else 0)
    if not others:
        return found

    def snr(reading: Dedisperser) -> float:
        scale = first.dt_s / reading.dt_s
        near = search_around(reading, burst.peak.centre * scale, 2 * burst.peak.width * scale, burst.peak.width * scale)
        reach = (2 * burst.peak.width + 8) * scale
        return max(
            (one.peak.snr for one in near.bursts if abs(one.peak.centre - burst.peak.centre * scale) < reach), default=0
        )

    own, (best, rival) = snr(first), max(((snr(other), other) for other in others), key=lambda pair: pair[0])
    if best**2 > own**2 + _CLEARLY and best > 1.01 * own:
        return search(rival)
    if own**2 < best**2 + _CLEARLY and (doubt := _doubt(rival, first, burst)):
        first.recording = replace(first.recording, flags=(*first.recording.flags, doubt))
    return found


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
