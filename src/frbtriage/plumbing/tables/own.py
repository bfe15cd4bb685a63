"""Knowing a table that frbtriage wrote by its first lines, without loading any library."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from frbtriage.plumbing.output import Kind, opening

CREATOR = "frbtriage"
STAMP = f"Written by {CREATOR}"
_LATEX_TOP = re.compile(rf"% {STAMP}\n\\begin\{{table\}}\n\\begin\{{tabular\}}.*\n(.*) \\\\\n")
# How each format starts, the stamp in it, and the pattern of a column's name.
_STAMPED = (
    ("# %ECSV", f"creator: {CREATOR}", r"(?m)^# - \{?name: '?([^,'\n]+)"),
    ("SIMPLE  =", f"CREATOR = '{CREATOR}'", r"TTYPE\d+ *= '([^']*?) *'"),
    ("<?xml", STAMP, r'<FIELD [^>]*?\bname="([^"]*)"'),
)


def _written_header(top: str) -> list[str]:
    for start, stamp, name in _STAMPED:
        if top.startswith(start):
            return re.findall(name, top) if stamp in top else []
    if latex := _LATEX_TOP.match(top):
        return [label.partition(" (")[0].replace("\\", "") for label in latex[1].split(" & ")]
    line = top.removeprefix("[").lstrip().partition("\n")[0].rstrip(",\r")
    try:
        return list(json.loads(line)) if line.startswith("{") else re.split("[,\t]", line)
    except (ValueError, RecursionError):
        return []


def table_kind(name: str, columns: Sequence[str]) -> Kind:
    """Tables that start with the first of `columns` and have no others: one with a user's added notes is theirs."""

    def recognises(path: Path) -> bool:
        top = opening(path, 2**17)
        header = _written_header(top)
        return top == "[\n]\n" or (header[:3] == list(columns[:3]) and set(header) <= set(columns))

    return Kind(name, recognises)
