"""Write the tables of docs/columns.md from the registries: python tools/describe_columns.py"""

from collections.abc import Iterator
from pathlib import Path

from frbtriage.core.columns import DESCRIBED, TOPICS
from frbtriage.core.flags import Flag

PAGE = Path(__file__).parents[1] / "docs" / "columns.md"
MARK = "<!-- The rest is written by tools/describe_columns.py -->\n"


def lines() -> Iterator[str]:
    for topic in TOPICS:
        yield f"\n## {topic}\n\n| Column | Meaning |\n|---|---|"
        names = []
        for column in (one for one in DESCRIBED if one.topic == topic):
            names.append(f"`{column.name}`" + " ±" * column.has_error + " (JSON only)" * column.nested)
            if column.meaning:  # those without share the next one's
                yield f"| {', '.join(names)} | {column.meaning} |"
                names = []
    yield "\n## Flags\n\n| Flag | Meaning |\n|---|---|"
    yield from (f"| `{flag}` | {flag.meaning} |" for flag in Flag)


def page() -> str:
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
