"""Pulses that are stretched the wrong way. Propagation only ever lengthens a pulse's end, and most at low frequencies.

Each sign is the share of the burst's power that a forbidden shape explains beyond both the allowed shapes and the fit.
"""

from functools import cache

import numpy as np

from frbtriage.prepare import Prepared
from frbtriage.prepare.resample import cut_window

_N_PARTS = 4  # of the band
_N_PIXELS = 80
_BOX_PIXELS = 6  # about how many the burst's brightest box fills
_REACH = 8  # pixels by which a template may lie off the box's middle
_SIGMAS = np.array([0.35, 0.7, 1.2, 2, 3.2])
_TAILS = np.array([0, *np.geomspace(0.6, 30, 10)])
_CHANCE_CHI2 = 5.0
_FIT_TRUSTED = 0.97  # the fit has more freedom than a template, so it does a little better even on the template's shape


@cache
def _templates() -> np.ndarray:
    """Scattered Gaussians of unit power, shaped (pixel, sigma * tail * arrival)."""
    angle = 2 * np.pi * np.fft.rfftfreq(4 * _N_PIXELS)
    pulses = np.fft.irfft(np.exp(-0.5 * (angle * _SIGMAS[:, None, None]) ** 2) / (1 + 1j * angle * _TAILS[:, None]))
    lags = np.arange(_N_PIXELS) - _N_PIXELS // 2 - np.arange(-_REACH, _REACH + 1)[:, None]
    moved = pulses[..., lags].reshape(-1, _N_PIXELS)
    return np.ascontiguousarray((moved / np.linalg.norm(moved, axis=1, keepdims=True)).T, np.float32)


def _lengthening(explained: np.ndarray) -> float:
    """The most that one sigma explains with tails that never shorten along the first axis of (part, sigma, tail)."""
    best = explained[0]
    for part in explained[1:]:
        best = np.maximum.accumulate(best, axis=1) + part
    return float(best.max())


def _share(forbidden: float, allowed: float, fitted: float) -> float:
    return max(forbidden - max(allowed, _FIT_TRUSTED * fitted) - _CHANCE_CHI2, 0) / (forbidden + 200)


def asymmetry_signs(prepared: Prepared, model: np.ndarray, amplitude: np.ndarray) -> dict[str, float]:
    """`model` is the fit's image, and `amplitude` its S/N in each channel."""
    place = (np.cumsum(amplitude) - amplitude / 2) / amplitude.sum()
    parts = ((place * _N_PARTS).astype(int) == np.arange(_N_PARTS)[:, None]) * np.sqrt(amplitude * prepared.weight)
    spectra = np.vstack([parts, amplitude]).astype(np.float32)
    spectra /= np.sqrt(np.vecdot(spectra, spectra))[:, None] + 1e-12

    box = prepared.box
    scale = max(round(box.width / _BOX_PIXELS), 1)
    start = box.start + box.width // 2 - scale * (_N_PIXELS // 2)
    window = cut_window(np.vstack([spectra @ prepared.data, spectra @ model]), start, _N_PIXELS, scale)
    seen, modelled = window[: len(spectra)], window[len(spectra) :]
    fitted = np.vecdot(seen, modelled) ** 2 / (np.vecdot(modelled, modelled) + 1e-12)

    # Each part of the band has its own arrival, so an error in the DM changes nothing.
    matches = (np.vstack([seen, seen[-1, ::-1]]) @ _templates()).reshape(len(seen) + 1, len(_SIGMAS), len(_TAILS), -1)
    explained = np.maximum(matches.max(axis=-1), 0) ** 2
    by_part, (forward, backward) = explained[:_N_PARTS], explained[_N_PARTS:].max(axis=(1, 2))
    return {
        "widening_upward": _share(_lengthening(by_part), _lengthening(by_part[::-1]), fitted[:_N_PARTS].sum()),
        "slow_rise": _share(backward, forward, fitted[-1]),
    }
