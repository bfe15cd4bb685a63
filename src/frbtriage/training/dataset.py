"""A run's examples, simulated and labelled, and their split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from frbtriage.evaluation.cases import Case
from frbtriage.evaluation.noise import cut_backgrounds, cut_stretches
from frbtriage.morphology.types import TYPES
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.profiles import read_profiles
from frbtriage.training.examples import Example, Examples
from frbtriage.training.labelled import Tally, write_labelled
from frbtriage.training.settings import Settings
from frbtriage.training.simulated import simulated_example


@dataclass(frozen=True, eq=False)
class Dataset:
    """`training` and `validation` are numbers in `examples`, and `types` each example's place in TYPES, or -1."""

    examples: Examples
    training: np.ndarray
    validation: np.ndarray
    types: np.ndarray
    labelled: Tally
    source: Recipe | Injection

    def of_types(self, names: Sequence[str]) -> "Dataset":
        kept = np.isin(self.types, [TYPES.index(name) for name in names])
        return replace(
            self, training=self.training[kept[self.training]], validation=self.validation[kept[self.validation]]
        )


def source_of(settings: Settings, work: Path, jobs: int | None) -> Recipe | Injection:
    """What draws the run's simulations. The stretches of real noise that it needs are written into `work`."""
    if settings.profiles:
        read_profiles(settings.profiles)  # a bad file should fail here, and not in a worker
    stretches = cut_stretches(settings.noise, work, seed=settings.seed, jobs=jobs) if settings.noise else []
    stretches += cut_backgrounds(settings.backgrounds, work, jobs=jobs) if settings.backgrounds else []
    if not stretches and not settings.profiles:
        return settings.recipe
    return Injection(settings.recipe, stretches, settings.noise_share, settings.profiles, vary=True)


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
    source = source_of(settings, work, jobs)
    examples.fill(make or partial(simulated_example, settings, source), settings.count, jobs=jobs)
    examples.put_after(settings.count, labelled)

    least = max(min(settings.count // 5, 500), min(len(settings.recipe.types), settings.count // 2))
    validation, training = np.split(
        np.arange(settings.count), [max(int(settings.count * settings.validation_share), least)]
    )
    burst = np.repeat(np.random.default_rng(settings.seed).permutation(tally.used), tally.variants)
    real, held_out = settings.count + np.arange(len(burst)), burst < tally.used // 10
    training, validation = np.append(training, real[~held_out]), np.append(validation, real[held_out])
    return Dataset(examples, training, validation, examples.types(), tally, source)
