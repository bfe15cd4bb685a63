"""The `survey` recipe: the sky's bursts, as real telescopes record them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from frbtriage.core.burst import Burst, Component
from frbtriage.core.dispersion import delay_s
from frbtriage.core.telescope import Telescope, chime
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.boundaries import shipped_boundaries
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES
from frbtriage.simulate import interference, observe, sky
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise
from frbtriage.simulate.false_alarms import draw_false_alarm, draw_matched_chirp
from frbtriage.simulate.profiles import Profile, render_reshaped
from frbtriage.simulate.simulation import Simulation, certainly, transformed

_MAX_PIXELS = 80_000
_RESHAPED_SHARE = 0.25


def draw_telescope(rng: np.random.Generator) -> Telescope:
    """CHIME, or any receiver from 100 MHz to 8 GHz with 16 channels or more and 1 us to 10 ms sampling."""
    if rng.random() < 0.6:
        return replace(chime(), channels=pick(rng, (16, 32, 64, 64, 128, 128, 200, 256, 256, 256, 256)))
    ratio = log_uniform(rng, 1.05, 2.2) if rng.random() < 0.9 else rng.uniform(2.2, 5.8)
    low = log_uniform(rng, 100, 8000 / ratio)
    dt_s = log_uniform(rng, 5e-5, 2e-3) if rng.random() < 0.8 else log_uniform(rng, 1e-6, 1e-2)
    return Telescope("random", (low, low * ratio), pick(rng, (16, 24, 32, 48, 64, 96, 128, 168, 256)), dt_s)


def _burst_of_type(
    rng: np.random.Generator, type_name: str, telescope: Telescope, n_channels: int
) -> tuple[Burst, float]:
    multi = type_name in MULTI_COMPONENT or (type_name == "VI" and rng.random() < 0.1)
    snr = sky.draw_snr(rng, multi=multi)
    wanted = ("I", "II", "IV") if type_name == "VI" else (type_name,)
    while True:
        burst = sky.draw_burst(rng, telescope, snr, multi=multi)
        if TYPES[shipped_boundaries().chances(burst, telescope.band_mhz).argmax()] not in wanted:
            continue
        spectrum = burst.spectra(telescope.freq_mhz(n_channels)).sum(axis=0)
        if np.count_nonzero(spectrum > 0.1 * spectrum.max()) < max(3, n_channels / 30):
            continue  # nothing could tell so narrow a burst from interference
        if type_name != "VI":
            return burst, snr
        burst = replace(burst, sidelobe=sky.draw_sidelobe(rng, telescope, n_channels))
        spectrum = burst.spectra(telescope.freq_mhz(n_channels)).sum(axis=0)
        tall = spectrum > 0.2 * spectrum.max()
        if np.count_nonzero(np.diff(tall, prepend=False, append=False)) >= 2 * 3:  # fewer spikes make no pattern
            return burst, max(snr, 15)


def longest_window(n_channels: int) -> int:
    """The most samples that are drawn, unless the burst itself needs more. Each pixel costs time."""
    return int(np.clip(_MAX_PIXELS // n_channels, 600, 2000))


def draw_window(rng: np.random.Generator, extent: float, n_channels: int, most: float = np.inf) -> tuple[float, int]:
    """How many samples precede a burst of `extent` samples, and how many its window holds.

    That is often hardly more, as in CHIME's files, and often many times as much, as in a search's cut-out.
    """
    chance, (short, long) = rng.random(), (0.35, 0.2) if most == np.inf else (0.1, 0.5)
    if chance < short:
        n_samples, place = max(pick(rng, (19, 19, 38)), extent * rng.uniform(1.6, 4)), rng.normal(0.33, 0.1)
    elif chance < short + long:
        n_samples, place = max(log_uniform(rng, 250, 900), extent * log_uniform(rng, 6, 20)), rng.normal(0.5, 0.08)
    else:
        n_samples, place = max(log_uniform(rng, 40, 300), extent * log_uniform(rng, 2, 10)), rng.uniform(0, 1)
    n_samples = int(min(n_samples, max(longest_window(n_channels), 1.5 * extent), most))
    return float(np.clip(place, 0.01, 0.99)) * (n_samples - extent) + 0.5, n_samples


def span_s(burst: Burst, freq_mhz: np.ndarray) -> tuple[float, float]:
    """When the burst begins and ends, in the channels where it is bright."""
    spectrum = burst.spectra(freq_mhz).sum(axis=0)
    lit_mhz = freq_mhz[spectrum > 0.3 * spectrum.max()]
    delays = delay_s(burst.dm_error, lit_mhz[[0, -1]], burst.ref_freq_mhz)
    tail = burst.scattering_s * (lit_mhz[len(lit_mhz) // 3] / burst.ref_freq_mhz) ** burst.scattering_index
    smear = burst.smearing_s / 2 * (lit_mhz[len(lit_mhz) // 3] / burst.ref_freq_mhz) ** -3
    start = min(part.arrival_s - 2 * part.width_s for part in burst.components) + delays.min() - smear
    stop = max(part.arrival_s + 2 * part.width_s for part in burst.components) + delays.max() + 1.5 * tail + smear
    return start, stop


def place_in_window(
    rng: np.random.Generator, burst: Burst, freq_mhz: np.ndarray, dt_s: float, most: float = np.inf
) -> tuple[Burst, int]:
    """The burst moved to any place in a window of at `most` so many samples, and the window's length."""
    start, stop = span_s(burst, freq_mhz)
    lead, n_samples = draw_window(rng, (stop - start) / dt_s + 1, len(freq_mhz), most)
    return transformed(burst, delay_s=lead * dt_s - start), n_samples


