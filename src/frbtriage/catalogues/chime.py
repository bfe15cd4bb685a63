"""Burst catalogues, from CHIME/FRB or from a user, in one set of columns and units."""

import re
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from frbtriage.plumbing import download
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, is_missing, mark, read_table, refuse_bad_rows

SCATTERING_FREQ_MHZ = 600.0
_CATALOG_2_SCATTERING_FREQ_MHZ = 400.1953125

PUBLISHED = {
    "chime1": download.Remote(
        "chimefrbcat1.csv",
        "https://storage.googleapis.com/chimefrb-dev.appspot.com/catalog1/chimefrbcat1.csv",
        (
            "affd86573fee8fe94be9d0d85e73cc787fa260b2497ccec5d9d93e1d26610ed5",
            "57b32b19bca30a5934b855a4928350ecc0a4d30f8e442c1c02b111fc87287e47",  # with LF line ends
        ),
    ),
    "chime2": download.Remote(
        "chimefrbcat2.csv",
        "https://assets.chime-frb.ca/catalogs/catalog2/releases/20251231/data/chimefrbcat2.csv",
        ("5108ada779d279a2547d9f9e73ae25bfdd40d8496d6ba7255ec29c6629057a48",),
    ),
}

# Catalog 2 leaves this burst of FRB 20121102A without its source.
UNSTATED_SOURCES = {"FRB20181119D": "FRB20121102A"}
_RENAMED_IN_CATALOG_2 = {"FRB20181226C": "FRB20181226G", "FRB20190317F": "FRB20190317D"}
_TNS_NAME = re.compile(r"(?:FRB)?[ _]?(\d{8}[A-Z]{1,3})", re.IGNORECASE)
_ANSWERS = ("yes", "no", "true", "false", "0", "0.0", "one-off", "repeater", "non-repeater")
_DM = "pc/cm3"


def _number(name: str, *aliases: str, unit: str = "") -> Column:
    return Column(name, aliases, "number", required=False, unit=unit)


NAME = Column("tns_name", ("Name", "frb", "frb_name", "burst", "burst_name"))
# After each name come its spellings in CHIME/FRB's tables and in VizieR's.
COLUMNS = (
    NAME,
    Column("repeater_name", ("RpName",), required=False),
    _number("sub_num", "Nsb"),
    Column("ra_deg", ("ra", "ra_1", "RAJ2000", "RAJ"), "ra", required=False),
    Column("dec_deg", ("dec", "dec_1", "DEJ2000", "DECJ"), "dec", required=False),
    _number("exposure_upper_h", "exp_up", "ExpUp", "exposure_h", unit="h"),
    _number("exposure_lower_h", "exp_low", "ExpLo", unit="h"),
    _number("snr", "snr_fitb", "snr", "S/N"),
    _number("dm", "dm_fitb", "dm", unit=_DM),
    _number("dm_excess", "dm_exc_ne2001", "dm_exc_1_ne2001", "DMeNE2001", "dm_exc", unit=_DM),
    _number("z", "redshift"),
    _number("boxcar_width_ms", "bc_width [s]", unit="ms"),
    Column("width_ms", ("width_fitb [s]",), "limit", required=False, unit="ms"),
    _number("width_err_ms", "width_fitb_err [s]", "e_Widthfitb [s]", unit="ms"),
    Column("scattering_ms", ("scat_time [s]", "Scat [s]"), "limit", required=False, unit="ms"),
    _number("scattering_freq_mhz", unit="MHz"),
    _number("flux_jy", "flux", unit="Jy"),
    _number("fluence_jy_ms", "fluence", unit="Jy ms"),
    _number("mjd_400"),
    _number("mjd_inf"),
    _number("sp_idx", "SpInd"),
    _number("sp_idx_err", "e_SpInd"),
    _number("sp_run"),
    _number("sp_run_err", "e_spRun"),
    _number("low_freq_mhz", "low_freq", "b_Freq", unit="MHz"),
    _number("high_freq_mhz", "high_freq", "B_Freq", unit="MHz"),
    _number("peak_freq_mhz", "peak_freq", "Fpk", unit="MHz"),
    _number("masked_fraction", "flag_frac", "Frac"),
    Column("excluded_flag", (), "flag", required=False),
    Column("sidelobe_flag", (), "flag", required=False),
    Column("catalog1_flag", (), "flag", required=False),
)
# These say how to read the others, and are not kept.
_HINTS = (
    Column("width_ms_limit_mark", ("width_ms_is_limit", "width_is_limit", "l_Widthfitb"), required=False),
    Column("scattering_ms_limit_mark", ("scattering_ms_is_limit", "scattering_is_limit", "l_Scat"), required=False),
    Column("event_id", required=False),
)
_READ_COLUMNS = ("source", *(column.name for column in COLUMNS if column.name != "scattering_freq_mhz"))
_CATALOG_2_ONLY = frozenset({"event_id", "sidelobe_flag", "catalog1_flag"})
_POSITIVE = ("snr", "dm", "z", "boxcar_width_ms", "flux_jy", "fluence_jy_ms", "scattering_freq_mhz")
_FREQUENCIES = ("low_freq_mhz", "high_freq_mhz", "peak_freq_mhz")

