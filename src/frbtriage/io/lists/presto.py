"""What PRESTO's `.inf` file says of the times in the list beside it."""

import glob
import re
from contextlib import suppress
from dataclasses import replace

from frbtriage.io.lists.line import CandidateList
from frbtriage.plumbing.angles import parse_dec, parse_ra
from frbtriage.plumbing.output import opening


def with_inf(listed: CandidateList) -> CandidateList:
    """PRESTO barycentres unless it is told not to, so without an `.inf` the clock is unknown."""
    listed, own = replace(listed, barycentred=None), listed.path.with_suffix(".inf")
    # A list that gathers several DMs has no .inf of its own, and they all share one clock.
    inf = own if own.is_file() else next(own.parent.glob(f"{glob.escape(listed.data_stem)}_DM*.inf"), own)
    if not inf.is_file():
        return listed
    text = opening(inf)

    def value(key: str) -> str:
        return found[1] if (found := re.search(rf"(?m)^\s*{key}.*=[ \t]*(\S+)", text)) else ""

    listed = replace(listed, barycentred={"1": True, "0": False}.get(value("Barycent")))
    with suppress(ValueError):
        position = parse_ra(value("J2000 Right Ascension")), parse_dec(value("J2000 Declination"))
        listed = replace(listed, position_deg=position if any(position) else None)
    with suppress(ValueError):
        listed = replace(listed, epoch_mjd=float(value("Epoch")))
    return listed
