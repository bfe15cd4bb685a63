"""The waterfalls of the CHIME/FRB catalogues: where they are published, and where they are kept."""

import logging
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from frbtriage.inputs import read, transfer
from frbtriage.plumbing import download
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.output import OWN_SPACE, Kind, check_output, opening, whole_file

_log = logging.getLogger(__name__)

_BASE = "https://www.cadc-ccda.hia-iha.nrc-cnrc.gc.ca/files/vault/AstroDataCitationDOI/CISTI.CANFAR"
_ADDRESSES = {
    "chime1": _BASE + "/21.0007/data/waterfalls/data/{}_waterfall.h5",
    "chime2": _BASE + "/25.0066/data/dynamic_spectra/data/{}_stokesi_dynamic_spectrum.h5",
}
# Catalog 2 lists these, and has published no waterfall for them.
WITHOUT_FILE = {"chime2": ("FRB20190415C", "FRB20190422B", "FRB20190517D")}
_WATERFALL = Kind("a downloaded waterfall", lambda path: opening(path, 4).endswith("HDF"))


@dataclass(frozen=True)
class Wanted:
    """A burst, and the catalogues in which to look for it, in order."""

    name: str
    catalogues: tuple[str, ...]


def wanted(names: Iterable[str], catalogue: str | None = None) -> list[Wanted]:
    """The bursts that `names` stand for: TNS names, `chime1`, `chime2`, or tables with a column of names."""
    import pandas as pd

    from frbtriage.catalogues.chime import NAME, locate, tidy_names
    from frbtriage.plumbing.tables import read_table

    if catalogue is not None and catalogue not in _ADDRESSES:
        raise UsageError(f"expected the catalogue chime1 or chime2, found {catalogue!r}")
    found = []
    for given in names:
        is_table = given in _ADDRESSES or Path(given).is_file()
        order = (catalogue,) if catalogue else (given,) if given in _ADDRESSES else tuple(_ADDRESSES)
        listed = read_table(locate(given), [NAME])[NAME.name] if is_table else pd.Series([given])
        for name in dict.fromkeys(tidy_names(listed)):
            if not re.fullmatch(r"FRB[0-9]{8}[A-Z]{1,3}", name):
                raise UsageError(
                    f"expected a TNS name such as FRB20180725A, found {name!r} in {given}"
                    if is_table
                    else f"expected a TNS name such as FRB20180725A, chime1, chime2 or a table, found {given!r}"
                )
            published = tuple(one for one in order if name not in WITHOUT_FILE.get(one, ()))
            if published or not is_table:
                found.append(Wanted(name, published))
            else:
                _log.warning("%s is left out: CHIME/FRB has published no waterfall for it", name)
    return list(dict.fromkeys(found))


def fetch(burst: Wanted, folder: Path | None = None) -> Path:
    """The path of a burst's waterfall, downloaded into `folder` or the cache unless a sound copy is there."""
    if not burst.catalogues:
        raise InputError(f"{burst.name}: CHIME/FRB has published no waterfall for it")
    places = []
    for catalogue in burst.catalogues:
        url = _ADDRESSES[catalogue].format(burst.name)
        name = url.rsplit("/", 1)[1]
        path = (folder or download.cache_folder() / catalogue) / name
        if path.is_file() and _fault(path, burst.name) is None:
            return path
        check_output(path, _WATERFALL if folder else OWN_SPACE)
        if (local := download.find_local(name)) and _fault(local, burst.name) is None:
            if folder is None:
                return local
            with whole_file(path, _WATERFALL) as scratch:
                shutil.copyfile(local, scratch)
            return path
        places.append((download.address(url), path))
    for url, path in places:
        with suppress(transfer.Absent):
            return transfer.gather(url, path, burst.name, partial(_fault, name=burst.name))
    raise InputError(f"{burst.name}: no waterfall in {' or '.join(burst.catalogues)} (HTTP 404 at {places[-1][0]})")


def _fault(path: Path, name: str) -> str | None:
    """What is wrong with a file, if anything. CHIME/FRB publishes no checksums, so it is read."""
    try:
        found = read(path).name
    except InputError as error:
        return str(error).removeprefix(f"{path}: ")
    is_other = re.fullmatch(r"FRB\d{8}[A-Z]+", found) and found[:11] != name[:11]  # a few changed their letters
    return f"it holds {found}" if is_other else None
