"""The first step of the priority: is this a real, new, extragalactic burst?"""

import math
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, best_dm
from frbtriage.core.thresholds import FAINT_SNR, SEARCH_SNR
from frbtriage.sky.milky_way import Origin, limits, share_of_sky

CREDIBLE = 0.5  # a burst that is this likely to be real counts towards a source

# What is left of the priority. All that are 0.3 or less can never pass the default alert threshold.
_RFI, _KNOWN_PULSAR, _LISTED = 0.02, 0.25, 0.29
_PULSAR, _GALACTIC, _NO_DM, _JUST_EXTRAGALACTIC = 0.15, 0.2, 0.45, 0.8
_UNCONFIRMED = 0.85  # it still alerts, but after the FRBs whose sweep is seen to curve
_UNDISPERSED_DM = 2.0  # the nearest pulsar has 2.4
_RFI_FLAGS = {
    Flag.MANY_BEAMS: "RFI: it is in many beams at once",
    Flag.RFI: "RFI: it is not dispersed in the raw data",
    Flag.CHIRP: "probably RFI: it sweeps in a straight line, and not as dispersion would",
    Flag.ZERO_DM: "probably RFI: its fitted DM is near or below zero",
}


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


def factors(row: Row, standing: Standing) -> dict[str, float]:
    """`real`, `new` and `extragalactic`, each from 0 to 1."""
    new, extragalactic = 1.0, extragalactic_factor(row)
    if standing.kind is Kind.PULSAR:
        new, extragalactic = _KNOWN_PULSAR if row.get("known_source") else 1.0, _PULSAR
    elif standing.kind is Kind.LISTED:
        new = _LISTED
    if standing.known_frb:
        extragalactic = max(extragalactic, _JUST_EXTRAGALACTIC)
    return {"real": real_factor(row), "new": new, "extragalactic": extragalactic}


def rfi_by_flags(flags: Collection[str]) -> str:
    """What a row's flags say to show that it is RFI; empty if nothing."""
    excused = Flag.ZERO_DM if Flag.DT_UNCERTAIN in flags else None  # a wrong sampling time gives a wrong DM
    return next((words for flag, words in _RFI_FLAGS.items() if flag in flags and flag is not excused), "")


def rfi_sign(row: Row) -> str:
    """What shows a row to be RFI; empty if nothing does."""
    flags = row.get("flags") or ()
    flags = flags.split() if isinstance(flags, str) else flags
    dm = row.get("dm_data") if Flag.DT_UNCERTAIN in flags else best_dm(row)
    if sign := rfi_by_flags(flags):
        return sign
    if row["type"] == "none":
        is_bright = (row.get("snr") or 0) >= FAINT_SNR
        return f"probably RFI: something reaches S/N {row['snr']:.0f}, but it is no burst" if is_bright else ""
    return f"probably RFI: its DM is {dm:.1f}" if dm is not None and dm < _UNDISPERSED_DM else ""


def is_credible(row: Row) -> bool:
    return real_factor(row) >= CREDIBLE


def real_factor(row: Row) -> float:
    """From 0 to 1: whether there is a pulse from the sky at all."""
    left = _RFI if rfi_sign(row) else _UNCONFIRMED if is_unconfirmed(row) else 1
    return (1 - row["p_none"]) * significance(row["snr"]) * left


def is_unconfirmed(row: Row) -> bool:
    return Flag.SWEEP_UNCONFIRMED in (row.get("flags") or ())


def significance(snr: float) -> float:
    """Among a night's trials, noise and weak RFI are far commoner than FRBs at the search's threshold."""
    return 0.5 + 0.5 * math.tanh(snr - (SEARCH_SNR + FAINT_SNR) / 2)


def extragalactic_factor(row: Row) -> float:
    """From 0.2 to 1: whether the source lies beyond the Milky Way."""
    if (dm := best_dm(row)) is None:
        return _NO_DM
    if row.get("gl_deg") is None:  # pulsars crowd into the small share of the sky where a high DM is Galactic
        return _GALACTIC + (1 - _GALACTIC) * share_of_sky(dm) ** 4
    if row["origin"] == Origin.GALACTIC:
        return _GALACTIC
    bounds = limits(row["gl_deg"], row["gb_deg"], row.get("radius_deg"))
    if row["origin"] == Origin.AMBIGUOUS:
        return _GALACTIC + (_JUST_EXTRAGALACTIC - _GALACTIC) * bounds.chance_extragalactic(dm)
    return _JUST_EXTRAGALACTIC + (1 - _JUST_EXTRAGALACTIC) * log_scale(dm / bounds.extragalactic, 1, 1.25)


def log_scale(value: float, at_zero: float, at_one: float) -> float:
    """Where `value` lies between two others on a logarithmic scale, held between 0 and 1."""
    return min(max(math.log(max(value, 1e-30) / at_zero) / math.log(at_one / at_zero), 0.0), 1.0)