def draw_survey(
    rng: np.random.Generator,
    type_name: str,
    telescope: Telescope | None = None,
    *,
    noise: np.ndarray | None = None,
    profiles: Sequence[Profile] = (),
) -> Simulation:
    """One waterfall of the given type, from `telescope` or from one drawn at random.

    Args:
        noise: That telescope's recorded noise, to use in place of simulated noise.
        profiles: Real pulse shapes, to use beside the simulated ones.
    """
    if telescope is None:
        telescope = draw_telescope(rng)
        while type_name == "VI" and (telescope.sidelobe_elements is None or telescope.channels < 64):
            telescope = draw_telescope(rng)
    freq_mhz = telescope.freq_mhz(min(telescope.channels, 256))
    if type_name == "none":
        return _no_burst(rng, telescope, freq_mhz, noise)

    most, reshaped = np.inf if noise is None else noise.shape[1], rng.random() < _RESHAPED_SHARE
    for _ in range(200):
        burst, snr = _burst_of_type(rng, type_name, telescope, len(freq_mhz))
        if rng.random() < 0.1:  # as a search's own test pulses are
            burst = replace(burst, scattering_s=0.0, smearing_s=0.0)
        if reshaped and len(burst.components) == 1 and rng.random() < 0.6:  # a shape needs some samples to show
            burst = replace(burst, components=(_widened(burst.components[0], log_uniform(rng, 1, 9) * telescope.dt_s),))
        if 1.6 * np.ptp(span_s(burst, freq_mhz)) / telescope.dt_s < most and not _hidden(burst, freq_mhz, noise):
            break
    burst, n_samples = place_in_window(rng, burst, freq_mhz, telescope.dt_s, most)
    return observe_burst(
        rng, burst, snr, telescope, freq_mhz, n_samples, noise=noise, profiles=profiles if reshaped else None
    )


def _widened(part: Component, width_s: float) -> Component:
    return replace(part, width_s=width_s, slope_s_per_mhz=part.slope_s_per_mhz * width_s / part.width_s)


def _hidden(burst: Burst, freq_mhz: np.ndarray, noise: np.ndarray | None) -> bool:
    if noise is None:
        return False
    spectra = burst.spectra(freq_mhz)
    return bool(np.any(spectra @ ~np.isnan(noise[:, 0]) < 0.3 * spectra.sum(axis=1)))


