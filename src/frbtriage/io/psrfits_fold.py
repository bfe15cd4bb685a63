"""Fold-mode PSRFITS, as single-pulse archives are kept."""

from io import FileIO
from pathlib import Path

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Fold, Recording
from frbtriage.core.waterfall import check_shape
from frbtriage.io import decoding, evidence, observed, psrfits_search, stokes
from frbtriage.io.headers import count, number, required, text
from frbtriage.io.psrfits import Subints


def read(path: Path, options: Options) -> Recording:
    """The turns, end to end."""
    with FileIO(path) as file:
        subints = Subints(file)
        table, header, history = subints.table, subints.header, subints.history
        if (n_bins := count(header, "NBIN")) == 1:  # search mode, although OBS_MODE does not say so
            return decoding.recording(psrfits_search.describe(path), options.polarisation, path.stem)
        check_shape(subints.n_channels, n_bins)

        def last_step(name: str) -> float | None:
            """Unlike the header, the last row of HISTORY follows every processing step."""
            return history.number(file, history.n_rows - 1, name) if history and history.n_rows > 0 else None

        period_s = table.number(file, 0, "PERIOD") or n_bins * (last_step("TBIN") or required(header, "TBIN"))
        row_s = max(table.number(file, 0, "TSUBINT") or 0, period_s)
        centres_s = np.array([table.number(file, row, "OFFS_SUB") or 0 for row in range(table.n_rows)])
        first_s, is_timed = max(centres_s[0] - row_s / 2, 0), np.all(np.diff(centres_s) > 0)
        starts_s = centres_s - centres_s[0] if is_timed else row_s * np.arange(table.n_rows)
        dm = number(header.get("DM")) or None
        fold = Fold(n_bins, row_s, dm, bool(last_step("DEDISP")), tuple(starts_s.tolist()))
    shape = (subints.n_products, subints.n_channels, n_bins)
    in_jy = text(header.get("SCALE")).lower() == "jansky"

    def products(start: int, stop: int, n_products: int) -> np.ndarray:
        """Shaped (product, time, channel)."""
        turns = []
        with FileIO(path) as file:
            scales = subints.scales(file, weighted=not in_jy)
            for row in range(start // n_bins, -(-stop // n_bins)):
                cell = table.cell(file, row, "DATA", shape[0] * shape[1] * shape[2]).reshape(shape)[:n_products]
                scale, offset = (part[:n_products, :, None] for part in scales(row))
                turns.append((cell * scale + offset).astype(np.float32, copy=False).swapaxes(1, 2))
        joined = np.concatenate(turns, axis=1)[:, start % n_bins :][:, : stop - start]
        return joined / 1000 if in_jy else joined  # what PSRCHIVE calls "Jansky" is in mJy

    kind, flags = options.polarisation or subints.products, list(subints.flags)
    if subints.n_products == 4 and options.polarisation is None:
        samples = products(0, min(n_bins, 64), 4).swapaxes(0, 1)
        shown = evidence.products(samples)
        is_borne_out = kind == ("AABB" if evidence.hint_at_feeds(samples) else "IQUV")
        flags += [Flag.HEADER_OVERRULED] * (None not in (shown, kind) and shown != kind)
        flags += [Flag.POLARISATION_ASSUMED] * (shown is None and not is_borne_out)
        kind = shown or kind
    kind = kind or "AABB"

    def spectra(start: int, stop: int) -> np.ndarray:
        return np.ascontiguousarray(stokes.total(products(start, stop, 2), kind))

    def polarised(start: int, stop: int) -> np.ndarray:
        return stokes.polarised(products(start, stop, 4), kind, circular=subints.circular)

    scan = observed.psrfits_start(subints.primary)
    observation = observed.from_psrfits(subints.primary, scan and (scan[0], scan[1] + float(first_s)))
    return Recording(
        subints.freq_mhz,
        period_s / n_bins,
        table.n_rows * n_bins,
        spectra,
        stokes=polarised if subints.n_products == 4 else None,
        observation=observation,
        flags=(*flags, *[Flag.MJD_UNCERTAIN] * (observation.start_mjd is not None)),
        in_jy=in_jy,
        fold=fold,
    )
