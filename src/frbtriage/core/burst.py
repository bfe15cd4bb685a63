"""The one burst model, which the simulator draws and the fit measures.

A burst is a sum of components. Each is a Gaussian pulse with its own spectrum and slope; all share a scattering tail
and a residual dispersion. The conventions are those of the CHIME/FRB catalogues.
"""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy.special import erfcx, ndtr

from frbtriage.core.dispersion import delay_s, smearing_s

LIGHT_SPEED_M_MHZ = 299.792458
# The slope law of repeaters (Chamma et al.): a component of width t at frequency f drifts at about -0.1 f / t.
STEEPNESS = 10.0
_CORE_SIGMAS = 4.5  # beyond this the Gaussian holds under 1e-5 of the fluence
_FITTED_SIGMAS = 6.5  # and beyond this under 1e-10, which no fit can feel
_TAIL_TIMES = 9.0
_LEAST_SWEEP = 0.05  # samples; a shorter boxcar is lost in rounding


@dataclass(frozen=True)
class Component:
    """One pulse.

    Attributes:
        arrival_s: The centre of the unscattered pulse at the reference frequency, from the start of the first sample.
        width_s: The Gaussian sigma, before scattering and smearing.
        fluence: The sum over samples, averaged over the band.
        spectral_index, spectral_running: The spectrum is exp(index L + running L^2), with L = ln(freq / reference).
        slope_s_per_mhz: How much later the pulse arrives for each MHz above `centre_mhz`, apart from dispersion.
            Repeaters' components drift downward, which is negative.
    """

    arrival_s: float
    width_s: float
    fluence: float = 1.0
    spectral_index: float = 0.0
    spectral_running: float = 0.0
    slope_s_per_mhz: float = 0.0
    centre_mhz: float = 0.0

    def sloping(self, centre_mhz: float, steepness: float = STEEPNESS) -> "Component":
        """The same pulse at `centre_mhz`, drifting downward at `centre_mhz` / (`steepness` widths)."""
        return replace(self, slope_s_per_mhz=-steepness * self.width_s / centre_mhz, centre_mhz=centre_mhz)


@dataclass(frozen=True)
class Sidelobe:
    """The diffraction pattern on a burst that arrives `angle_deg` off axis.

    Several elements make a grating, `size_m` apart. One element is the single slit of the Frabjous paper (equation 1).
    """

    angle_deg: float
    size_m: float
    elements: int

    def response(self, freq_mhz: np.ndarray) -> np.ndarray:
        turns = self.size_m * freq_mhz * np.sin(np.radians(self.angle_deg)) / LIGHT_SPEED_M_MHZ
        if self.elements == 1:
            return np.sinc(2 * turns) ** 2
        offset = turns - np.round(turns)
        return (np.sinc(self.elements * offset) / np.sinc(offset)) ** 2

    @property
    def spike_width_mhz(self) -> float:
        return LIGHT_SPEED_M_MHZ / (self.size_m * np.sin(np.radians(self.angle_deg)) * max(self.elements, 2))


