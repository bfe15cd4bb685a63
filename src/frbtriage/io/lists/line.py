"""What a list says of its candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple


class Line(NamedTuple):
    """One candidate. What the list does not say is None.

    Attributes:
        number: Its line in the file, or its row.
        time_s, mjd: The arrival at the top of the band, from the start of the data or as a UTC date.
        sample: The same in samples, where the list rounds its times.
        width_samples: The boxcar's width in samples of the data, where the list does not give `width_s`.
        file: The data file, as the list spells it.
        n_files: How many consecutive files the observation has.
        options: Other fields of `Options`. A `mask` is still text.
        error: Why the line cannot be used.
        bad_date: Why its date cannot be read, which matters only where the date is needed.
    """

    number: int
    dm: float | None = None
    time_s: float | None = None
    mjd: float | None = None
    sample: int | None = None
    snr: float | None = None
    width_s: float | None = None
    width_samples: float | None = None
    file: str | None = None
    beam: str | None = None
    n_files: int | None = None
    name: str | None = None
    options: Mapping[str, Any] = MappingProxyType({})
    error: str | None = None
    bad_date: str | None = None


@dataclass(frozen=True)
class CandidateList:
    """The lines of one file, and what holds for all of them.

    Attributes:
        counted_in: What `Line.number` counts: "line" or "row".
        data_stem: The stem that its own name suggests for its data file.
        beam, mjd: The beam and the date in its own name, as Heimdall writes them.
        first_beam: The number of the first beam, where the program has a rule.
        barycentred: Whether its times run on the barycentre's clock; None if they may.
        epoch_mjd: The date, on that clock, from which its times count, where it says so.
        position_deg: Where the search took the telescope to point.
        no_time: Why a line without a time cannot stand for the brightest burst of a recording.
        is_results: Whether frbtriage wrote it, so that its DMs are fitted ones.
    """

    path: Path
    lines: list[Line]
    counted_in: str = "line"
    data_stem: str = ""
    beam: str | None = None
    mjd: float | None = None
    first_beam: int | None = None
    barycentred: bool | None = False
    epoch_mjd: float | None = None
    position_deg: tuple[float, float] | None = None
    no_time: str | None = None
    is_results: bool = False

    @property
    def start_mjd(self) -> float | None:
        """The UTC from which its times count."""
        return self.epoch_mjd if self.barycentred is False else None

    def place(self, line: Line) -> str:
        return f"{self.path}, {self.counted_in} {line.number}"
