"""Finding the header of a table in text, below any title, and the units below that."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from frbtriage.plumbing.tables.columns import Column, match

_SEPARATORS = ",;\t| "
_HAS_VALUE = re.compile(r"[<+-]?\.?\d|FRB")
_USUAL_UNIT = re.compile(r"(?i)[(\[]?([mu\N{MICRO SIGN}]?s(ec)?|[mg]hz|deg|rad|[hd]ms|m?jy.*|pc.*|cm.*|mjd|utc)[)\]]?")
_RULE = re.compile(r"[-=:+|,;\s]*")
_SPACED_HEADER = re.compile(r'"[^"]*"|\S+(?: *[(\[][^()\[\]]*[)\]])?')
_ANY_UNIT = "?"


@dataclass(frozen=True)
class Layout:
    """`first_row` counts the lines above the rows."""

    separator: str
    header: list[str]
    units: list[str]
    first_row: int

    @property
    def n_named(self) -> int:
        return max((at + 1 for at, cell in enumerate(self.header) if cell.strip()), default=0)


def split(lines: Iterable[str], separator: str) -> list[str]:
    """The cells of the next record, which takes several lines where a quoted cell holds line breaks."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])


def is_blank(line: str) -> bool:
    """Whether the line holds no cell: only separators, a rule of dashes or a Markdown fence."""
    bare = line.strip(' \t\r\n,;|"\N{NO-BREAK SPACE}')
    return not bare or bare.startswith("```") or ("--" in bare and bool(_RULE.fullmatch(line)))


def _split_header(line: str, separator: str) -> list[str]:
    line = line.removeprefix("#")
    if separator == " " and re.search(r"\w *[(\[]", line):  # a unit stays with its name
        return [cell.strip('"') for cell in _SPACED_HEADER.findall(line)]
    return split([line], separator)


def _name_errors(header: list[str]) -> list[str]:
    """ATNF follows a value with two unnamed columns, its error and its reference."""
    names = [cell.strip() for cell in header]
    is_value = [bool(name) and names[at + 1 : at + 3] == ["", ""] for at, name in enumerate(names)]
    return [f"{names[at - 1]}_err" if at and is_value[at - 1] else cell for at, cell in enumerate(header)]


def _units_row(below: list[str], separator: str, header: list[str], columns: Sequence[Column]) -> list[str]:
    """The units, where they stand under the header: known ones, in brackets, beside empty text or over dashes."""
    cells = [cell.strip() for cell in split(below[:1], separator)]
    if not any(cells) or len(cells) < len(header) - header.count("") or any(map(_HAS_VALUE.match, cells)):
        return []
    matches = [found for found in match(header, columns, [_ANY_UNIT] * len(header)) if found.position < len(cells)]
    texts = [cells[found.position].strip("-") for found in matches if found.column.kind == "text"]
    ruled = len(below) > 1 and "--" in below[1] and _RULE.fullmatch(below[1])
    bracketed = all(cell[:1] + cell[-1:] in ("", "()", "[]") or cell == "-" for cell in cells)
    stated = any(_USUAL_UNIT.fullmatch(cells[found.position]) for found in matches if found.column.kind != "text")
    if bracketed or stated or ((ruled or texts) and not any(texts)):
        return [cell.strip("()[]-") for cell in cells]
    return []


def find_layout(top: list[str], columns: Sequence[Column]) -> Layout:
    """The line and separator that give most of the wanted columns. A title or a comment may give a few."""
    filled = [(number, line) for number, line in enumerate(top, 1) if not is_blank(line)]
    best_rank, best = (-1, False, False, False, 0), Layout(",", [], [], 0)
    for (number, line), (_, following) in zip(filled, [*filled[1:], (0, "")], strict=False):
        for separator in [separator for separator in _SEPARATORS if separator in line or separator == ","]:
            header = _split_header(line, separator)
            lines_up = len(header) == len(split([following], separator))
            wanted = len(match(header, columns, [_ANY_UNIT] * len(header)))
            rank = (wanted, not line.startswith("#"), lines_up, separator != " ", len(header))
            if rank > best_rank:
                best_rank, best = rank, Layout(separator, header, [], number)
        if best_rank[0] > 0 and best_rank[2] and number > best.first_row + (20 if best_rank[1] else 100):
            break
    units = _units_row(top[best.first_row : best.first_row + 2], best.separator, best.header, columns)
    header = _name_errors(best.header) if units else best.header
    return Layout(best.separator, header, units, best.first_row + bool(units))