@dataclass(frozen=True)
class Burst:
    """Components, and what the path and the telescope do to all of them.

    Attributes:
        ref_freq_mhz: The frequency to which arrival times, spectra, scattering and smearing refer.
        scattering_s: The e-folding time of the scattering tail, which scales as frequency^`scattering_index`.
        dm_error: The DM (pc cm^-3) left in the data: positive when low frequencies still arrive late.
        smearing_s: The sweep left inside one of the receiver's channels: a boxcar, which scales as frequency^-3.
        linear_spectra: Use L = freq / reference - 1, which makes each spectrum a Gaussian in frequency.
    """

    components: tuple[Component, ...]
    ref_freq_mhz: float
    _: KW_ONLY
    scattering_s: float = 0.0
    scattering_index: float = -4.0
    dm_error: float = 0.0
    smearing_s: float = 0.0
    linear_spectra: bool = False
    sidelobe: Sidelobe | None = None

    def spectra(self, freq_mhz: np.ndarray) -> np.ndarray:
        """Each component's fluence in each channel, shaped (component, channel), integrated over the channel."""
        channel_mhz = _channel_width(freq_mhz)
        index, running, fluence = np.array(
            [(part.spectral_index, part.spectral_running, part.fluence) for part in self.components]
        ).T[:, :, None, None]
        finest_mhz = self.ref_freq_mhz / np.sqrt(1 + 2 * np.abs(running).max())
        if self.sidelobe is not None:
            finest_mhz = min(finest_mhz, self.sidelobe.spike_width_mhz)
        steps = int(min(np.ceil(6 * channel_mhz / finest_mhz), 256))
        fine_mhz = freq_mhz[:, None] + channel_mhz * ((np.arange(steps) + 0.5) / steps - 0.5)

        ratio = fine_mhz / self.ref_freq_mhz
        position = ratio - 1 if self.linear_spectra else np.log(ratio)
        log_shape = position * (index + running * position)
        shape = np.exp(log_shape - log_shape.max(axis=(1, 2), keepdims=True))
        if self.sidelobe is not None:
            shape *= self.sidelobe.response(fine_mhz)
        return (shape * (fluence / shape.mean(axis=(1, 2), keepdims=True))).mean(axis=2)

    def render(self, freq_mhz: np.ndarray, dt_s: float, n_samples: int, shifts: np.ndarray | int = 0) -> np.ndarray:
        """The noise-free dynamic spectrum, shaped (frequency, time), on evenly spaced channels.

        `shifts` moves each channel earlier by so many samples.
        """
        data = np.zeros((len(freq_mhz), n_samples), np.float32)
        ratio = freq_mhz / self.ref_freq_mhz
        delay = delay_s(self.dm_error, freq_mhz, self.ref_freq_mhz) / dt_s - shifts
        tail = self.scattering_s / dt_s * ratio**self.scattering_index
        channel_mhz = _channel_width(freq_mhz)
        dispersed_s = np.copysign(smearing_s(self.dm_error, freq_mhz, channel_mhz), self.dm_error)
        sweep = self.smearing_s / dt_s / ratio**3

        for part, spectrum in zip(self.components, self.spectra(freq_mhz), strict=True):
            lit = np.flatnonzero(np.abs(spectrum) >= 1e-4 * np.abs(spectrum).max())
            rows = slice(lit[0], lit[-1] + 1)
            centre = (part.arrival_s + part.slope_s_per_mhz * (freq_mhz[rows] - part.centre_mhz)) / dt_s + delay[rows]
            # What a wrong DM and a slope leave inside a channel is slight, and taken as the Gaussian of equal variance.
            sigma = np.sqrt(part.width_s**2 + (dispersed_s[rows] - part.slope_s_per_mhz * channel_mhz) ** 2 / 12) / dt_s
            reach = _CORE_SIGMAS * sigma + sweep[rows] / 2
            start = max(int((centre - reach).min()), 0)
            stop = min(int((centre + reach + _TAIL_TIMES * tail[rows]).max()) + 1, n_samples)
            if start < stop:
                share = pulse(centre - start, sigma, tail[rows], stop - start, sweep[rows])
                share *= spectrum[rows, None].astype(np.float32)
                data[rows, start:stop] += share
        return data


def _channel_width(freq_mhz: np.ndarray) -> float:
    return float(abs(freq_mhz[-1] - freq_mhz[0]) / (len(freq_mhz) - 1))


def is_boxy(sigma: np.ndarray, sweep: np.ndarray) -> bool:
    """Whether smearing shows as a boxcar. Otherwise the Gaussian of equal variance does as well, at half the cost."""
    return bool((sweep > np.maximum(1.5 * sigma, 2)).any())


def pulse(
    centre: np.ndarray, sigma: np.ndarray, tail: np.ndarray, n_samples: int, sweep: np.ndarray | float = 0.0
) -> np.ndarray:
    """The share of a scattered and smeared Gaussian pulse that falls in each sample, for each channel.

    All arguments are in samples, and sample k spans k to k + 1. The pulse is integrated over the sample exactly.
    """
    centre, sigma, tail, sweep = (
        np.asarray(value, np.float32).reshape(-1, 1) for value in (centre, sigma, tail, sweep)
    )
    edges = np.arange(n_samples + 1, dtype=np.float32)
    if is_boxy(sigma, sweep):
        sweep = np.maximum(sweep, _LEAST_SWEEP)
        early, late = (
            sigma * _ramp((shifted - edges) / sigma) + tail * _to_come(edges, shifted, sigma, tail)
            for shifted in (centre - sweep / 2, centre + sweep / 2)
        )
        to_come = (late - early) / sweep
    else:
        to_come = _to_come(edges, centre, np.sqrt(sigma**2 + sweep**2 / 12), tail)
    return to_come[:, :-1] - to_come[:, 1:]


def _ramp(lag: np.ndarray) -> np.ndarray:
    """The integral of the normal distribution's cumulative function."""
    return lag * ndtr(lag) + np.exp(np.maximum(-0.5 * lag * lag, -40)) * (2 * np.pi) ** -0.5