def _background(
    rng: np.random.Generator,
    telescope: Telescope,
    freq_mhz: np.ndarray,
    n_samples: int,
    noise: np.ndarray | None,
    rfi: float = 1,
) -> observe.Background:
    if noise is not None:
        return observe.recorded_background(rng, noise, n_samples)
    return observe.draw_background(rng, telescope, freq_mhz, n_samples, rfi=rfi)


def _no_burst(
    rng: np.random.Generator, telescope: Telescope, freq_mhz: np.ndarray, noise: np.ndarray | None
) -> Simulation:
    """Noise alone, noise with much leftover RFI, or one of the false alarms that a search reports."""
    chance = rng.random()
    heavy, alarm = chance < 0.12, chance > (0.45 if noise is None else 0.7)
    shortest, longest = (60, 500) if alarm else (12, 400)
    if heavy or noise is not None or rng.random() < 0.2:
        shortest, longest = 150, min(longest_window(len(freq_mhz)), 1200)
    n_samples = int(min(max(log_uniform(rng, shortest, longest), 19), np.inf if noise is None else noise.shape[1]))
    background = _background(rng, telescope, freq_mhz, n_samples, noise, rfi=4 if heavy else 1)
    data, effects, dm = background.noise, background.effects, _told(rng, sky.draw_dm(rng, 0))
    if heavy and noise is None and rng.random() < 0.3:
        interference.cut_short(rng, data, freq_mhz)
    if alarm:
        drawn = draw_false_alarm(rng, freq_mhz, telescope.dt_s, n_samples)
        snr = log_uniform(rng, 30, 5000) if drawn.kind == "storm" else log_uniform(rng, 9, pick(rng, (60, 1000)))
        if np.linalg.norm(drawn.image[~np.isnan(data[:, 0])]) > 0.05 * np.linalg.norm(drawn.image):
            data += drawn.image * background.gain_for(drawn.image, snr)
            effects, dm = (*effects, drawn.kind), drawn.dm if drawn.needs_dm else _told(rng, drawn.dm)
        if rng.random() < 0.15:
            observe.saturate(rng, data, background.sigma * 2)
    return Simulation(Waterfall(data, freq_mhz, telescope.dt_s, dm=dm), None, 0.0, certainly("none"), effects=effects)


def draw_subtle_chirp(rng: np.random.Generator) -> Simulation:
    """A chirp that passes for a burst at a glance, but is bright enough for its sweep to prove it RFI."""
    while True:
        telescope, n_samples, snr = draw_telescope(rng), int(log_uniform(rng, 150, 500)), log_uniform(rng, 15, 300)
        freq_mhz = telescope.freq_mhz(min(telescope.channels, 256))
        drawn, bow = draw_matched_chirp(rng, freq_mhz, telescope.dt_s, n_samples)
        if 10 < drawn.dm < 3000 and bow * snr > 20:
            break
    background = observe.draw_background(rng, telescope, freq_mhz, n_samples)
    data = background.noise + drawn.image * background.gain_for(drawn.image, snr)
    waterfall = Waterfall(data, freq_mhz, telescope.dt_s, dm=drawn.dm)
    return Simulation(waterfall, None, 0.0, certainly("none"), effects=(*background.effects, drawn.kind))


def _told(rng: np.random.Generator, dm: float) -> float | None:
    """Many dedispersed files do not give their DM."""
    return dm if rng.random() < 0.55 else None


def told_dm(rng: np.random.Generator, dm_error: float = 0.0) -> float | None:
    """The DM that a burst's file gives, if any."""
    return _told(rng, sky.draw_dm(rng, dm_error))


