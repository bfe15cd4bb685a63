"""The bursts that the sky sends: the prior of the `survey` recipe.

The quantiles follow the fits in CHIME/FRB Catalog 2, without the bursts of Catalog 1, and have widened tails. Spectra
are drawn over the observed band, as exp(slope x + curvature x^2) with x from 0 to 1 in log frequency, and times in
samples, so that the same prior serves every telescope.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from frbtriage.core.burst import LIGHT_SPEED_M_MHZ, STEEPNESS, Burst, Component, Sidelobe
from frbtriage.core.dispersion import delay_s
from frbtriage.core.telescope import Telescope, chime
from frbtriage.simulate.draws import from_quantiles, log_uniform, pick

_CURVATURE = {0: -1500, 0.012: -400, 0.04: -150, 0.11: -75, 0.23: -38, 0.45: -12, 0.6: -5.5, 0.73: -3, 0.87: -1.1}
_CURVATURE |= {0.94: 0, 0.99: 1.5, 1: 4}
_PEAK = {0: -0.15, 0.04: 0.02, 0.12: 0.09, 0.27: 0.15, 0.5: 0.26, 0.73: 0.48, 0.88: 0.77, 0.97: 0.9, 1: 1.1}
_SNR = {0: 6.5, 0.08: 8.5, 0.18: 11.3, 0.3: 14.7, 0.52: 20.3, 0.75: 33, 0.9: 60, 0.97: 170, 1: 500}
_MULTI_SNR = {0: 12, 0.04: 16, 0.14: 21, 0.3: 29, 0.55: 40, 0.77: 62, 0.9: 118, 0.98: 250, 1: 700}
_GAP = {0: 1.5, 0.1: 3, 0.27: 4.6, 0.52: 7.9, 0.77: 13, 0.92: 28, 0.985: 60, 1: 110}
_COMPONENTS = (2,) * 13 + (3,) * 4 + (4, 4, 5, 6)
_MIN_COMPONENT_SNR = 6.0
_LONGEST_GAP_S = 0.035  # pulses much further apart are separate bursts
_TRAIN_SHARE = 0.15  # of the bursts with several components
_WIDEST = 40.0  # samples


class _Pulse(NamedTuple):
    """A component in samples. Until it is placed, `arrival` counts from the one before and `fluence` is its S/N."""

    arrival: float
    width: float
    fluence: float
    spectrum: tuple[float, float]


def draw_snr(rng: np.random.Generator, *, multi: bool) -> float:
    """Mostly as detected, with extra bright bursts, since those are the ones that people follow up."""
    if rng.random() < 0.15:
        return log_uniform(rng, 15, 900)
    return from_quantiles(rng, _MULTI_SNR if multi else _SNR)


def draw_spectrum(rng: np.random.Generator, *, like_chime: bool, narrower: bool = False) -> tuple[float, float]:
    """A slope and a curvature. CHIME's bursts favour the bottom of its band; elsewhere no side is favoured."""
    curvature = min(from_quantiles(rng, _CURVATURE) for _ in range(1 + narrower))
    peak = from_quantiles(rng, _PEAK) if like_chime else rng.uniform(-0.1, 1.1)
    tilt = 1.25 * float(np.clip(rng.standard_t(5), -5, 5)) - 0.7 * like_chime
    return tilt - 2 * curvature * peak, curvature


def component(
    arrival: float, width: float, fluence: float, spectrum: tuple[float, float], telescope: Telescope
) -> Component:
    """A component from times in samples, and a slope and curvature over the telescope's band."""
    span = float(np.log(telescope.band_mhz[1] / telescope.band_mhz[0]))
    return Component(
        arrival * telescope.dt_s, width * telescope.dt_s, fluence, spectrum[0] / span, spectrum[1] / span**2
    )


