"""Everything that was found out about one burst."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from frbtriage.core.columns import COLUMNS
from frbtriage.core.rows import Row, make_row
from frbtriage.measure import Measurement
from frbtriage.morphology.prediction import Prediction
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.output import as_png
from frbtriage.prepare import Prepared

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from frbtriage.measure.flux import Flux
    from frbtriage.measure.polarisation import Polarisation


@dataclass(eq=False)
class Details:
    """The arrays and fits behind a row."""

    prepared: Prepared
    prediction: Prediction
    measurement: Measurement | None = None
    flux: "Flux | None" = None
    polarisation: "Polarisation | None" = None


class Result:
    """The answer for one burst.

    Every column is an attribute and a key: `result.type`, `result.snr`, `result["width_ms"]`. One that is empty, or
    that needs a fit which was not asked for, is None.

    Attributes:
        prepared: The masked and normalised data, with the burst located.
        prediction: The probabilities, with the network's embedding unrounded.
        measurement: The fit; None if it failed, was not asked for, or there is no burst.
        flux: The flux scale, where there is one.
        polarisation: The RM spectrum and the polarised profiles, where the data have Stokes parameters.
        fit: Whether the fit was asked for.
    """

    def __init__(self, values: Row, fit: bool, details: Details | Callable[[], Details]) -> None:
        self._values, self.fit, self._details = values, fit, details

    @cached_property
    def details(self) -> Details:
        return self._details() if callable(self._details) else self._details

    @property
    def probabilities(self) -> dict[str, float]:
        """The probability of each type, by name."""
        return {name: self[f"p_{name}"] for name in TYPES}

    def row(self) -> Row:
        """The columns as `frbtriage classify` writes them to JSON."""
        return make_row(self._values | {"flags": " ".join(self.flags)}, fit=self.fit)

    def plot(self, **options: Any) -> "Figure":
        """Draw the burst as a paper prints it. `model=True` adds the fit and its residual."""
        from frbtriage.review.figure import burst_figure

        return burst_figure(self, **options)

    def _repr_png_(self) -> bytes | None:
        return as_png(self.plot()) if self.status == "ok" else None

    def __getitem__(self, column: str) -> Any:
        if column not in COLUMNS:
            raise KeyError(column)
        return self._values.get(column)

    def __getattr__(self, name: str) -> Any:
        if name in Details.__dataclass_fields__:
            return getattr(self.details, name)
        if name not in COLUMNS:
            raise AttributeError(f"a Result has no column or attribute {name!r}")
        return self._values.get(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *Details.__dataclass_fields__, *COLUMNS]

    def __repr__(self) -> str:
        name = f"{self.name}: " if self.name else ""
        if self.status != "ok":
            return f"<Result {name}failed: {self.message}>"
        flags = "".join(f", {flag}" for flag in self.flags)
        likeliest = f"type {self.type} ({self.probabilities[self.type]:.0%})"
        return f"<Result {name}{likeliest}, S/N {self.snr:.1f}, priority {self.priority:.2f}{flags}>"
