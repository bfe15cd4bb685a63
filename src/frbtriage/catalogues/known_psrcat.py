"""The ATNF pulsar catalogue's own database, psrcat.db, bare or in its package."""

import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage.plumbing.errors import InputError

SUFFIXES = (".db", ".tar.gz", ".tgz")
_MAX_BYTES = 2**27
_J2000 = 2451545.0


def read_psrcat(path: Path) -> pd.DataFrame:
    """The names, positions and DMs, as text where the database has text.

    A line holds a parameter, its value, and perhaps an error and a reference. A line of `@` ends a pulsar.
    """
    from erfa import eceq06

    pulsars = []
    for record in _text(path).split("\n@"):
        values = {words[0]: words[1] for line in record.splitlines() if len(words := line.split()) > 1}
        ra: str | float | None = values.get("RAJ")
        dec: str | float | None = values.get("DECJ")
        if ra is None and {"ELONG", "ELAT"} <= values.keys():  # many are timed in ecliptic coordinates
            ecliptic = pd.to_numeric([values["ELONG"], values["ELAT"]], errors="coerce")
            ra, dec = np.degrees(eceq06(_J2000, 0, *np.radians(ecliptic))).tolist()
        if "PSRJ" in values:
            pulsars.append((values.get("PSRB", values["PSRJ"]), ra, dec, values.get("DM")))
    if not pulsars:
        raise InputError(f"{path}: holds no pulsars; expected the ATNF catalogue's psrcat.db")
    return pd.DataFrame(pulsars, columns=["name", "ra", "dec", "dm"], dtype=object)


def _text(path: Path) -> str:
    try:
        if path.suffix == ".db":
            with path.open("rb") as file:
                return file.read(_MAX_BYTES).decode(errors="replace")
        with tarfile.open(path) as package:
            for member in package:
                if Path(member.name).name == "psrcat.db" and (inside := package.extractfile(member)):
                    return inside.read(_MAX_BYTES).decode(errors="replace")
    except (OSError, EOFError, tarfile.TarError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    raise InputError(f"{path}: holds no psrcat.db; expected the ATNF catalogue's package")
