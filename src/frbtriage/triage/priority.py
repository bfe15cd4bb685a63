"""How much a burst deserves follow-up, and why, in one sentence.

First: is it a real, new, extragalactic burst? Then: how much would follow-up gain? The first step can take a priority
to 0, and the second can at most double it, so that nothing odd or bright lifts RFI or a pulsar above an FRB.
"""

import math
import statistics
import tomllib
from dataclasses import astuple, dataclass, fields
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, best_dm
from frbtriage.core.thresholds import FAINT_SNR, SEARCH_SNR
from frbtriage.morphology.types import DESCRIPTIONS
from frbtriage.plumbing.errors import UsageError
from frbtriage.sky.milky_way import Origin, limits, share_of_sky

ALERT_ABOVE = 0.3
CREDIBLE = 0.5  # a burst that is this likely to be real counts towards a source

# What is left of the priority. All that are 0.3 or less can never pass the default alert threshold.
_RFI, _KNOWN_PULSAR, _LISTED = 0.02, 0.25, 0.29
_PULSAR, _GALACTIC, _AMBIGUOUS, _NO_DM, _JUST_EXTRAGALACTIC = 0.15, 0.2, 0.4, 0.45, 0.8
_UNDISPERSED_DM = 2.0  # the nearest pulsar has 2.4
_DOUBTFUL = 0.8  # the reason names a doubt that leaves less than this
_LEAST_PRIORITY = 1e-4  # keeps every burst above `none` and duplicates

# Types I to V as Kumar, Mahabal and Tendulkar labelled half of CHIME/FRB Catalog 1; VI as flagged in Catalog 2.
SKY_SHARES = {"I": 81 / 267, "II": 135 / 267, "III": 31 / 267, "IV": 10 / 267, "V": 10 / 267, "VI": 30 / 4539}
_SHARE_SPAN = (max(SKY_SHARES.values()), min(SKY_SHARES.values()))
_SNR_SPAN = (8, 200)
_REPEATER_SPAN = (0.02, 0.5)  # from the chance of an average burst to the highest that are seen
_AS_STRANGE_SPAN = (0.2, 1e-3)  # the share of ordinary bursts that are as strange
_NEARBY_SPAN, _DISTANT_SPAN = (0.15, 0.025), (0.7, 2.0)  # redshifts
_NOTABLE = 0.025  # the reason names the two largest terms that add this much to the gain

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


class Kind(Enum):
    """What the other bursts and the catalogues say of a burst's source."""

    UNKNOWN = auto()
    PULSAR = auto()  # or another Galactic source that is known or periodic
    LISTED = auto()  # this very burst is in a catalogue
    REPEATER = auto()  # known to repeat, or perhaps so
    NEW_REPEATER = auto()


class Standing(NamedTuple):
    """The kind of a burst's source, how many separate bursts it has given, and whether it is a catalogued FRB."""

    kind: Kind = Kind.UNKNOWN
    bursts: int = 1
    known_frb: bool = False


_ALONE = Standing()


def priority_columns(row: Row, weights: Weights, standing: Standing = _ALONE) -> Row:
    """The columns `priority`, `reason` and `priority_terms`."""
    if row.get("duplicate_of"):
        return {"priority": 0.0, "reason": f"Duplicate of {row['duplicate_of']}.", "priority_terms": None}
    if row["type"] == "none":
        return {"priority": 0.0, "reason": _sentence(rfi_sign(row) or "no burst found"), "priority_terms": None}
    new = _KNOWN_PULSAR if standing.kind is Kind.PULSAR and row.get("known_source") else 1.0
    extragalactic = _PULSAR if standing.kind is Kind.PULSAR else extragalactic_factor(row)
    if standing.known_frb:
        extragalactic = max(extragalactic, _JUST_EXTRAGALACTIC)
    factors = {
        "real": real_factor(row),
        "new": _LISTED if standing.kind is Kind.LISTED else new,
        "extragalactic": extragalactic,
    }
    claims = terms(row, standing)
    gains = {name: share * claims[name] for name, share in weights.shares().items()}
    return {
        "priority": max(math.prod(factors.values()) * (1 + sum(gains.values())) / 2, _LEAST_PRIORITY),
        "reason": _reason(row, standing, gains),
        "priority_terms": factors | gains,
    }


