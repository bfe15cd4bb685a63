"""What is wrong with a table's rows. The reasons stay in the table, in columns of their own, and so survive slicing."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from frbtriage.plumbing.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

WHOLE_ROW = ""
MOST_LISTED = 100
_PREFIX = "problem:"


def where(table: "pd.DataFrame", position: int) -> str:
    """Name the row at `position` of a table from `read_table`, as in "bursts.csv, line 7"."""
    return f"{table.attrs['source']}, {table.index.name} {table.index[position]}"


def mark(table: "pd.DataFrame", name: str, wrong: Any, reason: Callable[[int], str]) -> None:
    """Note `reason(position)` against the cells of the column `name` that `wrong` marks, unless they have one."""
    import numpy as np
    import pandas as pd

    if not (positions := np.flatnonzero(wrong).tolist()):
        return
    reasons = np.array(table.get(_PREFIX + name, [""] * len(table)), dtype=object)
    reasons[positions] = [reasons[at] or reason(at) for at in positions]
    table[_PREFIX + name] = pd.Series(reasons, table.index, dtype=object)


def problems(table: "pd.DataFrame", names: Collection[str] | None = None) -> "np.ndarray":
    """For each row, what is wrong with it or with its cells in the columns `names`, by default all; else empty."""
    import numpy as np

    found = np.full(len(table), "", dtype=object)
    for column in table:
        name = column.removeprefix(_PREFIX)
        if name != column and (names is None or name == WHOLE_ROW or name in names):
            reasons = table[column].to_numpy(dtype=object)
            found[(found != "") & (reasons != "")] += "; "
            found += reasons
    return found


def list_bad_rows(table: "pd.DataFrame", names: Collection[str] | None = None) -> list[str]:
    """A line for each bad row, with its place. A reason that holds for all of several rows is given once."""
    reasons = problems(table, names)
    bad = (reasons != "").nonzero()[0]
    if len(bad) == len(table) > 1 and len(set(reasons)) == 1:
        return [f"{table.attrs['source']}, every row: {reasons[0]}"]
    lines = [f"{where(table, at)}: {reasons[at]}" for at in bad[:MOST_LISTED]]
    return [*lines, f"and {len(bad) - MOST_LISTED:,} more bad rows"] if len(bad) > MOST_LISTED else lines


def refuse_bad_rows(table: "pd.DataFrame", names: Collection[str] | None = None) -> None:
    """Raise one error that lists all the rows with `problems`."""
    if lines := list_bad_rows(table, names):
        raise InputError("\n".join(lines))
