"""The files of a folder that may hold bursts or candidates."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from frbtriage.io.lists import is_search_name

_COMPANION = re.compile(
    r"(readme|licen[cs]e|makefile)(\..*)?|thumbs\.db"
    r"|.*\.(csv|tsv|ecsv|vot|votable|xml|tex|xlsx|json|jsonl|html|md|rst|toml|ya?ml|ini|cfg|log|py|sh|ipynb"
    r"|png|jpe?g|gif|svg|pdf|e?ps|part)"
    # What PRESTO, SIGPROC, TransientX and your leave beside their lists
    r"|.*\.(inf|fft|mask|bytemask|stats|rfi|pfd|bestprof|polycos|par|spd|birds|zaplist|txtcand|sub\d+|tim|px|bad_chans)"
    r"|.*_DM[\d.]+(_\w+)?\.dat|.*_ACCEL_\d+(_JERK_\d+)?(\.cand)?|slurm-.*\.(out|err)|nohup\.out",
    re.IGNORECASE,
)


def _is_companion(name: str, names: set[str]) -> bool:
    if name.endswith(".dat") and f"{name[:-4]}.inf" in names:  # one of PRESTO's time series
        return True
    return bool(_COMPANION.fullmatch(name)) and not (name.lower().endswith(".log") and is_search_name(Path(name)))


def files_in(folder: Path) -> Iterator[Path]:
    """The files under `folder`, sorted, without hidden ones and companions such as a README, labels or plots.

    Links are followed, and whatever has several names comes once, by a name without links if it has one.
    """
    found: list[Path] = []
    linked: list[Path] = []
    roots, seen = [folder], set[str]()
    for root in roots:  # grows by the linked folders, which so come after all the real ones
        for parent, folders, names in os.walk(root, onerror=lambda error: found.append(Path(error.filename))):
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            roots += [
                path for name in folders if (path := Path(parent, name)).is_symlink() and _leads_away(path, folder)
            ]
            every = set(names)
            for name in sorted(name for name in names if not name.startswith(".") and not _is_companion(name, every)):
                (linked if (path := Path(parent, name)).is_symlink() else found).append(path)
    if linked:
        targets = {os.path.realpath(path): path for path in reversed(linked)}
        for path in found:
            targets.pop(os.path.realpath(path), None)
        found += targets.values()
    return iter(sorted(found))


def _leads_away(link: Path, folder: Path) -> bool:
    """A link back up to a parent of the folder would bring in all that lies beside it."""
    return not Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(link))
