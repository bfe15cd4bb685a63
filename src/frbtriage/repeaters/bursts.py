"""A catalogue's sub-bursts gathered into bursts, as the repeater model takes them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import require_columns
from frbtriage.repeaters.inputs import BAND_MHZ, INPUTS, describe, spectrum_from_edges
from frbtriage.repeaters.messages import bad_cells
from frbtriage.repeaters.place import positions_and_dms

_BAND_SLACK_MHZ = 15
EDGES = ("low_freq_mhz", "high_freq_mhz", "peak_freq_mhz")
NEEDED = ("tns_name", "sub_num", "width_ms", "sp_idx", "sp_run", "scattering_ms", "scattering_freq_mhz", "snr", "dm")


@dataclass(frozen=True)
class Bursts:
    """One entry per burst. Only `x` and `exposure_h` bear on a prediction; the rest serves training and testing.

    `problem` says why a burst cannot be scored, and is empty where it can. `repeater` is empty for a one-off.
    """

    name: np.ndarray
    x: np.ndarray
    exposure_h: np.ndarray
    problem: np.ndarray
    repeater: np.ndarray
    mjd: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def y(self) -> np.ndarray:
        return np.asarray(self.repeater != "")

    @property
    def source(self) -> np.ndarray:
        """Each burst's source, as a number."""
        return 2 * pd.factorize(np.where(self.y, self.repeater, self.name))[0] + self.y

    @property
    def is_first(self) -> np.ndarray:
        """Whether each burst is its source's earliest, or else its first listed."""
        by_date = np.argsort(self.mjd, kind="stable")
        first = np.zeros(len(self.name), bool)
        first[by_date[np.unique(self.source[by_date], return_index=True)[1]]] = True
        return first


def _spectra(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's spectral index and running, from its band edges where it has no fit, and whether it is off band."""
    edges = table[list(EDGES)].to_numpy().T
    off_band = ((edges < BAND_MHZ[0] - _BAND_SLACK_MHZ) | (edges > BAND_MHZ[1] + _BAND_SLACK_MHZ)).any(axis=0)
    fitted = table[["sp_idx", "sp_run"]].to_numpy().T
    sp_idx, sp_run = np.where(np.isnan(fitted).any(axis=0), spectrum_from_edges(*edges), fitted)
    return sp_idx, sp_run, off_band


def gather(table: pd.DataFrame) -> Bursts:
    """Gather the rows of a table from `read_catalogue` by name, in order of first appearance."""
    has_fit = {"sp_idx", "sp_run"} <= table.attrs["headers"].keys()
    needed = () if has_fit else ("low_freq_mhz", "high_freq_mhz")
    require_columns(table, "width_ms", purpose="the repeater model")
    require_columns(table, *needed, purpose="the repeater model, unless sp_idx and sp_run are given")
    burst, names = table["tns_name"].factorize()
    sp_idx, sp_run, off_band = _spectra(table)
    width_ms = table["width_ms"].to_numpy()
    has_width, has_spectrum = ~np.isnan(width_ms), ~np.isnan(sp_run)

    def anywhere(rows: np.ndarray) -> np.ndarray:
        return np.bincount(burst[rows], minlength=len(names)) > 0

    problem = np.full(len(names), "", dtype=object)
    problem[~anywhere(has_width & has_spectrum)] = "no fit: a score needs a width and a spectrum"
    problem[anywhere(has_width) & ~anywhere(has_spectrum)] = "no spectrum: give sp_idx and sp_run, or both band edges"
    problem[anywhere(has_spectrum) & ~anywhere(has_width)] = "no width"
    problem[anywhere(off_band)] = "outside 400 to 800 MHz, the only band that the model knows"
    # Beside a fit of the spectrum the edges only show the band, and one that cannot be read is not needed.
    has_fitted = table[["sp_idx", "sp_run"]].notna().all(axis=1).to_numpy()
    bad = np.where(has_fitted, bad_cells(table, NEEDED), bad_cells(table, (*NEEDED, *EDGES)))
    problem[burst[bad != ""][::-1]] = bad[bad != ""][::-1]
    scored = problem == ""

    rows = np.lexsort((table["sub_num"].to_numpy(), burst))
    # Catalog 2, on which the model is trained, writes 0 where the others give a limit.
    scattering_ms = table["scattering_ms"].mask(table["scattering_ms_is_limit"], 0)
    shared = table[["snr", "exposure_upper_h", "mjd_400"]].assign(
        scattering_ms=scattering_ms, dm=positions_and_dms(table)["dm"]
    )
    shared = shared.iloc[rows].groupby(burst[rows]).first()
    rows = rows[(has_width & has_spectrum & scored[burst])[rows]]
    x = np.full((len(names), len(INPUTS)), np.nan)
    if scored.any():
        x[scored] = describe(
            np.flatnonzero(np.diff(burst[rows], prepend=-1)),
            width_ms=width_ms[rows],
            sp_idx=sp_idx[rows],
            sp_run=sp_run[rows],
            scattering_ms=shared["scattering_ms"].fillna(0).to_numpy()[scored],
            snr=shared["snr"].to_numpy()[scored],
            dm=shared["dm"].to_numpy()[scored],
        )
    repeater, labels = np.full(len(names), "", dtype=object), table["repeater_name"].to_numpy(dtype=object)
    repeater[burst[labels != ""]] = labels[labels != ""]
    exposure_h, mjd = shared["exposure_upper_h"].to_numpy(), shared["mjd_400"].to_numpy()
    return Bursts(names.to_numpy(dtype=object), x, exposure_h, problem, repeater, mjd)
