"""FITS headers and binary tables, read a cell at a time: rows can be hundreds of MB, and TDIM can be wrong."""

import os
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from typing import Any

import numpy as np
from astropy.io import fits

from frbtriage.io.headers import count, number, required, text
from frbtriage.io.rawfile import read_values
from frbtriage.plumbing.errors import InputError

_BLOCK = 2880
_MAX_HEADER_BLOCKS = 100
_MAX_TABLES = 50
_NUMERIC = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_BITS = {"X": 1, "L": 8, "A": 8, "B": 8, "I": 16, "J": 32, "E": 32, "K": 64, "D": 64, "C": 64, "P": 64, "M": 128}


@dataclass(frozen=True)
class Column:
    """A column's place in a row, its size in bytes and the type of its values."""

    offset: int
    size: int
    dtype: np.dtype


class Table:
    """The layout of a binary table that starts at byte `start`. Its rows are those that the file holds whole."""

    def __init__(self, header: dict[str, Any], start: int, file_size: int) -> None:
        self.header, self.start, self.row_size = header, start, count(header, "NAXIS1")
        claimed, held = int(required(header, "NAXIS2")), (file_size - start) // self.row_size
        # A recorder that was stopped leaves the count at zero.
        self.n_rows = held if claimed == 0 and header.get("EXTNAME") == "SUBINT" else min(claimed, held)
        self.is_cut = self.n_rows != claimed
        self.columns: dict[str, Column] = {}
        offset = 0
        for index in range(1, count(header, "TFIELDS") + 1):
            form = re.match(rf"(\d*)([{''.join(_BITS)}])", text(header.get(f"TFORM{index}")))
            if form is None:
                raise InputError(f"damaged FITS table: TFORM{index} is {header.get(f'TFORM{index}')!r}")
            size = -(-int(form[1] or 1) * _BITS[form[2]] // 8)
            name = text(header.get(f"TTYPE{index}")).upper()
            self.columns[name] = Column(offset, size, np.dtype(_NUMERIC.get(form[2], "u1")))
            offset += size
        if offset != self.row_size:
            raise InputError(f"damaged FITS table: its columns take {offset} bytes, its rows {self.row_size}")

    def column(self, name: str) -> Column:
        """The column `name`, which must be there."""
        if name not in self.columns:
            raise InputError(f"the {self.header.get('EXTNAME')} table has no {name} column")
        return self.columns[name]

    def offset(self, row: int, name: str) -> int:
        """Where a cell starts in the file."""
        return self.start + row * self.row_size + self.column(name).offset

    def length(self, name: str, *lengths: int) -> int:
        """The number of values in a cell, which must be one of `lengths`."""
        column = self.column(name)
        if (length := column.size // column.dtype.itemsize) not in lengths:
            raise InputError(f"expected {lengths[0]} values of {name} in each row, found {length}")
        return length

    def cell(self, file: FileIO, row: int, name: str, *lengths: int) -> np.ndarray:
        """The values of a cell, which must number one of `lengths`."""
        return read_values(file, self.offset(row, name), self.column(name).dtype, self.length(name, *lengths))

    def number(self, file: FileIO, row: int, name: str) -> float | None:
        """A cell's one finite value, or None where there is no such column."""
        return number(self.cell(file, row, name, 1)) if name in self.columns else None


def tables(file: FileIO) -> tuple[dict[str, Any], dict[str, Table]]:
    """The primary header, and the tables of use up to SUBINT."""
    file_size = os.fstat(file.fileno()).st_size
    primary = header = _header(file)
    found = {}
    for _ in range(_MAX_TABLES):
        name, start = text(header.get("EXTNAME")), file.tell()
        if name in ("HISTORY", "SUBINT"):
            found[name] = Table(header, start, file_size)
        if name == "SUBINT":
            return primary, found
        size = 0
        if n_axes := int(required(header, "NAXIS")):
            size = abs(int(required(header, "BITPIX"))) // 8
            for axis in range(1, n_axes + 1):
                size *= abs(int(required(header, f"NAXIS{axis}")))
            size += abs(int(number(header.get("PCOUNT")) or 0))
        if (end := start + size + -size % _BLOCK) >= file_size:
            break
        file.seek(end)
        header = _header(file)
    raise InputError("no SUBINT table: the file is truncated, or is FITS but not PSRFITS")


def _header(file: FileIO) -> dict[str, Any]:
    """The values of the header that starts here, without those that cannot be parsed, such as a bare `*`."""
    values: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):
        for _ in range(_MAX_HEADER_BLOCKS):
            block = file.read(_BLOCK).decode("latin-1")
            if len(block) < _BLOCK:
                raise InputError("truncated: the file ends inside a FITS header")
            for line in (block[start : start + 80] for start in range(0, _BLOCK, 80)):
                if line.startswith("END     "):
                    return values
                if line[8] == "=" and not line.startswith(("TUNIT", "TDIM")):
                    with suppress(fits.VerifyError, ValueError):
                        values[line[:8].strip()] = fits.Card.fromstring(line).value
    raise InputError("damaged FITS header: it has no END card")
