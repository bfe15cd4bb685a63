"""The lists that search programs write, without a header: Heimdall, PRESTO, TransientX and MeerTRAP."""

import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from frbtriage.io.lists import presto
from frbtriage.io.lists.line import CandidateList, Line
from frbtriage.plumbing.angles import parse_dec, parse_ra
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import opening
from frbtriage.plumbing.tables.values import parse_mjd

MAX_BYTES = 2**27
_SUFFIX = re.compile(r"(?i)\.(cands?|singlepulse|spccl(\.log)?)$")
_HEIMDALL_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(\d\d)[:_-](\d\d)[:_-](\d\d)(?:_(\d+|all))?")
_FIRST_MJD = 40_000  # as seconds, this would be over eleven hours into a file
_MAX_FILTER = 15
_LINES_JUDGED = 20


def _number(cell: str) -> float:
    if not math.isfinite(number := float(cell)):
        raise ValueError(cell)
    return number


def _mjd(cell: str) -> float:
    if (mjd := _number(cell)) < _FIRST_MJD:
        raise ValueError(cell)
    return mjd


def _whole(cell: str) -> int:
    if (number := _number(cell)) % 1 or number < 0:
        raise ValueError(cell)
    return int(number)


def _heimdall(number: int, cells: list[str]) -> Line:
    snr, sample, time_s, log2_width, trial, dm = cells[:6]
    _whole(trial), _number(cells[8])
    beam = str(_whole(cells[13])) if len(cells) > 13 else None
    width = 2.0 ** min(_whole(log2_width), 64)
    return Line(number, _number(dm), _number(time_s), None, _whole(sample), _number(snr), None, width, None, beam)


def _heimdall_fork(number: int, cells: list[str]) -> Line:
    """DSA-110's and GReX's. The time is an MJD in newer files."""
    snr, _, sample, time, boxcar, trial, dm, beam = cells
    when, size, _ = _number(time), _whole(boxcar), _whole(trial)
    time_s, mjd = (None, when) if when >= _FIRST_MJD else (when, None)
    width = 2.0**size if size <= _MAX_FILTER else size
    return Line(number, _number(dm), time_s, mjd, _whole(sample), _number(snr), None, width, None, str(_whole(beam)))


def _presto(number: int, cells: list[str]) -> Line:
    dm, snr, time_s, sample, downfact = map(_number, cells[:5])
    # Its samples may be binned ones, whose length only their ratio to the time shows.
    return Line(number, dm, time_s, snr=snr, width_s=downfact * time_s / sample if time_s * sample > 0 else None)


def _transientx(number: int, cells: list[str]) -> Line:
    beam, _, mjd, dm, width_ms, snr, low_mhz, high_mhz = cells[:8]
    _number(low_mhz), _number(high_mhz)
    width_s = _number(width_ms) / 1e3
    return Line(number, _number(dm), mjd=_mjd(mjd), snr=_number(snr), width_s=width_s, file=cells[10], beam=beam)


@lru_cache(4096)
def _position(ra: str, dec: str) -> dict[str, float]:
    position = {"ra_deg": parse_ra(ra), "dec_deg": parse_dec(dec)}
    return position if any(position.values()) else {}


def _meertrap(number: int, cells: list[str]) -> Line:
    _, mjd, dm, width_ms, snr, beam, mode, ra, dec = cells[:9]
    if not mode.isalpha():
        raise ValueError(mode)
    line = Line(number, _number(dm), mjd=_mjd(mjd), snr=_number(snr), width_s=_number(width_ms) / 1e3)
    return line._replace(file=cells[-2], beam=beam, options=_position(ra, dec))


@dataclass(frozen=True)
class _Layout:
    columns: str
    n_columns: tuple[int, ...]
    parse: Callable[[int, list[str]], Line]


