"""What search-mode and fold-mode PSRFITS share: the tables, their scales and their polarisation products."""

import os
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from frbtriage.core.options import Options
from frbtriage.core.waterfall import MIN_SAMPLES, check_shape
from frbtriage.io.headers import count, number, required, text
from frbtriage.io.samples import read_values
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
    """A binary table, read a cell at a time: rows can be hundreds of MB, and TDIM can be wrong."""

    def __init__(self, file: BufferedReader, header: dict[str, Any]) -> None:
        self.path, self.header, self.start = Path(file.name), header, file.tell()
        self.row_size, self.n_rows = count(header, "NAXIS1"), int(required(header, "NAXIS2"))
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

    def cell(self, row: int, name: str, *lengths: int) -> np.ndarray:
        """The values of a cell, which must number one of `lengths`."""
        column = self.column(name)
        length = column.size // column.dtype.itemsize
        if length not in lengths:
            raise InputError(f"expected {lengths[0]} values of {name} in each row, found {length}")
        return read_values(self.path, self.offset(row, name), column.dtype, length)


class Subints:
    """The SUBINT table of a PSRFITS file, with the primary header and the HISTORY table where there is one."""

    def __init__(self, file: BufferedReader, options: Options) -> None:
        self.primary, tables = _tables(file)
        self.table, self.history = tables["SUBINT"], tables.get("HISTORY")
        self.header = self.table.header
        if self.table.n_rows < 1:
            raise InputError("empty: the SUBINT table has no rows")
        self.n_channels, self.n_products = count(self.header, "NCHAN"), count(self.header, "NPOL")
        check_shape(self.n_channels, MIN_SAMPLES)
        if self.n_products not in (1, 2, 4):
            raise InputError(f"expected NPOL of 1, 2 or 4, found {self.n_products}")
        self.freq_mhz = self.table.cell(0, "DAT_FREQ", self.n_channels).astype(float)
        self.n_summed = self._n_summed(options)

    def _n_summed(self, options: Options) -> int:
        """How many of the first products add up to total intensity."""
        kind = options.polarisation or text(self.header.get("POL_TYPE")).upper()
        if self.n_products == 1 or kind.startswith(("IQ", "IV", "STOKE", "INTEN")):
            return 1
        if self.n_products == 2 or kind.startswith(("AA", "XX", "LL", "RR", "COHER")):
            return 2
        raise InputError(f"POL_TYPE {kind!r} does not say what the four products are: give `polarisation` IQUV or AABB")

    def intensity(self, row: int, products: np.ndarray, zero: float = 0.0) -> np.ndarray:
        """Total intensity (time, channel) from a row's stored values, shaped (time, product, channel)."""
        shape = (self.n_products, self.n_channels)

        def by_product(name: str, default: float) -> np.ndarray:
            if name not in self.table.columns:
                return np.full(shape, default, np.float32)
            values = self.table.cell(row, name, shape[0] * shape[1], shape[1])
            return np.broadcast_to(values.reshape(-1, shape[1]), shape).astype(np.float32)

        weight = by_product("DAT_WTS", 1)[0]
        scale = by_product("DAT_SCL", 1)[: self.n_summed] * np.where(weight > 0, weight, np.nan)
        total = np.multiply(products[:, 0], scale[0], dtype=np.float32)
        if self.n_summed == 2:
            total += products[:, 1] * scale[1]
        total += (by_product("DAT_OFFS", 0)[: self.n_summed] * weight - zero * scale).sum(axis=0)
        return total


def _tables(file: BufferedReader) -> tuple[dict[str, Any], dict[str, Table]]:
    """The primary header, and the tables of use up to SUBINT."""
    file_size = os.fstat(file.fileno()).st_size
    primary = header = _header(file)
    tables = {}
    for _ in range(_MAX_TABLES):
        name, start = text(header.get("EXTNAME")), file.tell()
        size = 0
        if n_axes := int(required(header, "NAXIS")):
            size = abs(int(required(header, "BITPIX"))) // 8
            for axis in range(1, n_axes + 1):
                size *= abs(int(required(header, f"NAXIS{axis}")))
            size += abs(int(number(header.get("PCOUNT")) or 0))
        if start + size > file_size:
            raise InputError(f"truncated: the FITS header claims {start + size} bytes, the file holds {file_size}")
        if name in ("HISTORY", "SUBINT"):
            tables[name] = Table(file, header)
        if name == "SUBINT":
            return primary, tables
        file.seek(start + size + -size % _BLOCK)
        if not file.peek(1).startswith(b"X"):
            break
        header = _header(file)
    raise InputError("no SUBINT table: the file is truncated, or is FITS but not PSRFITS")


def _header(file: BufferedReader) -> dict[str, Any]:
    """The values of the header that starts here, without those that cannot be parsed, such as a bare `*`."""
    values: dict[str, Any] = {}
    for _ in range(_MAX_HEADER_BLOCKS):
        block = file.read(_BLOCK).decode("latin-1")
        if len(block) < _BLOCK:
            raise InputError("truncated: the file ends inside a FITS header")
        for line in (block[start : start + 80] for start in range(0, _BLOCK, 80)):
            if line.startswith("END     "):
                return values
            if line[8] == "=":
                with suppress(fits.VerifyError, ValueError), warnings.catch_warnings(action="ignore"):
                    values[line[:8].strip()] = fits.Card.fromstring(line).value
    raise InputError("damaged FITS header: it has no END card")