def rfi_sign(row: Row) -> str:
    """What shows a pulse to be RFI whatever its shape; empty if nothing does."""
    flags = _flags(row)
    fit_holds = Flag.DT_UNCERTAIN not in flags  # with a wrong sampling time the fitted DM is wrong too
    dm = best_dm(row) if fit_holds else row.get("dm_data")
    if Flag.MANY_BEAMS in flags:
        return "RFI: it is in many beams at once"
    if Flag.RFI in flags:
        return "RFI: it is not dispersed in the raw data"
    if Flag.CHIRP in flags:
        return "probably RFI: it sweeps in a straight line, and not as dispersion would"
    if Flag.ZERO_DM in flags and fit_holds:
        return "probably RFI: its fitted DM is near or below zero"
    return (
        f"probably RFI: its DM is {dm:.1f}" if row["type"] != "none" and dm is not None and dm < _UNDISPERSED_DM else ""
    )


def real_factor(row: Row) -> float:
    """From 0 to 1: whether there is a pulse from the sky at all."""
    return (1 - row["p_none"]) * _significance(row["snr"]) * (_RFI if rfi_sign(row) else 1)


def _significance(snr: float) -> float:
    """Among a night's trials, noise and weak RFI are far commoner than FRBs at the search's threshold."""
    return 0.5 + 0.5 * math.tanh(snr - (SEARCH_SNR + FAINT_SNR) / 2)


def extragalactic_factor(row: Row) -> float:
    """From 0.2 to 1: whether the source lies beyond the Milky Way."""
    if (dm := best_dm(row)) is None:
        return _NO_DM
    if row.get("gl_deg") is None:  # pulsars crowd into the small share of the sky where a high DM is Galactic
        return _GALACTIC + (1 - _GALACTIC) * share_of_sky(dm) ** 4
    if row["origin"] != Origin.EXTRAGALACTIC:
        return _GALACTIC if row["origin"] == Origin.GALACTIC else _AMBIGUOUS
    limit = limits(row["gl_deg"], row["gb_deg"]).extragalactic
    return _JUST_EXTRAGALACTIC + (1 - _JUST_EXTRAGALACTIC) * _log_scale(dm / limit, 1, 1.25)


def terms(row: Row, standing: Standing) -> dict[str, float]:
    """A burst's claims to follow-up, each from 0 to 1. What was not measured counts as 0."""
    is_frb = standing.kind is not Kind.PULSAR and (standing.known_frb or row.get("origin") != Origin.GALACTIC)
    z = row.get("z") if is_frb and (row.get("origin") == Origin.EXTRAGALACTIC or has_measured_redshift(row)) else None
    activity = {Kind.NEW_REPEATER: 1.0, Kind.REPEATER: 0.5}.get(standing.kind, 0.0)
    return {
        "anomaly": _log_scale(1 - (row.get("anomaly") or 0), *_AS_STRANGE_SPAN),
        "rarity": sum(row[f"p_{name}"] * _log_scale(share, *_SHARE_SPAN) for name, share in SKY_SHARES.items()),
        "sidelobe": row["p_VI"],
        "snr": _log_scale(row["snr"], *_SNR_SPAN),
        "repeater": is_frb * _log_scale(row.get("p_repeater") or 0, *_REPEATER_SPAN),
        "nearby": 0.0 if z is None else _log_scale(z, *_NEARBY_SPAN),
        "distant": 0.0 if z is None else _log_scale(z, *_DISTANT_SPAN),
        "activity": activity * (1 - (row.get("p_coincidence") or 0)),
    }


def has_measured_redshift(row: Row) -> bool:
    """One from the DM has a range."""
    return row.get("z") is not None and row.get("z_low") in (None, row["z"])


def _log_scale(value: float, at_zero: float, at_one: float) -> float:
    """Where `value` lies between two others on a logarithmic scale, held between 0 and 1."""
    return min(max(math.log(max(value, 1e-30) / at_zero) / math.log(at_one / at_zero), 0.0), 1.0)


