"""`frbtriage classify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli import triage
from frbtriage.cli.options import Jobs, Model, Scheduler
from frbtriage.cli.reading import EVERY_BURST, Paths, in_option_names, with_options
from frbtriage.cli.recipes import parse_types

if TYPE_CHECKING:
    from frbtriage.core.options import Options

_FORMATS = "Write the rows here: .csv, .tsv, .json, .jsonl, .ecsv, .fits, .vot or .tex."


@with_options(*EVERY_BURST)
def classify(
    paths: Paths,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help=_FORMATS, show_default="print")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a page to review.")] = None,
    known: triage.KnownTables = None,
    model: Model = None,
    fit: triage.Fit = True,
    types: triage.AmongTypes = None,
    weights: triage.WeightsFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Annotated[bool, typer.Option(help="Carry on where an interrupted run with this output stopped.")] = True,
    voevent: triage.VOEventFolder = None,
    voevent_stream: triage.VOEventStream = None,
    min_priority: triage.MinPriority = 0.3,
    *,
    options: "Options",
) -> None:
    """Find the bursts in recordings, lists and cut-outs; give each its type, measurements and priority."""
    from frbtriage.batch.classify import run_batch
    from frbtriage.batch.settings import Settings
    from frbtriage.pipeline import Pipeline

    settings = Settings.load(
        Pipeline.load(model, fit=fit, types=parse_types(types), weights=weights),
        options,
        known=known,
        voevent=voevent,
        voevent_stream=voevent_stream,
        min_priority=min_priority,
        jobs=jobs,
        scheduler=scheduler,
        reword=in_option_names,
    )
    results = run_batch(paths, settings, output=output, report=report, resume=resume, pictures=bool(report))
    if output is None and sys.stdout.isatty():
        from frbtriage.cli.ranking import print_ranking

        print_ranking(results.rows())
        print(results.summary())
    else:
        if output is None:
            results.save(None)
        if results.counts["failed"]:
            from frbtriage.cli.ranking import summary

            print(*(summary(row) for row in results.rows() if row["status"] != "ok"), sep="\n", file=sys.stderr)
    if written := " and ".join(str(path) for path in (output, report, voevent) if path):
        print(f"{results.summary()}; wrote {written}", file=sys.stderr)
    if results.counts["failed"]:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(classify)
