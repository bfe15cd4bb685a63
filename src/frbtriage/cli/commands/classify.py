"""`frbtriage classify`."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Jobs, Model, Scheduler
from frbtriage.cli.reading import EVERY_BURST, Paths, in_option_names, with_options
from frbtriage.cli.recipes import parse_types
from frbtriage.cli.triage import AmongTypes, Fit, WeightsFile
from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.output import check_output, refuse_overwrite
from frbtriage.plumbing.progress import track

if TYPE_CHECKING:
    from frbtriage.core.options import Options
    from frbtriage.core.rows import Outcome, Row


@with_options(*EVERY_BURST)
def classify(
    paths: Paths,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv|.json", help="Write the rows here.", show_default="print"),
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a page to browse.")] = None,
    model: Model = None,
    fit: Fit = True,
    types: AmongTypes = None,
    weights: WeightsFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Annotated[bool, typer.Option(help="Carry on where an interrupted run with this output stopped.")] = True,
    *,
    options: "Options",
) -> None:
    """Give each burst its type, measurements, repeater chance, anomaly and priority."""
    from frbtriage.batch.results import RESULTS, input_files, write_results
    from frbtriage.batch.resume import open_batch
    from frbtriage.inputs import sources
    from frbtriage.pipeline import Pipeline
    from frbtriage.plumbing.tables import check_table_name
    from frbtriage.review.report import REPORT, write_report

    check_table_name(output)
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise UsageError(f"-o and --report both name {output}; give them different names")
    files = input_files(paths)
    found = sources(files, options)
    if not files:
        raise UsageError(
            f"found no files of bursts in {', '.join(map(str, paths))}; a table of candidates must be named itself"
        )
    pipeline = Pipeline.load(model, fit=fit, types=parse_types(types), weights=weights)
    for target, kind in ((output, RESULTS), (report, REPORT)):
        if target is None:
            continue
        refuse_overwrite(target, {*files, *(one.path for one in found), *pipeline.files(), *filter(None, [weights])})
        check_output(target, kind)

    tally: Counter[str] = Counter()
    with open_batch(found, pipeline, pictures=bool(report), beside=output or report, resume=resume) as batch:
        to_terminal = output is None and sys.stdout.isatty()
        outcomes = track(batch.run(jobs=jobs, scheduler=scheduler), "Classifying", len(found))
        rows = _counted(outcomes, tally, quiet=to_terminal)
        if to_terminal:
            from frbtriage.cli.ranking import print_ranking

            print_ranking(rows)
        elif output is None:
            write_results(rows, None, fit=fit)
        else:
            for _ in rows:  # the output is begun only when every row is there, so that a kill leaves no trace of it
                pass
            write_results(_counted(batch.outcomes(), Counter(), quiet=True), output, fit=fit)
        if report:
            write_report(batch.outcomes(), report)

    if written := " and ".join(str(path) for path in (output, report) if path):
        print(f"{tally['ok']} classified, {tally['error']} failed; wrote {written}", file=sys.stderr)
    if tally["error"]:
        raise typer.Exit(1)


def _counted(outcomes: Iterable["Outcome"], tally: Counter[str], *, quiet: bool) -> Iterator["Row"]:
    stdout = sys.stdout  # a progress bar puts its own in its place
    for outcome in outcomes:
        outcome.row["message"] = in_option_names(outcome.row["message"])
        tally[outcome.row["status"]] += 1
        if outcome.row["status"] != "ok" and not quiet:
            from frbtriage.cli.ranking import summary

            print(summary(outcome.row), file=sys.stderr)
        yield outcome.row
        stdout.flush()


def register(app: typer.Typer) -> None:
    app.command()(classify)
