"""Raw spectra, of which only the stretch asked for is read."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.core.observation import UNKNOWN, Observation
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall, check_shape


@dataclass(frozen=True)
class Fold:
    """The layout of folded data, whose turns of `n_bins` samples start `row_s` apart.

    `dm` and `is_dedispersed` are as the header has them, which can be stale.
    """

    n_bins: int
    row_s: float
    dm: float | None
    is_dedispersed: bool


@dataclass(frozen=True, eq=False)
class Recording:
    """Total intensity that is not dedispersed.

    Attributes:
        freq_mhz: The centre of each channel, in the file's order.
        dt_s: The sampling time.
        n_samples: The number of spectra.
        spectra: Gives the spectra from `start` to `stop` as a new float32 array shaped (time, channel), with NaN
            where masked.
        burst_dm: The DM of the burst, where the file gives one.
        fold: Set where the spectra are the turns of a folded archive, end to end.
        other_readings: Other ways to read the same bytes, between which only a burst can decide.
    """

    freq_mhz: np.ndarray
    dt_s: float
    n_samples: int
    spectra: Callable[[int, int], np.ndarray]
    _: KW_ONLY
    observation: Observation = UNKNOWN
    name: str = ""
    flags: tuple[Flag, ...] = ()
    burst_dm: float | None = None
    fold: Fold | None = None
    other_readings: tuple["Recording", ...] = ()

    def __post_init__(self) -> None:
        check_shape(len(self.freq_mhz), min(self.n_samples, MIN_SAMPLES))
        Waterfall(np.broadcast_to(0.0, (len(self.freq_mhz), MIN_SAMPLES)), self.freq_mhz, self.dt_s)  # checks the axes

    @classmethod
    def of(cls, waterfall: Waterfall) -> "Recording":
        """The recording of an array that is in memory."""
        data = waterfall.data
        return cls(
            waterfall.freq_mhz,
            waterfall.dt_s,
            data.shape[1],
            lambda start, stop: data[:, start:stop].T.astype(np.float32, order="C"),
            observation=waterfall.observation,
            name=waterfall.name,
            burst_dm=waterfall.dm,
        )

    @property
    def duration_s(self) -> float:
        return self.n_samples * self.dt_s

    def sweep(self, dm: float) -> np.ndarray:
        """By how many samples each channel lags the top of the band."""
        return delay_s(dm, self.freq_mhz, self.freq_mhz.max()) / self.dt_s
