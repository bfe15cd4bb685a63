"""The data binned no finer than the burst needs: a few dozen sub-bands, and pixels that widen away from the pulses."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from frbtriage.core.dispersion import delay_s, smearing_s
from frbtriage.prepare import Prepared

_BANDS = 20  # spread over the whole band
_BOX_BANDS = 12  # added where the burst is brightest
_MAX_STEPS = 40
_NODES = 128  # the fewest frequencies at which a spectrum is integrated


@dataclass(frozen=True, eq=False)
class Bands:
    """Sub-bands at the original sampling, with times in samples.

    Attributes:
        prepared: What they were binned from.
        sums, power: Shaped (band, time): the weighted sum of the channels, and its variance.
        on: The samples that hold the burst, as far as the preparation could tell.
        off: Which samples lie well clear of it.
        noise_length: The time over which the noise matters, which is the burst's width.
        members: Shaped (band, channel): which channels make each band.
        pivot_mhz: The burst's own frequency, to which the fit refers times so that they are nearly independent.
        dm_per_sweep: The DM that delays the bottom of the band by one sample against the top.
        position: For each node of the spectrum, ln(freq / pivot) over the band's span in log frequency.
        averages: Shaped (node, band): takes a spectrum to its weighted mean in each band.
        log_ratio: Each band's ln(freq / pivot).
        height: Each band's freq / pivot - 1.
        delay, offset: A band's delay is `offset + sweep * delay`, where the sweep is on top of the preparation's.
        spread: The variance of that delay within the band, as coefficients of 1, sweep and sweep^2.
        sweep_per_slope: The sweep that tilts each band as much as a unit of slope does.
        smear: The variance of the smearing to be expected at the pivot, where the file tells.
        breadth: The share of all channels that each band holds.
        levels: Each band's noise variance at the burst's time scale, over that of white noise. `power` allows for it.
        own_sweep: The sweep at which the burst has the waterfall's own DM.
        fix_dm: Whether the fit must keep to that.
        spans: Shaped (2, component): the first and last time that each must keep between, if any.
    """

    prepared: Prepared
    sums: np.ndarray
    power: np.ndarray
    on: slice
    off: np.ndarray
    noise_length: int
    members: np.ndarray
    pivot_mhz: float
    dm_per_sweep: float
    log_span: float
    position: np.ndarray
    averages: np.ndarray
    log_ratio: np.ndarray
    height: np.ndarray
    delay: np.ndarray
    offset: np.ndarray
    spread: np.ndarray
    sweep_per_slope: np.ndarray
    smear: float | None
    breadth: np.ndarray
    levels: np.ndarray
    own_sweep: float
    fix_dm: bool
    spans: np.ndarray | None = None
    _noise_factors: dict[tuple[int, int, int], float] = field(default_factory=dict)

    @property
    def n_samples(self) -> int:
        return self.sums.shape[1]

    @property
    def edges(self) -> np.ndarray:
        """The first channel of each band."""
        return self.members.argmax(axis=1)

    @cached_property
    def overall_average(self) -> np.ndarray:
        """Takes a spectrum at the nodes to its mean over the bands."""
        return self.averages.mean(axis=1)

    @cached_property
    def position_powers(self) -> np.ndarray:
        return np.array([self.position, self.position**2])

    @cached_property
    def smear_ratio(self) -> np.ndarray:
        """The variance of the smearing in each band, over that at the pivot."""
        return np.exp(-6 * self.log_ratio)

    @cached_property
    def moments(self) -> np.ndarray:
        """Takes a spectrum to its zeroth, first and second moments in log frequency."""
        return self.breadth * self.log_ratio ** np.arange(3)[:, None]

    @cached_property
    def flat_spread(self) -> float:
        """The rms in log frequency of a flat spectrum."""
        total, first, second = self.moments.sum(axis=1)
        return float(np.sqrt(second / total - (first / total) ** 2))

    def noise_factor(self, width: float, first: int, last: int) -> float:
        """The off-pulse noise in a boxcar over these bands, over white noise; kept for three widths an octave."""
        key = round(2 ** (round(3 * np.log2(width)) / 3)), first, last
        if key not in self._noise_factors:
            channels = np.flatnonzero(self.members[first] | self.members[last])
            self._noise_factors[key] = self.prepared.noise_factor_at(key[0], slice(channels[0], channels[-1] + 1))
        return self._noise_factors[key]

    def reweighted(self, levels: np.ndarray) -> "Bands":
        """The same bands, given that each one's variance is `levels` times what was thought."""
        return replace(self, sums=self.sums / levels[:, None], power=self.power / levels[:, None], levels=levels)

    def masked(self, kept: np.ndarray) -> "Bands":
        return replace(self, sums=self.sums * kept, power=self.power * kept)

    def released(self) -> "Bands":
        return replace(self, spans=None)


def _members(prepared: Prepared) -> np.ndarray:
    """Which channels make each band. Bands are even in log frequency, but narrower on the burst; none is empty."""
    density = 1 / prepared.freq_mhz
    density *= _BANDS * (1.5 if prepared.snr > 100 else 1) / density.sum()
    lit = prepared.box.channels
    density[lit] += _BOX_BANDS / (lit.stop - lit.start)
    band = np.cumsum(np.minimum(density, 1)).astype(int)
    steps = np.cumsum(np.diff(prepared.shifts, prepend=prepared.shifts[0]) != 0)
    if steps[-1] <= _MAX_STEPS:  # a band across one step would hold two pulses; across many, it holds a smooth blur
        band += steps
    live = prepared.weight > 0
    return (band == np.unique(band[live])[:, None]) & live


