"""Fold-mode PSRFITS, as single-pulse archives are kept."""

from pathlib import Path

import numpy as np

from frbtriage.core.options import Options
from frbtriage.core.recording import Fold, Recording
from frbtriage.core.waterfall import check_shape
from frbtriage.io import psrfits_search
from frbtriage.io.headers import count, number, required
from frbtriage.io.psrfits import Subints


def read(path: Path, options: Options) -> Recording:
    """The turns, end to end."""
    with path.open("rb") as file:
        subints = Subints(file, options)
    n_bins = count(subints.header, "NBIN")
    if n_bins == 1:  # search mode, although OBS_MODE does not say so
        return psrfits_search.recording(subints)
    check_shape(subints.n_channels, n_bins)
    period_s, shape = _period_s(subints, n_bins), (subints.n_products, subints.n_channels, n_bins)

    def spectra(start: int, stop: int) -> np.ndarray:
        rows = range(start // n_bins, -(-stop // n_bins))
        cells = (subints.table.cell(row, "DATA", shape[0] * shape[1] * shape[2]).reshape(shape) for row in rows)
        turns = [subints.intensity(row, cell.transpose(2, 0, 1)) for row, cell in zip(rows, cells, strict=True)]
        return np.concatenate(turns)[start % n_bins :][: stop - start]

    row_s = max(_first_value(subints, "TSUBINT") or 0, period_s)
    fold = Fold(n_bins, row_s, number(subints.header.get("DM")) or None, bool(_last_step(subints, "DEDISP")))
    return Recording(subints.freq_mhz, period_s / n_bins, subints.table.n_rows * n_bins, spectra, fold=fold)


def _first_value(subints: Subints, name: str) -> float | None:
    return number(subints.table.cell(0, name, 1)) if name in subints.table.columns else None


def _last_step(subints: Subints, name: str) -> float | None:
    """A value from the last row of HISTORY, which unlike the header follows every processing step."""
    history = subints.history
    if history is None or history.n_rows < 1 or name not in history.columns:
        return None
    return number(history.cell(history.n_rows - 1, name, 1))


def _period_s(subints: Subints, n_bins: int) -> float:
    return _first_value(subints, "PERIOD") or n_bins * (_last_step(subints, "TBIN") or required(subints.header, "TBIN"))
