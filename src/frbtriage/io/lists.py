"""Lists of candidates: a user's table, Heimdall's `.cand` and PRESTO's `.singlepulse`."""

import math
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, read_table, where

SEARCH_SUFFIXES = (".cand", ".singlepulse")
_MAX_SEARCH_BYTES = 2**27
_TIMES = (
    "time_s",
    "time_ms [ms]",
    "tcand",
    "stime",
    "toa",
    "arrival_time",
    "arrival_s",
    "t",
    "t_s",
    "t_sec",
    "seconds",
)
_COLUMNS = (
    Column("file", ("path", "filename", "filepath", "filterbank", "fil", "data_file"), required=False),
    Column("dm", ("dispersion_measure",), "number", unit="pc/cm3"),
    Column(
        "time",
        _TIMES,
        "number",
        required=False,
        unit="s",
    ),
    Column("name", ("tns_name",), required=False),
)


@dataclass(frozen=True)
class Line:
    """One line of a list. `file` is None where the list does not name its data, and `place` is for messages."""

    place: str
    dm: float | None
    time_s: float | None
    file: Path | None = None
    name: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class _Layout:
    program: str
    n_columns: range
    dm: int
    time: int


_PRESTO = _Layout("PRESTO (DM, sigma, time, sample, downfact)", range(5, 8), dm=0, time=2)
_HEIMDALL = _Layout("Heimdall (S/N, sample, time, filter, DM trial, DM, members, first, last)", range(9, 16), 5, 2)


def read_candidates(path: Path) -> list[Line]:
    """The candidates in the text file at `path`, whose kind is told from its first line."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        top = file.read(4096).lstrip()
    if re.match(r"#\s*DM\s+Sigma\s+Time", top, re.IGNORECASE):
        return _search_output(path, _PRESTO)
    first = next((line for line in top.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
    is_search = path.suffix.lower() in SEARCH_SUFFIXES
    if re.fullmatch(r"[\d\s.eE+-]*", first) and (is_search or len(first.split()) in (9, 14)):
        return _search_output(path, _PRESTO if path.suffix.lower() == ".singlepulse" else _HEIMDALL)
    try:
        return _table(path)
    except InputError as error:
        if is_search or "dm" in top.lower():
            raise
        raise InputError(f"{path}: unknown format: text, but not a table of candidates (file, DM, time)") from error


def _search_output(path: Path, layout: _Layout) -> list[Line]:
    if path.stat().st_size > _MAX_SEARCH_BYTES:
        raise InputError(f"{path}: too large: over {_MAX_SEARCH_BYTES} bytes; sift the candidates first")
    found = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if cells := line.partition("#")[0].split():
            place = f"{path}, line {number}"
            try:
                values = [float(cell) for cell in cells]
            except ValueError:
                values = []
            if len(values) in layout.n_columns:
                found.append(Line(place, values[layout.dm], values[layout.time]))
                continue
            error = f"expected the numbers of {layout.program}, found {line.strip()[:60]!r}"
            if not found or found[-1].error:  # one damaged line should not cost a night's candidates
                raise InputError(f"{place}: {error}")
            found.append(Line(place, None, None, error=error))
    return found


def _table(path: Path) -> list[Line]:
    table = read_table(path, _COLUMNS)
    for header in table.attrs["unread"]:
        if "time" not in table and re.search(r"(?i)time(?!.*(res|samp))|mjd|toa|arriv|sec(ond)?s?\b|utc", header):
            raise InputError(f"{path}: cannot tell whether the column {header!r} gives the time")
    if table.empty:
        raise InputError(f"{path}: has a header and no candidates")
    found = []
    for position, row in enumerate(table.to_dict("records")):
        if row.get("file") == "":
            raise InputError(f"{where(table, position)}: the file is missing")
        dm, time_s = (None if math.isnan(value) else value for value in (row["dm"], row.get("time", math.nan)))
        file = _located(row["file"], path.parent) if "file" in row else None
        found.append(Line(where(table, position), dm, time_s, file, row.get("name") or None))
    if "time" not in table and max(Counter(candidate.file for candidate in found).values()) > 1:
        raise InputError(f"{path}: lists a file more than once, so it needs a column named time (in seconds)")
    return found


def _located(name: str, folder: Path) -> Path:
    """A relative name is looked for beside the table, and then in the working folder."""
    beside = folder / os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser raises for a name such as "~a.fil")
    return Path(name) if not os.path.lexists(beside) and os.path.lexists(name) else beside