def make_bands(prepared: Prepared, *, fix_dm: bool = False) -> Bands:
    """Bin the channels, keeping account of the whole-sample shifts by which the preparation moved each one."""
    freq_mhz, on, box = prepared.freq_mhz, prepared.on, prepared.box
    members = _members(prepared)
    weights = members * prepared.weight
    sums = (weights @ prepared.data).astype(float)
    power = (weights**2 @ prepared.valid.astype(np.float32)).astype(float)
    off = np.ones(sums.shape[1], bool)
    off[max(on.start - box.width // 2 - 1, 0) : on.stop + box.width + 1] = False

    low_mhz, high_mhz = prepared.band_mhz
    channel_mhz = freq_mhz[1] - freq_mhz[0]
    fluence = np.maximum(prepared.data[box.channels, box.start : box.start + box.width].sum(axis=1), 1e-9) ** 2
    pivot_mhz = float(fluence @ freq_mhz[box.channels] / fluence.sum())
    dm_per_sweep = prepared.dt_s / float(delay_s(1, freq_mhz[0], freq_mhz[-1]))
    delay = delay_s(dm_per_sweep, freq_mhz, pivot_mhz) / prepared.dt_s
    removed = prepared.dm_offset / dm_per_sweep
    offset = removed * delay - prepared.shifts
    # Each channel keeps the whole sweep across it, since channels were shifted as a whole.
    inside = (np.gradient(delay) ** 2 / 12) * np.array([removed**2, 2 * removed, 1])[:, None]

    share = weights.astype(float) ** 2
    share = (share / share.sum(axis=1, keepdims=True)).T
    mean_delay, mean_offset = delay @ share, offset @ share
    moments = (np.array([offset**2, 2 * offset * delay, delay**2]) + inside) @ share
    steps = -(-_NODES // len(freq_mhz))
    nodes_mhz = (freq_mhz[:, None] + channel_mhz * ((np.arange(steps) + 0.5) / steps - 0.5)).ravel()
    log_span = float(np.log(high_mhz / low_mhz))
    return Bands(
        prepared=prepared,
        sums=sums,
        power=power,
        on=on,
        off=off,
        noise_length=box.width,
        members=members,
        pivot_mhz=pivot_mhz,
        dm_per_sweep=dm_per_sweep,
        log_span=log_span,
        position=np.log(np.maximum(nodes_mhz, low_mhz) / pivot_mhz) / log_span,
        averages=np.repeat(share / steps, steps, axis=0),
        log_ratio=np.log(freq_mhz / pivot_mhz) @ share,
        height=freq_mhz @ share / pivot_mhz - 1,
        delay=mean_delay,
        offset=mean_offset,
        spread=moments - np.array([mean_offset**2, 2 * mean_offset * mean_delay, mean_delay**2]),
        sweep_per_slope=prepared.dt_s / (pivot_mhz * smearing_s(dm_per_sweep, freq_mhz, 1)) @ share,
        breadth=members.mean(axis=1),
        levels=np.ones(len(sums)),
        own_sweep=-removed,
        fix_dm=fix_dm,
        smear=prepared.smearing_s and (prepared.smearing_s / prepared.dt_s * (freq_mhz[0] / pivot_mhz) ** 3) ** 2 / 12,
    )


class Pixels:
    """The bands summed between `edges` in time, with unit noise and each band's baseline taken out.

    Attributes:
        data: Shaped (band, pixel).
        power: The sum of its squares.
        response: What a unit of fluence in a pixel adds to `data`.
        flat: For each band, the unit vector along which a change of baseline moves `data`.
        boxy: Whether the smearing needs its true shape. It is settled here so that the cost stays smooth in a fit.
    """

    def __init__(self, bands: Bands, edges: np.ndarray, boxy: bool = False) -> None:
        self.bands, self.edges, self.boxy = bands, edges.astype(float), boxy
        sums, power = bands.sums, bands.power
        if len(edges) <= bands.n_samples:
            sums, power = (np.add.reduceat(part, edges[:-1], axis=1) for part in (sums, power))
        noise = np.sqrt(power)
        self.response = noise / (edges[1:] - edges[:-1])
        self.flat = noise / np.sqrt(np.maximum(power.sum(axis=1, keepdims=True), 1e-30))
        self.data = self.without_baseline(sums / np.maximum(noise, 1e-15))
        self.power = np.vdot(self.data, self.data)

    def without_baseline(self, image: np.ndarray) -> np.ndarray:
        return image - self.flat * np.vecdot(image, self.flat)[..., None]


def edges_around(n_samples: int, starts: np.ndarray, stops: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Pixels that resolve pulses of sigma `widths` between `starts` and `stops`, and grow with distance from them."""
    sample = np.arange(n_samples) + 0.5
    distance = np.maximum(starts[:, None] - sample, sample - stops[:, None])
    size = np.maximum(np.maximum(0.3 * distance, 0.55 * widths[:, None]).min(axis=0), 1)
    pixel = (1 / size).cumsum().astype(int)
    return np.concatenate([[True], pixel[1:] != pixel[:-1], [True]]).nonzero()[0]
