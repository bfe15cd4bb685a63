"""What a caller wants from a table, and how that is matched to the table's header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from frbtriage.plumbing.errors import InputError

_UNIT = re.compile(r"(.+?)[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Column:
    """A column to read.

    `name` and then the `aliases` are looked for, and the first that is present wins; list `name` among the aliases
    to rank it lower. Letter case, spaces and punctuation do not matter. An alias such as "width_fitb [s]" gives the
    unit of that spelling, which holds unless the table states another.

    A `limit` is a number that may start with `<`, and brings the boolean column `<name>_is_limit` with it.
    A `flag` is 1 or 0, and may be written as true, false, yes or no.
    Where an optional column is absent, a header that the pattern `lookalike` finds is an error: it may be meant for it.
    """

    name: str
    aliases: tuple[str, ...] = ()
    kind: Literal["text", "number", "limit", "flag"] = "text"
    required: bool = True
    unit: str = ""
    lookalike: str = ""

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


def _split_unit(header: str) -> tuple[str, str]:
    found = _UNIT.fullmatch(header) if len(header) < 200 else None
    return (found[1].strip(), found[2].strip()) if found else (header, "")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def match(header: Sequence[str], columns: Sequence[Column]) -> list[Match]:
    """Find those of `columns` that `header` holds."""
    parts = [_split_unit(cell.strip()) for cell in header]
    positions: dict[str, list[int]] = {}
    for position, (name, _) in enumerate(parts):
        positions.setdefault(_plain(name), []).append(position)
    wanted = [(column, [_split_unit(spelling) for spelling in column.spellings]) for column in columns]
    exact = {name for _, spellings in wanted for name, _ in spellings}
    matches = []
    for column, spellings in wanted:
        for name, unit in spellings:
            # VizieR has B_Freq beside b_Freq, and P_I is not PI: an exact spelling belongs to its own column.
            near = positions.get(_plain(name), [])
            found = [at for at in near if parts[at][0] == name or parts[at][0] not in exact]
            if found:
                at, twin = found[0], header[found[1]].strip() if len(found) > 1 else None
                matches.append(Match(column, at, header[at].strip(), name, parts[at][1] or unit, twin))
                break
    return matches


def require(header: Sequence[str], columns: Sequence[Column], source: str) -> list[Match]:
    """As `match`, but a required column that is absent, or any that is there twice, is an error."""
    matches = match(header, columns)
    found = {one.column.name for one in matches}
    missing = [column for column in columns if column.required and column.name not in found]
    if missing or not matches:
        wanted = "; ".join(" or ".join(column.spellings) for column in missing or columns)
        present = ", ".join(repr(cell[:30]) for cell in header[:12]) + (", ..." if len(header) > 12 else "")
        raise InputError(f"{source}: has no column named {wanted}. Its header reads {present or 'nothing'}")
    unread = [cell for at, cell in enumerate(header) if at not in {one.position for one in matches}]
    for column in (column for column in columns if column.lookalike and column.name not in found):
        if alike := next((cell for cell in unread if re.search(column.lookalike, cell, re.IGNORECASE)), None):
            raise InputError(
                f"{source}: cannot tell whether the column {alike[:30]!r} gives the {column.name}; "
                f"name it {column.name}, in {column.unit}, or remove it"
            )
    for one in matches:
        if one.twin is not None:
            raise InputError(
                f"{source}: two columns, {one.header!r} and {one.twin!r}, give {one.column.name}; keep one"
            )
    return matches
