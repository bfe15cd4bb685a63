"""What a caller wants from a table, and how that is matched to the table's header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from frbtriage.plumbing.errors import InputError

_UNIT = re.compile(r"(.+?)[(\[]([^()\[\]]*)[)\]]")
_CALENDAR = re.compile(r"m?jd|utc?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column to read.

    `name` and then the `aliases` are looked for, and the first that is present wins; list `name` among the aliases
    to rank it lower. Letter case, spaces and punctuation do not matter. An alias such as "width_fitb [s]" gives the
    unit of that spelling, which holds unless the table states another. A name that ends in its `unit`, as `width_ms`
    does, also fits `width` with any unit that the table states.

    A `limit` is a number that may start with `<`, and brings the boolean column `<name>_is_limit` with it.
    A `flag` is 1 or 0, and may be written as true, false, yes or no.
    `ra` and `dec` come out in degrees, and may be sexagesimal. An `mjd` may be a Julian date or a calendar date.
    """

    name: str
    aliases: tuple[str, ...] = ()
    kind: Literal["text", "number", "limit", "flag", "ra", "dec", "mjd"] = "text"
    required: bool = True
    unit: str = ""

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.aliases if self.name in self.aliases else (self.name, *self.aliases)


@dataclass(frozen=True)
class Match:
    """Where a column was found, under which of its spellings, and in what unit."""

    column: Column
    position: int
    header: str
    spelling: str
    unit: str
    twin: str | None  # another header that fits as well


@lru_cache(4096)
def _split_unit(header: str) -> tuple[str, str]:
    found = _UNIT.fullmatch(header) if len(header) < 200 else None
    return (found[1].strip(), found[2].strip()) if found else (header, "")


@lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def match(header: Sequence[str], columns: Sequence[Column], units: Sequence[str] = ()) -> list[Match]:
    """Find those of `columns` that `header` holds. `units` are those that the table states apart from the header."""
    parts = [_split_unit(cell.strip()) for cell in header]
    parts = [(name, units[at] or unit if at < len(units) else unit) for at, (name, unit) in enumerate(parts)]
    by_name: dict[str, list[int]] = {}
    for position, (name, _) in enumerate(parts):
        by_name.setdefault(_plain(name), []).append(position)
    exact = {_split_unit(spelling)[0] for column in columns for spelling in column.spellings}

    def fitting(column: Column, name: str) -> list[int]:
        # VizieR has B_Freq beside b_Freq, and P_I is not PI: an exact spelling belongs to its own column.
        found = [at for at in by_name.get(_plain(name), ()) if parts[at][0] == name or parts[at][0] not in exact]
        stem, _, ending = name.rpartition("_")
        if column.kind == "mjd":  # time_mjd fits "Time (MJD)"
            return found or [at for at in by_name.get(_plain(stem), ()) if stem and _plain(parts[at][1]) == ending]
        if not found and column.unit and _plain(name).endswith(_plain(column.unit)):
            stem = _plain(name).removesuffix(_plain(column.unit))
            found = [at for at in by_name.get(stem, ()) if stem and parts[at][1]]
        return [at for at in found if not (column.unit == "s" and _CALENDAR.fullmatch(parts[at][1]))]

    matches = []
    for column in columns:
        for name, unit in map(_split_unit, column.spellings):
            if found := fitting(column, name):
                at, twin = found[0], header[found[1]].strip() if len(found) > 1 else None
                matches.append(Match(column, at, header[at].strip(), name, parts[at][1] or unit, twin))
                break
    return matches


def require(header: Sequence[str], columns: Sequence[Column], source: str, units: Sequence[str] = ()) -> list[Match]:
    """As `match`, but a required column that is absent is an error."""
    matches = match(header, columns, units)
    found = {one.column.name for one in matches}
    missing = [column for column in columns if column.required and column.name not in found]
    if missing or not matches:
        wanted = "; ".join(" or ".join(column.spellings[:4]) for column in missing or columns[:4])
        present = ", ".join(repr(cell[:30]) for cell in header[:12]) + (", ..." if len(header) > 12 else "")
        raise InputError(f"{source}: has no column named {wanted}. Its header reads {present or 'nothing'}")
    return matches
