"""Search-mode PSRFITS."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from io import FileIO
from pathlib import Path

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.stored import Stored
from frbtriage.io import observed
from frbtriage.io.headers import count, number, required
from frbtriage.io.limits import check_padding
from frbtriage.io.psrfits import Subints
from frbtriage.io.rawfile import BIT_DEPTHS, Layout, RawFile
from frbtriage.plumbing.errors import InputError


def describe(path: Path) -> RawFile:
    """The rows of the table, each at its time."""
    with FileIO(path) as file:
        subints = Subints(file)
        table, header = subints.table, subints.header
        per_row, dt_s = count(header, "NSBLK"), required(header, "TBIN")
        row_s = table.number(file, 0, "TSUBINT") or per_row * dt_s
        n_earlier, places = _places(file, subints, row_s)
    layout = Layout(subints.n_products, subints.n_channels, count(header, "NBITS"), ">", high_bits_first=True)
    if layout.bits not in BIT_DEPTHS:
        raise InputError(f"expected NBITS of 1, 2, 4, 8, 16 or 32, found {layout.bits}")
    column = table.column("DATA")
    if (needed := -(-per_row * layout.spectrum_bits // 8)) != column.size:
        raise InputError(f"NSBLK, NPOL, NCHAN and NBITS claim {needed} bytes a row, but DATA holds {column.size}")
    zero, integers = abs(number(header.get("ZERO_OFF")) or 0), layout.bits == 32 and column.dtype.kind == "i"

    n_samples = (places[-1] + 1) * per_row
    if 0 < (padding := table.n_rows * per_row - (number(header.get("NSTOT")) or 0)) < per_row:
        n_samples -= int(padding)

    def pieces(start: int, stop: int, size: int) -> Iterator[Stored]:
        with FileIO(path) as file:
            scales = subints.scales(file, zero=zero)
            for row in range(bisect_left(places, start // per_row), bisect_left(places, -(-stop // per_row))):
                origin, offset, (scale, level) = places[row] * per_row, table.offset(row, "DATA"), scales(row)
                last = min(stop - origin, per_row)
                for first in range(max(start - origin, 0), last, size):
                    values, bits = layout.read(file, offset, first, min(first + size, last))
                    values = values.view(np.int32).astype(np.float32) if integers else values
                    yield Stored(origin + first, values, bits, True, scale, level)

    scan, signint = observed.psrfits_start(subints.primary), number(header.get("SIGNINT"))
    start = scan and (scan[0], scan[1] + n_earlier * per_row * dt_s)
    return RawFile(
        freq_mhz=subints.freq_mhz,
        dt_s=dt_s,
        n_samples=n_samples,
        n_products=subints.n_products,
        bits=layout.bits,
        pieces=pieces,
        observation=observed.from_psrfits(subints.primary, start),
        start=start,
        scan=scan,
        signed=True if column.dtype.kind == "i" else None if signint is None else bool(signint),
        products=subints.products,
        circular=subints.circular,
        flags=subints.flags + (Flag.GAPS_PADDED,) * (places[-1] >= table.n_rows),
    )


def _places(file: FileIO, subints: Subints, row_s: float) -> tuple[int, Sequence[int]]:
    """How many rows of the scan came before this file, and each row's place on the file's own timeline.

    OFFS_SUB counts from the start of the scan in some files, and in others from their own start, after NSUBOFFS rows.
    """
    table = subints.table

    def stated(row: int) -> int:
        rows = (table.number(file, row, "OFFS_SUB") or 0) / row_s if row_s > 0 else 0
        return round(rows - 0.25) if abs(rows) < 2**40 else 0  # of a row's centre, or by mistake of its start

    first, in_other_files = stated(0), max(int(number(subints.header.get("NSUBOFFS")) or 0), 0)
    n_earlier = first if first >= in_other_files else in_other_files + max(first, 0)
    if stated(table.n_rows - 1) - first == table.n_rows - 1:
        return n_earlier, range(table.n_rows)
    places = [0]
    for row in range(1, table.n_rows):
        places.append(max(stated(row) - first, places[-1] + 1))
    check_padding(places[-1] + 1, table.n_rows)
    return n_earlier, places
