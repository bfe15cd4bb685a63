"""Remarks on many rows at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def list_marks(marks: Mapping[str, Any]) -> np.ndarray:
    """For each row, join the texts whose boolean arrays mark it."""
    codes, patterns = pd.factorize(sum(np.asarray(marked) * (1 << bit) for bit, marked in enumerate(marks.values())))
    texts = ["; ".join(text for bit, text in enumerate(marks) if pattern >> bit & 1) for pattern in patterns]
    return np.array(texts, dtype=object)[codes]
