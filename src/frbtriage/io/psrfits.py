"""What search-mode and fold-mode PSRFITS share: the SUBINT table, its scales and its polarisation products."""

from collections.abc import Callable
from io import FileIO

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.waterfall import MIN_SAMPLES, check_shape
from frbtriage.io import fits_tables
from frbtriage.io.headers import count, text
from frbtriage.plumbing.errors import InputError

_PRODUCTS = {"IQUV": ("IQ", "IV", "STOKE", "INTEN"), "AABB": ("AA", "XX", "LL", "RR", "PP", "COHER")}
_SCALE_DEFAULTS = {"DAT_WTS": 1, "DAT_SCL": 1, "DAT_OFFS": 0}


class Subints:
    """The SUBINT table of a PSRFITS file, with the primary header and the HISTORY table where there is one."""

    def __init__(self, file: FileIO) -> None:
        self.primary, tables = fits_tables.tables(file)
        self.table, self.history = tables["SUBINT"], tables.get("HISTORY")
        self.header = self.table.header
        if self.table.n_rows < 1:
            raise InputError(f"{'truncated' if self.table.is_cut else 'empty'}: the SUBINT table has no whole row")
        self.n_channels, self.n_products = count(self.header, "NCHAN"), count(self.header, "NPOL")
        check_shape(self.n_channels, MIN_SAMPLES)
        if self.n_products not in (1, 2, 4):
            raise InputError(f"expected NPOL of 1, 2 or 4, found {self.n_products}")
        self.freq_mhz = self.table.cell(file, 0, "DAT_FREQ", self.n_channels).astype(float)
        stated = text(self.header.get("POL_TYPE")).upper()
        self.products = next((kind for kind, starts in _PRODUCTS.items() if stated.startswith(starts)), None)
        if stated == "AA+BB" and self.n_products == 4:  # left over from a template
            self.products = None
        self.circular = text(self.primary.get("FD_POLN")).upper().startswith("CIRC")
        self.flags = (Flag.CUT_SHORT,) if self.table.is_cut else ()

    def scales(self, file: FileIO, *, zero: float = 0.0, weighted: bool = True) -> Callable[[int], list[np.ndarray]]:
        """A reader of a row's scale and offset, each shaped (product, channel). A weight of 0 makes the scale NaN.

        It keeps its last result, since most files repeat the same values in every row.
        """
        table, shape = self.table, (self.n_products, self.n_channels)
        columns = {name: table.columns[name] for name in _SCALE_DEFAULTS if name in table.columns}
        for name in columns:
            table.length(name, shape[0] * shape[1], shape[1])
        last_cells: dict[str, bytes] | None = None
        last: list[np.ndarray] = []

        def by_product(cells: dict[str, bytes], name: str) -> np.ndarray:
            if name not in cells:
                return np.full((1, 1), _SCALE_DEFAULTS[name], np.float32)
            return np.frombuffer(cells[name], columns[name].dtype).reshape(-1, shape[1]).astype(np.float32)

        def read(row: int) -> list[np.ndarray]:
            nonlocal last_cells, last
            cells = {}
            for name, column in columns.items():
                file.seek(table.start + row * table.row_size + column.offset)
                cells[name] = file.read(column.size)
            if cells != last_cells:
                weight = by_product(cells, "DAT_WTS")[0]
                weight = np.where(weight > 0, weight if weighted else np.float32(1), np.float32(np.nan))
                scale = np.multiply(by_product(cells, "DAT_SCL"), weight, out=np.empty(shape, np.float32))
                last_cells, last = cells, [scale, by_product(cells, "DAT_OFFS") * weight - np.float32(zero) * scale]
            return last

        return read
