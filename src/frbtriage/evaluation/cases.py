"""Bursts with known types, from files, fresh simulations or twins."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import Source
from frbtriage.morphology.labels import label_for, name_key
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.simulate import Recipe, Simulation
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.recipe import burst_name
from frbtriage.simulate.store import read_simulation

FILES, SIMULATIONS, TWINS = "labelled files", "simulations", "twins"


@dataclass(frozen=True)
class Labelled:
    """`label` is None for a burst that the table lacks, and `snr` where the true S/N is unknown."""

    waterfall: Waterfall
    label: str | None
    snr: float | None = None


@dataclass(frozen=True)
class Case:
    """A burst that is not loaded yet, and so is cheap to send to a worker. Draws of one twin share their name."""

    name: str
    kind: str
    load: Callable[[], Labelled]


def _simulated(draw: Callable[[], Simulation], label: str | None = None) -> Labelled:
    drawn = draw()
    return Labelled(drawn.waterfall, label or drawn.type, drawn.snr)


def _read(source: Source, labels: Mapping[str, str]) -> Labelled:
    waterfall = source.read()
    return Labelled(waterfall, label_for(labels, waterfall.name, source.path))


def file_cases(sources: Iterable[Source], labels: Mapping[str, str], table: Path | None = None) -> list[Case]:
    """Bursts in files, less the `table` of labels that may lie among them. A simulated set carries its own types."""
    sources = [source for source in sources if table is None or source.path.resolve() != table.resolve()]
    if not sources:
        raise InputError("found no bursts in the files or folders given")
    if not labels and any(source.index is None and source.error is None for source in sources):
        raise UsageError("files need --labels LABELS.csv, a table with the columns name and type")
    seen: dict[str, Path] = {}
    for path in (source.path for source in sources if source.name is None):
        if label_for(labels, path.stem, path) and (other := seen.setdefault(name_key(path.name), path)) != path:
            raise InputError(f"one label would go to both {other} and {path}; rename one, or leave it out")
    return [
        Case(f"{source.path} {source.name or ''}".strip(), FILES, partial(_read, source, labels))
        if source.index is None
        else Case(
            f"{source.path} {burst_name(source.index)}",
            SIMULATIONS,
            partial(_simulated, partial(read_simulation, source.path, source.index)),
        )
        for source in sources
    ]


def simulated_cases(recipe: Recipe | Injection, count: int, seed: int) -> list[Case]:
    """The bursts that `frbtriage simulate` gives for this seed. No training run sees them, whatever its seed."""
    return [
        Case(burst_name(number), SIMULATIONS, partial(_simulated, partial(recipe.draw, seed, number)))
        for number in range(count)
    ]


def twin_cases(catalogue: str | Path, labels: Mapping[str, str], draws: int, seed: int) -> list[Case]:
    """Twins of the catalogue's labelled bursts or, with no labels, of all, typed by the shipped boundaries."""
    from frbtriage.simulate.twins import published_fits

    fits = [fit for name, fit in published_fits(catalogue).items() if not labels or name_key(name) in labels]
    if not fits:
        raise InputError(f"{catalogue}: no burst has both a fit and a label")
    return [
        Case(fit.name, TWINS, partial(_simulated, partial(fit.twin, seed * draws + draw), label_for(labels, fit.name)))
        for fit in fits
        for draw in range(draws)
    ]
