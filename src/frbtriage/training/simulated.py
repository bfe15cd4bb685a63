"""Training examples from the simulator. Workers run this, so it imports no torch."""

import numpy as np

from frbtriage.core.burst import Burst
from frbtriage.core.dispersion import delay_s
from frbtriage.core.thresholds import BURST_SNR
from frbtriage.morphology.inputs import N_PIXELS
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import Prepared, prepare
from frbtriage.simulate import Recipe, Simulation
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.random_shapes import draw_random_shape
from frbtriage.simulate.simulation import transformed
from frbtriage.simulate.sky import draw_snr
from frbtriage.training.examples import Example
from frbtriage.training.settings import Settings

TRAINING_STREAMS = range(1, 20)  # test sets have stream 0


def _random_shape(rng: np.random.Generator, source: Recipe | Injection) -> Simulation:
    """Emission that is surely there, but of no type."""
    recipe = source.recipe if isinstance(source, Injection) else source
    telescope, noise, snr = recipe.telescope, None, draw_snr(rng, multi=True)
    if isinstance(source, Injection) and (stretch := source.stretch(rng)):
        telescope, noise = stretch.telescope, stretch.varied(rng)
    return Simulation(draw_random_shape(rng, snr, telescope, noise), None, snr, np.zeros(len(TYPES)))


def _located(drawn: Simulation, prepared: Prepared) -> bool:
    """Whether preparation settled on what was put in. If it took noise or RFI instead, the label would be wrong."""
    if (burst := drawn.burst) is None:
        return bool(drawn.chances.any()) or prepared.snr > 0.3 * drawn.snr
    box, dt_s = prepared.box, prepared.dt_s
    if box.snr < BURST_SNR - 1 or not _fills_the_window(drawn, burst, prepared):
        return False
    freq_mhz = prepared.freq_mhz[box.channels]
    ratio = float(freq_mhz.mean() / burst.ref_freq_mhz)
    delays_s = delay_s(burst.dm_error, freq_mhz, burst.ref_freq_mhz) - prepared.shifts[box.channels] * dt_s
    start_s = prepared.start_s + box.start * dt_s
    blur_s, tail_s = burst.smearing_s / ratio**3 + dt_s, burst.scattering_s * ratio**burst.scattering_index
    return any(
        part.arrival_s + delays_s.min() - 3 * part.width_s - blur_s < start_s + box.width * dt_s
        and start_s < part.arrival_s + delays_s.max() + 3 * part.width_s + blur_s + 2 * tail_s
        for part in burst.components
    )


def _fills_the_window(drawn: Simulation, burst: Burst, prepared: Prepared) -> bool:
    """False where recorded RFI outshines the burst, or preparation has left all but one of its components out."""
    if "recorded_noise" in drawn.effects and prepared.snr > 1.5 * drawn.snr:
        model = prepared.as_recorded(transformed(burst, delay_s=-prepared.start_s))[:, prepared.on]
        data = prepared.data[:, prepared.on]
        if np.vdot(model, data) ** 2 < 0.5 * np.vdot(model, model) * (np.vdot(data, data) - data.size):
            return False
    channels, first = prepared.box.channels, prepared.window_start(N_PIXELS)
    moved_s = delay_s(burst.dm_error, prepared.freq_mhz[channels], burst.ref_freq_mhz).mean() - prepared.start_s
    samples = [
        round((part.arrival_s + moved_s) / prepared.dt_s - prepared.shifts[channels].mean())
        for part in burst.components
    ]
    shown = range(max(first, 0), min(first + N_PIXELS * prepared.scale, prepared.valid.shape[1]))
    return len(samples) == 1 or len([at for at in samples if at in shown and prepared.valid[:, at].any()]) > 1


def prepared_draw(
    settings: Settings, source: Recipe | Injection, number: int, streams: range = TRAINING_STREAMS
) -> tuple[Simulation, Prepared]:
    """Example `number`, drawn from each of `streams` in turn until one can be used."""
    rng = np.random.default_rng([streams[0], settings.seed, number, 2])
    odd, failure = rng.random() < settings.odd_share, "the burst is not found"
    for stream in streams:
        drawn = _random_shape(rng, source) if odd else source.draw(settings.seed, number, stream=stream)
        try:
            prepared = prepare(drawn.waterfall)
        except InputError as error:  # recorded noise has dead stretches
            failure = str(error)
            continue
        if _located(drawn, prepared):
            return drawn, prepared
    raise InputError(f"the simulated bursts cannot be prepared: {failure}")


def simulated_example(settings: Settings, source: Recipe | Injection, number: int) -> Example:
    drawn, prepared = prepared_draw(settings, source, number)
    odd = 1.0 if not drawn.chances.any() else np.nan if drawn.type == "none" else 0.0
    inputs = settings.design.encode(drawn.waterfall, prepared, settings.input_shape)
    return Example(inputs, drawn.chances, drawn.narrow_chance, odd)
