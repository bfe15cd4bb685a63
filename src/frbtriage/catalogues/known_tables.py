"""Any table of names, positions and DMs as a list of sources: ATNF, TNS, FRBSTATS, CHIME/FRB, or earlier results."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import UNSTATED_SOURCES
from frbtriage.catalogues.known_psrcat import SUFFIXES, read_psrcat
from frbtriage.core.flags import Flag
from frbtriage.core.thresholds import FAINT_SNR
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S, MJD_ZERO
from frbtriage.plumbing.tables import Column, is_missing, read_table, where

_log = logging.getLogger(__name__)

_DM = "pc/cm3"
_FRB = r"(?i)r?FRB|\d{6,8}[A-Z]{0,3}$"
_PULSAR = r"(?i)(?:PSR|RRAT|SGR|XTE|SWIFT)|[JB]\d{4}[-+\N{MINUS SIGN}]\d"
_ROUGH_DEG, _FINE_DEG = 0.2, 0.01  # for a position with no stated error, as it is given to round figures or not
_LISTED_S, _OWN_S = 600.0, 0.05  # a list's times may be barycentric; our own are for infinite frequency


def _optional(name: str, *aliases: str, kind: str = "text", unit: str = "") -> Column:
    return Column(name, aliases, kind, required=False, unit=unit)  # type: ignore[arg-type]


_COLUMNS = (
    Column(
        "name",
        ("tns_name", "name", "frb", "frb_name", "psrj", "jname", "source", "source_name", "object", "psr", "pulsar"),
    ),
    Column("ra", ("ra_deg", "ra", "raj", "raj2000", "rajd", "ra_j2000", "ra_1", "right_ascension"), "ra"),
    Column(
        "dec", ("dec_deg", "dec", "decj", "dej2000", "decj2000", "decjd", "dec_j2000", "dec_1", "declination"), "dec"
    ),
    Column("dm", ("dm", "dm_fitb", "dispersion_measure", "dm_data"), "number", unit=_DM),
    _optional("dm_err", "dm_fitb_err", "dm_error", "e_DM", "e_DMfitb", kind="number", unit=_DM),
    _optional("radius_deg", "radius", "position_err", kind="number", unit="deg"),
    _optional("ra_err", "ra_error", "e_RAJ2000", "ra_err_1", kind="number", unit="deg"),
    _optional("dec_err", "dec_error", "e_DEJ2000", "dec_err_1", kind="number", unit="deg"),
    _optional("z", "host_redshift", "z_host", "redshift", "z", kind="number"),
    _optional("mjd", "mjd_inf", "mjd", "mjd_400", "Discovery Date", "utc", kind="mjd"),
    _optional("repeater_name", "Repeater of Primary Burst", "RpName", "repeater_of"),
    _optional("repeater"),
    # Those of earlier results.
    *map(_optional, ("id", "type", "flags", "duplicate_of", "known_source", "group", "origin")),
    *(_optional(name, kind="number") for name in ("p_none", "snr", "dm_data")),
)


def read_sources(path: Path) -> pd.DataFrame:
    """The fields of `known.ENTRY`. Rows with no position or no DM cannot be matched, and are left out."""
    table = read_table(read_psrcat(path) if path.name.endswith(SUFFIXES) else path, _COLUMNS)
    headers, lines = table.attrs["headers"], len(table)
    for column in _COLUMNS:
        if column.name not in table:
            table[column.name] = "" if column.kind == "text" else np.nan
    is_results = {"id", "p_none", "duplicate_of"} <= headers.keys()
    table["dm"] = table["dm"].fillna(table["dm_data"])  # a result with no fit
    table = table.dropna(subset=["ra", "dec", "dm"])
    if table.empty and not is_results:
        raise InputError(f"{path}: has no row with both a position and a DM")
    if len(table) < lines and not is_results:
        _log.warning("%s: %d of %d rows lack a position or a DM, and are left out", path, lines - len(table), lines)
    sources = _results(table) if is_results else _listed(table)
    kept = table.loc[sources.index]
    return sources.assign(ra_deg=kept["ra"], dec_deg=kept["dec"], dm=kept["dm"], dm_err=kept["dm_err"].abs().fillna(0))


def _listed(table: pd.DataFrame) -> pd.DataFrame:
    for name, wrong in (("name", table["name"].map(is_missing)), ("dm", table["dm"] < 0)):
        if wrong.any():
            expected = "the source's name" if name == "name" else "a DM from 0 upwards"
            raise InputError(f"{where(table, int(wrong.argmax()))}: expected {expected}")
    repeater_name = table["name"].map(UNSTATED_SOURCES).fillna(table["repeater_name"])
    of_repeater = ~repeater_name.map(is_missing)
    names = repeater_name.where(of_repeater, table["name"]).str.split().str.join(" ")
    is_pulsar = names.str.match(_PULSAR)
    repeats = of_repeater | table["repeater"].str.lower().isin(["true", "yes", "y", "1", "1.0"])
    lists_bursts = not {"mjd", "repeater", "repeater_name"}.isdisjoint(table.attrs["headers"])

    # A day is all that some lists give, and an FRB's name gives that too.
    day = pd.to_datetime(
        table["name"].str.extract(r"(\d{8})[A-Za-z]{0,3}$")[0], format="%Y%m%d", errors="coerce", utc=True
    )
    mjd = table["mjd"].fillna((day - MJD_ZERO).dt.days)
    whole_day = mjd % 1 == 0

    rounded = np.minimum(*(abs(table["dec"] * parts - (table["dec"] * parts).round()) for parts in (60, 100))) < 1e-4
    radius_deg = table[["radius_deg", "ra_err", "dec_err"]].abs().max(axis=1)
    return pd.DataFrame(
        {
            "name": names,
            "id": "",
            "radius_deg": radius_deg.fillna(rounded.map({True: _ROUGH_DEG, False: _FINE_DEG})),
            "z": table["z"],
            "mjd": mjd + whole_day / 2,
            "time_err_s": _LISTED_S + DAY_S / 2 * whole_day,
            "is_frb": (names.str.match(_FRB) | (table["z"] > 0)) & ~is_pulsar,
            "is_pulsar": is_pulsar,
            "repeats": repeats,
            "is_one_off": ~repeats & lists_bursts,
        }
    )


def _results(table: pd.DataFrame) -> pd.DataFrame:
    """The credible bursts, each under the name of its source or group. Their redshifts are not measured ones."""
    is_rfi = table["flags"].str.contains(rf"\b(?:{Flag.RFI}|{Flag.MANY_BEAMS}|{Flag.CHIRP}|{Flag.ZERO_DM})\b")
    table = table[(table["p_none"] < 0.5) & (table["snr"] >= FAINT_SNR) & (table["duplicate_of"] == "") & ~is_rfi]
    names = table["known_source"].where(table["known_source"] != "", table["group"])
    names = names.where(names != "", table["id"])
    # A pulsar's row has no redshift, whatever its DM.
    is_pulsar = (table["origin"] == "galactic") | table["z"].isna()
    return pd.DataFrame(
        {
            "name": names,
            "id": table["id"],
            "radius_deg": table["radius_deg"].fillna(_ROUGH_DEG),
            "z": np.nan,
            "mjd": table["mjd"],
            "time_err_s": _OWN_S,
            "is_frb": (table["origin"] == "extragalactic") & ~is_pulsar,
            "is_pulsar": is_pulsar,
            "repeats": table["known_source"] != "",
            "is_one_off": table["known_source"] == "",
        }
    )
