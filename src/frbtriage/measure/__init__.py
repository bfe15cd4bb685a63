"""The fit of the burst model, and what follows from it. SciPy is loaded only when the fit is first asked for."""

from typing import TYPE_CHECKING

from frbtriage.lazy import lazy_names
from frbtriage.measure.measurement import COLUMNS, FitError, Measurement

if TYPE_CHECKING:
    from frbtriage.measure.fit import measure
    from frbtriage.measure.repeater import repeater_chance

__all__ = ["COLUMNS", "FitError", "Measurement", "measure", "repeater_chance"]
_HOMES = {"measure": "fit", "repeater_chance": "repeater"}
__getattr__ = lazy_names(__name__, _HOMES)
