"""A dedispersed dynamic spectrum with its axes."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from frbtriage.core.candidate import Boxcar
from frbtriage.core.dispersion import smearing_s
from frbtriage.core.flags import Flag
from frbtriage.core.mask import Mask
from frbtriage.core.observation import UNKNOWN, Observation
from frbtriage.core.units import in_unit
from frbtriage.plumbing.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_CHANNELS = 4
MIN_SAMPLES = 12
MAX_CHANNELS = 2**17
MAX_VALUES = 2**29  # 2 GB of float32: twelve times the longest CHIME Catalog 2 file
_UNITS = {"freq_mhz": "MHz", "dt_s": "s", "dm": "pc / cm3", "start_s": "s", "smearing_s": "s", "expected_s": "s"}


def check_shape(n_channels: int, n_samples: int) -> None:
    """Refuse a size that cannot be classified. Readers call this before they allocate anything."""
    if n_channels < MIN_CHANNELS:
        raise InputError(f"too few channels: found {n_channels}, need at least {MIN_CHANNELS}")
    if n_samples < MIN_SAMPLES:
        raise InputError(f"too short: found {n_samples} time samples, need at least {MIN_SAMPLES}")
    if n_channels > MAX_CHANNELS or n_channels * n_samples > MAX_VALUES:
        raise InputError(
            f"too large: {n_channels} channels x {n_samples} samples, where the limits are {MAX_CHANNELS} channels "
            f"and {MAX_VALUES} values; cut out the stretch around the burst"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Waterfall:
    """A dedispersed dynamic spectrum.

    Attributes:
        data: Intensity in any unit, shaped (frequency, time). NaN, or a masked array's mask, marks what is masked.
        freq_mhz: The centre of each row, in any order. Rows are stored ascending.
        dt_s: The sampling time.
        name: The burst's name, where known.
        dm: The DM (pc cm^-3) at which `data` is dedispersed, where known.
        start_s: The time of the first sample at the top of the band, counted from the start of the file.
        smearing_s: The sweep that dedispersion left inside one of the receiver's channels, at the lowest of
            `freq_mhz`, where known.
        flags: What the reader has to say about the data, such as an assumption that it could not check.
        message: What went wrong in finding the burst, if anything did.
        observation: When and where the data were taken.
        expected_s: The time at which a search or a user placed the burst, counted as `start_s` is.
        boxcar: What our own search of the raw data found there, once it had ruled out RFI.
        stokes: Q, U and V, shaped (3, frequency, time), in the unit of `data`.
        in_jy: Whether that unit is the jansky.
        descending: Whether the rows came with the highest frequency first, which is how channels are then numbered.
        dm_checked: Whether the data are known to be dedispersed, as those from `read` are. Else `classify` looks.
    """

    data: np.ndarray
    freq_mhz: np.ndarray
    dt_s: float
    _: KW_ONLY
    name: str = ""
    dm: float | None = None
    start_s: float = 0.0
    smearing_s: float | None = None
    flags: tuple[Flag, ...] = ()
    message: str = ""
    observation: Observation = UNKNOWN
    expected_s: float | None = None
    boxcar: Boxcar | None = None
    stokes: np.ndarray | None = None
    in_jy: bool = False
    descending: bool = False
    dm_checked: bool = False

    def __post_init__(self) -> None:
        for name, unit in _UNITS.items():
            if (value := getattr(self, name)) is not None and type(value) is not float:
                object.__setattr__(self, name, in_unit(value, unit, name))
        data, freq = np.asanyarray(self.data), np.asarray(self.freq_mhz, dtype=float)
        if hasattr(data, "to_value"):
            object.__setattr__(self, "in_jy", data.unit.is_equivalent("Jy"))  # type: ignore[attr-defined]
            data = data.to_value("Jy" if self.in_jy else None)
        if self.stokes is not None and np.shape(self.stokes) != (3, *data.shape):
            raise InputError(f"expected `stokes` shaped {(3, *data.shape)}, found {np.shape(self.stokes)}")
        if data.ndim != 2 or data.dtype.kind not in "fiu":
            raise InputError(f"expected real numbers shaped (frequency, time), found {data.dtype} shaped {data.shape}")
        if freq.shape != data.shape[:1]:
            raise InputError(
                f"expected one frequency for each of the {len(data)} rows, found {freq.size}; "
                "the array must be shaped (frequency, time)"
            )
        check_shape(*data.shape)
        if not np.all((freq >= 5) & (freq <= 1e6)):
            raise InputError(f"expected frequencies in MHz (5 to 1e6), found {freq.min():g} to {freq.max():g}")
        if not 1e-10 <= self.dt_s <= 10:
            raise InputError(f"expected a sampling time in seconds (1e-10 to 10), found {self.dt_s:g}")
        if not 0 <= (self.smearing_s or 0) < np.inf:
            raise InputError(f"expected a smearing in seconds, found {self.smearing_s:g}")

        if data.dtype not in (np.float32, np.float64):
            data = data.astype(np.result_type(data.dtype, np.float32).newbyteorder("="))
        if type(data) is not np.ndarray:
            data = np.asarray(np.ma.filled(data, np.nan))
        steps = np.diff(freq)
        if not np.all(steps > 0):
            order = slice(None, None, -1) if np.all(steps < 0) else np.argsort(freq)
            data, freq = data[order], freq[order]
            object.__setattr__(self, "descending", isinstance(order, slice))
            if self.stokes is not None:
                object.__setattr__(self, "stokes", np.asarray(self.stokes)[:, order])
            if not np.all(np.diff(freq) > 0):
                raise InputError("two channels have the same frequency")
        object.__setattr__(self, "data", data)
        object.__setattr__(self, "freq_mhz", freq)
        object.__setattr__(self, "dt_s", float(self.dt_s))

    def __repr__(self) -> str:
        (low_mhz, high_mhz), (n_channels, n_samples) = self.band_mhz, self.data.shape
        facts = [f"{n_channels} channels from {low_mhz:.5g} to {high_mhz:.5g} MHz"]
        facts += [f"{n_samples} samples of {1e3 * self.dt_s:.4g} ms"]
        facts += [f"DM {self.dm:g}"] if self.dm is not None else []
        facts += ["Stokes IQUV"] if self.stokes is not None else []
        return f"<Waterfall {self.name + ': ' if self.name else ''}{', '.join([*facts, *self.flags])}>"

    def plot(self) -> "Figure":
        """Draw the data with their profile and spectrum."""
        from frbtriage.review.figure import waterfall_figure

        return waterfall_figure(self)

    def _repr_png_(self) -> bytes:
        from frbtriage.plumbing.output import as_png

        return as_png(self.plot())

    def flagged(self, *flags: Flag) -> "Waterfall":
        """The same, with these flags too."""
        return replace(self, flags=tuple(dict.fromkeys((*self.flags, *flags)))) if flags else self

    def masked(self, mask: Mask) -> "Waterfall":
        """The same, with NaN in the channels that `mask` names."""
        order = -1 if self.descending else 1
        return replace(self, data=np.where(mask.of(self.freq_mhz[::order])[::order, None], np.nan, self.data))

    def smeared_in(self, channel_mhz: float) -> "Waterfall":
        """The same, given that it was dedispersed by shifting channels of this width."""
        if self.dm is None or not np.isfinite(sweep_s := float(smearing_s(self.dm, self.freq_mhz[0], channel_mhz))):
            return self
        return replace(self, smearing_s=sweep_s)

    @property
    def band_mhz(self) -> tuple[float, float]:
        """The outer edges of the lowest and the highest channel."""
        freq = self.freq_mhz
        return float(1.5 * freq[0] - 0.5 * freq[1]), float(1.5 * freq[-1] - 0.5 * freq[-2])
