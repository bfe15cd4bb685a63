"""The file that a list's cell names."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path, PureWindowsPath

from frbtriage.io.lists import CandidateList
from frbtriage.io.lists.names import DATA_SUFFIXES, are_siblings


def locate(name: str, listed: CandidateList, given: Collection[Path] = (), *, may_have_moved: bool = True) -> Path:
    """The file beside the list, or in the working folder. If it is nowhere, the place where it is expected.

    If it `may_have_moved`, a path that leads nowhere may also be that of a file that came along with the list, or of
    one of the `given` files.
    """
    folder, spelled = listed.path.parent, Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for "~a.fil")
    # Results name their files as they were typed.
    places = [spelled, folder / spelled] if listed.is_results else [folder / spelled, spelled]
    foreign = PureWindowsPath(name)  # which knows both kinds of slash
    if not foreign.anchor:
        places.append(folder.joinpath(*foreign.parts))
    found = next(filter(os.path.lexists, places), None)
    if found is None and may_have_moved:
        found = next(filter(os.path.lexists, _with_the_list(foreign, folder)), None) or _among(foreign, given)
    if found is None:  # named without its suffix
        whole = [path for suffix in DATA_SUFFIXES if os.path.lexists(path := folder / f"{spelled}{suffix}")]
        found = whole[0] if len(whole) == 1 else None
    return found or folder / spelled


def _with_the_list(named: PureWindowsPath, folder: Path) -> Iterator[Path]:
    """The ends of the path in the list's folder, longest first. /data/beam2/obs.fil is not the obs.fil in beam1."""
    here, parts = Path(os.path.abspath(folder)).parts, named.parts  # noqa: PTH100
    is_from_afar = named.anchor and not os.path.lexists(named.parent.as_posix())
    for cut in range(1, len(parts)):
        if here[-cut:] == parts[:cut] or (is_from_afar and not are_siblings(parts[cut - 1], here[-1])):
            yield folder.joinpath(*parts[cut:])


def _among(named: PureWindowsPath, given: Collection[Path]) -> Path | None:
    end = named.parts[-1:] if named.anchor else named.parts
    alike = [file for file in given if file.parts[-len(end) :] == end]
    return alike[0] if len(alike) == 1 and not are_siblings(named.parent.name, alike[0].parent.name) else None
