"""The rotation measure, polarised fractions and position angle, from Stokes parameters as the file gives them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import chdtrc, factorial

from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.channels import OwnChannels
from frbtriage.measure.faraday import Wavelengths, faraday_spectra, refined_rm
from frbtriage.measure.measurement import Measurement
from frbtriage.prepare import Prepared

MIN_RM_SNR = 6.0  # noise passes it once in 1,000 bursts at 16,384 channels, and more rarely with fewer
_MIN_CHANNELS = 8
_SEARCH_BINS = 4  # an angle that swings cancels in the sum over the whole burst
_ANGLE_SNR = 5.0
_MOST_ANGLES = 32
_SWING_CHANCE = 1e-3
_LEAST_SWING_DEG = 10.0  # a bright burst shows some change however flat it is


@dataclass(frozen=True, eq=False)
class Polarisation:
    """A burst's polarisation.

    Attributes:
        values: The columns.
        trial_rm, trial_snr: The Faraday spectrum.
        profiles: Shaped (3, time): I, then Q + iU at infinite frequency, then V, in units of the noise of Q.
        samples: The samples of the prepared data that `profiles` span.
    """

    values: dict[str, Any]
    trial_rm: np.ndarray = field(repr=False)
    trial_snr: np.ndarray = field(repr=False)
    profiles: np.ndarray = field(repr=False)
    samples: slice

    def columns(self) -> dict[str, Any]:
        return dict(self.values)

    def binned(self, start: int, scale: int, n_pixels: int) -> np.ndarray:
        """I, debiased L and V in pixels of `scale` samples from `start` on, in units of the noise. NaN is unknown."""
        samples = start - self.samples.start + np.arange(n_pixels * scale)
        inside = (samples >= 0) & (samples < self.profiles.shape[1])
        padded = np.where(inside, self.profiles.take(samples, axis=1, mode="clip"), np.nan)
        total, linear, circular = padded.reshape(3, n_pixels, scale).sum(axis=2) / scale**0.5
        power = np.abs(linear) ** 2
        debiased = np.sqrt(np.maximum(power - 1, 0)) * (power > 1.57**2)  # as Everett and Weisberg (2001)
        return np.array([total.real, debiased, circular.real])

    def faraday_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Trial RMs and their S/N: around the peak where there is an RM, and otherwise all that were searched."""
        peak, reach = int(self.trial_snr.argmax()), 60 if "rm" in self.values else len(self.trial_rm)
        near = slice(max(peak - reach, 0), peak + reach + 1)
        return self.trial_rm[near], self.trial_snr[near]


