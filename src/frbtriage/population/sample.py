"""Reading a table of results, and telling its repeaters from its one-offs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import current_names, read_catalogue, tidy_names
from frbtriage.morphology.types import TYPES, parse_type
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, read_table, where

BURST_TYPES = tuple(name for name in TYPES if name != "none")
REPEATER, ONE_OFF = "repeater", "one-off"
_NUMBERS = {
    **dict.fromkeys(("snr", "n_components", "drift_mhz_per_ms", *(f"p_{name}" for name in BURST_TYPES)), ""),
    **dict.fromkeys(("width_ms", "scattering_ms"), "ms"),
    **dict.fromkeys(("scattering_freq_mhz", "peak_freq_mhz", "low_freq_mhz", "high_freq_mhz"), "MHz"),
    "dm": "pc/cm3",
}
_COLUMNS = (
    Column("name"),
    Column("type"),
    *(Column(name, required=False) for name in ("status", "model", "embedding", "repeater_name")),
    *(Column(name, kind="number", required=False, unit=unit) for name, unit in _NUMBERS.items()),
    *(Column(name, kind="flag", required=False) for name in ("width_is_limit", "scattering_is_limit")),
    Column("repeater", ("is_repeater",), "flag", required=False),
)
_NO_NAME = ("", "-9999", "-", "nan", "none", "no", "false", "0")


@dataclass(frozen=True, eq=False)
class Sample:
    """The bursts among a set of results.

    Attributes:
        bursts: A row for each, with every number present or NaN. `group` is REPEATER, ONE_OFF or empty where that
            is unknown, and the bursts of one repeater share their `source`.
        types: Those among which the model chose.
        embeddings: Shaped (burst, feature), with NaN for a burst without one; None if no burst has one.
        model: The name of the model that gave the results, or nothing.
        left_out: How many rows failed or hold no burst.
    """

    bursts: pd.DataFrame
    types: tuple[str, ...]
    embeddings: np.ndarray | None
    model: str
    left_out: int
    notes: tuple[str, ...]


def read_types(table: pd.DataFrame, column: str) -> pd.Series:
    """A column of types in their usual spelling. Empty cells stay empty."""
    spellings = {"": ""}
    for text in table[column].unique():
        try:
            spellings[text] = text and parse_type(text)
        except InputError as error:
            raise InputError(f"{where(table, int((table[column] == text).argmax()))}: {error}") from error
    return table[column].map(spellings)


def read_sample(path: Path, catalogue: str | Path | None = None) -> Sample:
    """Read what `classify` or `watch` wrote. `catalogue` says which names belong to repeaters."""
    table = read_table(path, _COLUMNS)
    table["type"] = read_types(table, "type")
    usable = table["type"].isin(BURST_TYPES)
    if "status" in table:
        usable &= table["status"].str.lower() != "error"
    bursts = table[usable].copy()
    if bursts.empty:
        raise InputError(f"{path}: none of its {len(table)} rows is a burst of type I to VI")
    for name in (*_NUMBERS, "width_is_limit", "scattering_is_limit"):
        bursts[name] = bursts.get(name, np.nan)
    models = sorted(set(bursts.get("model", ())) - {""})
    if len(models) > 1:
        raise InputError(f"{path}: its rows come from several models ({', '.join(models)}); classify them with one")
    bursts["group"], bursts["source"] = _from_columns(bursts) if catalogue is None else _matched(bursts, catalogue)
    return Sample(
        bursts=bursts,
        types=tuple(name for name in BURST_TYPES if (bursts[f"p_{name}"] != 0).any() or (bursts["type"] == name).any()),
        embeddings=_embeddings(bursts),
        model="".join(models),
        left_out=len(table) - len(bursts),
        notes=tuple(table.attrs["notes"]),
    )


def _from_columns(bursts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    group = pd.Series("", bursts.index)
    source = pd.Series([f"row {number}" for number in range(len(bursts))], bursts.index)
    if "repeater_name" in bursts:
        named = ~bursts["repeater_name"].str.lower().isin(_NO_NAME)
        group, source = named.map({True: REPEATER, False: ONE_OFF}), source.mask(named, bursts["repeater_name"])
    if "repeater" in bursts:
        group = bursts["repeater"].map({1: REPEATER, 0: ONE_OFF}).fillna(group)
    return group, source


def _matched(bursts: pd.DataFrame, catalogue: str | Path) -> tuple[pd.Series, pd.Series]:
    known = read_catalogue(catalogue)
    if "repeater_name" not in known.attrs["headers"]:
        raise InputError(f"{catalogue}: has no column named repeater_name, so it does not say which bursts repeat")
    known = known.set_index(current_names(known["tns_name"]))
    known = known[~known.index.duplicated()]
    # A burst read from a file is often named after it, as in FRB20180725A_waterfall.
    within = bursts["name"].str.extract(r"(?i)(FRB[ _]?\d{8}[A-Z]{1,3})(?![A-Z])")[0].str.replace("_", "")
    names = tidy_names(bursts["name"])
    names = current_names(names.where(names.isin(known.index), tidy_names(within.fillna(bursts["name"]))))
    group = names.map((known["repeater_name"] != "").map({True: REPEATER, False: ONE_OFF}))
    return group.fillna(""), names.map(known["source"]).fillna("")


def _embeddings(bursts: pd.DataFrame) -> np.ndarray | None:
    found: np.ndarray | None = None
    for position, cell in enumerate(bursts.get("embedding", ())):
        if not (numbers := cell.strip("[]").replace(", ", " ").split()):
            continue
        if found is None:
            found = np.full((len(bursts), len(numbers)), np.nan, np.float32)
        try:
            found[position] = np.array(numbers, float).reshape(found.shape[1])
        except ValueError as error:
            raise InputError(
                f"{where(bursts, position)}: expected an embedding of {found.shape[1]} numbers as classify writes it, "
                f"found {cell[:40]!r}"
            ) from error
    return found
