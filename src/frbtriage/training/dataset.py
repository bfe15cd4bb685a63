"""A run's examples, simulated and labelled, and their split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from frbtriage.evaluation.cases import Case
from frbtriage.inputs.noise import cut_stretches
from frbtriage.morphology.types import TYPES
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection
from frbtriage.training.examples import Example, Examples
from frbtriage.training.labelled import Tally, write_labelled
from frbtriage.training.settings import Settings
from frbtriage.training.simulated import simulated_example

# A few real bursts would be lost among the simulated ones, so they are repeated, but not so often as to be memorised.
_LABELLED_SHARE = 0.03
_MAX_REPEATS = 8


@dataclass(frozen=True, eq=False)
class Dataset:
    """`training` and `validation` are numbers in `examples`, and `types` each example's place in TYPES."""

    examples: Examples
    training: np.ndarray
    validation: np.ndarray
    types: np.ndarray
    labelled: Tally

    def of_types(self, names: Sequence[str]) -> "Dataset":
        kept = np.isin(self.types, [TYPES.index(name) for name in names])
        return replace(
            self, training=self.training[kept[self.training]], validation=self.validation[kept[self.validation]]
        )


def build_dataset(
    settings: Settings,
    work: Path,
    cases: Sequence[Case] = (),
    *,
    jobs: int | None = None,
    make: Callable[[int], Example] | None = None,
) -> Dataset:
    """Write the examples into `work`, keeping those that are there. `make` takes the place of the simulator."""
    examples, labelled = (Examples(work / name, settings.input_shape) for name in ("examples.bin", "labelled.bin"))
    tally = write_labelled(settings, cases, labelled, jobs=jobs)
    source: Recipe | Injection = settings.recipe
    if settings.noise and len(examples) < settings.count:
        stretches = cut_stretches(settings.noise, work, seed=settings.seed, jobs=jobs)
        source = Injection(settings.recipe, stretches, settings.noise_share)
    examples.fill(make or partial(simulated_example, settings, source), settings.count, jobs=jobs)
    examples.put_after(settings.count, labelled)

    least = max(min(settings.count // 5, 500), len(settings.recipe.types))
    n_validation = max(int(settings.count * settings.validation_share), least)
    validation, training = np.split(np.arange(settings.count), [n_validation])
    real = settings.count + np.random.default_rng(settings.seed).permutation(tally.used)
    real_validation, real_training = np.split(real, [tally.used // 5])
    repeats = int(np.clip(_LABELLED_SHARE * len(training) / max(len(real_training), 1), 1, _MAX_REPEATS))
    training = np.append(training, np.repeat(real_training, repeats))
    return Dataset(examples, training, np.append(validation, real_validation), examples.types(), tally)
