"""How much a burst deserves follow-up, and the weights that a user may set.

First: is it a real, new, extragalactic burst? Then: how much would follow-up gain? The first step can take a priority
to 0, and the second can at most double it, so that nothing odd or bright lifts RFI or a pulsar above an FRB.
"""

import math
import statistics
import tomllib
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from frbtriage.core.rows import Row
from frbtriage.plumbing.errors import UsageError
from frbtriage.triage.gain import terms
from frbtriage.triage.reason import reason, sentence
from frbtriage.triage.standing import Standing, factors, rfi_sign

ALERT_ABOVE = 0.3
_ALONE = Standing()
_LEAST_PRIORITY = 1e-4  # keeps every burst above `none` and duplicates

_SHAPE_WEIGHTS = {"anomaly": 4.0, "rarity": 1.5, "sidelobe": 1.5, "snr": 1.5, "repeater": 1.5}
_SKY_WEIGHTS = {"nearby": 4.0, "distant": 3.0, "activity": 7.0}


@dataclass(frozen=True)
class Weights:
    """What each term counts for in the gain from follow-up. Only their proportions matter.

    `nearby`, `distant` and `activity` are 4, 3 and 7, scaled as the median of the other five is from its default.
    """

    anomaly: float = _SHAPE_WEIGHTS["anomaly"]
    rarity: float = _SHAPE_WEIGHTS["rarity"]
    sidelobe: float = _SHAPE_WEIGHTS["sidelobe"]
    snr: float = _SHAPE_WEIGHTS["snr"]
    repeater: float = _SHAPE_WEIGHTS["repeater"]
    nearby: float | None = None
    distant: float | None = None
    activity: float | None = None

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if weight is None and name in _SKY_WEIGHTS:
                continue
            if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= 1e12:
                raise UsageError(f"expected a number from 0 upwards for {name}, found {weight!r}")
        if not any(astuple(self)):
            raise UsageError("every weight is 0; give at least one a positive value")

    def shares(self) -> dict[str, float]:
        """Each term's weight, as a share of their sum."""
        scale = statistics.median(getattr(self, name) / usual for name, usual in _SHAPE_WEIGHTS.items())
        weights = {name: scale * _SKY_WEIGHTS[name] if given is None else given for name, given in vars(self).items()}
        total = sum(weights.values())
        return {name: weight / total for name, weight in weights.items()}

    @classmethod
    def load(cls, path: Path) -> "Weights":
        """Read a TOML file of `name = weight` lines, bare or under [weights]. Those left out keep their defaults."""
        names = [entry.name for entry in fields(cls)]
        try:
            given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if len(given) == 1 and isinstance(table := next(iter(given.values())), dict):
                given = table
            given = {name.lower(): weight for name, weight in given.items()}
            if not given or set(given) - set(names):
                raise ValueError(f"expected weights named {', '.join(names)}, found {', '.join(given) or 'none'}")
            return cls(**given)
        except (OSError, ValueError) as error:
            raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def priority_columns(row: Row, weights: Weights, standing: Standing = _ALONE) -> Row:
    """The columns `priority`, `reason` and `priority_terms`."""
    if row.get("duplicate_of"):
        return {"priority": 0.0, "reason": f"Duplicate of {row['duplicate_of']}.", "priority_terms": None}
    if row["type"] == "none":
        return {"priority": 0.0, "reason": sentence(rfi_sign(row) or "no burst found"), "priority_terms": None}
    first_step, claims = factors(row, standing), terms(row, standing)
    gains = {name: share * claims[name] for name, share in weights.shares().items()}
    return {
        "priority": max(math.prod(first_step.values()) * (1 + sum(gains.values())) / 2, _LEAST_PRIORITY),
        "reason": reason(row, standing, gains),
        "priority_terms": first_step | gains,
    }
