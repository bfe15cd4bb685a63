"""Right ascension and declination, as people write them."""

import re

from frbtriage.plumbing.errors import InputError

_DECIMAL = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) *(?:d|deg|°)?")
_SEXAGESIMAL = re.compile(
    r"([+-]?) *(\d{1,3}) *([:hd° ]) *(\d\d?(?:\.\d*)?) *(?:[:m'′ ] *(?:(\d\d?(?:\.\d*)?) *(?:s|\"|″|'')?)?)?"  # noqa: RUF001
)


def _degrees(text: str | float, *, hours: bool) -> float:
    if not isinstance(text, str):
        return float(text)
    plain = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if found := _DECIMAL.fullmatch(plain):
        return float(found[1])
    if not (found := _SEXAGESIMAL.fullmatch(plain)) or float(found[4]) >= 60 or float(found[5] or 0) > 60:
        return float("nan")
    size = int(found[2]) + float(found[4]) / 60 + float(found[5] or 0) / 3600
    in_hours = found[3] == "h" or (hours and found[3] in ": ")
    return size * (-1 if found[1] == "-" else 1) * (15 if in_hours else 1)


def parse_ra(text: str | float) -> float:
    """Degrees from a plain number of degrees, or from hours as in 05:31:58.7 or 5h31m58.7s."""
    if not 0 <= (degrees := _degrees(text, hours=True)) <= 360:
        raise InputError(f"expected a right ascension in degrees (0 to 360) or as HH:MM:SS.S, found {text!r:.40}")
    return degrees % 360


def parse_dec(text: str | float) -> float:
    """Degrees from a plain number, or from -00:30:10.5 or +33d08m52s."""
    if not -90 <= (degrees := _degrees(text, hours=False)) <= 90:
        raise InputError(f"expected a declination in degrees (-90 to 90) or as DD:MM:SS.S, found {text!r:.40}")
    return degrees
