"""The fit of the burst model, and what follows from it. SciPy is loaded only when the fit is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from frbtriage.measure.measurement import COLUMNS, FitError, Measurement

if TYPE_CHECKING:
    from frbtriage.measure.fit import measure
    from frbtriage.measure.repeater import repeater_chance

__all__ = ["COLUMNS", "FitError", "Measurement", "measure", "repeater_chance"]
_HOMES = {"measure": "fit", "repeater_chance": "repeater"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