def _to_come(edges: np.ndarray, centre: np.ndarray, sigma: np.ndarray, tail: np.ndarray) -> np.ndarray:
    """The share of an unsmeared pulse that arrives after each of `edges`, which count up from zero."""
    n_samples = len(edges) - 1
    n_core = int(np.clip((centre + _CORE_SIGMAS * sigma).max() + 2, 1, n_samples + 1))
    lag = (edges[:n_core] - centre) / sigma
    to_come = np.zeros((len(centre), n_samples + 1), np.float32)
    to_come[:, :n_core] = ndtr(-lag)
    if tail.any():
        tail = np.maximum(tail, 1e-4 * sigma)
        held = held_back(lag, sigma / tail)
        to_come[:, :n_core] += held
        # Once the Gaussian has passed, the tail only decays. The floor keeps slow subnormal numbers out.
        to_come[:, n_core:] = held[:, -1:] * np.exp(np.maximum((edges[n_core - 1] - edges[n_core:]) / tail, -30))
    return to_come


class CumulativePulse:
    """The share of a pulse that has `arrived`, `delay` after its centre.

    The derivatives need double precision, since a short tail makes them cancel.
    """

    def __init__(self, delay: np.ndarray, sigma: np.ndarray, tail: np.ndarray) -> None:
        self.sigma, self.tail = sigma, np.maximum(tail, 1e-3 * sigma)
        self._lag, self._sharpness = lag, sharpness = delay / sigma, sigma / self.tail
        ahead = sharpness - lag
        # This is `held_back`, with the costly functions kept to the few samples that the Gaussian reaches.
        self._core = core = np.abs(lag) < _FITTED_SIGMAS
        core_lag, core_ahead = lag[core], ahead[core]
        self._bell = np.exp(-0.5 * core_lag * core_lag)
        self._held = np.exp((sharpness * (0.5 * sharpness - lag)).clip(-40, 0)) * (ahead < 0)
        self._held[core] += np.copysign(0.5 * self._bell * erfcx(np.abs(core_ahead) * 0.5**0.5), core_ahead)
        self._unscattered = (lag > 0).astype(float)
        self._unscattered[core] = ndtr(core_lag)
        self.arrived = self._unscattered - self._held

    def _normal(self) -> np.ndarray:
        normal = np.zeros(self._lag.shape)
        normal[self._core] = self._bell * (2 * np.pi) ** -0.5
        return normal

    def derivatives(self) -> tuple[np.ndarray, ...]:
        """Of `arrived`, by centre, sigma^2 and tail."""
        by_centre = self._held * (-1 / self.tail)
        rising = self._normal() - self._held * self._sharpness
        # Stretching time, sigma and tail alike changes nothing, which gives the last derivative from the others.
        by_tail = (self._lag * self._held + rising) * (-self._sharpness / self.tail)
        return by_centre, rising * (0.5 / (self.sigma * self.tail)), by_tail

    def integral(self) -> np.ndarray:
        """Of `arrived`, over all earlier times."""
        return self.sigma * (self._lag * self._unscattered + self._normal()) - self.tail * self.arrived


class CumulativeSmearedPulse:
    """`CumulativePulse` averaged over a boxcar `sweep` long."""

    def __init__(self, delay: np.ndarray, sigma: np.ndarray, tail: np.ndarray, sweep: np.ndarray) -> None:
        self._sweep = sweep = np.maximum(sweep, _LEAST_SWEEP)
        self._ends = CumulativePulse(np.array([delay - sweep / 2, delay + sweep / 2]), sigma, tail)
        self.arrived = self._rate(self._ends.integral())

    def _rate(self, ends: np.ndarray) -> np.ndarray:
        return (ends[1] - ends[0]) / self._sweep

    def derivatives(self) -> tuple[np.ndarray, ...]:
        """Of `arrived`, by centre, sigma^2, tail and sweep^2 / 12."""
        ends = self._ends
        by_centre, _, by_tail = ends.derivatives()
        later = -self._rate(ends.arrived)
        by_smear = (ends.arrived[0] + ends.arrived[1] - 2 * self.arrived) * (3 / self._sweep**2)
        return later, -0.5 * self._rate(by_centre), later - ends.tail * self._rate(by_tail), by_smear


def held_back(lag: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """The share of a pulse that scattering still delays, `lag` sigmas after its centre; `sharpness` is sigma / tail.

    The pulse's cumulative profile is ndtr(lag) minus this, and its density is this over the tail's e-folding time.
    """
    ahead = sharpness - lag
    near = 0.5 * np.exp(np.maximum(-0.5 * lag * lag, -40)) * erfcx(np.abs(ahead) * 0.5**0.5)
    return np.where(ahead >= 0, near, np.exp(np.clip(sharpness * (0.5 * sharpness - lag), -40, 0)) - near)
