"""A catalogue's positions and DMs. With a position, the total DM and the excess each give the other."""

import numpy as np
import pandas as pd

from frbtriage import sky

UNITS = {"ra_deg": "deg", "dec_deg": "deg", "dm": "pc / cm3", "dm_excess": "pc / cm3"}
BELOW_THE_GALAXY = "the DM is below the Milky Way's"


def positions_and_dms(table: pd.DataFrame) -> pd.DataFrame:
    """These four columns of a table from `read_catalogue`. What it states stands; NE2001 fills the gaps."""
    ra_deg, dec_deg, dm, excess = (table[name].to_numpy(float, copy=True) for name in UNITS)
    if (gaps := (np.isnan(dm) != np.isnan(excess)) & ~np.isnan(ra_deg + dec_deg)).any():
        dm_galactic = sky.galactic_dm(*sky.galactic(ra_deg[gaps], dec_deg[gaps]))[0]
        excess[gaps] = np.where(np.isnan(excess[gaps]), dm[gaps] - dm_galactic, excess[gaps])
        dm[gaps] = np.where(np.isnan(dm[gaps]), excess[gaps] + dm_galactic, dm[gaps])
        dm[dm <= 0] = np.nan
    return pd.DataFrame(dict(zip(UNITS, (ra_deg, dec_deg, dm, excess), strict=True)), index=table.index)
