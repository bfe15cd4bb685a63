"""Signs of oddness in the measured parameters. None depends on the band, and all but the lengths are scale-free."""

from dataclasses import dataclass

import numpy as np

from frbtriage.core.dispersion import delay_s
from frbtriage.core.flags import Flag
from frbtriage.measure import Measurement
from frbtriage.prepare import Prepared

# How much the components of one ordinary burst differ: in log width, in centre over spread, and in log spread.
_USUAL_DIFFERENCES = np.array([0.7, 0.55, 0.15])


@dataclass(frozen=True)
class _Parts:
    """Each component as it shows in the data. Times are in seconds; `centre` and `spread` are shares of the band.

    `arrival` is at the fitted DM, and `seen` at the waterfall's own. `slope_delay` is what the component's slope adds
    in each sub-band.
    """

    arrival: np.ndarray
    width: np.ndarray
    blurred: np.ndarray
    freq_mhz: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    snr: np.ndarray
    power: np.ndarray
    seen: np.ndarray
    slope_delay: np.ndarray


def _parts(prepared: Prepared, measurement: Measurement) -> _Parts:
    """The components that matter: not faint ones, nor far narrower ones, which are mostly interference."""
    burst, freq_mhz, (low_mhz, high_mhz) = measurement.burst, measurement.sub_band_mhz, measurement.band_mhz
    snr = np.sqrt(measurement.sub_band_power.sum(axis=1))
    power = measurement.sub_band_power / snr[:, None] ** 2
    place = np.log(freq_mhz / low_mhz) / np.log(high_mhz / low_mhz)
    centre = power @ place
    ratio = power @ freq_mhz / burst.ref_freq_mhz
    arrival, width = np.array([(part.arrival_s, part.width_s) for part in burst.components]).T
    tail = burst.scattering_s * ratio**burst.scattering_index
    blurred = np.sqrt(width**2 + (burst.smearing_s / ratio**3) ** 2 / 12 + 0.3 * prepared.dt_s**2 + 0.3 * tail**2)
    spread = np.sqrt(np.maximum(power @ (place**2 + np.gradient(place) ** 2 / 12) - centre**2, 1e-6))
    main = int((snr * spread**0.5).argmax())
    kept = (snr >= 0.12 * snr[main]) & (spread >= min(0.2 * spread[main], 0.022))
    own_mhz = ratio * burst.ref_freq_mhz
    seen = arrival + delay_s(burst.dm_error, own_mhz, burst.ref_freq_mhz)
    slope_delay = np.array([part.slope_s_per_mhz * (freq_mhz - part.centre_mhz) for part in burst.components])
    columns = arrival, width, blurred, own_mhz, centre, spread, snr, measurement.sub_band_power, seen, slope_delay
    return _Parts(*(values[kept] for values in columns))


def _rank(parts: _Parts) -> float:
    """How many products of a spectrum and a profile the burst amounts to: one for any burst with a single spectrum."""
    variance = parts.blurred[:, None] ** 2 + parts.blurred**2
    in_time = np.exp(-0.5 * (parts.arrival[:, None] - parts.arrival) ** 2 / variance)
    in_time *= np.sqrt(2 * np.outer(parts.blurred, parts.blurred) / variance)
    spectra = np.sqrt(parts.power)
    values = np.maximum(np.linalg.eigvals(spectra @ spectra.T @ in_time).real, 0)
    return float(np.sqrt(values).sum() ** 2 / values.sum())


def _pair_signs(parts: _Parts) -> dict[str, float]:
    """How the components compare, for each earlier one (rows) and each later one (columns)."""
    later = np.triu(np.ones((len(parts.snr),) * 2, bool), 1)
    error = np.hypot(1 / parts.snr[:, None], 1 / parts.snr)
    spread = np.sqrt((parts.spread[:, None] ** 2 + parts.spread**2) / 2)
    rise = (parts.centre - parts.centre[:, None]) / spread
    log_width = np.log(parts.blurred / parts.blurred[:, None])
    log_spread = np.log(parts.spread / parts.spread[:, None])
    gap = (parts.arrival - parts.arrival[:, None]) / (parts.blurred + parts.blurred[:, None])

    # The log odds that the later one is an exact copy of the earlier, against an ordinary sibling.
    differences = np.stack([log_width, rise, log_spread], axis=-1)
    noise = (error[..., None] * (1.6, 2.2, 1.6)) ** 2 + 0.015**2
    usual = np.broadcast_to(_USUAL_DIFFERENCES**2, noise.shape).copy()
    usual[..., 0] *= (0.15 + 0.85 * (parts.width / parts.blurred) ** 2) ** 2
    odds = 0.5 * np.log1p(usual / noise) - 3.5 * np.log1p(differences**2 / (6 * noise))
    odds += 3.5 * np.log1p(differences**2 / (6 * (noise + usual)))
    copy = odds.sum(axis=-1) + 1.2 * np.log(np.clip(gap, 0.1, 16) / 4)
    copy -= np.clip(8 * np.log(parts.snr / parts.snr[:, None]), 0, 3)  # a lens's later image is the fainter
    best = np.where(later, copy, -20).max(axis=0)[1:] - np.log(np.arange(1, len(gap)))
    n_bright = int((parts.snr > 0.25 * parts.snr.max()).sum())
    unmatched = max(n_bright - 2 * max(int((best > 0).sum()), 1), 0)  # a lens copies every component
    trust = later * np.outer(parts.snr, parts.snr) * np.clip(gap, 0, 1)
    trust = trust / max(trust.sum(), 1e-9)
    balance = 2 * np.sqrt((later * np.outer(parts.snr, parts.snr) ** 2).sum()) / (parts.snr @ parts.snr)
    # A drift that only the fitted DM turns upward is more likely the DM's error.
    sure_rise = np.where(parts.seen > parts.seen[:, None], rise, -np.abs(rise)) - 2 * error
    overlap = np.clip(1.7 - np.diagonal(gap, 1), 0, 0.8)
    return {
        "echo": float(np.logaddexp(0, np.maximum(best, 0).sum() + min(best.max(), 0) - 2 * unmatched)),
        "upward_drift": max(float((trust * np.clip(sure_rise, -4, 4)).sum() * balance**0.5), 0),
        "unlike_widths": float(max((np.abs(log_width) - 3 * error).max(), 0)),
        "unlike_bands": float(max((np.abs(log_spread) - 3 * error).max(), 0)),
        "zigzag": float(
            min(np.clip(np.diagonal(side, 1), 0, 4).sum() for side in (rise - 3 * error, -rise - 3 * error))
        ),
        "intricacy": _rank(parts) - 1,
        "tiling": float(overlap.sum()),
    }


