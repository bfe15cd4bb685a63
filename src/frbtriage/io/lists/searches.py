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
from frbtriage.io.lists.names import by_name, is_search_name, search_suffix
from frbtriage.plumbing.angles import parse_dec, parse_ra
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import opening
from frbtriage.plumbing.tables.layout import is_blank
from frbtriage.plumbing.tables.values import SPREADSHEET_ERROR, is_number

MAX_BYTES = 2**27
_FIRST_MJD = 40_000  # as seconds, this would be over eleven hours into a file
_MAX_FILTER = 15
_LINES_JUDGED = 20
_PLAIN = re.compile(r"[\d. \t]*")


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


def _snr(cell: str) -> float | None:
    """A search writes inf or nan where its noise was zero. The candidate may still be sound."""
    return snr if math.isfinite(snr := float(cell)) else None


def _heimdall(number: int, cells: list[str]) -> Line:
    snr, sample, time_s, log2_width, trial, dm = cells[:6]
    _whole(trial), _number(cells[8])  # unused, but they tell this layout from others
    return Line(
        number,
        dm=_number(dm),
        time_s=_number(time_s),
        sample=_whole(sample),
        snr=_snr(snr),
        width_samples=2.0 ** min(_whole(log2_width), 64),
        beam=str(_whole(cells[13])) if len(cells) > 13 else None,
    )


def _heimdall_fork(number: int, cells: list[str]) -> Line:
    """DSA-110's and GReX's. The time is an MJD in newer files, and the boxcar a filter's number or a width."""
    snr, _, sample, time, boxcar, trial, dm, beam = cells
    when, size, _ = _number(time), _whole(boxcar), _whole(trial)
    return Line(
        number,
        dm=_number(dm),
        time_s=when if when < _FIRST_MJD else None,
        mjd=when if when >= _FIRST_MJD else None,
        sample=_whole(sample),
        snr=_snr(snr),
        width_samples=2.0**size if size <= _MAX_FILTER else size,
        beam=str(_whole(beam)),
    )


def _presto(number: int, cells: list[str]) -> Line:
    dm, time_s, sample, downfact = map(_number, cells[:1] + cells[2:5])
    # Its samples may be binned ones, whose length only their ratio to the time shows.
    width_s = downfact * time_s / sample if time_s * sample > 0 else None
    return Line(number, dm=dm, time_s=time_s, snr=_snr(cells[1]), width_s=width_s)


def _transientx(number: int, cells: list[str]) -> Line:
    beam, _, mjd, dm, width_ms, snr, low_mhz, high_mhz = cells[:8]
    _number(low_mhz), _number(high_mhz)
    width_s = _number(width_ms) / 1e3
    return Line(number, dm=_number(dm), mjd=_mjd(mjd), snr=_snr(snr), width_s=width_s, file=cells[10], beam=beam)


@lru_cache(4096)
def _position(ra: str, dec: str) -> dict[str, float]:
    position = {"ra_deg": parse_ra(ra), "dec_deg": parse_dec(dec)}
    return position if any(position.values()) else {}


def _meertrap(number: int, cells: list[str]) -> Line:
    _, mjd, dm, width_ms, snr, beam, mode, ra, dec = cells[:9]
    if not mode.isalpha():
        raise ValueError(mode)
    line = Line(number, dm=_number(dm), mjd=_mjd(mjd), snr=_snr(snr), width_s=_number(width_ms) / 1e3)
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


def _cells(text: str, *, is_named: bool) -> list[str]:
    """A line's cells, or none for a remark. A list that `is_named` as a search's may come from a spreadsheet."""
    if _PLAIN.fullmatch(text):  # nearly all are, and lists are long
        return text.split()
    text = SPREADSHEET_ERROR.sub("error", text.replace('"', "")).strip()
    if text.startswith("#") or is_blank(text):
        return []
    if is_named and text.count(";") >= 4:
        return [cell.strip() for cell in text.replace(",", ".").rstrip(";").split(";")]
    if text.count("\t") >= 10:  # a file's name may then hold spaces
        return [cell.strip() for cell in text.split("\t")]
    if is_named and "\t" not in text and text.count(",") >= 4 and not re.search(r"\d +\d", text):
        return [cell.strip() for cell in text.rstrip(",").split(",")]
    return text.partition("#")[0].split()


def _is_title(cells: list[str]) -> bool:
    return cells[0][:1].isalpha() and 2 * sum(map(is_number, cells)) < len(cells)


def _parse(layout: _Layout, number: int, cells: list[str]) -> Line | None:
    with suppress(ValueError):
        return layout.parse(number, cells) if len(cells) in layout.n_columns else None
    return None


def _recognise(path: Path) -> tuple[_Layout, int] | None:
    """The layout that fits most of the first lines, and their number of cells: 0 where only the name tells."""
    top = [text.strip() for text in opening(path).splitlines()]
    suffix = search_suffix(path)
    rows = [cells for text in top if (cells := _cells(text, is_named=bool(suffix)))][:_LINES_JUDGED]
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
    lines: list[Line] = []
    is_named = is_search_name(path)
    for number, text in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        if not (cells := _cells(text, is_named=is_named)):
            continue
        if (len(cells) == n_cells or layout is _PRESTO) and (line := _parse(layout, number, cells)):
            lines.append(line)
        elif lines or not (n_cells and _is_title(cells)):
            error = f"expected the columns of {layout.columns}, found {text.strip()[:60]!r}"
            if not n_cells:
                raise InputError(f"{path}, line {number}: {error}")
            lines.append(Line(number, error=error))
    listed = replace(by_name(path), lines=lines)
    if layout is _PRESTO:
        return presto.with_inf(listed)
    if layout is _HEIMDALL:  # which counts beams from 1, though a beam 0 shows that this copy does not
        return replace(listed, first_beam=0 if any(line.beam == "0" for line in lines) else 1)
    return listed
