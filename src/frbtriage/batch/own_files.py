"""Knowing our own outputs again, since a folder of bursts may well hold them too."""

import re
from contextlib import suppress
from pathlib import Path

from frbtriage.core.columns import COLUMNS
from frbtriage.plumbing.output import opening
from frbtriage.plumbing.tables import table_kind
from frbtriage.review.report import REPORT_OPENING

RESULTS = table_kind("a table of results", COLUMNS)
_OPENINGS = re.compile(
    "|".join(
        (
            "[,\t;]".join(COLUMNS[:5]),
            r'(\[\s*)?\{"file": .*, "name": .*, "status": ',
            r'\{"format_version": \d+, "id": ',
            re.escape(REPORT_OPENING),
            r"<\?xml .*\n<voe:VOEvent ",
        )
    )
)
_ASTROPY_SUFFIXES = (".fits", ".fit", ".xml", ".vot", ".tex")


def is_own_output(path: Path) -> bool:
    """Whether the file is a table of results, a log, a report or a VOEvent."""
    with suppress(OSError):
        if path.is_file():  # opening a pipe would wait for ever
            known = _OPENINGS.match(opening(path, 4096))
            return bool(known) or (path.suffix.lower() in _ASTROPY_SUFFIXES and RESULTS.recognises(path))
    return False
