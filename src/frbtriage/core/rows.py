"""A result as a plain dict of its columns."""

import math
import os
from collections.abc import Container
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from frbtriage.core.columns import NESTED, columns
from frbtriage.core.flags import Flag
from frbtriage.plumbing.fingerprints import fingerprint

Row = dict[str, Any]


def make_row(values: Row, *, fit: bool) -> Row:
    """Every column in order, with None for those that `values` lacks."""
    return {name: values.get(name) for name in columns(fit=fit)}


def detection_id(row: Row) -> str:
    """A name that depends on the file's and the burst's, the time and the DM, but not on the folder."""
    time_s, mjd = row.get("time_s"), row.get("mjd")
    when = (time_s and round(time_s, 3), mjd and round(mjd, 5))
    return fingerprint((os.path.basename(row["file"]), row["name"], when, row.get("dm_data")))[:12]  # noqa: PTH119


def unused_id(wanted: str, *taken: Container[str]) -> str:
    """Equal lines of a list, and copies of a file, still need names of their own."""
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    return next(name for name in names if not any(name in some for some in taken))


def failed_row(file: str, name: str, message: str, *, time_s: float | None, fit: bool) -> Row:
    values = {"file": file, "name": name, "status": "error", "message": message, "flags": "", "time_s": time_s}
    return make_row(
        values | {"id": detection_id(values), "priority": 0.0, "reason": "Could not be classified."}, fit=fit
    )


def is_burst(row: Row) -> bool:
    return row["status"] == "ok" and row["type"] != "none"


def flags_with(row: Row, flag: Flag) -> Row:
    """The `flags` column of a finished row, with this one among them."""
    return {"flags": " ".join(dict.fromkeys([*row["flags"].split(), flag]))}


def best_dm(row: Row) -> float | None:
    """The fitted DM, or else the data's."""
    return row.get("dm_data") if row.get("dm") is None else row["dm"]


def rank(row: Row) -> tuple[float, bool, bool]:
    """A sort key: by falling priority, then bursts before `none`, and failures last of all."""
    return -row["priority"], not is_burst(row), row["status"] != "ok"


def rounded(row: Row) -> Row:
    """The row as it is stored: seven figures, but times and positions in full."""
    return {name: _stored(name, value) for name, value in row.items()}


def _stored(name: str, value: Any) -> Any:
    if isinstance(value, float):
        if not math.isfinite(value):  # JSON has no such numbers
            return None
        if name.startswith("mjd"):
            return float(value)
        return round(float(value), 9) if name.endswith(("_s", "_deg")) else float(f"{value:.7g}")
    if isinstance(value, str):  # a file's name may hold bytes that are not text
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return rounded(value)
    return [rounded(part) for part in value] if name in NESTED and value else value


@dataclass(frozen=True)
class Outcome:
    """A burst's row, and its packed picture where one was asked for and could be made."""

    row: Row
    picture: dict[str, Any] | None = None
