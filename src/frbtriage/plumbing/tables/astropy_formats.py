"""ECSV, FITS, VOTable and LaTeX, through Astropy. Text is escaped as each format needs, and restored on reading."""

import io
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits, votable
from astropy.table import MaskedColumn, Table
from astropy.units import Unit, UnitsWarning

from frbtriage.plumbing.tables.own import CREATOR, STAMP

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: rf"\symbol{{{ord(sign)}}}" for sign in '"*['},  # the last two would join the \\ of the row above
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_TO_LATEX = str.maketrans(_LATEX | {"\n": " ", "\t": " "})
# Astropy's reader would split cells at \& and strip their braces, so such signs pass it as private characters.
_HIDDEN = {escaped: chr(0x10FF00 + ord(sign)) for sign, escaped in _LATEX.items()}
_ESCAPED = re.compile("|".join(map(re.escape, [r"\\", *_HIDDEN])))
_FROM_HIDDEN = {0x10FF00 + ord(sign): sign for sign in _LATEX}


def _text(value: Any, form: str) -> str:
    text = json.dumps(value) if isinstance(value, list | dict) else str(value)
    if form == "fits":  # which holds only ASCII
        return text.encode("unicode_escape").decode()
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
    return text.translate(_TO_LATEX) if form == "latex" else text.replace("\n", " ") if form == "ecsv" else text


def _column(values: Sequence[Any], unit: str, form: str) -> MaskedColumn:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        kind: type = np.int16 if form == "fits" and None in values else bool  # Astropy has no empty logical in FITS
    elif kinds == {int}:
        kind = np.int64
    elif kinds <= {int, float}:
        kind = float
    else:
        texts = ["" if value is None else _text(value, form) for value in values]
        return MaskedColumn(np.array(texts, dtype=str), mask=[not text for text in texts])
    numbers: np.ndarray = np.array([0 if value is None else value for value in values], dtype=kind)
    blank = {float: np.nan, bool: False}.get(kind) if kind in (float, bool) else np.iinfo(kind).min
    stated = Unit(unit, parse_strict="silent") if unit and form != "latex" else None
    return MaskedColumn(numbers, mask=[value is None for value in values], fill_value=blank, unit=stated)


def write(path: Path, cells: Mapping[str, Sequence[Any]], units: Mapping[str, str], form: str) -> None:
    """Write columns of plain Python values, in which None is an empty cell."""
    table = Table({name: _column(values, units.get(name, ""), form) for name, values in cells.items()})
    if form in ("ecsv", "latex"):  # which Astropy writes many times faster from plain columns
        table = Table([column if column.mask.any() else column.filled() for column in table.itercols()])
    if form == "fits":
        table.meta["CREATOR"] = CREATOR
        table.write(path, format="fits", overwrite=True)
    elif form == "votable":
        document = votable.from_table(table)
        document.description = STAMP
        with warnings.catch_warnings(action="ignore", category=UnitsWarning):  # the standard frowns on erg
            document.to_xml(str(path))
    else:
        path.write_text(_latex(table, units) if form == "latex" else _ecsv(table), encoding="utf-8")


def _ecsv(table: Table) -> str:
    table.meta["creator"] = CREATOR
    table.write(text := io.StringIO(), format="ascii.ecsv")
    # Astropy leaves a first cell that starts with # bare, and its row would then be read as a comment.
    header, names, rows = re.split(r"(?m)^([^#].*)", text.getvalue(), maxsplit=1)
    return header + names + re.sub(r"(?m)^#\S*", r'"\g<0>"', rows)


def _latex(table: Table, units: Mapping[str, str]) -> str:
    labels = [f"{name} ({units[name]})" if units.get(name) else name for name in table.colnames]
    table.rename_columns(table.colnames, [_text(label, "latex") for label in labels])
    table.write(text := io.StringIO(), format="ascii.latex")
    return f"% {STAMP}\n{text.getvalue()}"


def read(path: Path, form: str) -> Table:
    """The table in a file. Astropy is given lines or an open file, so that it cannot take the name for an address."""
    if form in ("fits", "votable"):
        with path.open("rb") as file:
            return _read_fits(file) if form == "fits" else _read_votable(file)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if form == "ecsv":
        return Table.read(text.split("\n"), format="ascii.ecsv")
    return _read_latex(_ESCAPED.sub(lambda found: _HIDDEN.get(found[0], found[0]), text))


def _read_latex(text: str) -> Table:
    if bare := re.search(r"\\begin\{tabular\}.*\n(.*) \\\\\n\\end\{tabular\}", text):  # Astropy needs a row
        return Table(names=bare[1].translate(_FROM_HIDDEN).split(" & "))
    table = Table.read(text.split("\n"), format="ascii.latex", converters={"*": str}, guess=False)
    names = [name.translate(_FROM_HIDDEN) for name in table.colnames]
    cells = [np.ma.filled(column, "").tolist() for column in table.itercols()]
    return Table([[cell.translate(_FROM_HIDDEN) for cell in column] for column in cells], names=names)


def _read_fits(file: io.BufferedReader) -> Table:
    with fits.open(file, memmap=False) as units:
        table = Table.read(units, character_as_bytes=False)
    if table.meta.get("CREATOR") == CREATOR:
        for name in [name for name in table.colnames if table[name].dtype.kind in "SU" and len(table)]:
            table[name] = [text.encode().decode("unicode_escape") for text in np.ma.filled(table[name], "").tolist()]
    return table


def _read_votable(file: io.BufferedReader) -> Table:
    if re.search(
        rb"<([\w.-]+:)?STREAM\b[^>]*\bhref\b|<!ENTITY|^(\xff\xfe|\xfe\xff|\x1f\x8b|BZh|\xfd7z)|\x00", file.read()
    ):
        raise ValueError("expected plain XML that holds its own rows, and no link to another file")
    file.seek(0)
    return votable.parse_single_table(file, verify="ignore").to_table(use_names_over_ids=True)
