"""Reading one cell as a number or a date. A parser gives NaN for a missing value, or raises what it expected."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from frbtriage.plumbing.mjd import JD_OF_MJD_ZERO, MJD_ZERO

MISSING_NUMBER = -9999  # as CHIME/FRB writes it
MJD_RANGE = (15_020, 100_000)  # the years 1900 to 2132
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")  # which is no comment
_MISSING = re.compile(r"|nan|nat|na|<na>|#?n/a|null|none|\*|[-\N{EN DASH}\N{EM DASH}]+|\.\.\.|-9\s?999([.,]0*)?")
_GROUPED_MISSING = re.compile(r"-9[.,]999([.,]0*)?")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_SURELY_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s])\d{3}(?:(?:\1\d{3})*(?!\1)[.,]\d+|(?:\1\d{3})+|(?<=\s\d{3}))")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DATE_EXPECTED = "expected an MJD, or a UTC date such as 2024-01-31 12:00:00.5"


def _plain(cell: str) -> str:
    return cell.strip().lower().replace("\N{MINUS SIGN}", "-")


def _ungrouped(text: str) -> str:
    return text.replace(grouped[1], "") if (grouped := _SURELY_THOUSANDS.fullmatch(text)) else text


def is_missing(cell: str) -> bool:
    """Whether a cell of text only says that there is no value, as `NA`, `*` and -9999 in any spelling do."""
    text = _plain(cell)
    return bool(_MISSING.fullmatch(text) or _GROUPED_MISSING.fullmatch(text))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(text := _plain(cell)) or _SURELY_THOUSANDS.fullmatch(text))


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Tell from a sample of cells whether a table writes its fractions after a point or a comma."""
    numbers = [cell for cell in map(_plain, cells) if is_number(cell) and not is_missing(cell)]
    sure = [_ungrouped(cell) for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell)]
    commas, points = (sum(mark in cell for cell in sure) for mark in ",.")
    if commas or points:
        return "," if commas > points or (commas == points and separator == ";") else "."
    return "," if separator == ";" and any("," in cell for cell in numbers) else "."


def _digits(cell: str, decimal: str) -> str:
    """A number as Python writes it."""
    text = _plain(cell)
    if _MISSING.fullmatch(text) or (_GROUPED_MISSING.fullmatch(text) and text != f"-9{decimal}999"):
        return "nan"
    if not is_number(text):
        raise ValueError("expected a plain number such as 1234.5, or an empty cell")
    if decimal not in text and _MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError("that could be a fraction or thousands; write decimal points, and no thousands separators")
    return _ungrouped(text).replace(",", ".")


def parse_number(cell: str, decimal: str = ".") -> float:
    number = float(_digits(cell, decimal))
    if math.isinf(number):
        raise ValueError("expected a finite number")
    return math.nan if number == MISSING_NUMBER else number


def parse_mjd(cell: str, decimal: str = ".") -> float:
    """An MJD, from one, from a Julian date or from a calendar date, which is UTC unless it says otherwise."""
    if is_missing(cell):
        return math.nan
    if not is_number(cell):
        mjd = (_date(cell.strip()) - MJD_ZERO) / timedelta(days=1)
    elif (mjd := parse_number(cell, decimal)) > JD_OF_MJD_ZERO:
        # A float holds a JD only to 40 microseconds.
        mjd = float(Decimal(_digits(cell, decimal)) - Decimal(JD_OF_MJD_ZERO))
    if mjd < MJD_RANGE[0] or mjd > MJD_RANGE[1]:
        raise ValueError(_DATE_EXPECTED)
    return mjd


def _date(text: str) -> datetime:
    date = None
    with suppress(ValueError):
        date = datetime.fromisoformat(text)
    date = date or _spelled_date(text)
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _spelled_date(text: str) -> datetime:
    """Read the text both ways round, and with two dates to fill its gaps: only a whole, plain date comes out alike."""
    from dateutil import parser

    if re.search(r"\b(?!UTC|GMT|[AP]M|JAN|FEB|MAR|APR|MAY|JU[NL]|AUG|SEP|OCT|NOV|DEC)[A-Z]{3,5}$", text):
        raise ValueError("expected UTC, or a time zone written as an offset such as +02:00")
    text = re.sub(r"\s*(UTC?|GMT)\s*(?=[+-]|$)", "", text)  # dateutil reads UTC+2 as POSIX does, as two hours west
    orders = [False] if re.match(r"\d{4}", text) else [True] if re.match(r"\d+\.\d+\.", text) else [False, True]
    try:
        if len(text) > 60 or not re.search(r"(?<![\d.])\d{4}|\d\.\d\d?\.\d{4}", text):
            raise ValueError("no year")
        readings = [
            {
                parser.parse(text, default=gaps, dayfirst=day_first)
                for gaps in (datetime(2000, 1, 1), datetime(2001, 3, 3))
            }
            for day_first in orders
        ]
    except (ValueError, ArithmeticError):
        raise ValueError(_DATE_EXPECTED) from None
    if len(readings[0]) > 1:
        raise ValueError(_DATE_EXPECTED)
    if readings[0] != readings[-1]:
        raise ValueError("either the day or the month could come first; write the year first, as in 2024-01-31")
    return readings[0].pop()
