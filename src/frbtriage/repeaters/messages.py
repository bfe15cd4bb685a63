"""Remarks on many rows at once."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from frbtriage.plumbing.tables import problems


def list_marks(marks: Mapping[str, Any]) -> np.ndarray:
    """For each row, join the texts whose boolean arrays mark it."""
    codes, patterns = pd.factorize(sum(np.asarray(marked) * (1 << bit) for bit, marked in enumerate(marks.values())))
    texts = ["; ".join(text for bit, text in enumerate(marks) if pattern >> bit & 1) for pattern in patterns]
    return np.array(texts, dtype=object)[codes]


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each row's two remarks, either of which may be empty."""
    both = np.where(first == "", second, first)
    at = (first != "") & (second != "")
    both[at] += "; " + second[at]
    return both


def bad_cells(table: pd.DataFrame, names: Collection[str]) -> np.ndarray:
    """For each row, what is wrong with its cells in these columns, and on which line."""
    reasons = problems(table, names)
    for at in np.flatnonzero(reasons != ""):
        reasons[at] = f"{table.index.name} {table.index[at]}: {reasons[at]}"
    return reasons
