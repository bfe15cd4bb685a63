"""Everything that was found out about one burst."""

from dataclasses import dataclass
from typing import Any

from frbtriage.core.columns import COLUMNS
from frbtriage.core.rows import Row, make_row
from frbtriage.measure import Measurement
from frbtriage.morphology.prediction import Prediction
from frbtriage.morphology.types import TYPES
from frbtriage.prepare import Prepared


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The answer of `frbtriage.classify`.

    Every column is an attribute and a key: `result.type`, `result.snr`, `result["width_ms"]`. One that is empty, or
    that needs a fit which was not asked for, is None.

    Attributes:
        prepared: The masked and normalised data, with the burst located.
        prediction: The network's answer, with its embedding unrounded.
        measurement: The fit; None if it failed, was not asked for, or there is no burst.
        fit: Whether the fit was asked for.
    """

    prepared: Prepared
    prediction: Prediction
    measurement: Measurement | None
    fit: bool
    _values: Row

    @property
    def probabilities(self) -> dict[str, float]:
        """The probability of each type, by name."""
        return dict(zip(TYPES, self.prediction.probabilities.tolist(), strict=True))

    def row(self) -> Row:
        """The columns as `frbtriage classify` writes them to JSON, unrounded."""
        return make_row(self._values | {"flags": " ".join(self.flags)}, fit=self.fit)

    def __getitem__(self, column: str) -> Any:
        if column not in COLUMNS:
            raise KeyError(column)
        return self._values.get(column)

    def __getattr__(self, name: str) -> Any:
        if name not in COLUMNS:
            raise AttributeError(f"a Result has no column or attribute {name!r}")
        return self._values.get(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *COLUMNS]

    def __repr__(self) -> str:
        name = f"{self.name}: " if self.name else ""
        flags = "".join(f", {flag}" for flag in self.flags)
        likeliest = f"type {self.type} ({self.probabilities[self.type]:.0%})"
        return f"<Result {name}{likeliest}, S/N {self.snr:.1f}, priority {self.priority:.2f}{flags}>"
