"""How much a burst deserves follow-up, and why, in one sentence."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

from frbtriage.morphology.types import DESCRIPTIONS
from frbtriage.plumbing.errors import UsageError

# Types I to V as Kumar, Mahabal and Tendulkar labelled half of CHIME/FRB Catalog 1; VI as flagged in Catalog 2.
SKY_SHARES = {"I": 81 / 267, "II": 135 / 267, "III": 31 / 267, "IV": 10 / 267, "V": 10 / 267, "VI": 30 / 4539}
_SHARE_SPAN = (max(SKY_SHARES.values()), min(SKY_SHARES.values()))
_SNR_SPAN = (8, 200)
_REPEATER_SPAN = (0.02, 0.5)  # from the chance of an average burst to the highest that are seen
_AS_STRANGE_SPAN = (1, 1e-3)  # the share of ordinary bursts that are as strange
_UNDISPERSED = 0.1  # what is left of the priority of a pulse that has not crossed any plasma
_LEAST_PRIORITY = 1e-4  # keeps every burst above `none`, whatever the weights
# A term is named in the reason from here on: an anomaly of 0.95, an S/N of 40, a repeater chance of 0.1.
_NOTABLE = {"anomaly": 0.433, "rarity": 0.3, "sidelobe": 0.3, "snr": 0.5, "repeater": 0.5}


@dataclass(frozen=True)
class Weights:
    """What each term counts for in the priority. Only their proportions matter."""

    anomaly: float = 4.0
    rarity: float = 1.5
    sidelobe: float = 1.5
    snr: float = 1.5
    repeater: float = 1.5

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= 1e12:
                raise UsageError(f"expected a number from 0 upwards for {name}, found {weight!r}")
        if not any(astuple(self)):
            raise UsageError("every weight is 0; give at least one a positive value")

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


def _log_scale(value: float, at_zero: float, at_one: float) -> float:
    """Where `value` lies between two others on a logarithmic scale, held between 0 and 1."""
    return min(max(math.log(max(value, 1e-30) / at_zero) / math.log(at_one / at_zero), 0), 1)


def terms(values: Mapping[str, Any]) -> dict[str, float]:
    """The five claims of a burst to attention, each from 0 to 1. What was not measured counts as 0."""
    return {
        "anomaly": _log_scale(1 - (values.get("anomaly") or 0), *_AS_STRANGE_SPAN),
        "rarity": sum(values[f"p_{name}"] * _log_scale(share, *_SHARE_SPAN) for name, share in SKY_SHARES.items()),
        "sidelobe": values["p_VI"],
        "snr": _log_scale(values["snr"], *_SNR_SPAN),
        "repeater": _log_scale(values.get("p_repeater") or 0, *_REPEATER_SPAN),
    }


def prioritise(values: Mapping[str, Any], weights: Weights, *, oddness: str = "") -> tuple[float, str]:
    """The priority, from 0 to 1, and its reason. `oddness` says in a few words what makes the burst anomalous."""
    if values["type"] == "none":
        return 0.0, "No burst found."
    claims = terms(values)
    earned = {name: getattr(weights, name) * claim for name, claim in claims.items()}
    priority = (1 - values["p_none"]) * sum(earned.values()) / sum(vars(weights).values())
    if {"zero_dm", "dt_uncertain"} & set(values.get("flags", ())) == {"zero_dm"}:
        return max(_UNDISPERSED * priority, _LEAST_PRIORITY), "Probably interference: its fitted DM is near zero."
    notable = [name for name in claims if earned[name] > 0 and claims[name] >= _NOTABLE[name]]
    notable.sort(key=lambda name: -earned[name])
    return max(priority, _LEAST_PRIORITY), _reason(values, notable, oddness)


def _reason(values: Mapping[str, Any], notable: list[str], oddness: str) -> str:
    kind, snr = values["type"], values["snr"]
    phrases = [phrase for name in notable if (phrase := _phrase(name, values, oddness))][:2]
    phrases = phrases or [f"type {kind} ({DESCRIPTIONS[kind]}) at S/N {snr:.0f}"]
    if values["p_none"] >= 0.2:
        phrases.append(f"may be no burst ({values['p_none']:.0%})")
    sentence = "; ".join(phrases)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _phrase(term: str, values: Mapping[str, Any], oddness: str) -> str:
    kind = values["type"]
    match term:
        case "anomaly":
            percent = math.floor(1000 * min(values["anomaly"], 0.999) + 1e-9) / 10
            return f"odder than {percent:g}% of bursts" + (f" ({oddness})" if oddness else "")
        case "rarity":
            return f"rare type {kind} ({DESCRIPTIONS[kind]})" if kind in ("III", "IV", "V") else ""
        case "sidelobe":
            return f"{'' if kind == 'VI' else 'possible '}sidelobe fringes hint at a very bright, nearby source"
        case "snr":
            return f"bright (S/N {values['snr']:.0f})"
        case _:
            return f"{values['p_repeater']:.0%} chance of being a repeater"
