"""What the files that have just arrived stand for, given those that came before."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from frbtriage import io
from frbtriage.batch.arrivals import Arrivals
from frbtriage.batch.own_files import is_own_output
from frbtriage.core.options import Options
from frbtriage.inputs import Source, sources
from frbtriage.io.lists import is_search_name

_EMPTY_LISTS = 256  # so many of the latest may still speak for a recording that comes after them


class Intake:
    """Remembers the raw files so far, and which of them a list has spoken for."""

    def __init__(self, arrivals: Arrivals, options: Options) -> None:
        self._arrivals, self._options = arrivals, options
        self._raw: set[Path] = set()
        self._spoken_for: set[str] = set()
        self._empty_lists: deque[Path] = deque(maxlen=_EMPTY_LISTS)

    def expand(self, ready: Sequence[Path]) -> Iterator[tuple[Path, Source]]:
        """Each source, with the file among `ready` that has brought it."""
        raw = set(filter(io.is_raw, ready))
        self._raw = {path for path in self._raw.difference(ready) if path in self._arrivals} | raw
        others = [path for path in ready if path not in raw and not is_own_output(path)]
        alone = sources((path for path in others if not is_search_name(path)), self._options, growing=True)
        cut_outs = [(source.path, source) for source in alone if not source.listed_in and not source.error]
        yield from cut_outs

        taken = {path for path, _ in cut_outs}
        lists = dict.fromkeys(path for path in others if path not in taken)
        for source in self._with_raw_files(list(lists), raw):
            if (own := source.listed_in or source.path) in lists:
                if source.awaits_data:
                    self._arrivals.await_data(own)
                else:
                    yield own, source
            elif arrived := [file for file in source.files if file in raw]:
                is_free = source.listed_in or self._spoken_for.isdisjoint(map(os.path.realpath, source.files))
                if is_free and not source.awaits_data:
                    yield arrived[-1], source

    def _with_raw_files(self, lists: list[Path], raw: set[Path]) -> list[Source]:
        """The lines of the lists, and the observations to search. Raw files elsewhere are opened only if need be."""
        earlier = [path for path in self._empty_lists if raw and path in self._arrivals and path not in lists]
        folders = {path.parent for path in (*lists, *raw)}
        given = sorted(path for path in self._raw if path.parent in folders)
        if not folders <= {path.parent for path in given}:
            given = sorted(self._raw)
        found = sources([*lists, *earlier, *given], self._options, growing=True)
        if len(given) < len(self._raw) and any(source.awaits_data for source in found):
            given = sorted(self._raw)
            found = sources([*lists, *earlier, *given], self._options, growing=True)

        searched = {file for source in found if not source.listed_in for file in source.files}
        listed = {file for source in found if source.listed_in for file in source.files}
        self._spoken_for.update(map(os.path.realpath, listed | (set(given) - searched)))
        with_lines = {source.listed_in or source.path for source in found}
        self._empty_lists.extend(path for path in lists if path not in with_lines and is_search_name(path))
        return found