def _climb(parts: _Parts, measurement: Measurement, unit_s: float) -> float:
    """How long and how neatly the burst climbs in frequency at the waterfall's own DM."""
    freq_mhz, weight = measurement.sub_band_mhz, parts.power / parts.power.sum()
    time = parts.arrival[:, None] + delay_s(measurement.burst.dm_error, freq_mhz, measurement.burst.ref_freq_mhz)
    time += parts.slope_delay
    place = np.log(freq_mhz) / np.log(measurement.band_mhz[1] / measurement.band_mhz[0])
    time, place = time - (weight * time).sum(), place - (weight * place).sum()
    breadth = np.sqrt((weight * place**2).sum()) + 1e-3
    lag = max((weight * time * place).sum() / breadth, 0)
    neatness = lag**2 / (weight * (time**2 + parts.blurred[:, None] ** 2 / 2)).sum()
    # Across the whole band, too high a DM is by far the likelier cause.
    return float(np.arcsinh(lag * neatness / unit_s * np.clip(2.5 - 9 * breadth, 0.2, 1)))


def march(prepared: Prepared, measurement: Measurement) -> float:
    """From 0 to 1, how surely three or more components step down the band, each after the last, as a repeater's do."""
    if len(measurement.components) < 3 or len((parts := _parts(prepared, measurement)).snr) < 3:
        return 0.0
    falls = -np.diff(parts.centre) / np.sqrt((parts.spread[1:] ** 2 + parts.spread[:-1] ** 2) / 2)
    # A search's DM stacks the sub-bursts, so their gaps may show only at the fitted one.
    gaps = np.maximum(np.diff(parts.seen), np.diff(parts.arrival)) / (parts.blurred[1:] + parts.blurred[:-1])
    rises = np.maximum(-falls - 2 * np.hypot(1 / parts.snr[1:], 1 / parts.snr[:-1]), 0)
    leaps = np.maximum(falls - 1 - 2 * np.clip(gaps, -0.5, 2), 0)  # a step too deep for the time that it takes
    return float(np.clip(falls.sum() - 0.4, 0, 1) * np.clip(1 - 2 * rises.sum() - 0.5 * leaps.sum(), 0, 1))


def parameter_signs(prepared: Prepared, measurement: Measurement) -> dict[str, float]:
    parts, burst = _parts(prepared, measurement), measurement.burst
    count = len(parts.snr)
    share = parts.snr**2 / (parts.snr @ parts.snr)
    unit_s = max(prepared.dt_s, 1e-3)  # a burst is long only if it is so both in samples and in milliseconds
    signs = _pair_signs(parts) if count > 1 else {"tiling": 0.0}
    signs["tiling"] = (signs["tiling"] + 0.8 * measurement.n_merged) * (Flag.SATURATED not in measurement.flags)
    signs |= {
        "width": float(share @ np.log(parts.blurred / unit_s)),
        "own_width": float(share @ np.log(np.hypot(parts.width, prepared.dt_s / 2) / unit_s)),
        "components": count - 1 + float(np.exp(-share @ np.log(share + 1e-12))) / count,
        "narrowness": float(-share @ np.log(parts.spread)),
        "climb": _climb(parts, measurement, unit_s),
        "scattering_law": abs(burst.scattering_index + 4) * (burst.scattering_s > 0),
    }
    if count >= 4:
        gaps = np.diff(parts.arrival)
        signs["regularity"] = max(-(count - 2) * float(np.log(gaps.std() / gaps.mean() / 0.5 + 0.04)), 0)
    return signs
