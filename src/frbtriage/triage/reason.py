"""The sentence that says what set a burst's priority."""

import math

from frbtriage.core.rows import Row, best_dm
from frbtriage.morphology.types import DESCRIPTIONS
from frbtriage.sky.milky_way import Origin, share_of_sky
from frbtriage.triage.gain import rarity_by_type
from frbtriage.triage.standing import (
    CREDIBLE,
    Kind,
    Standing,
    extragalactic_factor,
    is_unconfirmed,
    rfi_sign,
    significance,
)

_DOUBTFUL = 0.8  # the reason names a doubt that leaves less than this
_NOTABLE = 0.025  # the reason names the two largest terms that add this much to the gain


def sentence(*phrases: str) -> str:
    text = "; ".join(phrases)
    return f"{text[0].upper()}{text[1:]}."


def reason(row: Row, standing: Standing, gains: dict[str, float]) -> str:
    """The doubts and the verdict of the first step, then the largest gains."""
    if sign := rfi_sign(row):
        return sentence(sign)
    doubts = []
    if 1 - row["p_none"] < _DOUBTFUL:
        doubts.append(f"may be noise or RFI ({row['p_none']:.0%})")
    if significance(row["snr"]) < _DOUBTFUL:
        doubts.append(f"faint (S/N {row['snr']:.1f})")
    if is_unconfirmed(row):
        doubts.append("too narrow in band to rule out a chirp")
    verdict = _verdict(row, standing)
    if standing.kind in (Kind.PULSAR, Kind.LISTED):
        return sentence(verdict, *doubts)
    largest = sorted((name for name in gains if gains[name] >= _NOTABLE), key=lambda name: -gains[name])[:2]
    claims = [_claim(name, row, standing) for name in largest]
    if not claims and not doubts:
        claims = [f"type {row['type']} at S/N {row['snr']:.0f}"]
    return sentence(*doubts, verdict, *claims)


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
    if row["origin"] == Origin.EXTRAGALACTIC:
        return f"FRB ({against})"
    if extragalactic_factor(row) > CREDIBLE:
        return f"probably a very near FRB, but may be Galactic ({against})"
    return f"probably Galactic, but may be a very near FRB ({against})"


def _claim(term: str, row: Row, standing: Standing) -> str:
    match term:
        case "anomaly":
            percent = math.floor(1000 * min(row["anomaly"], 0.999) + 1e-9) / 10
            return f"odder than {percent:g}% of bursts" + (f" ({row['oddness']})" if row.get("oddness") else "")
        case "rarity":
            parts = rarity_by_type(row)
            kind = max(parts, key=parts.__getitem__)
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
