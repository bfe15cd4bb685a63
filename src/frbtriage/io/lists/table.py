"""Tables of candidates with a header: a user's, your's, FETCH's results, and our own results and labels."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frbtriage.io.lists import other_columns
from frbtriage.io.lists.line import CandidateList, Line
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.tables import Column, is_missing, list_bad_rows, problems, read_table

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)

_BOXCAR_SIGMAS = 2.8  # the boxcar that best matches a Gaussian


def _optional(name: str, *aliases: str, kind: Any = "number", unit: str = "") -> Column:
    return Column(name, aliases, kind, required=False, unit=unit)


_FILES = ("path", "filename", "fname", "filepath", "filterbank", "fil", "fil_file", "data_file", "candidate")
_TIMES = ("time_s", "time_ms [ms]", "tcand", "stime", "toa", "toa_s", "arrival_time", "arrival_s", "t", "t_s", "t_sec")
_DATES = ("mjds", "time_mjd", "toa_mjd", "mjd_topo", "utc", "time_utc", "toa_utc", "datetime", "timestamp", "jd")
_BEAMS = ("ibeam", "beam_id", "beam_no", "beam_nr", "beam_num", "beam_number", "beam_index", "beam_idx", "beam_name")
_LINE = (
    _optional("file", *_FILES, kind="text"),
    _optional("name", "tns_name", kind="text"),
    _optional("dm", "dispersion_measure", "dm_pc_cm3", "best_dm", "dm_best", "cand_dm", "dm_opt", unit="pc/cm3"),
    _optional("time", *_TIMES, "seconds", "time_sec", unit="s"),
    _optional("beam", *_BEAMS, kind="text"),
)
_DATE = _optional("mjd", *_DATES, "date", kind="mjd")
# These only help to sift and to search, so a bad cell among them costs its row nothing but a warning.
_HINTS = (
    _optional("num_files"),
    _optional("snr", "S/N", "sigma"),
    _optional("width_ms", "width_s [s]", "width_us [us]", "boxcar_ms", kind="limit", unit="ms"),
    _optional("log2_width", "width"),
    _optional("status", "verdict", kind="text"),
    _optional("type", kind="text"),
)
# Under the names of `Options`, and then those of the command.
_OPTIONS = (
    _optional("ra_deg", "ra", "RAJ", "RAJ2000", kind="ra"),
    _optional("dec_deg", "dec", "DECJ", "DEJ2000", "DECJ2000", kind="dec"),
    _optional("radius_deg", "radius", unit="deg"),
    _optional("telescope", kind="text"),
    _optional("start_mjd", kind="mjd"),
    _optional("sefd_jy", "sefd", unit="Jy"),
    _optional("redshift"),
    _optional("mask", "chan_mask_path", "kill_mask_path", kind="text"),
    _optional("fix_dm", kind="flag"),
    _optional("components"),
    _optional("window_ms", "window", unit="ms"),
    _optional("brightest", kind="flag"),
    _optional("min_snr"),
    _optional("time_error_s", unit="s"),
    _optional("dt_s", "dt", unit="s"),
    _optional("band_mhz", "band", kind="text"),
    _optional("polarisation", kind="text"),
)
_RESULTS_KEEP = ("ra_deg", "dec_deg", "radius_deg", "telescope")


def read_candidate_table(path: Path) -> CandidateList:
    """The list in a table. A row with a bad cell that it needs gets an `error`."""
    columns = [*_LINE, _DATE, *_HINTS, *_OPTIONS]
    table = read_table(path, columns, strict=False)
    if _times_are_dates(table):
        dated = _optional("mjd", *_DATES, table.attrs["headers"]["time"], kind="mjd")
        columns = [dated if column.name == "mjd" else column for column in columns if column.name != "time"]
        table = read_table(path, columns, strict=False)
    has_time = "time" in table or "mjd" in table
    others = other_columns.read_others(path, table, columns) if "file" not in table or not has_time else {}
    if "file" not in table and (header := other_columns.naming_files(others, path)):
        table["file"] = others.pop(header)
    if not (has_time or "file" in table or "dm" in table):
        raise InputError(f"{path}: has no column named file, dm, time or mjd")
    for note in table.attrs["notes"]:
        _log.warning("%s: %s", path, note)
    hints = ["snr", "width_ms", "num_files", *["log2_width"] * _is_yours(table)]
    if left_out := list_bad_rows(table.loc[problems(table, []) == ""], hints):
        _log.warning("These cells are left out, and their rows are read without them:\n%s", "\n".join(left_out))
    if table.empty:
        _log.warning("%s has a header and no candidates", path)
    is_results = {"status", "type", "name", "file"} <= set(table)
    listed = CandidateList(path, _lines(table, is_results), table.index.name, path.stem, is_results=is_results)
    return listed if is_results else replace(listed, no_time=_why_no_time(table, others, has_time))


def _times_are_dates(table: "pd.DataFrame") -> bool:
    """Whether a column such as `time` holds no number, but text that may be dates."""
    return (
        "time" in table and table["time"].isna().all() and any("plain number" in x for x in problems(table, ["time"]))
    )


def _why_no_time(table: "pd.DataFrame", others: other_columns.Cells, has_time: bool) -> str | None:
    if has_time:
        return "the time is empty"
    if header := other_columns.maybe_time(others):
        return (
            f"cannot tell whether the column {header[:30]!r} gives the time; "
            "name it time (in seconds) or mjd, or ask for the `brightest` burst"
        )
    if table["file"].duplicated().any() if "file" in table else len(table) > 1:
        return "the table lists a file more than once, so it needs a column named time (in seconds) or mjd"
    return None


def _cells(table: "pd.DataFrame", name: str) -> list[Any]:
    """A column with None for what is missing."""
    if name not in table:
        return [None] * len(table)
    return [None if cell == "" or cell != cell else cell for cell in table[name].tolist()]


def _stated(option: str, cell: Any) -> bool:
    if isinstance(cell, str):
        return not is_missing(cell)
    return cell is not None and not (option == "redshift" and cell == 0)  # as catalogues write an unknown one


def _lines(table: "pd.DataFrame", is_results: bool) -> list[Line]:
    options = [one.name for one in _OPTIONS if one.name in table and (one.name in _RESULTS_KEEP or not is_results)]
    stated: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for option in options:
        for given, cell in zip(stated, _cells(table, option), strict=True):
            if _stated(option, cell):
                given[option] = cell
    errors = problems(table, [*(column.name for column in _LINE), *options])
    if "file" in table:
        errors[(table["file"] == "").to_numpy() & (errors == "")] = "the file is missing"

    table = table.assign(
        width_s=table.get("width_ms", float("nan")) * (_BOXCAR_SIGMAS if is_results else 1) / 1e3,
        width_samples=2 ** table["log2_width"].clip(0, 64) if _is_yours(table) else float("nan"),
    )
    if is_results and "dm" in table:
        table["dm"] = table["dm"].clip(lower=0)
    fields: dict[str, list[Any]] = {name: _cells(table, name) for name in Line._fields}
    fields |= {
        "number": table.index.tolist(),
        "time_s": _cells(table, "time"),
        "n_files": _cells(table, "num_files"),
        "options": stated,
        "error": [reason or None for reason in errors],
        "bad_date": [reason or None for reason in problems(table, ["mjd"])],
    }
    return list(map(Line._make, zip(*fields.values(), strict=True)))


def _is_yours(table: "pd.DataFrame") -> bool:
    """In your's tables `width` is the log2 of a number of samples. Elsewhere its unit is unknown."""
    return table.attrs["headers"].get("time") == "stime" and "log2_width" in table and "width_ms" not in table
