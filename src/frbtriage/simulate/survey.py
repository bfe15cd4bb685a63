"""The `survey` recipe: the sky's bursts, as real telescopes record them."""

from dataclasses import replace

import numpy as np

from frbtriage.core.burst import Burst
from frbtriage.core.dispersion import delay_s
from frbtriage.core.telescope import Telescope, chime
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.boundaries import shipped_boundaries
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES
from frbtriage.simulate import interference, observe, sky
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise
from frbtriage.simulate.simulation import Simulation, certainly, transformed

_MAX_SAMPLES = 900


def draw_telescope(rng: np.random.Generator) -> Telescope:
    """CHIME, or any receiver from 100 MHz to 8 GHz with 16 channels or more and 1 us to 10 ms sampling."""
    if rng.random() < 0.6:
        return replace(chime(), channels=pick(rng, (32, 64, 64, 128, 128, 200, 256, 256, 256, 256)))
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
        if np.count_nonzero(spectrum > 0.1 * spectrum.max()) < max(3, n_channels / 40):
            continue  # nothing could tell so narrow a burst from interference
        if type_name != "VI":
            return burst, snr
        burst = replace(burst, sidelobe=sky.draw_sidelobe(rng, telescope, n_channels))
        spectrum = burst.spectra(telescope.freq_mhz(n_channels)).sum(axis=0)
        tall = spectrum > 0.2 * spectrum.max()
        if np.count_nonzero(np.diff(tall, prepend=False, append=False)) >= 2 * 3:  # fewer spikes make no pattern
            return burst, max(snr, 15)


def draw_window(rng: np.random.Generator, extent: float) -> tuple[float, int]:
    """How many samples precede a burst of `extent` samples, and how many its window holds: often hardly more."""
    if rng.random() < 0.35:
        n_samples, place = max(pick(rng, (19, 19, 38)), extent * rng.uniform(1.6, 4)), rng.normal(0.33, 0.1)
    else:
        n_samples, place = max(log_uniform(rng, 40, 300), extent * rng.uniform(2, 5)), rng.uniform(0, 1)
    n_samples = int(min(n_samples, max(_MAX_SAMPLES, 1.5 * extent)))
    return float(np.clip(place, 0.01, 0.99)) * (n_samples - extent) + 0.5, n_samples


def place_in_window(rng: np.random.Generator, burst: Burst, freq_mhz: np.ndarray, dt_s: float) -> tuple[Burst, int]:
    """The burst moved to any place in a window, and the window's length."""
    spectrum = burst.spectra(freq_mhz).sum(axis=0)
    lit_mhz = freq_mhz[spectrum > 0.3 * spectrum.max()]
    delays = delay_s(burst.dm_error, lit_mhz[[0, -1]], burst.ref_freq_mhz)
    tail = burst.scattering_s * (lit_mhz[len(lit_mhz) // 3] / burst.ref_freq_mhz) ** burst.scattering_index
    smear = burst.smearing_s / 2 * (lit_mhz[len(lit_mhz) // 3] / burst.ref_freq_mhz) ** -3
    start = min(part.arrival_s - 2 * part.width_s for part in burst.components) + delays.min() - smear
    stop = max(part.arrival_s + 2 * part.width_s for part in burst.components) + delays.max() + 1.5 * tail + smear
    lead, n_samples = draw_window(rng, (stop - start) / dt_s + 1)
    return transformed(burst, delay_s=lead * dt_s - start), n_samples


def draw_survey(rng: np.random.Generator, type_name: str, telescope: Telescope | None = None) -> Simulation:
    """One waterfall of the given type, from `telescope` or from one drawn at random."""
    if telescope is None:
        telescope = draw_telescope(rng)
        while type_name == "VI" and (telescope.sidelobe_elements is None or telescope.channels < 64):
            telescope = draw_telescope(rng)
    freq_mhz = telescope.freq_mhz(min(telescope.channels, 256))
    if type_name == "none":
        return _no_burst(rng, telescope, freq_mhz)

    burst, snr = _burst_of_type(rng, type_name, telescope, len(freq_mhz))
    burst, n_samples = place_in_window(rng, burst, freq_mhz, telescope.dt_s)
    return observe_burst(rng, burst, snr, telescope, freq_mhz, n_samples)


def _no_burst(rng: np.random.Generator, telescope: Telescope, freq_mhz: np.ndarray) -> Simulation:
    """Noise alone or, as often, the heavy interference that makes a search pipeline raise a false alarm."""
    heavy = rng.random() < 0.5
    n_samples = int(log_uniform(rng, 100, 1.5 * _MAX_SAMPLES) if heavy else max(log_uniform(rng, 12, 400), 19))
    background = observe.draw_background(rng, telescope, freq_mhz, n_samples, rfi=4 if heavy else 1)
    if heavy and rng.random() < 0.3:
        interference.cut_short(rng, background.noise, freq_mhz)
    waterfall = Waterfall(background.noise, freq_mhz, telescope.dt_s)
    return Simulation(waterfall, None, 0.0, certainly("none"), effects=background.effects)


def observe_burst(
    rng: np.random.Generator, burst: Burst, snr: float, telescope: Telescope, freq_mhz: np.ndarray, n_samples: int
) -> Simulation:
    """Record a burst at a matched-filter S/N, with everything that spoils real data."""
    modulation, effects = observe.draw_modulation(rng, telescope, freq_mhz)
    spectra = burst.spectra(freq_mhz)
    if len(spectra) == 1 and burst.sidelobe is None and spectra.min() < 0.003 * spectra.max() and rng.random() < 0.1:
        modulation *= observe.squared_off(spectra[0])
        effects += ("sharp_edges",)
    spectra *= modulation
    rough = rng.random() < 0.25
    drawn, truth = sky.roughened(rng, burst) if rough else (burst, burst)
    data = drawn.render(freq_mhz, telescope.dt_s, n_samples)
    data *= modulation[:, None]
    if rough:
        grain = max(burst.components[0].width_s / telescope.dt_s * rng.uniform(0.2, 1), 0.5)
        data *= (1 + rng.uniform(0, 0.12) * smooth_noise(rng, 1, n_samples, grain)).astype(np.float32)
    gain, spoilt = record(rng, data, spectra, burst, snr, telescope, freq_mhz)

    boundaries = shipped_boundaries()
    return Simulation(
        Waterfall(data, freq_mhz, telescope.dt_s),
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
) -> tuple[float, tuple[str, ...]]:
    """Scale a noise-free image to `snr` and add the background, in place. Returns the factor and the effects.

    No mask hides most of any of `spectra`. A ghost, if there is one, lies near `burst`.
    """
    n_samples = data.shape[1]
    for _ in range(8):  # a component that the mask hides would not have been catalogued
        background = observe.draw_background(rng, telescope, freq_mhz, n_samples)
        if np.all(spectra @ (~np.isnan(background.noise[:, 0]) / background.sigma) > 0.3 * spectra.sum(axis=1)):
            break
    gain, effects = background.gain_for(data, snr), background.effects
    data *= gain
    if background.effects and snr > 15 and rng.random() < 0.16:
        ghost = sky.draw_ghost(rng, burst, telescope).render(freq_mhz, telescope.dt_s, n_samples)
        if ghost.mean(axis=0).sum() > 0.3:
            data += ghost * background.gain_for(ghost, rng.uniform(4, min(snr / 3, 25)))
            effects += ("ghost",)
    data += background.noise
    if background.effects and rng.random() < 0.1:
        observe.saturate(rng, data, background.sigma)
        effects += ("saturation",)
    return gain, effects
