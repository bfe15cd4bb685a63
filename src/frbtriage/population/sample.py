"""Reading a table of results, and telling its repeaters from its one-offs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import current_names, read_catalogue, tidy_names
from frbtriage.core.columns import UNITS
from frbtriage.morphology.types import TYPES, parse_type
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, is_missing, read_table, where
from frbtriage.population.duplicates import duplicate_rows
from frbtriage.population.sources import recordings
from frbtriage.triage.standing import rfi_by_flags

BURST_TYPES = tuple(name for name in TYPES if name != "none")
REPEATER, ONE_OFF = "repeater", "one-off"
_MEASURED = (
    *("dm", "dm_structure", "width_ms", "scattering_ms", "peak_freq_mhz", "drift_mhz_per_ms", "peak_flux_jy"),
    *("fluence_jy_ms", "energy_erg", "rm", "linear_fraction", "circular_fraction", "scintillation_mhz"),
)
_NUMBERS = (
    *("snr", "n_components", "scattering_freq_mhz", "low_freq_mhz", "high_freq_mhz", "band_low_mhz", "band_high_mhz"),
    *("time_s", "recording_s", "radius_deg", "dm_data", "z", "scintillation_freq_mhz", "modulation_index"),
    *(f"p_{name}" for name in BURST_TYPES),
    *(name + end for name in _MEASURED for end in ("", "_err")),
)
_LIMITS = ("width_is_limit", "scattering_is_limit", "scintillation_is_limit")
_TEXTS = (
    *("status", "model", "embedding", "id", "file", "flags", "source_name", "known_source", "duplicate_of"),
    *("telescope", "beam", "classified_at", "replaces", "group"),
)
_DATES, _ANGLES = ("mjd", "mjd_inf", "mjd_bary"), ("ra_deg", "dec_deg")
_COLUMNS = (
    Column("name"),
    Column("type"),
    *(Column(name, required=False) for name in (*_TEXTS, "repeater_name")),
    *(Column(name, kind="number", required=False, unit=UNITS.get(name, "")) for name in _NUMBERS),
    *(Column(name, kind="flag", required=False) for name in _LIMITS),
    *(Column(name, kind="mjd", required=False) for name in _DATES),
    Column("ra_deg", ("ra",), "ra", required=False),
    Column("dec_deg", ("dec",), "dec", required=False),
    Column("repeater", ("is_repeater",), "flag", required=False),
)
_UNNAMED = "row "
_NO_NAME = ("no", "false", "0")


@dataclass(frozen=True, eq=False)
class Sample:
    """The bursts among a set of results.

    Attributes:
        bursts: A row for each, with every number present or NaN. `repetition` is REPEATER, ONE_OFF or empty where
            that is unknown, and the bursts of one repeater share their `source`.
        recordings: Those that were searched, with a burst or without, as `sources.recordings` gives them.
        types: Those among which the model chose.
        embeddings: Shaped (burst, feature), with NaN for a burst without one; None if no burst has one.
        model: The name of the model that gave the results, or nothing.
        left_out: How many rows failed, or hold RFI or no burst.
        duplicates: How many rows are duplicates, or tell of a burst again.
    """

    bursts: pd.DataFrame
    recordings: pd.DataFrame
    types: tuple[str, ...]
    embeddings: np.ndarray | None
    model: str
    left_out: int
    duplicates: int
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
    blanks = dict.fromkeys(_TEXTS, "") | dict.fromkeys(_NUMBERS + _LIMITS + _DATES + _ANGLES, np.nan)
    absent, attrs = {name: blank for name, blank in blanks.items() if name not in table}, table.attrs
    table = pd.concat([table, pd.DataFrame(absent, table.index)], axis=1)
    table.attrs = attrs
    for name in ("source_name", "known_source", "group", "duplicate_of"):
        table[name] = table[name].mask(table[name].isin(list(filter(is_missing, table[name].unique()))), "")
    table["type"] = read_types(table, "type")
    read = table["status"].str.lower() != "error"
    usable = read & table["type"].isin(BURST_TYPES) & (table["flags"].str.split().map(rfi_by_flags) == "")
    duplicate = duplicate_rows(table[usable | (table["duplicate_of"] != "")]).reindex(table.index, fill_value=False)
    bursts = table[usable & ~duplicate].copy()
    if bursts.empty:
        raise InputError(f"{path}: none of its {len(table)} rows is a burst of type I to VI and no duplicate")
    models = sorted(set(bursts["model"]) - {""})
    if len(models) > 1:
        raise InputError(f"{path}: its rows come from several models ({', '.join(models)}); classify them with one")
    bursts["repetition"], bursts["source"] = _from_columns(bursts) if catalogue is None else _matched(bursts, catalogue)
    named = (bursts["repetition"] == REPEATER) & ~bursts["source"].str.startswith(_UNNAMED)
    bursts["repeater_source"] = bursts["source"].where(named, "")
    return Sample(
        bursts=bursts,
        recordings=recordings(table[read]),
        types=tuple(name for name in BURST_TYPES if (bursts[f"p_{name}"] != 0).any() or (bursts["type"] == name).any()),
        embeddings=_embeddings(bursts),
        model="".join(models),
        left_out=int((~usable & ~duplicate).sum()),
        duplicates=int(duplicate.sum()),
        notes=tuple(table.attrs["notes"]),
    )


def _from_columns(bursts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    repetition = pd.Series("", bursts.index)
    source = pd.Series([f"{_UNNAMED}{number}" for number in range(len(bursts))], bursts.index)
    if "repeater_name" in bursts:
        named = ~(bursts["repeater_name"].map(is_missing) | bursts["repeater_name"].str.lower().isin(_NO_NAME))
        repetition, source = named.map({True: REPEATER, False: ONE_OFF}), source.mask(named, bursts["repeater_name"])
    if "repeater" in bursts:
        repetition = bursts["repeater"].map({1: REPEATER, 0: ONE_OFF}).fillna(repetition)
    return repetition, source


def _matched(bursts: pd.DataFrame, catalogue: str | Path) -> tuple[pd.Series, pd.Series]:
    known = read_catalogue(catalogue, needed=["repeater_name"])
    if "repeater_name" not in known.attrs["headers"]:
        raise InputError(f"{catalogue}: has no column named repeater_name, so it does not say which bursts repeat")
    known = known.set_index(current_names(known["tns_name"]))
    known = known[~known.index.duplicated()]
    # A burst read from a file is often named after it, as in FRB20180725A_waterfall.
    within = bursts["name"].str.extract(r"(?i)(FRB[ _]?\d{8}[A-Z]{1,3})(?![A-Z])")[0].str.replace("_", "")
    names = tidy_names(bursts["name"])
    names = current_names(names.where(names.isin(known.index), tidy_names(within.fillna(bursts["name"]))))
    repetition = names.map((known["repeater_name"] != "").map({True: REPEATER, False: ONE_OFF}))
    return repetition.fillna(""), names.map(known["source"]).fillna("")


def _embeddings(bursts: pd.DataFrame) -> np.ndarray | None:
    found: np.ndarray | None = None
    for position, cell in enumerate(bursts["embedding"]):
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
