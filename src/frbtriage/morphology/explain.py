"""Shapley values of the patches of a waterfall, for any model (Frabjous, appendix B).

Patches are put back one by one, in random orders, into an image of pure noise, and each is credited with the change
that it makes to the probabilities. Every order's changes add up to the whole, so the values do too.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.classifier import Classifier
from frbtriage.morphology.inputs import N_PIXELS, encode
from frbtriage.morphology.paper_input import paper_image, scaled
from frbtriage.morphology.prediction import Prediction
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.progress import track
from frbtriage.prepare import Prepared

_N_BANDS = 8
_BURST_COLUMNS = 6
_NOISE_SNR = 3.5  # about what the search finds in pure noise
_EVALUATIONS = 3000
_PIXEL_BUDGET = 6e7  # through the paper's networks, which keeps those to a few seconds as well


@dataclass(frozen=True, eq=False)
class Explanation:
    """What each patch adds to each class's probability.

    Attributes:
        image: The burst as prepared for this model, shaped (frequency, time), with NaN where masked.
        freq_edges_mhz, time_edges_s: The edges of the patches, and so of `image`. Time counts from the file's start.
        values: Shaped (class, band, column). A class's values and its `base` add up to its probability.
        base: Each class's probability when every patch is noise.
    """

    prediction: Prediction
    classes: tuple[str, ...]
    image: np.ndarray
    freq_edges_mhz: np.ndarray
    time_edges_s: np.ndarray
    values: np.ndarray
    base: np.ndarray


@dataclass(frozen=True, eq=False)
class _Canvas:
    """The `data` that `encode` turns into a network's input, which sees only the `shown` samples."""

    data: np.ndarray
    sigma: np.ndarray
    encode: Callable[[np.ndarray], np.ndarray]
    shown: slice
    on: slice
    start_s: float
    dt_s: float


def _default_canvas(prepared: Prepared) -> _Canvas:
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
    return _Canvas(prepared.data, sigma, encode_part, shown, prepared.on, prepared.start_s, prepared.dt_s)


def _paper_canvas(waterfall: Waterfall, prepared: Prepared, shape: tuple[int, ...]) -> _Canvas:
    image = paper_image(waterfall, prepared, shape)
    sigma = np.full(shape, image.sigma, np.float32)
    return _Canvas(image.data, sigma, scaled, slice(0, shape[1]), image.on, image.start_s, image.dt_s)


def _column_edges(shown: slice, on: slice) -> np.ndarray:
    """Narrow columns across the burst, then one as wide as the burst and one for the rest on either side."""
    width = max(on.stop - on.start, 4)
    inner = np.linspace(on.start, on.stop, _BURST_COLUMNS + 1).round().astype(int)
    edges = [shown.start, on.start - width, *inner, on.stop + width, shown.stop]
    return np.unique(np.clip(edges, shown.start, shown.stop))


def explain(
    classifier: Classifier,
    waterfall: Waterfall,
    prepared: Prepared,
    *,
    types: Iterable[str] = (),
    evaluations: int | None = None,
    seed: int = 0,
) -> Explanation:
    """Estimate the Shapley values from about so many `evaluations` of the model. Scatter falls as their root."""
    card, classes = classifier.card, classifier.among(types)
    if card.architecture == "default":
        canvas, usual = _default_canvas(prepared), _EVALUATIONS
    else:
        canvas = _paper_canvas(waterfall, prepared, card.input_shape)
        usual = min(_EVALUATIONS, int(_PIXEL_BUDGET / canvas.data.size / max(len(card.thresholds), 1)))
    rows = np.unique(np.arange(_N_BANDS + 1) * len(canvas.data) // _N_BANDS)
    columns = _column_edges(canvas.shown, canvas.on)
    patches = [(slice(*band), slice(*span)) for band, span in product(pairwise(rows), pairwise(columns))]

    rng, places = np.random.default_rng(seed), [TYPES.index(name) for name in classes]
    run = partial(classifier.run, types=classes, snr=prepared.snr)
    n_pairs = max((evaluations or usual) // (2 * len(patches)), 1)
    values, base = np.zeros((len(patches), len(classes))), np.zeros(len(classes))
    for _ in track(range(n_pairs), "Explaining"):
        noise = rng.standard_normal(canvas.data.shape, np.float32) * canvas.sigma
        forward = rng.permutation(len(patches))
        for order in (forward, forward[::-1]):  # an order's error largely cancels its reverse's
            data = canvas.data.copy()
            data[:, canvas.shown] = noise[:, canvas.shown]
            inputs = [canvas.encode(data)]
            for number in order:
                data[patches[number]] = canvas.data[patches[number]]
                inputs.append(canvas.encode(data))
            batches = np.array_split(np.array(inputs), -(-len(inputs) * inputs[0].size // 2**16))
            answers = [one for batch in batches if len(batch) for one in run(batch)]
            path = np.array([one.probabilities[places] for one in answers])
            values[order] += np.diff(path, axis=0) / (2 * n_pairs)
            base += path[0] / (2 * n_pairs)

    return Explanation(
        prediction=classifier.predict(waterfall, prepared, types=classes),
        classes=classes,
        image=np.where(canvas.sigma > 0, canvas.data, np.nan)[:, canvas.shown],
        freq_edges_mhz=np.interp(rows, rows[[0, -1]], prepared.band_mhz),
        time_edges_s=canvas.start_s + columns * canvas.dt_s,
        values=values.T.reshape(len(classes), len(rows) - 1, len(columns) - 1),
        base=base,
    )