def _flags(row: Row) -> list[str]:
    flags = row.get("flags") or ()
    return flags.split() if isinstance(flags, str) else list(flags)


def _sentence(*phrases: str) -> str:
    text = "; ".join(phrases)
    return f"{text[0].upper()}{text[1:]}."


def _reason(row: Row, standing: Standing, gains: dict[str, float]) -> str:
    """The doubts and the verdict of the first step, then the largest gains."""
    if sign := rfi_sign(row):
        return _sentence(sign)
    doubts = []
    if 1 - row["p_none"] < _DOUBTFUL:
        doubts.append(f"may be noise or RFI ({row['p_none']:.0%})")
    if _significance(row["snr"]) < _DOUBTFUL:
        doubts.append(f"faint (S/N {row['snr']:.1f})")
    verdict = _verdict(row, standing)
    if standing.kind in (Kind.PULSAR, Kind.LISTED):
        return _sentence(verdict, *doubts)
    largest = sorted((name for name in gains if gains[name] >= _NOTABLE), key=lambda name: -gains[name])[:2]
    claims = [_claim(name, row, standing) for name in largest]
    if not claims and not doubts:
        claims = [f"type {row['type']} at S/N {row['snr']:.0f}"]
    return _sentence(*doubts, verdict, *claims)


def _verdict(row: Row, standing: Standing) -> str:
    dm, source, period_s = best_dm(row), row.get("known_source"), row.get("period_s")
    if standing.kind is Kind.LISTED:
        return f"not new: already listed as {source}"
    if standing.kind is Kind.PULSAR:
        period = f"{standing.bursts} pulses share a period of {period_s:.5g} s" if period_s else ""
        if source:
            return f"known pulsar or Galactic source {source}" + (f": {period}" if period else "")
        return f"pulsar: {period}"
    if dm is None:
        return "no DM, so its origin is unknown"
    if row.get("gl_deg") is None:
        share = share_of_sky(dm)
        if share >= 0.5:
            return f"no position, but DM {dm:.0f} is extragalactic over {math.floor(100 * share)}% of the sky"
        return f"probably Galactic: no position, and DM {dm:.0f} is too low for an FRB over most of the sky"
    against = f"DM {dm:.0f} against the Galaxy's {row['dm_galactic']:.0f}"
    if standing.known_frb:
        return f"FRB ({against})"
    if row["origin"] == Origin.GALACTIC:
        return f"unknown Galactic source ({against})"
    return f"{'FRB' if row['origin'] == Origin.EXTRAGALACTIC else 'Galactic or a very near FRB'} ({against})"


def _claim(term: str, row: Row, standing: Standing) -> str:
    match term:
        case "anomaly":
            percent = math.floor(1000 * min(row["anomaly"], 0.999) + 1e-9) / 10
            return f"odder than {percent:g}% of bursts" + (f" ({row['oddness']})" if row.get("oddness") else "")
        case "rarity":
            kind = max(SKY_SHARES, key=lambda name: row[f"p_{name}"] * _log_scale(SKY_SHARES[name], *_SHARE_SPAN))
            rare = "" if kind == "I" else "rare "
            return f"{'' if kind == row['type'] else 'possibly '}{rare}type {kind} ({DESCRIPTIONS[kind]})"
        case "sidelobe":
            return f"{'' if row['type'] == 'VI' else 'possible '}sidelobe fringes hint at a very bright, nearby source"
        case "snr":
            return f"bright (S/N {row['snr']:.0f})" if row["snr"] >= 25 else f"S/N {row['snr']:.0f}"
        case "repeater":
            return f"{row['p_repeater']:.0%} chance of being a repeater"
        case "nearby" | "distant":
            return f"{term} (z about {row['z']:.2g})"
        case _:
            return _activity(row.get("known_source"), standing)


def _activity(source: str | None, standing: Standing) -> str:
    if standing.kind is Kind.NEW_REPEATER:
        return f"new repeater: {f'{source} has burst again' if source else f'{standing.bursts} bursts agree'}"
    if source:
        return f"{source} is active" + (f" ({standing.bursts} bursts)" if standing.bursts > 1 else "")
    return f"may be repeating: {standing.bursts} bursts agree in DM"
