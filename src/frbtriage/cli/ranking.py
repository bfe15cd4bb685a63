"""The ranking, as a table for people to read."""

from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from frbtriage.core.rows import Row, best_dm, rank

# Heading, column, format, and the width of terminal that has room for it.
_NUMBERS = (
    ("S/N", "snr", ".0f", 0),
    ("DM", "dm", ".1f", 0),
    ("Parts", "n_components", "d", 140),
    ("Width\nms", "width_ms", ".2g", 140),
    ("Repeat", "p_repeater", ".2f", 120),
    ("Anomaly", "anomaly", ".3f", 120),
    ("Priority", "priority", ".2f", 0),
)
_BULKY = ("components", "embedding")


def printable(text: str) -> str:
    """Text from a file, with nothing in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def summary(row: Row) -> str:
    """One line about one burst."""
    if row["status"] != "ok":
        return printable(f"frbtriage: {row['file']}: {row['message']}")
    return printable(f"{row['name']}: {row['type']}, priority {row['priority']:.2f}. {row['reason']}")


def print_ranking(rows: Iterable[Row], *, true_types: Mapping[str, str] | None = None) -> None:
    """Print the rows, less duplicates, by falling priority. `true_types`, by name, adds a column for simulations."""
    events: Iterable[Row] = (row | {"dm": best_dm(row)} for row in rows if not row["duplicate_of"])
    ranked = sorted(({name: row[name] for name in row if name not in _BULKY} for row in events), key=rank)
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    numbers = [
        entry
        for entry in _NUMBERS
        if console.width >= entry[3] and any(row.get(entry[1]) is not None for row in ranked)
    ]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("Name", overflow="fold", min_width=min(max((len(row["name"]) for row in ranked), default=0), 24))
    for heading in ("True", "Type") if true_types else ("Type",):
        table.add_column(heading, no_wrap=True)
    for heading, *_ in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Reason", overflow="fold")
    for row in ranked:
        failed = row["status"] != "ok"
        remark = row["message"] if failed else row["reason"] + (f" [{row['flags']}]" if row["flags"] else "")
        table.add_row(
            Text(printable(row["name"])),
            *([true_types[row["name"]]] if true_types else []),
            "error" if failed else f"{row['type']:<4} {row['p_' + row['type']]:4.0%}",
            *(_number(row, column, spec) for _, column, spec, _ in numbers),
            Text(printable(remark)),
            style="red" if failed else "dim" if row["type"] == "none" else None,
        )
    console.print(table)


def _number(row: Row, column: str, spec: str) -> str:
    if row[column] is None:
        return ""
    if column == "width_ms":
        return f"{'<' if row['width_is_limit'] else ''}{float(format(row[column], spec)):g}"
    return format(row[column], spec)
