"""Training examples from bursts that someone has labelled."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from frbtriage.evaluation.cases import Case
from frbtriage.morphology.encoding import encode_for
from frbtriage.morphology.types import MULTI_COMPONENT
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare import prepare
from frbtriage.simulate.simulation import certainly
from frbtriage.training.examples import Example, Examples
from frbtriage.training.settings import Settings

_log = logging.getLogger(__name__)


@dataclass
class Tally:
    """What became of the labelled bursts. `skipped` have no label, or a type that is not being trained."""

    used: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)


def _example(settings: Settings, case: Case) -> Example | InputError | None:
    try:
        burst = case.load()
    except InputError as error:
        return error
    if burst.label is None or burst.label not in settings.recipe.classes:
        return None
    try:
        inputs = encode_for(settings.architecture, settings.input_shape, burst.waterfall, prepare(burst.waterfall))
    except InputError as error:
        return InputError(f"{case.name}: {error}")
    return inputs, certainly(burst.label), np.nan if burst.label in MULTI_COMPONENT else float(burst.label == "III")


def write_labelled(settings: Settings, cases: Sequence[Case], examples: Examples, *, jobs: int | None) -> Tally:
    """Replace the content of `examples` with the bursts among `cases` that can be used."""
    tally = Tally()
    made = ordered_map(partial(_example, settings), cases, jobs=jobs)
    with examples.path.open("wb") as file:
        for example in track(made, "Reading labelled bursts", len(cases)):
            if isinstance(example, InputError):
                _log.info(f"Not used: {example}")
                tally.failures.append(str(example))
            elif example is None:
                tally.skipped += 1
            else:
                file.write(np.array([example], examples.record).tobytes())
                tally.used += 1
    if cases:
        skipped = f"{tally.skipped} have no label among {', '.join(settings.recipe.classes)}"
        if not tally.used:
            raise InputError(f"none of the {len(cases)} bursts can be used: {skipped}")
        _log.info(f"Using {tally.used} labelled bursts" + f"; {skipped}" * (tally.skipped > 0))
    return tally
