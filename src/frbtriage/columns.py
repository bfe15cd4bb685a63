"""The columns of a result, in the order in which they are written."""

import math
from typing import Any

from frbtriage.measure import COLUMNS as FIT_COLUMNS
from frbtriage.morphology.prediction import PROBABILITY_COLUMNS, QUESTIONS

Row = dict[str, Any]

LEADING = ("file", "name", "status", "message", "flags")
COLUMNS = (
    *LEADING,
    *("type", *PROBABILITY_COLUMNS, "snr", *QUESTIONS, "time_s"),
    *FIT_COLUMNS,
    *("p_repeater", "anomaly", "priority", "reason"),
    *("components", "model", "embedding"),
)
_NEED_THE_FIT = {*FIT_COLUMNS, "p_repeater", "anomaly", "components"}
_WITHOUT_FIT = tuple(name for name in COLUMNS if name not in _NEED_THE_FIT)


def columns(*, fit: bool) -> tuple[str, ...]:
    return COLUMNS if fit else _WITHOUT_FIT


def make_row(values: Row, *, fit: bool) -> Row:
    """Every column in order, with None for those that `values` lacks."""
    return {name: values.get(name) for name in columns(fit=fit)}


def failed_row(file: str, name: str, message: str, *, time_s: float | None, fit: bool) -> Row:
    values = {"file": file, "name": name, "status": "error", "message": message, "flags": "", "time_s": time_s}
    return make_row(values | {"priority": 0.0, "reason": "Could not be classified."}, fit=fit)


def rank(row: Row) -> tuple[float, bool]:
    """A sort key: by falling priority, which puts `none` after every burst, and failures last of all."""
    return -row["priority"], row["status"] != "ok"


def rounded(row: Row) -> Row:
    """The row as it is stored: seven figures, but nanoseconds for times, which may lie hours into a file."""

    def stored(name: str, value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):  # JSON has no such numbers
            return None
        if isinstance(value, float):
            return round(value, 9) if name.endswith("_s") else float(f"{value:.7g}")
        if isinstance(value, str):  # a file's name may hold bytes that are not text
            return value.encode(errors="backslashreplace").decode()
        return [rounded(part) for part in value] if name == "components" and value else value

    return {name: stored(name, value) for name, value in row.items()}
