"""Consecutive files of one observation: finding them, and reading them as one."""

import math
import operator
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from frbtriage.core.flags import Flag
from frbtriage.core.stored import Stored
from frbtriage.io.limits import check_padding
from frbtriage.io.rawfile import RawFile
from frbtriage.plumbing.errors import InputError

_SLACK_S = 1e-3  # writers round a file's start, and an MJD in one float is good to a microsecond at best
_MAX_RIVALS = 64  # of the beams that start at once, only those nearest in name are compared


def chains(files: dict[Path, RawFile]) -> list[tuple[Path, ...]]:
    """The runs of two or more files that continue each other, each in order of time."""
    alike = defaultdict(list)
    for path, raw in files.items():
        if raw.start is not None and raw.n_samples:
            alike[_kind(raw)].append(path)
    following: dict[Path, Path] = {}
    for paths in alike.values():
        following |= _links({path: files[path] for path in paths})
    found = []
    for first in following.keys() - following.values():
        chain = [first]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        found.append(tuple(chain))
    return found


def _kind(raw: RawFile) -> Hashable:
    """What the files of one observation share."""
    seen = raw.observation
    where = tuple(None if angle is None else round(angle, 2) for angle in (seen.ra_deg, seen.dec_deg))
    layout = (raw.freq_mhz.tobytes(), raw.dt_s, raw.n_products, raw.bits, raw.products, raw.stated_dm)
    return (*layout, seen.telescope, seen.source_name, seen.beam, where)


def _slack_s(raw: RawFile) -> float:
    return min(max(_SLACK_S, 1.5 * raw.dt_s), raw.n_samples * raw.dt_s / 4)


def _links(files: dict[Path, RawFile]) -> dict[Path, Path]:
    """Each file's successor. Beams whose headers are alike are told apart by name: a pair must choose each other."""
    origin = next(iter(files.values()))
    starts_s = {path: raw.seconds_after(origin) for path, raw in files.items()}
    ordered = sorted(files, key=lambda path: (starts_s[path], str(path)))
    times_s = [starts_s[path] for path in ordered]
    best_next: dict[Path, tuple[int, Path]] = {}
    best_last: dict[Path, tuple[tuple[int, float], Path]] = {}
    for path, raw in files.items():
        end_s, slack_s = starts_s[path] + raw.n_samples * raw.dt_s, _slack_s(raw)
        first, last = bisect_left(times_s, end_s - slack_s), bisect_right(times_s, end_s + slack_s)
        if first == last < len(ordered) and raw.scan and files[ordered[first]].scan == raw.scan:  # a file is missing
            last = bisect_right(times_s, times_s[first] + slack_s)
        middle = bisect_left(ordered, str(path), first, last, key=str)
        for other in ordered[max(first, middle - _MAX_RIVALS) : min(last, middle + _MAX_RIVALS)]:
            likeness = _likeness(str(path), str(other))
            best_next[path] = max(best_next.get(path, (-1, other)), (likeness, other))
            best_last[other] = max(best_last.get(other, ((-1, 0), path)), ((likeness, end_s), path))
    return {path: other for path, (_, other) in best_next.items() if best_last[other][1] == path}


def _likeness(first: str, second: str) -> int:
    """How many numbers, and words between them, two names share."""
    return sum(map(operator.eq, re.split(r"(\d+)", first), re.split(r"(\d+)", second)))


def joined(files: list[RawFile]) -> RawFile:
    """The files, which are in order of time, on the timeline of the first."""
    if len(files) == 1:
        return files[0]
    firsts = [0]
    for earlier, later in pairwise(files):
        if _kind(earlier) != _kind(later) or earlier.start is None or later.start is None:
            raise InputError("the files are not of one observation: their channels, sampling, beam or pointing differ")
        gap_s = later.seconds_after(files[0]) - (firsts[-1] + earlier.n_samples) * earlier.dt_s
        if later.seconds_after(earlier) < earlier.n_samples * earlier.dt_s - _slack_s(earlier):
            raise InputError(f"the files are not consecutive: one starts {-gap_s:.6g} s before the last one ends")
        missing = math.floor(gap_s / earlier.dt_s + 0.5) if gap_s > _slack_s(earlier) else 0
        firsts.append(firsts[-1] + earlier.n_samples + missing)
    n_samples, n_held = firsts[-1] + files[-1].n_samples, sum(raw.n_samples for raw in files)
    check_padding(n_samples, n_held)

    def pieces(start: int, stop: int, size: int) -> Iterator[Stored]:
        for index in range(max(bisect_right(firsts, start) - 1, 0), bisect_left(firsts, stop)):
            raw, first = files[index], firsts[index]
            for piece in raw.pieces(max(start - first, 0), min(stop - first, raw.n_samples), size):
                yield replace(piece, start=piece.start + first)

    flags = [flag for raw in files for flag in raw.flags] + [Flag.GAPS_PADDED] * (n_samples > n_held)
    return replace(files[0], n_samples=n_samples, pieces=pieces, flags=tuple(dict.fromkeys(flags)))
