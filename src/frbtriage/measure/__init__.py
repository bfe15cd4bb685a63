"""The fit of the burst model, and what follows from it. SciPy is loaded only when the fit is first asked for."""

from typing import TYPE_CHECKING

from frbtriage.measure.measurement import COLUMNS, Evidence, FitError, Measurement
from frbtriage.plumbing.lazy import lazy_names

if TYPE_CHECKING:
    from frbtriage.measure.fit import measure

__all__ = ["COLUMNS", "Evidence", "FitError", "Measurement", "measure"]
_HOMES = {"measure": ".fit"}
__getattr__ = lazy_names(__name__, _HOMES)
