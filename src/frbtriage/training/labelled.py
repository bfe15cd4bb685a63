"""Training examples from bursts that someone has labelled."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.evaluation.cases import Case
from frbtriage.morphology.labels import UNTYPED
from frbtriage.morphology.types import MULTI_COMPONENT, TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare import prepare
from frbtriage.prepare.channels import bin_channels
from frbtriage.simulate.simulation import certainly
from frbtriage.training.examples import Example, Examples
from frbtriage.training.settings import Settings

_log = logging.getLogger(__name__)

# A few real bursts would be lost among the simulated ones, so each is shown in several variants.
_LABELLED_SHARE = 0.06
_MAX_VARIANTS = 48


@dataclass
class Tally:
    """What became of the labelled bursts. `skipped` have no label, or a type that is not being trained.

    `variants` has the number of examples from each burst that was used, and `marks` those bursts' marks.
    """

    variants: list[int] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    @property
    def used(self) -> int:
        return len(self.variants)


def _variant(rng: np.random.Generator, waterfall: Waterfall, *, rfi: bool) -> Waterfall:
    """The same event with more noise and more masks. RFI may also be far fainter, and lie elsewhere in the band."""
    channels = bin_channels(waterfall)
    sigma = np.median(np.abs(np.diff(channels.data, axis=1)), axis=1, keepdims=True)
    data = channels.data + rng.standard_normal(channels.data.shape, np.float32) * sigma * rng.uniform(0, 0.6 + 2 * rfi)
    data = np.where(channels.valid & (rng.random((len(data), 1)) > rng.uniform(0, 0.2)), data, np.nan)
    if rfi and rng.random() < 0.5:
        data = np.roll(data, round(rng.normal(0, 0.08) * len(data)), axis=0)
    return replace(waterfall, data=data, freq_mhz=channels.freq_mhz, stokes=None)


def _examples(
    settings: Settings, n_variants: int, numbered: tuple[int, Case]
) -> tuple[list[Example], tuple[str, ...]] | InputError | None:
    number, case = numbered
    try:
        burst = case.load()
    except InputError as error:
        return error
    if (label := burst.label) is None or label not in (*settings.recipe.classes, UNTYPED):
        return None
    chances = np.zeros(len(TYPES)) if label == UNTYPED else certainly(label)
    narrow = np.nan if label in MULTI_COMPONENT else float(label == "III")
    rng, examples = np.random.default_rng([settings.seed, number]), []
    for variant in range(n_variants):
        try:
            waterfall = _variant(rng, burst.waterfall, rfi=label == "none") if variant else burst.waterfall
            inputs = settings.design.encode(waterfall, prepare(waterfall), settings.input_shape)
        except InputError as error:
            if not variant:
                return InputError(f"{case.name}: {error}")
            continue
        examples.append(Example(inputs, chances, narrow, np.nan))  # a label does not say whether a burst is odd
    return examples, burst.marks


def write_labelled(settings: Settings, cases: Sequence[Case], examples: Examples, *, jobs: int | None) -> Tally:
    """Replace the content of `examples` with the bursts among `cases` that can be used."""
    tally = Tally()
    n_variants = int(np.clip(_LABELLED_SHARE * settings.count / max(len(cases), 1), 1, _MAX_VARIANTS))
    made = ordered_map(partial(_examples, settings, n_variants), list(enumerate(cases)), jobs=jobs)
    with examples.path.open("wb") as file:
        for found in track(made, "Reading labelled bursts", len(cases)):
            if isinstance(found, InputError):
                _log.warning(f"Not used: {found}")
                tally.failures.append(str(found))
            elif found is None:
                tally.skipped += 1
            else:
                file.write(np.array(found[0], examples.record).tobytes())
                tally.variants.append(len(found[0]))
                tally.marks += found[1]
    if cases:
        skipped = f"{tally.skipped} have no label among {', '.join(settings.recipe.classes)}"
        if not tally.used:
            raise InputError(f"none of the {len(cases)} bursts can be used: {skipped}")
        _log.info(f"Using {tally.used} labelled bursts" + f"; {skipped}" * (tally.skipped > 0))
    return tally
