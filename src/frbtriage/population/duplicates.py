"""Rows that tell of a burst which another row tells of better."""

import pandas as pd

from frbtriage.triage.events import Event, Events

_SAME_TIME_S = 0.05  # within which `watch` took the burst of a file that had grown for the same one
_OF_AN_EVENT = (
    *("id", "name", "file", "mjd", "time_s", "dm", "dm_data", "snr", "width_ms", "scattering_ms"),
    *("band_low_mhz", "band_high_mhz", "telescope", "beam", "ra_deg", "dec_deg", "radius_deg"),
)


def duplicate_rows(bursts: pd.DataFrame) -> pd.Series:
    """True for a duplicate detection, and for a row that another one supersedes."""
    again = bursts.duplicated(["id", "file", "name", "time_s"], keep="last") & (bursts["id"] != "")
    duplicate = again | (bursts["duplicate_of"] != "") | bursts["id"].isin(set(bursts["replaces"]) - {""})
    duplicate |= _before_the_file_grew(bursts[~duplicate]).reindex(bursts.index, fill_value=False)
    logged = ~duplicate & (bursts["classified_at"] != "") & bursts["mjd"].notna() & bursts["snr"].notna()
    return duplicate | bursts.index.isin(_outshone(bursts[logged]))


def _before_the_file_grew(bursts: pd.DataFrame) -> pd.Series:
    """In a log of version 1, `id` is a digest of the file's opening and one that changes as the file grows."""
    parts = bursts["id"].str.extract(r"^([0-9a-f]{16})-([0-9a-f]{8})").set_axis(["opening", "rest"], axis=1)
    lines = parts.assign(time_s=bursts["time_s"], order=range(len(bursts))).dropna().sort_values(["opening", "time_s"])
    before = lines.shift()
    same = (lines["opening"] == before["opening"]) & (lines["rest"] != before["rest"])
    same &= lines["time_s"] - before["time_s"] < _SAME_TIME_S
    return lines["order"] < lines.groupby((~same).cumsum())["order"].transform("max")


def _outshone(logged: pd.DataFrame) -> list[int]:
    """A log's line is never changed, so it is not marked when a better detection of its event comes later."""
    rows = logged.sort_values("snr", ascending=False)[list(_OF_AN_EVENT)].astype(object)
    events, outshone = Events(), []
    for line, row in rows.where(rows.notna() & (rows != ""), None).to_dict("index").items():
        if (event := Event.of(row, credible=True)) is None:
            continue
        if events.same_as(event):
            outshone.append(line)
        else:
            events.add(event)
    return outshone
