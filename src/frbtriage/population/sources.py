"""Which bursts share a source, and for how long each source was watched."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from frbtriage.plumbing.mjd import DAY_S

_DM_GAP, _DM_GAP_SHARE = 5.0, 0.03  # between the DMs of two sources in one pointing


def pointings(rows: pd.DataFrame) -> pd.Series:
    """A key for the rows that have a `source_name`, shared by those with one name and position."""
    place = rows[["ra_deg", "dec_deg"]].round(1).map(str)
    return (rows["source_name"] + "|" + place["ra_deg"] + "|" + place["dec_deg"]).where(rows["source_name"] != "")


def _at_like_dm(bursts: pd.DataFrame) -> pd.Series:
    """A key shared by the bursts of one pointing whose DMs follow one another closely."""
    table = pd.DataFrame({"pointing": pointings(bursts), "dm": bursts["dm"].fillna(bursts["dm_data"])})
    table = table.dropna(subset="pointing")
    table["dm"] = table["dm"].fillna(table.groupby("pointing")["dm"].transform("median"))
    table = table.sort_values(["pointing", "dm"])
    apart = table["dm"].diff() > _DM_GAP + _DM_GAP_SHARE * table["dm"]
    return (apart | (table["pointing"] != table["pointing"].shift())).cumsum().reindex(bursts.index)


def _linked(*keys: pd.Series) -> np.ndarray:
    """A number shared by the rows that are joined, at any remove, by equal keys."""
    codes = np.array([key.factorize()[0] for key in keys])
    n_rows, (which, rows) = codes.shape[1], np.nonzero(codes >= 0)
    size = n_rows * (len(keys) + 1)
    links = coo_array((np.ones(len(rows)), (rows, n_rows * (which + 1) + codes[which, rows])), shape=(size, size))
    return connected_components(links, directed=False)[1][:n_rows]


def source_names(bursts: pd.DataFrame) -> pd.Series:
    """Each burst's source, or nothing where no column tells.

    A catalogue's name comes first. Other bursts go together by `group`, and by pointing and DM, since a survey's
    `source_name` is that of a field.
    """
    known = bursts["known_source"].replace("", None).fillna(bursts["repeater_source"].replace("", None))
    groups = bursts["group"].replace("", None)
    family = pd.Series(_linked(groups, _at_like_dm(bursts)), bursts.index)
    inherited = known.groupby(family).transform("first").where(known.groupby(family).transform("nunique") == 1)
    known = known.fillna(inherited)

    own = bursts["source_name"].replace("", None).groupby(family).transform("first")
    own = own.fillna(groups.groupby(family).transform("first")).where(known.isna())
    shared = (family.groupby(own).transform("nunique") > 1) | own.isin(known.dropna())
    dm = bursts["dm"].fillna(bursts["dm_data"]).groupby(family).transform("median")
    own = own.mask(shared & dm.notna(), own + dm.map(" DM {:.0f}".format))
    number = family.groupby(own).rank(method="dense")
    own = own.mask(number > 1, own + number.map(" ({:.0f})".format))
    return known.fillna(own).fillna("").astype(str)


def recordings(rows: pd.DataFrame) -> pd.DataFrame:
    """The `file`, `pointing`, `start_s` on the MJD's clock (NaN where unknown) and `recording_s` of each recording."""
    rows = rows[rows["recording_s"] > 0]
    start_s = (rows["mjd"] * DAY_S - rows["time_s"]).round()
    found = rows[["file", "recording_s"]].assign(pointing=pointings(rows), start_s=start_s).drop_duplicates()
    return found[found["start_s"].notna() | (found.groupby("file")["start_s"].transform("count") == 0)]


def hours_watched(bursts: pd.DataFrame, searched: pd.DataFrame) -> float | None:
    """The time spanned by the recordings that hold these bursts or share their pointing. Overlaps count once."""
    if not (bursts["recording_s"] > 0).all():
        return None
    own = searched[searched["file"].isin(bursts["file"]) | searched["pointing"].isin(pointings(bursts).dropna())]
    dated = own.dropna(subset="start_s").sort_values("start_s")
    stop_s = dated["start_s"] + dated["recording_s"]
    covered_s = (stop_s - np.fmax(dated["start_s"], stop_s.cummax().shift())).clip(lower=0).sum()
    return float(covered_s + own["recording_s"][own["start_s"].isna()].sum()) / 3600
