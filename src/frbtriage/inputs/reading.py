"""From a path and a user's options to one dedispersed burst."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from frbtriage import io, search
from frbtriage.core.flags import Flag
from frbtriage.core.observatory import completed
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.io.opening import blaming

_OVERRIDES = ("ra_deg", "dec_deg", "radius_deg", "beam", "start_mjd", "sefd_jy")


def read(path: str | os.PathLike[str], **options: Any) -> Waterfall:
    """Read one burst, dedispersed and with NaN where masked. The format is told from the content.

    Args:
        path: A file in any of the formats that the manual lists.
        **options: Those of `Options`, such as `dm` and `time_s`. Without `time_s`, raw data are searched for their
            brightest burst, which means reading the whole file.

    Raises:
        InputError: The file cannot be used. The message names the file and the cause.
    """
    checked = Options.of(**options)
    return burst_in(Path(path), io.open(Path(path), checked), checked)


def burst_in(path: Path, opened: Recording | Waterfall, options: Options) -> Waterfall:
    """The burst that `options` ask for, in what was opened from `path`."""
    with blaming(path):
        return as_described(opened, options)


def as_described(opened: Recording | Waterfall, options: Options) -> Waterfall:
    """Apply a user's options where that does no harm, and flag the rest."""
    if isinstance(opened, Waterfall) and options.mask is not None:
        opened = opened.masked(options.mask)
    return observed(search.burst(opened, options), options)


def observed(waterfall: Waterfall, options: Options) -> Waterfall:
    """The waterfall with what the user says of the observation, which goes before what its header says."""
    own = (*waterfall.freq_mhz[[0, -1]], waterfall.dt_s)
    given = (*sorted(options.band_mhz or own[:2]), options.dt_s or waterfall.dt_s)
    if not all(math.isclose(*pair, rel_tol=1e-2) for pair in zip(own, given, strict=True)):
        waterfall = waterfall.flagged(Flag.AXES_UNUSED)
    stated = {name: value for name in _OVERRIDES if (value := getattr(options, name)) is not None}
    observation = completed(replace(waterfall.observation, **stated), options.telescope, waterfall.freq_mhz)
    return replace(waterfall, observation=observation, dm_checked=True)
