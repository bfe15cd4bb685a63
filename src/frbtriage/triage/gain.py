"""The second step of the priority: how much would follow-up gain?"""

from frbtriage.core.rows import Row
from frbtriage.sky.milky_way import Origin
from frbtriage.triage.standing import Kind, Standing, log_scale

# Types I to V as Kumar, Mahabal and Tendulkar labelled half of CHIME/FRB Catalog 1; VI as flagged in Catalog 2.
_TYPE_SHARES = {"I": 81 / 267, "II": 135 / 267, "III": 31 / 267, "IV": 10 / 267, "V": 10 / 267, "VI": 30 / 4539}
_SHARE_SPAN = (max(_TYPE_SHARES.values()), min(_TYPE_SHARES.values()))
_RARITY = {name: log_scale(share, *_SHARE_SPAN) for name, share in _TYPE_SHARES.items()}
_SNR_SPAN = (8, 200)
_REPEATER_SPAN = (0.02, 0.5)  # from the chance of an average burst to the highest that are seen
_AS_STRANGE_SPAN = (0.2, 1e-3)  # the share of ordinary bursts that are as strange
_NEARBY_SPAN, _DISTANT_SPAN = (0.15, 0.025), (0.7, 2.0)  # redshifts


def terms(row: Row, standing: Standing) -> dict[str, float]:
    """A burst's claims to follow-up, each from 0 to 1. What was not measured counts as 0."""
    is_frb = standing.kind is not Kind.PULSAR and (standing.known_frb or row.get("origin") != Origin.GALACTIC)
    z = row.get("z") if is_frb and (row.get("origin") == Origin.EXTRAGALACTIC or has_measured_redshift(row)) else None
    activity = {Kind.NEW_REPEATER: 1.0, Kind.REPEATER: 0.5}.get(standing.kind, 0.0)
    return {
        "anomaly": log_scale(1 - (row.get("anomaly") or 0), *_AS_STRANGE_SPAN),
        "rarity": sum(rarity_by_type(row).values()),
        "sidelobe": row["p_VI"],
        "snr": log_scale(row["snr"], *_SNR_SPAN),
        "repeater": is_frb * log_scale(row.get("p_repeater") or 0, *_REPEATER_SPAN),
        "nearby": 0.0 if z is None else log_scale(z, *_NEARBY_SPAN),
        "distant": 0.0 if z is None else log_scale(z, *_DISTANT_SPAN),
        "activity": activity * (1 - (row.get("p_coincidence") or 0)),
    }


def has_measured_redshift(row: Row) -> bool:
    """One from the DM has a range."""
    return row.get("z") is not None and row.get("z_low") in (None, row["z"])


def rarity_by_type(row: Row) -> dict[str, float]:
    """Each type's part in the term `rarity`."""
    return {name: row[f"p_{name}"] * rarity for name, rarity in _RARITY.items()}
