"""Redshift from the excess DM, by a table that tools/fit_redshift.py fits to real hosts."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

TABLE = Path(__file__).with_name("redshift.json")


@cache
def _table() -> dict[str, np.ndarray]:
    stored = json.loads(TABLE.read_text())
    return {name: np.array(stored[name]) for name in ("dm_excess", "z", "z_low", "z_high")}


def redshift_range(dm_excess: float | np.ndarray) -> tuple[Any, Any, Any]:
    """The median, and the 5% and 95% points. They are NaN for an excess below 0, or beyond the table's end."""
    table = _table()
    z, low, high = (
        np.interp(dm_excess, table["dm_excess"], table[name], np.nan, np.nan) for name in ("z", "z_low", "z_high")
    )
    return z, low, high
