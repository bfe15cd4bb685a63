"""Raw spectra, of which only the stretch asked for is read."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.core.observation import UNKNOWN, Observation
from frbtriage.core.stored import Stored
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall, check_shape

_SAME_MHZ = 1e-6  # channels nearer than this are one channel, recorded twice


@dataclass(frozen=True)
class Fold:
    """The layout of folded data: turns of `n_bins` samples, each folded over `row_s` from its time in `starts_s`.

    `dm` and `is_dedispersed` are as the header has them, which can be stale.
    """

    n_bins: int
    row_s: float
    dm: float | None
    is_dedispersed: bool
    starts_s: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Recording:
    """Raw data, from one file or from consecutive ones.

    Attributes:
        freq_mhz: The centre of each channel, in the file's order. Where spliced bands overlap, a value comes twice.
        dt_s: The sampling time.
        n_samples: The number of spectra, dropped ones included.
        spectra: Gives the total intensity from `start` to `stop` as a new float32 array shaped (time, channel), with
            NaN where masked.
        stokes: Gives Q, U and V in the same way and unit, shaped (3, time, channel), where the file has them.
        pieces: The reader's part of `stored`.
        in_jy: Whether the unit is the jansky.
        dm: The DM that has been taken out of the samples already.
        burst_dm: The DM of the burst, where the file gives one.
        fold: Set where the spectra are the turns of a folded archive, end to end.
        other_readings: Other ways to read the same bytes, between which only a burst can decide. Each has the flags
            that its bursts are to carry.
    """

    freq_mhz: np.ndarray
    dt_s: float
    n_samples: int
    spectra: Callable[[int, int], np.ndarray]
    _: KW_ONLY
    stokes: Callable[[int, int], np.ndarray] | None = None
    pieces: Callable[[int, int, int], Iterator[Stored]] | None = None
    observation: Observation = UNKNOWN
    name: str = ""
    flags: tuple[Flag, ...] = ()
    in_jy: bool = False
    dm: float = 0.0
    burst_dm: float | None = None
    fold: Fold | None = None
    other_readings: tuple["Recording", ...] = ()

    def __post_init__(self) -> None:
        check_shape(len(self.freq_mhz), min(self.n_samples, MIN_SAMPLES))
        # Building a waterfall checks the axes. More than half of the channels repeated is no overlap, but a fault.
        distinct = np.unique(self.freq_mhz)
        freq_mhz = distinct if 2 * len(distinct) >= len(self.freq_mhz) else self.freq_mhz
        Waterfall(np.broadcast_to(0.0, (len(freq_mhz), MIN_SAMPLES)), freq_mhz, self.dt_s)

    @classmethod
    def of(cls, waterfall: Waterfall) -> "Recording":
        """The recording of an array that is in memory."""
        data, stokes = waterfall.data, waterfall.stokes

        def by_time(array: np.ndarray) -> Callable[[int, int], np.ndarray]:
            return lambda start, stop: array[..., start:stop].swapaxes(-1, -2).astype(np.float32, order="C")

        return cls(
            waterfall.freq_mhz,
            waterfall.dt_s,
            data.shape[1],
            by_time(data),
            stokes=None if stokes is None else by_time(stokes),
            observation=waterfall.observation,
            name=waterfall.name,
            flags=waterfall.flags,
            in_jy=waterfall.in_jy,
            burst_dm=waterfall.dm,
        )

    @property
    def duration_s(self) -> float:
        return self.n_samples * self.dt_s

    @property
    def channel_mhz(self) -> float:
        """The width of a channel, which gaps and overlaps between bands do not change."""
        steps = np.abs(np.diff(self.freq_mhz))
        return float(np.median(steps[steps > 0]))

    def sweep(self, dm: float) -> np.ndarray:
        """By how many samples each channel lags the top of the band, for a burst at this DM."""
        return delay_s(dm - self.dm, self.freq_mhz, self.freq_mhz.max()) / self.dt_s

    def stored(self, start: int, stop: int, size: int | None = None) -> Iterator[Stored]:
        """The products that add up to total intensity, unconverted, in pieces of at most `size` spectra.

        Pieces also end with a PSRFITS row or a file. What was dropped from the recording is left out.
        """
        size = size or max(stop - start, 1)
        if self.pieces is not None:
            return self.pieces(start, stop, size)
        firsts = range(start, stop, size)
        return (Stored(first, self.spectra(first, min(first + size, stop))[:, None], 32) for first in firsts)

    def merged(self, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Data shaped (..., channel, time) and their frequencies, with the channels that two bands share averaged."""
        order = np.argsort(self.freq_mhz, kind="stable")
        firsts = np.flatnonzero(np.diff(self.freq_mhz[order], prepend=0) > _SAME_MHZ)
        if len(firsts) == len(order):
            return data, self.freq_mhz
        rows = data[..., order, :]
        # A mean of however many are unmasked would jump between the two bands' levels, so only whole rows drop out.
        live = np.isfinite(rows).any(axis=-1, keepdims=True)
        total = np.add.reduceat(np.where(live, rows, 0), firsts, axis=-2)
        counts = np.add.reduceat(live, firsts, axis=-2, dtype=data.dtype)
        return total / np.where(counts > 0, counts, np.nan), self.freq_mhz[order][firsts]
