"""What `classify` and `watch` have in common."""

import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frbtriage.catalogues.known import Known, load_known
from frbtriage.core.options import Options
from frbtriage.core.rows import Row, is_burst
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import UsageError
from frbtriage.triage.night import Night
from frbtriage.triage.priority import ALERT_ABOVE

if TYPE_CHECKING:
    from frbtriage.alerts.voevent import VOEvents

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Settings:
    """The arguments of a run, checked and loaded.

    Attributes:
        reword: Is applied to each row's message. The command spells Python's arguments as its options there.
    """

    pipeline: Pipeline
    options: Options
    _: KW_ONLY
    known: Known | None = None
    known_tables: tuple[Path, ...] = ()
    min_priority: float = ALERT_ABOVE
    voevents: "VOEvents | None" = None
    jobs: int | None = None
    scheduler: str | None = None
    reword: Callable[[str], str] = str

    @classmethod
    def load(
        cls,
        pipeline: Pipeline,
        options: Options,
        *,
        known: PathLike | Iterable[PathLike] | None = None,
        voevent: PathLike | None = None,
        voevent_stream: str | None = None,
        **others: Any,
    ) -> "Settings":
        voevents = None
        if voevent is not None:
            from frbtriage.alerts.voevent import VOEvents

            voevents = VOEvents(as_path(voevent), voevent_stream)
        elif voevent_stream is not None:
            raise UsageError("`voevent_stream` goes with `voevent`")
        tables = tuple(as_paths(known or ()))
        return cls(pipeline, options, known=load_known(tables), known_tables=tables, voevents=voevents, **others)

    def night(self, *, ongoing: bool) -> Night:
        return Night(self.pipeline.weights, known=self.known, ongoing=ongoing, alert_above=self.min_priority)

    def is_alert(self, row: Row) -> bool:
        return is_burst(row) and row["priority"] > self.min_priority


def as_path(path: PathLike) -> Path:
    """With `~` expanded, which no shell has done in a notebook."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for "~a.fil")


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    return [as_path(paths)] if isinstance(paths, str | os.PathLike) else list(map(as_path, paths))