Catalogue: TypeAlias = str | PathLike[str] | pd.DataFrame


def locate(catalogue: str | PathLike[str]) -> Path:
    """The file behind a path, `chime1` or `chime2`."""
    return download.fetch(PUBLISHED[str(catalogue)]) if str(catalogue) in PUBLISHED else Path(catalogue)


def tidy_names(names: pd.Series) -> pd.Series:
    """Spell TNS names as CHIME/FRB does ("frb 20121102a" is "FRB20121102A"), and missing ones as empty text."""
    codes, distinct = names.factorize()

    def tidy(name: str) -> str:
        if found := _TNS_NAME.fullmatch(name):
            return f"FRB{found[1].upper()}"
        return "" if is_missing(name) else name

    return pd.Series(np.array([*map(tidy, distinct.tolist()), ""], dtype=object)[codes], index=names.index)


def current_names(names: pd.Series) -> pd.Series:
    """The names by which Catalog 2 knows these bursts."""
    return names.map(_RENAMED_IN_CATALOG_2).fillna(names)


def _reject(table: pd.DataFrame, name: str, wrong: pd.Series, expected: str) -> None:
    """Note these cells as bad. From here on they count as missing."""
    if wrong.any():
        header, cells = table.attrs["headers"].get(name, name), table[name].tolist()
        mark(table, name, wrong, lambda at: f"{header} is {cells[at]!r}; expected {expected}")
        table[name] = table[name].mask(wrong, np.nan if table[name].dtype == float else "")


def _check(table: pd.DataFrame) -> None:
    nameless = table["tns_name"] == ""
    _reject(table, "tns_name", nameless, "the burst's name")
    table.loc[nameless, "tns_name"] = [f"{table.index.name} {number}" for number in table.index[nameless]]
    answers = table["repeater_name"].isin([f(word) for word in _ANSWERS for f in (str.lower, str.upper, str.title)])
    _reject(table, "repeater_name", answers, "the name of the source, or an empty cell for a one-off")
    for name in (*_POSITIVE, *_FREQUENCIES, "width_ms", "exposure_upper_h", "exposure_lower_h", "sub_num"):
        _reject(table, name, table[name] < 0, "no negative value; leave an unknown one empty")
    sub_num = table["sub_num"]
    _reject(table, "sub_num", (sub_num % 1 > 0) | (sub_num > 1e6), "a whole number from 0")
    _reject(table, "high_freq_mhz", table["high_freq_mhz"] < table["low_freq_mhz"], "no less than the low frequency")
    for name in _FREQUENCIES:
        _reject(table, name, (table[name] > 0) & (table[name] < 10) | (table[name] > 1e6), "MHz")
    for name in ("width_ms", "boxcar_width_ms"):
        header = table.attrs["headers"].get(name)
        if header in ("width_fitb", "bc_width") and (table[name] > 300).sum() > table[name].count() / 2:
            _reject(
                table, name, table[name].notna(), f"a few ms. CHIME's {header} is in seconds: for ms, name it {name}"
            )


def _read_limits(table: pd.DataFrame) -> None:
    for name in ("width_ms", "scattering_ms"):
        flagged = table.pop(f"{name}_limit_mark").str.lower().isin(["<", "<=", "true", "1", "1.0", "yes"])
        table[f"{name}_is_limit"] = table[f"{name}_is_limit"] | flagged


