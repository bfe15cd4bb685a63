"""Search-mode PSRFITS."""

from pathlib import Path

import numpy as np

from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.io.headers import count, number, required
from frbtriage.io.psrfits import Subints
from frbtriage.io.samples import read_samples
from frbtriage.plumbing.errors import InputError


def read(path: Path, options: Options) -> Recording:
    with path.open("rb") as file:
        return recording(Subints(file, options))


def recording(subints: Subints) -> Recording:
    """The rows of the table, end to end."""
    table, header = subints.table, subints.header
    bits, per_row = count(header, "NBITS"), count(header, "NSBLK")
    if bits not in (1, 2, 4, 8, 16, 32):
        raise InputError(f"expected NBITS of 1, 2, 4, 8, 16 or 32, found {bits}")
    width, column = subints.n_products * subints.n_channels, table.column("DATA")
    if (needed := -(-per_row * width * bits // 8)) != column.size:
        raise InputError(f"NSBLK, NPOL, NCHAN and NBITS claim {needed} bytes a row, but DATA holds {column.size}")
    signed = bool(number(header.get("SIGNINT")))
    dtype = np.dtype(">f4" if bits == 32 else f">{'i' if signed else 'u'}{max(bits // 8, 1)}")
    if bits > 8 and column.dtype.itemsize * 8 == bits:
        dtype = column.dtype
    zero = abs(number(header.get("ZERO_OFF")) or 0)

    n_samples = table.n_rows * per_row
    if n_samples - per_row < (valid := int(number(header.get("NSTOT")) or 0)) < n_samples:
        n_samples = valid

    def spectra(start: int, stop: int) -> np.ndarray:
        parts = []
        for row in range(start // per_row, -(-stop // per_row)):
            first, last = max(start - row * per_row, 0), min(stop - row * per_row, per_row)
            offset, total = table.offset(row, "DATA"), (last - first) * width
            values = read_samples(
                table.path, offset, first * width, total, bits=bits, dtype=dtype, high_bits_first=True
            ).reshape(last - first, -1)
            part = subints.intensity(row, values.reshape(last - first, subints.n_products, -1), zero)
            part[~values.any(axis=1)] = np.nan  # padding, which the scales would turn into a step
            parts.append(part)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return Recording(subints.freq_mhz, required(header, "TBIN"), n_samples, spectra)