def observe_burst(
    rng: np.random.Generator,
    burst: Burst,
    snr: float,
    telescope: Telescope,
    freq_mhz: np.ndarray,
    n_samples: int,
    *,
    noise: np.ndarray | None = None,
    profiles: Sequence[Profile] | None = None,
) -> Simulation:
    """Record a burst at a matched-filter S/N, with everything that spoils real data.

    With `profiles`, even an empty list of them, its pulses are no Gaussians.
    """
    modulation, effects = observe.draw_modulation(rng, telescope, freq_mhz)
    if rng.random() < 0.15:
        modulation, effects = np.ones_like(modulation), ()
    spectra = burst.spectra(freq_mhz)
    if len(spectra) == 1 and burst.sidelobe is None and spectra.min() < 0.003 * spectra.max() and rng.random() < 0.1:
        modulation *= observe.squared_off(spectra[0])
        effects += ("sharp_edges",)
    spectra *= modulation
    rough, width = rng.random() < 0.25, burst.components[0].width_s / telescope.dt_s
    drawn, truth = sky.roughened(rng, burst) if rough and profiles is None else (burst, burst)
    if profiles is None:
        data = drawn.render(freq_mhz, telescope.dt_s, n_samples)
    else:
        data = render_reshaped(rng, drawn, freq_mhz, telescope.dt_s, n_samples, snr=snr, profiles=profiles)
        effects += ("reshaped",)
    data *= modulation[:, None]
    if rough:
        grain = max(width * rng.uniform(0.2, 1), 0.5)
        data *= (1 + rng.uniform(0, 0.12) * smooth_noise(rng, 1, n_samples, grain)).astype(np.float32)
    if rng.random() < 0.07:
        data = observe.undershoot(rng, data, np.ptp(span_s(burst, freq_mhz)) / telescope.dt_s / 4)
        effects += ("undershoot",)
    gain, spoilt = record(rng, data, spectra, burst, snr, telescope, freq_mhz, noise)

    boundaries = shipped_boundaries()
    return Simulation(
        Waterfall(data, freq_mhz, telescope.dt_s, dm=told_dm(rng, burst.dm_error)),
        transformed(truth, gain=gain),
        snr,
        boundaries.chances(burst, telescope.band_mhz),
        boundaries.narrow_chance(burst, telescope.band_mhz),
        effects + spoilt + ("rough_profile",) * rough,
    )


def record(
    rng: np.random.Generator,
    data: np.ndarray,
    spectra: np.ndarray,
    burst: Burst,
    snr: float,
    telescope: Telescope,
    freq_mhz: np.ndarray,
    noise: np.ndarray | None = None,
) -> tuple[float, tuple[str, ...]]:
    """Scale a noise-free image to `snr` and add the background, in place. Returns the factor and the effects.

    No simulated mask hides most of any of `spectra`. A ghost or a neighbour, if there is one, lies near `burst`.
    """
    n_samples = data.shape[1]
    for _ in range(8):  # a component that the mask hides would not have been catalogued
        background = _background(rng, telescope, freq_mhz, n_samples, noise)
        seen = spectra @ (~np.isnan(background.noise[:, 0]) / background.sigma)
        if noise is not None or np.all(seen > 0.3 * spectra.sum(axis=1)):
            break
    gain, effects = background.gain_for(data, snr), background.effects
    data *= gain
    for name, draw, chance, share in (
        ("ghost", sky.draw_ghost, 0.14, 0.33),
        ("neighbour", sky.draw_neighbours, 0.2, 1.0),
    ):
        if background.effects and snr > 15 and rng.random() < chance:
            other = draw(rng, burst, telescope)
            image = other.render(freq_mhz, telescope.dt_s, n_samples)
            if image.mean(axis=0).sum() > 0.3 * other.components[0].fluence:
                data += image * background.gain_for(image, rng.uniform(4, min(share * snr, 75 * share)))
                effects += (name,)
    data += background.noise
    if background.effects and rng.random() < 0.1:
        observe.saturate(rng, data, background.sigma)
        effects += ("saturation",)
    if background.effects and rng.random() < 0.04:  # as in published images
        data /= np.maximum(data.std(axis=1, keepdims=True), 1e-6)
        effects += ("standardised",)
    return gain, effects