@dataclass(frozen=True, eq=False)
class _Stokes:
    """The planes with the bandpass divided out, shaped (channel, time).

    Attributes:
        precision: One over each channel's variance in Q or U.
        weight: The matched filter over the burst's samples.
    """

    own: OwnChannels
    total: np.ndarray
    linear: np.ndarray
    circular: np.ndarray
    precision: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, own: OwnChannels, intensity: np.ndarray, stokes: np.ndarray) -> "_Stokes | None":
        planes, sigmas = zip(*map(own.aligned, (intensity, *stokes)), strict=True)
        live = np.isfinite(sigmas[:3]).all(axis=0)
        if np.count_nonzero(live) < _MIN_CHANNELS:
            return None
        total, q, u, v = (plane / sigmas[0][:, None].astype(plane.dtype) for plane in planes)
        ratio = (sigmas[1][live] ** 2 + sigmas[2][live] ** 2) / (2 * sigmas[0][live] ** 2)
        typical = float(np.median(ratio))
        precision = np.zeros(len(live), np.float32)
        precision[live] = 1 / np.where(ratio > typical * (1 + 5 / own.off.sum() ** 0.5), ratio, typical)
        return cls(own, total, q + 1j * u, v, precision, own.template * precision[:, None])

    def time_bins(self, count: int) -> np.ndarray:
        """The first samples of at most `count` bins that share the burst's squared S/N evenly."""
        power = np.einsum("ij,ij->j", self.weight, self.own.template)
        middles = (np.cumsum(power) - power / 2) / power.sum()
        return np.flatnonzero(np.diff(np.minimum(middles * count, count - 1).astype(int), prepend=-1))

    def spectra(self, plane: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """The weighted sums of a plane, shaped (channel, time bin)."""
        return np.add.reduceat(plane[:, self.own.on] * self.weight, bins, axis=1)

    def variance(self, bins: np.ndarray) -> np.ndarray:
        """That of `spectra` of Q or U, with the baseline's."""
        template = self.own.template
        squares, sums = (np.add.reduceat(part, bins, axis=1) for part in (template**2, template))
        return self.precision[:, None] * (squares + sums**2 / self.own.off.sum()).astype(float)

    def profile(self, plane: np.ndarray, factors: np.ndarray | float = 1.0) -> np.ndarray:
        """The sum over channels, weighted by the burst's spectrum, in units of the noise of Q."""
        spectrum = self.own.template.sum(axis=1)
        weight = spectrum * self.precision
        return (weight * factors).astype(plane.dtype) @ plane / np.sqrt(weight @ spectrum)

    def noise_level(self, profile: np.ndarray) -> float:
        """How much more a complex profile varies away from the burst than white noise would, as interference does."""
        sums = self.own.off_pulse_sums(profile)
        level = float(np.mean(np.abs(sums) ** 2)) / 2
        return level if level > 1 + 2.5 / len(sums) ** 0.5 else 1.0


def _search(stokes: _Stokes, waves: Wavelengths, rm_max: float) -> tuple[np.ndarray, np.ndarray]:
    """Trial RMs and the S/N of each: that of the whole burst, or what its parts' summed power is as unlikely as."""
    bins = stokes.time_bins(_SEARCH_BINS)
    trial_rm, sums = faraday_spectra(stokes.spectra(stokes.linear, bins), waves, rm_max)
    whole = np.abs(sums.sum(axis=0)) ** 2 / stokes.variance(bins[:1]).sum()
    half = 0.5 / stokes.variance(bins).sum(axis=0) @ np.abs(sums) ** 2
    parts = 2 * (half - np.log(np.polyval(1 / factorial(np.arange(len(bins)))[::-1], half)))
    return trial_rm, np.sqrt(np.maximum(whole, parts))


def _binned(stokes: _Stokes, waves: Wavelengths, rm: float, bins: np.ndarray) -> tuple[np.ndarray, ...]:
    """In each time bin: the derotated Q + iU, its variance, and the I that it is to be compared with."""
    kept = waves.kept(rm)
    linear = (waves.derotation(rm) * kept) @ stokes.spectra(stokes.linear, bins)
    return linear, kept**2 @ stokes.variance(bins), kept**2 @ stokes.spectra(stokes.total, bins)


def _swing_deg(linear: np.ndarray, variance: np.ndarray) -> float | None:
    """The range of the angles, unless one angle fits them all."""
    snr = np.abs(linear) / np.sqrt(variance)
    linear, snr = linear[snr > 3], snr[snr > 3]
    if len(linear) < 2:
        return None
    chi2 = float(snr**2 @ np.angle(linear / linear.sum()) ** 2)
    swing_deg = float(np.degrees(np.ptp(np.unwrap(np.angle(linear))))) / 2
    return swing_deg if chdtrc(len(linear) - 1, chi2) < _SWING_CHANCE and swing_deg > _LEAST_SWING_DEG else None


def _fraction(part: float, variance: float, total: float) -> tuple[float, float]:
    fraction = part / total
    return float(fraction), float(np.sqrt(variance * (1 + fraction**2)) / total)


def _linear_columns(stokes: _Stokes, waves: Wavelengths, rm: float, snr: float, level: float) -> dict[str, Any]:
    """Where the angle swings, the RM leaves each time bin its own: else a drifting burst's swing would pass for RM."""
    own, bins = stokes.own, stokes.time_bins(int(np.clip((snr / _ANGLE_SNR) ** 2, 2, _MOST_ANGLES)))

    def refined(bins: np.ndarray) -> tuple[float, float]:
        return refined_rm(stokes.spectra(stokes.linear, bins), level * stokes.variance(bins), waves, rm)

    free = refined(bins)
    linear, variance, _ = _binned(stokes, waves, free[0], bins)
    swing_deg = _swing_deg(linear, level * variance)
    rm, rm_err = refined(bins[:1]) if swing_deg is None else free
    parts, part_variance, part_totals = _binned(stokes, waves, rm, bins)
    whole = _binned(stokes, waves, rm, bins[:1])
    linear, variance, total = whole if swing_deg is None else (parts, part_variance, part_totals)
    debiased = np.sqrt(np.maximum(np.abs(linear) ** 2 - level * variance, 0))
    fraction, fraction_err = _fraction(debiased.sum(), level * whole[1][0], total.sum())

    power = np.einsum("ij,ij->j", stokes.weight, own.template) + 1e-30
    samples = own.window.start + own.on.start + 0.5 + np.arange(len(power))
    samples = np.add.reduceat(power * samples, bins) / np.add.reduceat(power, bins) + own.prepared.shifts[-1]
    errors_deg = np.degrees(np.sqrt(level * part_variance) / np.abs(parts)) / 2
    angles = [
        {"time_s": float(own.prepared.start_s + sample * own.prepared.dt_s), "pa_deg": pa, "pa_deg_err": error}
        for sample, pa, error in zip(
            samples, (np.angle(parts, deg=True) / 2).tolist(), errors_deg.tolist(), strict=True
        )
        if error < np.degrees(0.5 / 3)
    ]
    lever = np.average(waves.squared, weights=stokes.variance(bins[:1])[:, 0])
    mean_err = np.hypot(np.sqrt(level * whole[1][0]) / abs(whole[0][0]) / 2, rm_err * lever)
    return {
        "rm": rm,
        "rm_err": rm_err,
        "linear_fraction": fraction,
        "linear_fraction_err": fraction_err,
        "pa_deg": float(np.angle(whole[0][0], deg=True)) / 2,
        "pa_deg_err": float(np.degrees(mean_err)),
        "pa_shape": None if len(angles) < 2 else "flat" if swing_deg is None else "swings",
        "pa_swing_deg": swing_deg,
        "position_angles": angles,
    }


def measure_polarisation(waterfall: Waterfall, prepared: Prepared, measurement: Measurement) -> Polarisation | None:
    """At the waterfall's own resolution, with no calibration. None where it has no Stokes Q, U and V."""
    if waterfall.stokes is None:
        return None
    own = OwnChannels.of(waterfall, prepared, measurement, n_off=256)
    stokes = None if own is None else _Stokes.of(own, waterfall.data, waterfall.stokes)
    if own is None or stokes is None:
        return None
    whole = np.zeros(1, int)
    total, variance = float(stokes.spectra(stokes.total, whole).sum()), stokes.variance(whole)[:, 0]
    if not total > 0:
        return None
    waves = Wavelengths.of(own.freq_mhz, own.channel_mhz)
    rm_max = waves.rm_max(variance)
    trial_rm, trial_snr = _search(stokes, waves, rm_max)
    rm = float(trial_rm[trial_snr.argmax()])
    level = stokes.noise_level(stokes.profile(stokes.linear, waves.derotation(rm)))
    trial_snr /= level**0.5
    snr = float(trial_snr.max())

    values: dict[str, Any] = {"rm_snr": snr, "rm_max": rm_max}
    circular = stokes.profile(stokes.circular)
    if circular.any():
        noise = variance.sum() * stokes.noise_level(circular * 2**0.5)
        found = _fraction(float(stokes.spectra(stokes.circular, whole).sum()), noise, total)
        values["circular_fraction"], values["circular_fraction_err"] = found
    if snr >= MIN_RM_SNR:
        values |= _linear_columns(stokes, waves, rm, snr, level)
        rm = values["rm"]
    elif (limit := float((MIN_RM_SNR + 1) * np.sqrt(level * variance.sum()) / total)) < 1:
        values["linear_fraction_limit"] = limit
    kept = waves.kept(rm)
    linear = stokes.profile(stokes.linear, waves.derotation(rm) * kept / np.average(kept**2, weights=variance))
    profiles = np.array([stokes.profile(stokes.total), linear, circular], np.complex64)
    return Polarisation(values, trial_rm.astype(np.float32), trial_snr.astype(np.float32), profiles, own.window)
