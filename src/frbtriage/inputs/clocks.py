"""From the time in a list to seconds from the start of its data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from frbtriage.inputs.timelines import NoData, Timeline
from frbtriage.io.lists import CandidateList, Line
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S

MAX_DOPPLER = 1.03e-4  # the orbit's and the spin's speed over that of light: how far barycentred times can drift
_PRINTED = 1e-5  # Heimdall prints six figures of a time
_AT_START_S = 1e-3


class Timing(NamedTuple):
    """A time on the clock of the data, and how far it may be out."""

    time_s: float | None
    error_s: float | None = None


def _rounding_s(mjd: float) -> float | None:
    """How far an MJD with only four or five decimals may be out. More are within a search's usual error."""
    return next((DAY_S / 10**decimals / 2 for decimals in (4, 5) if round(mjd, decimals) == mjd), None)


class Clock:
    """Times the lines of one list."""

    def __init__(self, listed: CandidateList) -> None:
        self._listed = listed
        self._topocentric = cache(self._undo_barycentring)

    def timing(self, line: Line, timeline: Timeline, stated: Mapping[str, Any]) -> Timing:
        """`stated` are the options for this line. Raises NoData for a time past the end of the data."""
        if timeline.error is not None:
            if line.time_s is None and line.mjd is not None:
                raise InputError(timeline.error)
            return Timing(line.time_s)  # reading will say what is wrong
        start_mjd = stated.get("start_mjd") or timeline.observation.start_mjd
        time_s, mjd = line.time_s, line.mjd
        if time_s is not None and time_s > timeline.duration_s and timeline.holds(time_s):  # MJDs under `time`
            time_s, mjd = None, time_s
        if time_s is not None:
            when = self._elapsed(time_s, line, timeline, stated)
        elif mjd is None:
            return Timing(None)
        elif start_mjd is None:
            raise InputError(f"the line has a date, and {timeline.path} has none; give `start_mjd`")
        elif abs(elapsed_s := (mjd - start_mjd) * DAY_S) < _AT_START_S:
            if stated.get("brightest"):
                return Timing(None)
            raise InputError(
                f"the date is when {timeline.path} starts, not a burst's; "
                "add a column named time (in seconds), or ask for the `brightest` burst"
            )
        elif elapsed_s < 0:
            raise InputError(f"MJD {mjd:.8f} is before the start of {timeline.path}, {start_mjd:.8f}")
        else:
            when = Timing(elapsed_s, _rounding_s(mjd))
        if (when.time_s or 0) - (when.error_s or 0) > timeline.duration_s:
            n_files = len(timeline.files)
            lacking = f", with {n_files} of {line.n_files:g} files" if line.n_files and line.n_files > n_files else ""
            raise NoData(
                f"{when.time_s:.3f} s is past the end of {timeline.path}, {timeline.duration_s:.3f} s{lacking}"
            )
        return when

    def _elapsed(self, time_s: float, line: Line, timeline: Timeline, stated: Mapping[str, Any]) -> Timing:
        listed, start_mjd = self._listed, timeline.observation.start_mjd
        if line.sample is not None:
            counted_s = line.sample * timeline.dt_s
            if abs(counted_s - time_s) <= _PRINTED * time_s:
                return Timing(counted_s if time_s >= 100 else time_s)
            if abs(counted_s - time_s * DAY_S) < 0.01 * counted_s:  # some of DSA-110's count in days
                return Timing(counted_s)
        if listed.barycentred is False:
            if listed.start_mjd and start_mjd and timeline.holds(listed.start_mjd):  # PRESTO began later
                time_s += round((listed.start_mjd - start_mjd) * DAY_S, 5)
            return Timing(time_s)
        position = (stated["ra_deg"], stated["dec_deg"]) if "ra_deg" in stated else None
        # The correction to undo is the one that PRESTO made, for the position that it was given.
        undone = self._topocentric(timeline, listed.position_deg or position, stated.get("start_mjd"))
        if undone is None:
            return Timing(time_s, MAX_DOPPLER * max(time_s, 0) or None)
        return Timing(undone[time_s])

    def _undo_barycentring(
        self, timeline: Timeline, position: tuple[float, float] | None, start_mjd: float | None
    ) -> dict[float, float] | None:
        """Each of the list's times on the telescope's clock; None without a date and a position."""
        observation = replace(timeline.observation, start_mjd=start_mjd or timeline.observation.start_mjd)
        if position is not None:
            observation = replace(observation, ra_deg=position[0], dec_deg=position[1])
        if not self._listed.barycentred or None in (observation.start_mjd, observation.ra_deg, observation.dec_deg):
            return None
        from frbtriage import sky

        times_s = [line.time_s for line in self._listed.lines if line.time_s is not None]
        # The drift is smooth, so a few values over the length of the data serve any number of lines.
        grid_s = np.linspace(0, timeline.duration_s, 33)
        drift_s = np.interp(times_s, grid_s, sky.topocentric_s(grid_s, observation) - grid_s)
        return dict(zip(times_s, (times_s + drift_s).tolist(), strict=True))
