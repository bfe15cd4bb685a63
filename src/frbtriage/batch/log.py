"""The log of a watch, and whether a row is news to it.

A row that the log has already is never written again. So a kill at any moment neither loses nor repeats a burst, and
nor does a file that grows or a rerun with other options.
"""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from frbtriage.batch.origins import Origin
from frbtriage.core.flags import Flag
from frbtriage.core.rows import Row, is_burst, unused_id
from frbtriage.plumbing.journal import Journal
from frbtriage.plumbing.mjd import DAY_S

_SAME_BURST_S = 0.02
_CUT_OFF = {Flag.SWEEP_OUTSIDE_FILE, Flag.AT_EDGE}


def is_cut_off(row: Row) -> bool:
    """Whether more data could complete what the row is about."""
    return not _CUT_OFF.isdisjoint(row["flags"].split())


class _Line(NamedTuple):
    """What is kept in memory of a line."""

    id: str
    failure: str | None
    is_burst: bool
    is_cut_off: bool
    file: str
    time_s: float | None
    mjd: float | None

    @classmethod
    def of(cls, row: Row) -> "_Line":
        failure = None if row["status"] == "ok" else row["message"]
        when = Path(row["file"]).name, row["time_s"], row.get("mjd")
        return cls(row["id"], failure, is_burst(row), is_cut_off(row), *when)

    def is_at(self, other: "_Line") -> bool:
        if self.mjd and other.mjd and abs(self.mjd - other.mjd) * DAY_S < _SAME_BURST_S:
            return True
        return self.file == other.file and abs((self.time_s or 0) - (other.time_s or 0)) < _SAME_BURST_S


class Log:
    """The `lines` that users read.

    Attributes:
        has_first_release: Whether 0.1.0 wrote any of them.
    """

    def __init__(self, lines: Journal) -> None:
        self.lines, self.has_first_release = lines, False
        self._by_origin: dict[str, list[_Line]] = defaultdict(list)
        self._admitted: set[str] = set()
        for record in lines.records():
            self.has_first_release |= "origin_key" not in record
            keys = [record["origin_key"]] if "origin_key" in record else [record["id"], record["id"].partition("-")[0]]
            for key in keys:
                self._by_origin[key].append(_Line.of(record))

    def _earlier(self, origin: Origin) -> list[_Line]:
        return [line for key in (*origin.first_release, origin.key) for line in self._by_origin.get(key, ())]

    def is_final(self, origin: Origin) -> bool:
        """Whether reading the source could add nothing, whatever the options."""
        if (
            origin.first_release and origin.first_release[0] in self.lines and len(origin.stamps) == 1
        ):  # unchanged since
            return True
        return not origin.searched and any(line.is_burst and not line.is_cut_off for line in self._earlier(origin))

    def has(self, origin: Origin) -> bool:
        """Whether the source has a line that is no failure."""
        return any(line.failure is None for line in self._earlier(origin))

    def latest(self, origin: Origin) -> Row | None:
        earlier = self._earlier(origin)
        return self.lines[earlier[-1].id] if earlier else None

    def admit(self, origin: Origin, row: Row) -> Row | None:
        """The row with an `id` of its own, which must then be appended; None if it is no news.

        One that completes a burst of which the log has a part `replaces` that.
        """
        row = row | {"id": unused_id(row["id"], self._admitted, self.lines)}
        line, earlier = _Line.of(row), self._earlier(origin)
        if line.failure is not None:
            is_news = not any(one.failure == line.failure and one.time_s == line.time_s for one in earlier)
        elif not line.is_burst and origin.searched and line.time_s is not None:
            is_news = not any(one.failure is None and one.is_at(line) for one in earlier)
        elif not line.is_burst:
            is_news = not self.has(origin)
        elif same := [one for one in earlier if one.is_burst and (not origin.searched or one.is_at(line))]:
            is_news, row["replaces"] = same[-1].is_cut_off and not line.is_cut_off, same[-1].id
        else:
            is_news = True
        if not is_news:
            return None
        self._by_origin[origin.key].append(line)
        self._admitted.add(line.id)
        return row

    def append(self, origin: Origin, row: Row, *, alert: bool) -> Row:
        """Write a row that was admitted, and return its line."""
        self._admitted.remove(row["id"])
        notes = {"classified_at": datetime.now(UTC).isoformat(timespec="milliseconds"), "alert": alert}
        return self.lines.append(row["id"], row | notes | {"origin_key": origin.key})
