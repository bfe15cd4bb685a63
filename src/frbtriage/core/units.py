"""Astropy quantities in place of plain numbers, without importing Astropy."""

from numbers import Real
from typing import Any

from frbtriage.plumbing.errors import UsageError


def in_unit(value: Any, unit: str, name: str) -> Any:
    """The number or array that the argument `name` holds, converted to `unit` if it has a unit of its own."""
    if hasattr(value, "to_value"):
        try:
            return value.to_value(unit)
        except (TypeError, ValueError) as error:
            raise UsageError(f"expected `{name}` in {unit or 'no unit'}, found {value.unit}") from error
    if not isinstance(value, Real) and not (hasattr(value, "__len__") and not isinstance(value, str)):
        raise UsageError(f"expected a number for `{name}`, found {value!r:.40}")
    return value
