"""Tables that give bursts' types, for scoring and training."""

from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from frbtriage.morphology.types import parse_type
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, read_table, where

_COLUMNS = (
    Column("name", ("tns_name", "file", "filename", "frb", "burst", "path")),
    Column("type", ("label", "class", "morphology", "type_by_rule")),
)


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