_PRESTO = _Layout("PRESTO (DM, sigma, time, sample, downfact)", (5, 6, 7), _presto)
_TRANSIENTX = _Layout(
    "TransientX (beam, number, MJD, DM, width, S/N, two frequencies, picture, id, file)", (11,), _transientx
)
_MEERTRAP = _Layout("MeerTRAP (number, MJD, DM, width, S/N, beam, mode, RA, Dec, file, picture)", (11, 13), _meertrap)
_HEIMDALL = _Layout(
    "Heimdall (S/N, sample, time, filter, DM trial, DM, members, first, last)", tuple(range(9, 16)), _heimdall
)
_HEIMDALL_FORK = _Layout("Heimdall (S/N, two samples, time, filter, DM trial, DM, beam)", (8,), _heimdall_fork)
_BY_SUFFIX = {"cand": _HEIMDALL, "cands": _TRANSIENTX, "singlepulse": _PRESTO, "spccl": _MEERTRAP}


def is_search_name(path: Path) -> bool:
    return bool(_SUFFIX.search(path.name))


def _cells(text: str) -> list[str]:
    """Where tabs part the cells, a file's name may hold spaces."""
    if text.count("\t") >= 10 and not text.startswith("#"):
        return [cell.strip() for cell in text.strip().split("\t")]
    return text.partition("#")[0].split() if not text.startswith("```") else []


def _parse(layout: _Layout, number: int, cells: list[str]) -> Line | None:
    with suppress(ValueError):
        return layout.parse(number, cells) if len(cells) in layout.n_columns else None
    return None


def _recognise(path: Path) -> tuple[_Layout, int] | None:
    """The layout that fits most of the first lines, and their number of cells."""
    top = [text.strip() for text in opening(path).splitlines()]
    rows = [cells for cells in map(_cells, top) if cells][:_LINES_JUDGED]
    suffix = found[1].lower().removesuffix(".log") if (found := _SUFFIX.search(path.name)) else ""
    is_presto = suffix == "singlepulse" or any(re.match(r"(?i)#\s*DM\s+Sigma\s+Time", text) for text in top)
    layouts = [_PRESTO] if is_presto else [_MEERTRAP, _HEIMDALL, _HEIMDALL_FORK, _TRANSIENTX]
    fits = Counter(
        (layout, len(cells)) for cells in rows if (layout := next((x for x in layouts if _parse(x, 0, cells)), None))
    )
    # A header names the columns itself. Only a search's own suffix says that one behind a # is a mere remark.
    above = [text for text in top[:_LINES_JUDGED] if not (text.startswith("#") and (suffix or is_presto))]
    if any(re.search(r"(?i)(^|[\s,;|#])dm\b", text) and not re.search(r"\s\d", text) for text in above):
        return None
    if fits:
        return fits.most_common(1)[0][0]
    return (_PRESTO if is_presto else _BY_SUFFIX[suffix], 0) if suffix or is_presto else None


def read_search(path: Path) -> CandidateList | None:
    """The list in a search's output; None if the file is no such thing. A damaged line costs only itself."""
    if (recognised := _recognise(path)) is None:
        return None
    layout, n_cells = recognised
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: too large: over {MAX_BYTES} bytes; split the list")
    lines = []
    for number, text in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        if cells := _cells(text):
            line = _parse(layout, number, cells) if len(cells) == n_cells or layout is _PRESTO else None
            if line is None:
                line = Line(number, error=f"expected the columns of {layout.columns}, found {text.strip()[:60]!r}")
                if not n_cells:
                    raise InputError(f"{path}, line {number}: {line.error}")
            lines.append(line)
    listed = replace(by_name(path), lines=lines)
    if layout is _PRESTO:
        return presto.with_inf(listed)
    return replace(listed, first_beam=1) if layout is _HEIMDALL else listed


def by_name(path: Path) -> CandidateList:
    """What a list's name alone says. PRESTO adds the DM to a stem; Heimdall gives its first sample's UTC and beam."""
    stem = re.sub(r"_DM[\d.]+$", "", _SUFFIX.sub("", path.name) if is_search_name(path) else path.stem)
    listed = CandidateList(path, [], data_stem=stem)
    if named := _HEIMDALL_NAME.fullmatch(stem):
        with suppress(ValueError):
            mjd = parse_mjd("{}T{}:{}:{}".format(*named.groups()))
            return replace(listed, mjd=mjd, beam=named[5] if named[5] != "all" else None, first_beam=1)
    return listed
