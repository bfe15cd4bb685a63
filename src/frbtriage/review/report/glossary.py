"""What the page needs to explain itself, taken from where each thing is defined."""

import re
from dataclasses import fields
from typing import Any

from frbtriage.core.columns import DESCRIBED
from frbtriage.core.dispersion import DISPERSION_CONSTANT
from frbtriage.core.flags import Flag
from frbtriage.morphology.types import DESCRIPTIONS
from frbtriage.triage.priority import Weights

_POWERS = {"": "⁻¹", "2": "⁻²", "3": "⁻³"}


def glossary() -> dict[str, Any]:
    return {
        "types": DESCRIPTIONS,
        "flags": {flag.value: flag.meaning.replace("`", "") for flag in Flag},
        "columns": _columns(),
        "gains": [entry.name for entry in fields(Weights)],
        "dispersion_constant": DISPERSION_CONSTANT,
    }


def _columns() -> dict[str, dict[str, str]]:
    """A column with no meaning of its own is described with the one after it."""
    columns, meaning = {}, ""
    for column in reversed(DESCRIBED):
        meaning = column.meaning.replace("`", "") or meaning
        unit = re.sub(r"/ ([a-zA-Z]+)(\d?)", lambda found: found[1] + _POWERS[found[2]], column.unit)
        columns[column.name] = {"topic": column.topic, "meaning": meaning, "unit": unit}
    return dict(reversed(columns.items()))
