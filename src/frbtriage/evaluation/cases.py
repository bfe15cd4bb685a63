"""Bursts with known types, from files, fresh simulations or twins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath

from frbtriage.core.flags import Flag
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import Source, sources
from frbtriage.morphology.labels import Verdict, label_for, marks_of, name_key, read_labels, read_verdicts
from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.simulate import Recipe, Simulation
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.recipe import burst_name
from frbtriage.simulate.store import read_simulation

FILES, SIMULATIONS, TWINS = "labelled files", "simulations", "twins"


@dataclass(frozen=True)
class Labelled:
    """`label` is None for a burst that the table lacks, and `snr` where the true S/N is unknown.

    A real burst has `marks`, by which a model's card tells whether it was trained on, and the user's `options`.
    """

    waterfall: Waterfall
    label: str | None
    snr: float | None = None
    marks: tuple[str, ...] = ()
    options: Options = NO_OPTIONS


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
    label = label_for(labels, waterfall.name, source.path)
    return Labelled(waterfall, label, None, marks_of(waterfall, source.path), source.options)


def _judged(source: Source, verdict: Verdict) -> Labelled:
    """A recording is cut at the verdict's time and DM. A file that is dedispersed already holds one burst."""
    if raw := isinstance(source.open(), Recording):
        dm = source.options.dm if verdict.dm is None else verdict.dm
        source = replace(source, options=replace(source.options, dm=dm, time_s=verdict.time_s))
    waterfall = source.read()
    if raw and verdict.time_s is None and {Flag.NO_BURST_FOUND, Flag.RFI}.isdisjoint(waterfall.flags):
        raise InputError(
            f"{verdict.place}: {source.path} holds a burst, so the line needs a time_s to say what it means"
        )
    return Labelled(waterfall, verdict.label, None, marks_of(waterfall, source.path), source.options)


def _file_of(verdict: Verdict, table: Path, given: Mapping[str, set[Path]]) -> Path | None:
    """The file as the line names it, from the table's folder or from here; else its only namesake among `given`."""
    named = Path(*PureWindowsPath(verdict.file).parts) if "\\" in verdict.file else Path(verdict.file)
    found = [path for path in (table.parent / named, named, table.parent / named.name) if path.is_file()]
    if not given:
        return found[0] if found else named
    namesakes = given.get(named.name, set())
    if same := [path for path in found[:2] if any(map(path.samefile, namesakes))]:
        return same[0]
    alike = {path for path in namesakes if path.parent.name == named.parent.name} or namesakes
    if len(alike) > 1:
        raise InputError(f"{verdict.place}: {verdict.file} may be {' or '.join(sorted(map(str, alike))[:2])}")
    return None if named.is_file() else next(iter(alike), None)


def _verdict_cases(paths: Sequence[Path], table: Path, verdicts: list[Verdict], options: Options) -> list[Case]:
    """The bursts that a report's labels name. With `paths`, only those in these files, wherever they have moved."""
    given: dict[str, set[Path]] = {}
    for source in _sources(paths, table, options) if paths else ():
        given.setdefault(source.path.name, set()).add(source.path)
    cases, held = [], dict[Path, dict[str | None, Source]]()
    for verdict in verdicts:
        if (file := _file_of(verdict, table, given)) is None:
            continue
        if file not in held:  # a simulated set holds many bursts, each with a name
            held[file] = {one.name: one for one in sources([file], options) if one.index is not None}
        source = held[file].get(verdict.name) or Source(file, options)
        when = "" if verdict.time_s is None else f"at {verdict.time_s:.4f} s"
        cases.append(Case(f"{file} {source.name or when}".strip(), FILES, partial(_judged, source, verdict)))
    if not cases:
        raise InputError(f"{table} names none of the files given")
    return cases


def _sources(paths: Sequence[Path], table: Path | None, options: Options) -> list[Source]:
    """The bursts in `paths`, less the `table` of labels that may lie among them."""
    found = [one for one in sources(paths, options) if table is None or one.path.resolve() != table.resolve()]
    if not found:
        raise InputError("found no bursts in the files or folders given")
    return found


def file_cases(paths: Sequence[Path], table: Path | None = None, options: Options = NO_OPTIONS) -> list[Case]:
    """Bursts in files, with the labels in `table`: a report's, or names and types. A simulated set has its own."""
    if table is not None and (verdicts := read_verdicts(table)) is not None:
        return _verdict_cases(paths, table, verdicts, options)
    labels = read_labels(table) if table else {}
    if not paths:
        raise UsageError("these labels have no columns file and verdict, so give the files they describe as PATH...")
    found = _sources(paths, table, options)
    if not labels and any(source.index is None and source.error is None for source in found):
        raise UsageError("files need --labels LABELS.csv, a table with the columns name and type")
    seen: dict[str, Path] = {}
    for path in (source.path for source in found if source.name is None):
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
        for source in found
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