def _next_spectrum(rng: np.random.Generator, spectrum: tuple[float, float], fall: float) -> tuple[float, float]:
    """A spectrum like the last, with its peak lower by about `fall` of its own width."""
    slope, curvature = spectrum
    sharpness = np.sqrt(max(-2 * curvature, 9))
    centre = float(np.clip(slope / (-2 * curvature), 0, 1)) if curvature < -1 else 0.4
    tilt = slope + 2 * curvature * centre - sharpness * (fall + 0.25 * rng.standard_normal())
    curvature = curvature * rng.lognormal(0, 0.35) + rng.normal(0, 0.8)
    return tilt - 2 * curvature * centre, curvature


def draw_burst(rng: np.random.Generator, telescope: Telescope, snr: float, *, multi: bool) -> Burst:
    """A burst that begins at time zero, with one component or several that can be told apart at this S/N."""
    low, high = telescope.band_mhz
    like_chime = telescope.band_mhz == chime().band_mhz and rng.random() < 0.85
    stretch = float(np.clip(chime().dt_s / telescope.dt_s, 0.5, 10)) ** rng.uniform(0.2, 1)
    if not like_chime and rng.random() < 0.2:  # most backends sample far more finely than their bursts need
        stretch *= log_uniform(rng, 1.5, 5)
    spectrum = draw_spectrum(rng, like_chime=like_chime, narrower=multi and rng.random() < 0.6)
    if is_train := multi and rng.random() < _TRAIN_SHARE:
        curvature = -0.5 / log_uniform(rng, 0.06, 0.25) ** 2
        spectrum = -2 * curvature * rng.uniform(0.4, 1), curvature
    elif rng.random() < 0.05:  # RFI is often flat, and a network must not learn that only RFI is
        spectrum = 0.0, 0.0
    width = stretch * rng.lognormal(np.log(0.62 + 0.7 * min(abs(spectrum[1]) / 70, 1) + 0.1 * multi), 1.05)
    width = float(np.clip(width, 0.04, _WIDEST))

    scattering = 0.0  # samples, at the middle of the band
    if rng.random() < 0.6:
        scattering = min(stretch * rng.lognormal(np.log(0.8 if multi else 1.3), 1.1 if multi else 1.4), 35)
    smearing = log_uniform(rng, 0.4, pick(rng, (4, 4, 4, 20, 60))) if rng.random() < 0.5 else 0.0
    pulses = [_Pulse(0, width, 1, spectrum)]
    if multi:
        pulses += (_drifting_train if is_train else _irregular_components)(rng, pulses[0], snr, stretch)
        pulses = _told_apart(rng, pulses, snr, telescope, blur=scattering + smearing / 2)
    parts = [component(*pulse, telescope) for pulse in pulses]

    sweep = 0.0  # samples across the band
    if (chance := rng.random()) < 0.7:
        sweep = rng.normal(0.15, 0.5) * (0.6 + width)
    if 0.55 < chance < 0.7 and spectrum[1] < -6:
        # A search takes a repeater's downward slope for dispersion, or its source's DM leaves the slope in.
        sweep = min(1.4 * abs(sweep) * np.sqrt(-2 * spectrum[1]), 80)
    if rng.random() < 0.6:
        steepness = rng.normal(STEEPNESS, 5)
        parts = [_sloping(part, telescope, steepness + rng.normal(0, 3)) for part in parts]
    if chance < 0.2:
        sweep = pick(rng, (1, -1, -1)) * log_uniform(rng, 2, 60) * stretch**0.5
    return Burst(
        tuple(parts),
        low,
        scattering_s=scattering * telescope.dt_s * min(((low + high) / (2 * low)) ** 4, 12),
        scattering_index=-4.0 if rng.random() < 0.7 else rng.uniform(-4.6, -2.5),
        dm_error=sweep * telescope.dt_s / float(delay_s(1, low, high)),
        smearing_s=smearing * telescope.dt_s,
    )


def _sloping(part: Component, telescope: Telescope, steepness: float) -> Component:
    """A band-limited pulse drifts down within its own band, and is one component all the same."""
    if part.spectral_running > -22:  # its sigma is over 15% of its frequency
        return part
    centre_mhz = telescope.band_mhz[0] * np.exp(np.clip(-part.spectral_index / (2 * part.spectral_running), -1, 2))
    return part.sloping(float(np.clip(centre_mhz, *telescope.band_mhz)), steepness)


