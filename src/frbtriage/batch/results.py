"""The rows of a run."""

import json
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, overload

from frbtriage.batch.own_files import RESULTS
from frbtriage.batch.settings import PathLike, as_path
from frbtriage.core.columns import NESTED, UNITS, columns
from frbtriage.core.rows import Outcome, Row, make_row
from frbtriage.inputs import Source
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.tables import write_table
from frbtriage.result import Details, Result
from frbtriage.review.report import kind_of, write_report

if TYPE_CHECKING:
    import pandas as pd

_IN_MEMORY_BYTES = 2**24
_COUNTED = {
    "burst": ("burst", "bursts"),
    "rfi": ("RFI", "RFI"),
    "none": ("none", "none"),
    "duplicate": ("duplicate", "duplicates"),
    "failed": ("failed", "failed"),
}


class Results(Sequence[Result]):
    """What `classify_all` found: a sequence of `Result`, in the order of the inputs and then of time.

    Only the rows are kept, on disk if they are many. A result's data are read again when it is drawn.

    Attributes:
        counts: How many rows are of each kind: `burst`, `rfi`, `none`, `duplicate` and `failed`.
    """

    def __init__(self, outcomes: Iterable[tuple[Source, Outcome]], pipeline: Pipeline) -> None:
        self._pipeline, self._folder = pipeline, Path.cwd()
        self._store = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 (it lives as long as this does)
        weakref.finalize(self, self._store.close)
        self._index: list[tuple[Source, int]] = []
        self.counts: Counter[str] = Counter()
        for source, outcome in outcomes:
            self._index.append((source, self._store.tell()))
            filled = {name: value for name, value in outcome.row.items() if value is not None}
            self._store.write(json.dumps([filled, outcome.picture]).encode() + b"\n")
            self.counts[kind_of(outcome.row)] += 1

    def __len__(self) -> int:
        return len(self._index)

    @overload
    def __getitem__(self, place: int) -> Result: ...
    @overload
    def __getitem__(self, place: slice) -> "Results": ...
    def __getitem__(self, place: int | slice) -> "Result | Results":
        if isinstance(place, slice):
            chosen = self._index[place]
            return Results(((one.under(self._folder), self._outcome(at)) for one, at in chosen), self._pipeline)
        source, offset = self._index[place]
        row = self._outcome(offset).row
        details = partial(_read_again, self._pipeline, source.under(self._folder), row)
        return Result(row | {"flags": tuple(row["flags"].split())}, self._pipeline.fit, details)

    def _stored(self, offset: int) -> Outcome:
        """Its row lacks the columns that are empty."""
        self._store.seek(offset)
        return Outcome(*json.loads(self._store.readline()))

    def _outcome(self, offset: int) -> Outcome:
        stored = self._stored(offset)
        return Outcome(make_row(stored.row, fit=self._pipeline.fit), stored.picture)

    def outcomes(self) -> Iterator[Outcome]:
        """Each row with its picture for the report."""
        return (self._outcome(offset) for _, offset in self._index)

    def rows(self) -> Iterator[Row]:
        """Each row as a dict."""
        return (outcome.row for outcome in self.outcomes())

    def table(self) -> "pd.DataFrame":
        """A DataFrame with a row for each result."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=columns(fit=self._pipeline.fit))

    def save(self, path: PathLike | None) -> None:
        """Write the table in the format that the name's suffix asks for; None prints it as CSV."""
        output, names = None if path is None else as_path(path), columns(fit=self._pipeline.fit)
        rows = (self._stored(offset).row for _, offset in self._index)
        if output is not None and output.suffix.lower() in (".json", ".jsonl"):
            write_table(rows, output, columns=names, kind=RESULTS)
        else:
            flat = [name for name in names if name not in NESTED]
            write_table(map(_flattened, rows), output, columns=flat, kind=RESULTS, units=UNITS)

    def report(self, path: PathLike, *, note: str = "") -> None:
        """Write the report, one HTML file that needs no network. `note` stands beside its title."""
        write_report(self.outcomes(), as_path(path), note=note)

    def summary(self) -> str:
        """The counts, in words."""
        said = [f"{n} {words[n != 1]}" for kind, words in _COUNTED.items() if (n := self.counts[kind])]
        return ", ".join(said) or "no rows"

    def __repr__(self) -> str:
        return f"<Results: {self.summary()}>"

    def _repr_html_(self) -> str:
        shown = ["name", "type", "snr", "dm_data", "time_s", "priority", "reason"]
        best = self.table()[shown].sort_values("priority", ascending=False, kind="stable").head(10)
        return f"<p>{self.summary()}. Highest in priority:</p>{best.to_html(na_rep='', float_format='{:.2f}'.format)}"


def _flattened(row: Row) -> Row:
    numbers = row.get("embedding")
    return row | {"embedding": f"[{' '.join(f'{number:g}' for number in numbers)}]"} if numbers else row


def _read_again(pipeline: Pipeline, source: Source, row: Row) -> Details:
    if row["recording_s"] is not None and row["time_s"] is not None:  # one of several that a search found
        source = replace(source, options=replace(source.options, time_s=max(row["time_s"], 0)))
    return pipeline(source.read(), source.options).details
