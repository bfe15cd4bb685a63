"""Tables that give bursts' types, for scoring and training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.types import parse_type
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.fingerprints import digest
from frbtriage.plumbing.tables import Column, read_table, where

_COLUMNS = (
    Column("name", ("tns_name", "file", "filename", "frb", "burst", "path")),
    Column("type", ("label", "class", "morphology", "type_by_rule")),
)


UNTYPED = "burst"  # the label of a real burst whose type nobody has given
_VERDICT_COLUMNS = (
    Column("verdict", required=False),
    *(Column(name, required=False) for name in ("file", "name")),
    replace(_COLUMNS[1], required=False),
    *(Column(name, kind="number", required=False) for name in ("time_s", "dm")),
)
_IS_BURST = {"frb": True, "pulsar": True, "rfi": False}


@dataclass(frozen=True)
class Verdict:
    """A line of the labels file that a report gives. `label` is a type or UNTYPED, and `place` the line."""

    file: str
    name: str
    time_s: float | None
    dm: float | None
    label: str
    place: str


def read_verdicts(path: Path) -> list[Verdict] | None:
    """The lines that have a verdict or a type; None if the table has no columns `verdict` and `file`."""
    table = read_table(path, _VERDICT_COLUMNS)
    if not {"verdict", "file"} <= set(table):
        return None
    verdicts = []
    for position, row in enumerate(table.to_dict("records")):
        try:
            label = _label(row["verdict"], row.get("type", ""))
        except InputError as error:
            raise InputError(f"{where(table, position)}: {error}") from error
        if label:
            file, name = row["file"], row.get("name", "")
            time_s, dm = (None if math.isnan(value := row.get(key, math.nan)) else value for key in ("time_s", "dm"))
            verdicts.append(Verdict(file, name, time_s, dm, label, where(table, position)))
    if not verdicts:
        raise InputError(f"{path}: no row has a verdict or a type")
    return verdicts


def _label(verdict: str, type_name: str) -> str:
    """The verdict goes before the type, which may be the model's own."""
    type_name = type_name and parse_type(type_name)
    if not verdict:
        return type_name
    if verdict.casefold() not in _IS_BURST:
        raise InputError(f"expected the verdict FRB, pulsar or RFI, found {verdict!r}")
    if not _IS_BURST[verdict.casefold()]:
        return "none"
    return UNTYPED if type_name in ("", "none") else type_name


def marks_of(waterfall: Waterfall, path: Path) -> tuple[str, ...]:
    """Digits by which a burst is known again: from its samples, and from its recording and its time there."""
    marks = [digest(waterfall.data.tobytes())]
    if waterfall.expected_s is not None:
        marks.append(digest(f"{path.name} {path.stat().st_size} {waterfall.expected_s:.1f}".encode(errors="replace")))
    return tuple(mark[:12] for mark in marks)


def name_key(name: str) -> str:
    """A burst's or file's name without what people spell in several ways."""
    return PureWindowsPath(name).name.casefold().replace(" ", "")


def read_labels(path: Path) -> dict[str, str]:
    """Each labelled burst's type, by `name_key`. Rows with an empty type are unlabelled."""
    table = read_table(path, _COLUMNS)
    labels: dict[str, str] = {}
    for position, (name, text) in enumerate(zip(table["name"], table["type"], strict=True)):
        if not text:
            continue
        try:
            if not name:
                raise InputError("the name is empty")
            type_name = parse_type(text)
            if labels.setdefault(name_key(name), type_name) != type_name:
                raise InputError(f"{name} is {type_name} here and {labels[name_key(name)]} in an earlier row")
        except InputError as error:
            raise InputError(f"{where(table, position)}: {error}") from error
    if not labels:
        raise InputError(f"{path}: no row has a type")
    return labels


def label_for(labels: Mapping[str, str], name: str, path: Path | None = None) -> str | None:
    """The label under a burst's own name, or else under its file's."""
    names = [name] if path is None else [name, path.name, path.stem]
    return next((labels[key] for key in map(name_key, names) if key in labels), None)


def split_in_two(labels: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Alternate bursts of each type, in name order: one half to fit to, and one to score on."""
    ordered = sorted(labels.items(), key=lambda item: item[::-1])
    return dict(ordered[0::2]), dict(ordered[1::2])