def draw_dm(rng: np.random.Generator, dm_error: float) -> float:
    """The DM at which a burst was dedispersed, given what that left over: mostly an FRB's, or a nearby pulsar's."""
    dm = log_uniform(rng, 20, 2500) if rng.random() < 0.88 else log_uniform(rng, 2.5, 30)
    return max(dm, abs(dm_error) * log_uniform(rng, 1.5, 30)) - dm_error


def _irregular_components(rng: np.random.Generator, first: _Pulse, snr: float, stretch: float) -> list[_Pulse]:
    n_later = min(pick(rng, _COMPONENTS), max(int(snr / 8), 2)) - 1
    fall = rng.uniform(0.3, 2.6) / n_later**0.6 if rng.random() < 0.55 else rng.normal(0, 0.3)
    pulses = [first]
    for _ in range(n_later):
        width = float(np.clip(first.width * rng.lognormal(0.15, 0.7), 0.04, _WIDEST))
        gap, spectrum = from_quantiles(rng, _GAP) * stretch**0.8, _next_spectrum(rng, pulses[-1].spectrum, fall)
        pulses.append(_Pulse(gap, width, rng.lognormal(-0.4, 0.75), spectrum))
    if snr > 30 and rng.random() < 0.2:  # sharp parts often stand on a broad one, or have it behind them
        width = min(max(pulse.width for pulse in pulses) * rng.uniform(3.5, 8), _WIDEST)
        pulses.append(_Pulse(0, width, rng.lognormal(-0.7, 0.5), _next_spectrum(rng, pulses[-1].spectrum, fall / 2)))
    return pulses[1:]


def _drifting_train(rng: np.random.Generator, first: _Pulse, snr: float, stretch: float) -> list[_Pulse]:
    """A repeater's "sad trombone": like pulses at nearly even steps, each lower in the band than the last."""
    slope, curvature = first.spectrum
    centre, sigma = slope / (-2 * curvature), (-2 * curvature) ** -0.5
    gap, scatter = max(first.width, 0.6) * rng.uniform(2.5, 6), rng.uniform(0.05, 0.35)
    fall, pulses = sigma * rng.uniform(0.3, 1.3), []
    for _ in range(min(int(rng.integers(3, 9)), max(int(snr / 8), 2), int(centre / fall) + 2) - 1):
        centre, own = centre - fall * rng.lognormal(0, scatter), curvature * rng.lognormal(0, 0.25)
        width, spectrum = first.width * rng.lognormal(0, 0.25), (-2 * own * centre, own)
        pulses.append(_Pulse(gap * rng.lognormal(0, scatter), width, rng.lognormal(0.1, 0.4), spectrum))
    return pulses


def _told_apart(
    rng: np.random.Generator, pulses: list[_Pulse], snr: float, telescope: Telescope, blur: float
) -> list[_Pulse]:
    """The pulses in their places, each so bright and so far from the last that an astronomer would count it."""
    faintest = min(1.3 * _MIN_COMPONENT_SNR * (len(pulses) - 1) ** 0.5 / snr, 0.7)
    pulses = [pulse._replace(fluence=float(np.clip(pulse.fluence, faintest, 1 / faintest))) for pulse in pulses]
    unit, placed = snr / np.linalg.norm([pulse.fluence for pulse in pulses]), [pulses[0]]
    for last, pulse in pairwise(pulses):
        narrow, wide = sorted(np.hypot([last.width, pulse.width], np.hypot(0.3, blur / 3)))
        # Like pulses blend into one unless they are well apart. A spike on a broad pulse shows at any distance.
        closest = rng.uniform(0.8, 1.9) * (last.width + pulse.width)
        if narrow > 0.3 * wide:
            closest = max(closest, _resolving_sigmas(unit * min(last.fluence, pulse.fluence)) * (narrow + wide) / 2)
        gap = max(min(pulse.arrival, _LONGEST_GAP_S / telescope.dt_s), closest, 2, 1.2 * blur)
        fluence = pulse.fluence * ((pulse.width + 0.4 + blur / 2) / (pulses[0].width + 0.4 + blur / 2)) ** 0.5
        placed.append(pulse._replace(arrival=placed[-1].arrival + gap, fluence=fluence))
    return placed


