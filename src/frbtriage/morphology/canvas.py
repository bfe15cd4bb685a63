"""The picture behind a network's input, of which an explanation hides and restores parts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.inputs import N_PIXELS
from frbtriage.morphology.paper_input import paper_image, scaled
from frbtriage.prepare import Prepared

_NOISE_SNR = 3.5  # about what the search finds in pure noise


@dataclass(frozen=True, eq=False)
class Canvas:
    """The `data` that `encode` turns into a network's input, which sees only the `shown` samples.

    `cost` is the work of one run of one network, in pixels through the paper's.
    """

    data: np.ndarray
    sigma: np.ndarray
    encode: Callable[[np.ndarray], np.ndarray]
    shown: slice
    on: slice
    start_s: float
    dt_s: float
    cost: int = 1


def prepared_canvas(prepared: Prepared, encode: Callable[[Prepared], np.ndarray]) -> Canvas:
    box, start = prepared.box, prepared.window_start(N_PIXELS)

    def flux(data: np.ndarray) -> float:
        return float(prepared.weight[box.channels] @ data[box.channels, box.start : box.start + box.width].sum(axis=1))

    whole = flux(prepared.data) or 1.0

    def encode_part(data: np.ndarray) -> np.ndarray:
        """The network is told the S/N too, and that must fade with the burst."""
        share = flux(data) / whole
        snr, box_snr = (max(value * share, min(value, _NOISE_SNR)) for value in (prepared.snr, box.snr))
        return encode(replace(prepared, data=data, snr=snr, box=replace(box, snr=box_snr)))

    shown = slice(max(start, 0), min(start + N_PIXELS * prepared.scale, prepared.data.shape[1]))
    sigma = prepared.valid.astype(np.float32)
    return Canvas(prepared.data, sigma, encode_part, shown, prepared.on, prepared.start_s, prepared.dt_s)


def paper_canvas(waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> Canvas:
    image = paper_image(waterfall, prepared, shape)
    sigma = np.full(shape, image.sigma, np.float32)
    return Canvas(image.data, sigma, scaled, slice(0, shape[1]), image.on, image.start_s, image.dt_s, sigma.size)
