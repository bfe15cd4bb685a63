"""Every burst in many files, ranked against the others."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from frbtriage.batch.own_files import RESULTS, is_own_output
from frbtriage.batch.results import Results
from frbtriage.batch.resume import Checkpoint, open_checkpoint
from frbtriage.batch.settings import PathLike, Settings, as_path, as_paths
from frbtriage.batch.sifting import Sifting, beam_of, duplicate_row
from frbtriage.batch.tasks import is_detection, named_by_time, tasks_of, without_needless_none
from frbtriage.core.columns import NESTED
from frbtriage.core.options import Options
from frbtriage.core.rows import Outcome, Row, rounded, unused_id
from frbtriage.inputs import Source, files_in, sources
from frbtriage.pipeline import Pipeline
from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.output import check_output, refuse_overwrite
from frbtriage.plumbing.tables import check_table_name
from frbtriage.review.report import REPORT, write_report
from frbtriage.triage.priority import ALERT_ABOVE, Weights

_BULKY = frozenset({*NESTED, "embedding"})


def classify_all(
    paths: PathLike | Iterable[PathLike],
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    model: PathLike | None = None,
    fit: bool = True,
    types: Iterable[str] = (),
    weights: Weights | PathLike | None = None,
    known: PathLike | Iterable[PathLike] = (),
    voevent: PathLike | None = None,
    voevent_stream: str | None = None,
    min_priority: float = ALERT_ABOVE,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
    **options: Any,
) -> Results:
    """Do what `frbtriage classify` does. A file that cannot be used gives a row with the status `error`.

    Args:
        paths: Recordings, cut-outs, lists of candidates, or folders of them.
        output: Also write the table here. An interrupted call with the same `output` resumes.
        report: Also write the report here.
        model: A model folder, in place of the shipped one.
        fit: False leaves out the fit and all that needs it.
        types: Choose among these types only.
        weights: The weights of the priority, or a TOML file of them.
        known: Tables of known sources, besides those that `frbtriage fetch sources` has cached.
        voevent: A folder for one VOEvent file for each burst above `min_priority`.
        voevent_stream: Your own stream, such as ivo://your.observatory/frb. Without it the events' role is `test`.
        min_priority: The priority above which a burst gets an alert.
        jobs: The number of processes; by default all cores, once that pays.
        scheduler: The address of a Dask scheduler to run on.
        resume: False starts afresh.
        **options: Those of `Options`, such as `dm`, `mask` or `sefd_jy`.
    """
    settings = Settings.load(
        Pipeline.load(model, fit=fit, types=types, weights=weights),
        Options.of(**options),
        known=known,
        voevent=voevent,
        voevent_stream=voevent_stream,
        min_priority=min_priority,
        jobs=jobs,
        scheduler=scheduler,
    )
    table, page = (None if path is None else as_path(path) for path in (output, report))
    return run_batch(as_paths(paths), settings, output=table, report=page, resume=resume, pictures=True)


def run_batch(
    paths: Sequence[Path], settings: Settings, *, output: Path | None, report: Path | None, resume: bool, pictures: bool
) -> Results:
    """Classify, rank and write. The outputs are begun only when every row is there."""
    _check_names(output, report)
    found = sources(paths, settings.options, skip=is_own_output)
    if not found and all(path.is_dir() and all(map(is_own_output, files_in(path))) for path in paths):
        raise UsageError(
            f"found no files of bursts in {', '.join(map(str, paths))}; a table of candidates must be named itself"
        )
    inputs = {
        *paths,
        *(file for one in found for file in one.files),
        *settings.known_tables,
        *settings.pipeline.files(),
    }
    for target, kind in ((output, RESULTS), (report, REPORT)):
        if target is not None:
            refuse_overwrite(target, inputs - {path for path in paths if path.is_dir()})
            check_output(target, kind)

    with open_checkpoint(settings, pictures=pictures, beside=output or report, resume=resume) as checkpoint:
        keys = _classify_the_best(found, sifting := Sifting(found), checkpoint)
        results = Results(_ranked(found, keys, sifting, checkpoint, settings), settings.pipeline)
        if output:
            results.save(output)
        if report:
            write_report(results.outcomes(), report)
        if settings.voevents:
            settings.voevents.replace_all(filter(settings.is_alert, results.rows()))
    return results


def _check_names(output: Path | None, report: Path | None) -> None:
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise UsageError(f"`output` and `report` both name {output}; give them different names")
    if output and not output.is_dir():
        check_table_name(output)


def _classify_the_best(found: Sequence[Source], sifting: Sifting, checkpoint: Checkpoint) -> dict[int, list[str]]:
    """The keys of the tasks, by the place of each source that had to be read."""
    keys: dict[int, list[str]] = {}
    for places in sifting.rounds(lambda best: checkpoint.failed(keys[best][0])):
        tasks = [(place, task) for place in places for task in tasks_of(found[place])]
        for (place, _), key in zip(tasks, checkpoint.complete([task for _, task in tasks]), strict=True):
            keys.setdefault(place, []).append(key)
    return keys


def _ranked(
    found: Sequence[Source], keys: dict[int, list[str]], sifting: Sifting, checkpoint: Checkpoint, settings: Settings
) -> Iterator[tuple[Source, Outcome]]:
    """Every row in the order of the inputs, once the night has been seen whole. Pictures stay on disk meanwhile."""

    def classified(place: int) -> list[Outcome]:
        outcomes = without_needless_none([one for key in keys[place] for one in checkpoint.outcomes(key)])
        return list(map(named_by_time, outcomes)) if sum(is_detection(one.row) for one in outcomes) > 1 else outcomes

    taken: set[str] = set()

    def for_ranking(row: Row) -> Row:
        """Without what is bulky or empty, and with an `id` that no other row has."""
        row = {name: value for name, value in row.items() if value is not None and name not in _BULKY}
        row["id"] = unused_id(row["id"], taken)
        taken.add(row["id"])
        return row

    read = {
        place: [for_ranking(sifting.flagged(place, one.row)) for one in classified(place)] for place in sorted(keys)
    }

    # The night is judged from the rows that were read. Of the others it needs only to know their beams.
    beams = {(found[place].path, beam_of(found[place])): place for place in sifting.better}.values()
    witnesses = (duplicate_row(found[place], best=read[sifting.better[place]][0]) for place in beams)
    night = settings.night(ongoing=False)
    judged = iter(night.add(chain(chain.from_iterable(read.values()), witnesses)))
    read = {place: list(islice(judged, len(rows))) for place, rows in read.items()}
    for place, source in enumerate(found):
        if place in read:
            for outcome, row in zip(classified(place), read[place], strict=True):
                yield source, Outcome(outcome.row | rounded(row), outcome.picture)
        else:
            row = for_ranking(duplicate_row(source, best=read[sifting.better[place]][0]))
            yield source, Outcome(rounded(night.add([row])[0]))