def _resolving_sigmas(snr: float) -> float:
    """How far from a like Gaussian one of this S/N must lie for the best single pulse to miss them by 5 sigma."""
    return max(4.6 * (-np.log(max(1 - 5 / snr, 0.2))) ** (1 / 3), 2.3)


def roughened(rng: np.random.Generator, burst: Burst) -> tuple[Burst, Burst]:
    """Real pulses are not exactly Gaussian: blend a fainter part, too close to be told apart, into the first.

    Returns the burst to draw, and its truth, in which one component has the blend's centre, sigma and fluence.
    """
    main = burst.components[0]
    lag, width_s = main.width_s * rng.uniform(-0.8, 1.3), main.width_s * rng.uniform(0.7, 1.9)
    part = replace(main, arrival_s=main.arrival_s + lag, width_s=width_s, fluence=main.fluence * rng.uniform(0.1, 0.6))
    share = part.fluence / (main.fluence + part.fluence)
    blend = replace(
        main,
        arrival_s=main.arrival_s + share * lag,
        width_s=((1 - share) * (main.width_s**2 + share * lag**2) + share * width_s**2) ** 0.5,
        fluence=main.fluence + part.fluence,
    )
    return replace(burst, components=(*burst.components, part)), replace(
        burst, components=(blend, *burst.components[1:])
    )


def draw_ghost(rng: np.random.Generator, burst: Burst, telescope: Telescope) -> Burst:
    """A pulse near the burst at another DM, as from interference or another beam. It is no component of the burst."""
    low, high = telescope.band_mhz
    sweep = pick(rng, (1, -1)) * log_uniform(rng, 12, 120)
    arrival = burst.components[0].arrival_s / telescope.dt_s + rng.uniform(-25, 25) + sweep / 2
    part = component(arrival, log_uniform(rng, 0.3, 3), 1, draw_spectrum(rng, like_chime=True), telescope)
    return Burst((part,), low, dm_error=burst.dm_error + sweep * telescope.dt_s / float(delay_s(1, low, high)))


def draw_neighbours(rng: np.random.Generator, burst: Burst, telescope: Telescope) -> Burst:
    """Another burst of the same source, or some more turns of a pulsar, too far away to be components."""
    first, last = burst.components[0], burst.components[-1]
    gap_s = max(0.05, 25 * max(first.width_s, last.width_s, burst.scattering_s / 3, telescope.dt_s / 2))
    gap_s *= log_uniform(rng, 1, 3)
    turns = rng.choice([-3, -2, -1, 1, 2, 3], rng.integers(2, 7), replace=False) if rng.random() < 0.6 else None
    parts = (
        replace(first, arrival_s=(first if turn < 0 else last).arrival_s + turn * gap_s, fluence=rng.uniform(0.4, 1))
        for turn in ([pick(rng, (-1, 1))] if turns is None else sorted(turns))
    )
    return replace(burst, components=tuple(parts))


def draw_sidelobe(rng: np.random.Generator, telescope: Telescope, n_channels: int) -> Sidelobe:
    """An angle at which 4 to 25 spikes cross the band, if the channels resolve so many."""
    assert telescope.sidelobe_spacing_m is not None and telescope.sidelobe_elements is not None
    low, high = telescope.band_mhz
    n_spikes = rng.uniform(4, max(min(25, n_channels / 4), 5))
    sine = n_spikes * LIGHT_SPEED_M_MHZ / (telescope.sidelobe_spacing_m * (high - low))
    angle_deg = float(np.degrees(np.arcsin(min(sine, 1))))
    return Sidelobe(angle_deg, telescope.sidelobe_spacing_m, telescope.sidelobe_elements)
