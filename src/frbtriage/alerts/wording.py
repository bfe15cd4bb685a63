"""What an alert says."""

from datetime import timedelta

from frbtriage.core.rows import Row, best_dm
from frbtriage.plumbing.mjd import MJD_ZERO


def utc(mjd: float) -> str:
    """The ISO 8601 form, to a microsecond."""
    return (MJD_ZERO + timedelta(days=mjd)).replace(tzinfo=None).isoformat(timespec="microseconds")


def headline(row: Row) -> str:
    """The burst's name, type and priority, then when, where, at what DM, and why it matters."""
    dm = best_dm(row)
    facts = (
        f"{row['time_s']:.3f} s into {row['file']:.200}" if row.get("mjd") is None else f"{utc(row['mjd'])[:-3]} UTC",
        "position unknown" if row.get("ra_deg") is None else f"RA {row['ra_deg']:.4f}, Dec {row['dec_deg']:+.4f} deg",
        "DM unknown" if dm is None else f"DM {dm:.1f}",
        f"S/N {row['snr']:.0f}",
    )
    return (
        f"{row['name']:.200}: type {row['type']}, priority {row['priority']:.2f}. {'; '.join(facts)}. {row['reason']}"
    )