def _refer_scattering(table: pd.DataFrame) -> None:
    """Catalog 2's `scat_time` is at 400 MHz, and the older tables' at 600 MHz, under the same header.

    Catalog 2 is known by its other columns or, where those were cut away, by writing 0 where the others give limits.
    """
    headers = table.attrs["headers"]
    is_catalog_2 = (
        headers.get("scattering_ms") == "scat_time"
        and not table["scattering_ms_is_limit"].any()
        and (not _CATALOG_2_ONLY.isdisjoint(headers) or (table["scattering_ms"] == 0).any())
    )
    usual_mhz = _CATALOG_2_SCATTERING_FREQ_MHZ if is_catalog_2 else SCATTERING_FREQ_MHZ
    freq_mhz = table.pop("scattering_freq_mhz").fillna(usual_mhz)
    table["scattering_ms"] = table["scattering_ms"].clip(lower=0) * (freq_mhz / SCATTERING_FREQ_MHZ) ** 4


def _is_read(table: pd.DataFrame) -> bool:
    """Whether this came from `read_catalogue`, and so has its columns and can still name its file's lines."""
    if table.empty or "headers" not in table.attrs or not all(name in table for name in _READ_COLUMNS):
        return False
    return not table["repeater_name"].hasnans


def read_catalogue(catalogue: Catalogue, *, needed: Collection[str] | None = None) -> pd.DataFrame:
    """Read a file, a DataFrame, `chime1` or `chime2`: one row per sub-burst, in the file's order.

    Every one of `COLUMNS` is in the result, NaN where it is unknown. Widths are Gaussian sigmas. `scattering_ms` is
    at 600 MHz, and 0 where the fit needed none. A limit stands as its value, marked in `width_ms_is_limit` or
    `scattering_ms_is_limit`. `source` is the repeater's name, or else the burst's own.

    Bad cells in the `needed` columns, by default all, raise one error that lists them. Other bad cells count as
    missing, and `frbtriage.plumbing.tables.problems` tells of them. With none needed, so do rows that do not line up.
    """
    is_read = isinstance(catalogue, pd.DataFrame) and _is_read(catalogue)
    table = catalogue if is_read else _read(catalogue)
    if needed is None or needed:
        refuse_bad_rows(table, needed)
    return table


def _read(catalogue: Catalogue) -> pd.DataFrame:
    source = catalogue if isinstance(catalogue, pd.DataFrame) else locate(catalogue)
    table = read_table(source, COLUMNS + _HINTS, strict=False)
    headers = table.attrs["headers"]
    if table.empty:
        raise InputError(f"{table.attrs['source']}: has a header and no bursts")
    for column in COLUMNS + _HINTS:
        if column.name not in table:
            table[column.name] = "" if column.kind == "text" else np.nan
        if column.kind == "limit" and column.name not in headers:
            table[f"{column.name}_is_limit"] = False
    for name in ("tns_name", "repeater_name"):
        table[name] = tidy_names(table[name])
    _check(table)

    for name in (*_POSITIVE, *_FREQUENCIES):  # Catalog 1 writes 0 for a flux that was not measured
        table[name] = table[name].where(table[name] > 0)
    _read_limits(table)
    _refer_scattering(table)
    # The 2023 table gives percentages in most rows and fractions in the rest.
    table["masked_fraction"] = table["masked_fraction"].where(lambda part: part <= 1, lambda part: part / 100)

    burst = table["tns_name"].factorize()[0]
    table["sub_num"] = table["sub_num"].fillna(table["sub_num"].groupby(burst).cumcount()).astype(int)
    twice = pd.Series(burst * 2_000_000 + table["sub_num"].to_numpy()).duplicated()
    mark(
        table, "sub_num", twice, lambda _: "expected each sub-burst once, but an earlier row has this name and sub_num"
    )

    if "repeater_name" in headers:
        for name, source in UNSTATED_SOURCES.items():
            table.loc[(table["tns_name"] == name) & (table["repeater_name"] == ""), "repeater_name"] = source
    table["source"] = table["repeater_name"].where(table["repeater_name"] != "", table["tns_name"])
    del table["event_id"]
    return table


def has_column(table: pd.DataFrame, name: str) -> bool:
    """Whether the catalogue's file has this column, or it has been filled in since."""
    return name in table.attrs["headers"] or bool(table[name].replace("", np.nan).notna().any())


def require_columns(table: pd.DataFrame, *names: str, purpose: str) -> None:
    """Name those of `names` that the catalogue lacks."""
    missing = [column for column in COLUMNS if column.name in names and not has_column(table, column.name)]
    if missing:
        wanted = "; ".join(" or ".join(dict.fromkeys((column.name, *column.aliases[:1]))) for column in missing)
        raise InputError(f"{table.attrs['source']}: has no column named {wanted}, needed for {purpose}")
