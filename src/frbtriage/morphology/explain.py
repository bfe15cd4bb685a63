"""Shapley values of the patches of a waterfall, for any model (Frabjous, appendix B).

Patches are put back one by one, in random orders, into an image of pure noise, and each is credited with the change
that it makes to the probabilities. Every order's changes add up to the whole, so the values do too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.classifier import Classifier
from frbtriage.morphology.prediction import Prediction
from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.progress import track
from frbtriage.prepare import Prepared

_N_BANDS = 8
_BURST_COLUMNS = 6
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
    canvas = card.design.canvas(waterfall, prepared, card.input_shape)
    usual = min(_EVALUATIONS, int(_PIXEL_BUDGET / canvas.cost / len(card.design.networks(card.classes))))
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
