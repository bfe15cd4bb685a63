"""Header values, which come as numbers, bytes, one-element arrays or placeholders such as "None" and "*"."""

import math
from typing import Any

import numpy as np

from frbtriage.plumbing.errors import InputError


def text(value: Any) -> str:
    """A header value as printable text, empty where there is none."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "".join(filter(str.isprintable, value[:200])).strip() if isinstance(value, str) else ""


def number(value: Any) -> float | None:
    """A header value as a finite number, or None where it is absent or a placeholder."""
    try:
        found = float(np.asarray(value).item())
    except (TypeError, ValueError):
        return None
    return found if math.isfinite(found) else None


def required(header: Any, key: str) -> float:
    """The number that `header` must hold under `key`."""
    found = number(header.get(key))
    if found is None:
        raise InputError(f"expected a number for {key} in the header, found {str(header.get(key))[:40]}")
    return found


def count(header: Any, key: str) -> int:
    """The whole number, 1 or more, that `header` must hold under `key`."""
    found = required(header, key)
    if found < 1 or not found.is_integer():
        raise InputError(f"expected a positive whole number for {key} in the header, found {found:g}")
    return int(found)
