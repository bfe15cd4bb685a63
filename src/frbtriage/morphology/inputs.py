"""What the default network sees of a prepared burst: one flat vector, made of the parts in `LAYOUT`."""

import numpy as np

from frbtriage.morphology.sweep import Sweep, measure_sweep
from frbtriage.prepare import Prepared
from frbtriage.prepare.resample import regroup_channels

N_BANDS = 32
N_PIXELS = 96
N_FINE = 256
_N_LATER = 9 + len(Sweep._fields)  # the context that models of version 1 do not take

LAYOUT = {
    "image": N_BANDS * N_PIXELS,  # (band, pixel), in units of the noise
    "band_weight": N_BANDS,  # 0 where masked: masked channels are not filled in
    "recorded": N_PIXELS,  # 0 where the window reaches past the data
    "on_pulse": N_PIXELS,
    "spectrum": N_FINE,  # fine enough for a sidelobe's fringes
    "fine_weight": N_FINE,
    "context": 11 + _N_LATER,
}
INPUT_SIZE = sum(LAYOUT.values())
FIRST_INPUT_SIZE = INPUT_SIZE - _N_LATER
_LIMIT = 3e4  # training examples are stored in half precision


def _restlessness(prepared: Prepared) -> tuple[float, float]:
    """How far the data around the burst stray from white noise, and how deep they dip, in its own band and width.

    Interference that looks like a burst seldom has quiet surroundings, which may lie outside the network's window.
    """
    box, on = prepared.box, prepared.on
    weight = prepared.weight[box.channels]
    total = np.cumsum(weight @ prepared.data[box.channels]) / max(float(weight @ weight) * box.width, 1e-6) ** 0.5
    sums = total[box.width :] - total[: -box.width]
    around = np.concatenate([sums[: max(on.start - box.width, 0)], sums[on.stop :], np.ones(1, np.float32)])
    return float(np.log(around @ around / len(around))), float(np.arcsinh(sums.min(initial=0) / 2)) + 1


def _surroundings(prepared: Prepared, image: np.ndarray, lit: np.ndarray) -> tuple[float, ...]:
    """What preparation had to remove, and how the noise behaves in the window: `image`, in which `lit` is the burst."""
    removed = np.zeros((len(prepared.data), 1)) if prepared.baseline is None else prepared.baseline
    power, own = np.vecdot(removed, removed) / removed.shape[1], prepared.box.channels
    around = image[:, ~lit]
    total = float(np.vdot(around, around)) + 10
    return (
        np.log(prepared.noise_factor),
        np.log1p(30 * power.mean()) / 2,
        np.log1p(power[own].sum() * prepared.box.width) / 3,
        bool(prepared.other_pulses) / 2,  # not their number: a pulsar has as many as a radar
        prepared.clipped is not None,
        np.log(total / (np.count_nonzero(around) + 10)),
        2 * float(np.vdot(around[:, 1:], around[:, :-1])) / total,
        2 * float(np.vdot(around[1:], around[:-1])) / total,
    )


def _lit_channels(spectrum: np.ndarray) -> float:
    """The log of how many channels share the burst's power. RFI fills few, however many the band has."""
    power = np.maximum(spectrum * np.abs(spectrum) - 4, 0).astype(float) + 1e-3
    return float(np.log(power.sum() ** 2 / (power @ power)) / 2 - 1)


def encode(prepared: Prepared, dm: float | None = None) -> np.ndarray:
    """The network's input. It holds no absolute frequency or time, so one network serves every telescope.

    `dm` is the waterfall's `telling_dm`.
    """
    window, weight = prepared.window(N_PIXELS), prepared.weight
    image, band_weight = regroup_channels(window, weight, N_BANDS)

    on_pulse, recorded = np.zeros((2, N_PIXELS), np.float32)
    on_pulse[prepared.pixels(prepared.on, N_PIXELS)] = 1
    present = np.flatnonzero(prepared.present)
    if present.size:
        recorded[prepared.pixels(slice(present[0], present[-1] + 1), N_PIXELS)] = 1

    lit = np.maximum(np.convolve(image @ on_pulse, np.array([1, 2, 3, 2, 1], np.float32), "same"), 0)
    profile = np.maximum(lit @ image, 0) * on_pulse
    profile /= max(float(np.linalg.norm(profile)), 1e-6)
    matched = window @ profile
    spectrum, fine_weight = regroup_channels(matched[:, None], weight, N_FINE)

    freq_mhz, box = prepared.freq_mhz, prepared.box
    context = (
        np.log(max(prepared.snr, 2) / 20),
        np.log(max(box.snr, 2) / 15),
        np.log(box.width / prepared.scale) - 1,
        np.log(prepared.scale),
        np.log(np.clip(np.log(freq_mhz[-1] / freq_mhz[0]), 0.05, 1.8) / 0.5),
        np.log(max(len(freq_mhz), 16) / 128),
        np.arcsinh((prepared.shifts[0] - prepared.shifts[-1]) / (4 * prepared.scale)),
        np.log((prepared.on.stop - prepared.on.start) / max(len(present), 1)) + 2,
        np.log(np.count_nonzero(prepared.valid[:, box.start + box.width // 2]) / len(weight) + 0.05),
        *_restlessness(prepared),
        *_surroundings(prepared, image, on_pulse > 0),
        _lit_channels(matched),
        *measure_sweep(prepared, dm),
    )
    parts = (image.ravel(), band_weight, recorded, on_pulse, spectrum[:, 0], fine_weight, context)
    return np.clip(np.concatenate(parts, dtype=np.float32), -_LIMIT, _LIMIT)
