"""The bursts that the sky sends: the prior of the `survey` recipe.

The quantiles follow the fits in CHIME/FRB Catalog 2, without the bursts of Catalog 1, and have widened tails. Spectra
are drawn over the observed band, as exp(slope x + curvature x^2) with x from 0 to 1 in log frequency, and times in
samples, so that the same prior serves every telescope.
"""

from dataclasses import replace

import numpy as np

from frbtriage.core.burst import LIGHT_SPEED_M_MHZ, STEEPNESS, Burst, Component, Sidelobe
from frbtriage.core.dispersion import delay_s
from frbtriage.core.telescope import Telescope, chime
from frbtriage.simulate.draws import from_quantiles, log_uniform, pick

_CURVATURE = {0: -1500, 0.012: -400, 0.04: -150, 0.11: -75, 0.23: -38, 0.45: -12, 0.6: -5.5, 0.73: -3, 0.87: -1.1}
_CURVATURE |= {0.94: 0, 0.99: 1.5, 1: 4}
_PEAK = {0: -0.15, 0.04: 0.02, 0.12: 0.09, 0.27: 0.15, 0.5: 0.26, 0.73: 0.48, 0.88: 0.77, 0.97: 0.9, 1: 1.1}
_SNR = {0: 6.2, 0.08: 8.5, 0.18: 11.3, 0.3: 14.7, 0.52: 20.3, 0.75: 33, 0.9: 60, 0.97: 170, 1: 500}
_MULTI_SNR = {0: 12, 0.04: 16, 0.14: 21, 0.3: 29, 0.55: 40, 0.77: 62, 0.9: 118, 0.98: 250, 1: 700}
_GAP = {0: 1.5, 0.1: 3, 0.27: 4.6, 0.52: 7.9, 0.77: 13, 0.92: 28, 0.985: 60, 1: 110}
_COMPONENTS = (2,) * 13 + (3,) * 4 + (4, 4, 5, 6)
_MIN_COMPONENT_SNR = 6.0
_LONGEST_GAP_S = 0.035  # pulses much further apart are separate bursts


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
    spectrum = draw_spectrum(rng, like_chime=like_chime, narrower=multi and rng.random() < 0.6)
    if rng.random() < 0.05:  # RFI is often flat, and a network must not learn that only RFI is
        spectrum = 0.0, 0.0
    width = stretch * rng.lognormal(np.log(0.62 + 0.7 * min(abs(spectrum[1]) / 70, 1) + 0.1 * multi), 1.05)
    width = float(np.clip(width, 0.04, 25))

    scattering = 0.0  # samples, at the middle of the band
    if rng.random() < 0.6:
        scattering = min(stretch * rng.lognormal(np.log(0.8 if multi else 1.3), 1.1 if multi else 1.4), 35)
    smearing = log_uniform(rng, 0.4, pick(rng, (4, 4, 4, 20, 60))) if rng.random() < 0.5 else 0.0
    parts = [component(0, width, 1, spectrum, telescope)]
    if multi:
        parts += _later_components(rng, telescope, snr, spectrum, width, scattering + smearing / 2, stretch)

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
        sweep = pick(rng, (1, -1)) * log_uniform(rng, 2, 50) * stretch**0.5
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


def _later_components(
    rng: np.random.Generator,
    telescope: Telescope,
    snr: float,
    spectrum: tuple[float, float],
    width: float,
    blur: float,
    stretch: float,
) -> list[Component]:
    n_later = min(pick(rng, _COMPONENTS), max(int(snr / 8), 2)) - 1
    fall = rng.uniform(0.3, 2.6) / n_later**0.6 if rng.random() < 0.55 else rng.normal(0, 0.3)
    faintest = min(1.3 * _MIN_COMPONENT_SNR * n_later**0.5 / snr, 0.7)
    parts, arrival, last_width = [], 0.0, width
    for _ in range(n_later):
        new_width = float(np.clip(width * rng.lognormal(0.15, 0.7), 0.04, 25))
        # Like pulses blend into one unless they are well apart. A spike on a broad pulse shows at any distance.
        like = min(new_width, last_width) / max(new_width, last_width) > 0.3
        closest = max(2, rng.uniform(1.15 if like else 0.8, 1.9) * (last_width + new_width), 1.2 * blur)
        arrival += max(min(from_quantiles(rng, _GAP) * stretch**0.8, _LONGEST_GAP_S / telescope.dt_s), closest)
        brightness = float(np.clip(rng.lognormal(-0.4, 0.75), faintest, 1 / faintest))  # as a ratio of S/N
        fluence = brightness * ((new_width + 0.4 + blur / 2) / (width + 0.4 + blur / 2)) ** 0.5
        spectrum = _next_spectrum(rng, spectrum, fall)
        parts.append(component(arrival, new_width, fluence, spectrum, telescope))
        last_width = new_width
    return parts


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


def draw_neighbour(rng: np.random.Generator, burst: Burst, telescope: Telescope) -> Burst:
    """Another burst of the same source, too far away to be a component."""
    first, last = burst.components[0], burst.components[-1]
    gap_s = max(0.05, 25 * max(first.width_s, last.width_s, burst.scattering_s / 3, telescope.dt_s / 2))
    gap_s *= log_uniform(rng, 1, 3)
    arrival_s = pick(rng, (first.arrival_s - gap_s, last.arrival_s + gap_s))
    return replace(burst, components=(replace(first, arrival_s=arrival_s),))


def draw_sidelobe(rng: np.random.Generator, telescope: Telescope, n_channels: int) -> Sidelobe:
    """An angle at which 4 to 25 spikes cross the band, if the channels resolve so many."""
    assert telescope.sidelobe_spacing_m is not None and telescope.sidelobe_elements is not None
    low, high = telescope.band_mhz
    n_spikes = rng.uniform(4, max(min(25, n_channels / 4), 5))
    sine = n_spikes * LIGHT_SPEED_M_MHZ / (telescope.sidelobe_spacing_m * (high - low))
    angle_deg = float(np.degrees(np.arcsin(min(sine, 1))))
    return Sidelobe(angle_deg, telescope.sidelobe_spacing_m, telescope.sidelobe_elements)
