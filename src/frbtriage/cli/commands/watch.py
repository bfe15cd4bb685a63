"""`frbtriage watch`."""

import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Jobs, Model
from frbtriage.cli.reading import EVERY_BURST, with_options
from frbtriage.cli.recipes import parse_types
from frbtriage.cli.triage import AmongTypes, Fit, WeightsFile
from frbtriage.plumbing.errors import UsageError

if TYPE_CHECKING:
    from frbtriage.core.options import Options


@with_options(*EVERY_BURST)
def watch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that a pipeline drops files into.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.jsonl", help="The log to append to.")],
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", envvar="FRBTRIAGE_WEBHOOK", help="Post urgent bursts here, as JSON.")
    ] = None,
    min_priority: Annotated[float, typer.Option(min=0, max=1, help="Post bursts above this priority.")] = 0.3,
    settle: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Read a file once it has lain unchanged this long.")
    ] = 2.0,
    patience: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="For this long, take an unreadable file for half-written.")
    ] = 20.0,
    once: Annotated[bool, typer.Option("--once", help="Handle what is there now, then stop.")] = False,
    model: Model = None,
    fit: Fit = True,
    types: AmongTypes = None,
    weights: WeightsFile = None,
    jobs: Jobs = None,
    *,
    options: "Options",
) -> None:
    """Classify files as they arrive in a folder, and append one JSON line for each burst."""
    from frbtriage.alerts.webhook import check_address, open_poster
    from frbtriage.batch.watch import Watch
    from frbtriage.cli.ranking import summary
    from frbtriage.inputs import Source, sources
    from frbtriage.pipeline import Pipeline
    from frbtriage.plumbing.journal import open_journal

    def expand(*files: Path) -> list[Source]:
        return sources(files, options)

    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    if output.suffix.lower() not in (".jsonl", ".ndjson", ".log"):
        raise UsageError(f"{output}: the log has one JSON object a line; give it a name that ends in .jsonl")
    if webhook:
        check_address(webhook)
    pipeline = Pipeline.load(model, fit=fit, types=parse_types(types), weights=weights)
    settings = Watch(folder, pipeline, expand, settle, patience, min_priority if webhook else None, jobs)

    failed = False
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        log = stack.enter_context(open_journal(output))
        poster = stack.enter_context(open_poster(webhook, log, output)) if webhook else None
        print(f"Watching {folder}; {output} holds {len(log)} bursts", file=sys.stderr)
        for record in settings.run(log, once=once):
            if poster:
                poster.offer(record)
            failed |= record["status"] != "ok"
            print(summary(record), file=sys.stderr)
        if poster:
            poster.finish()
    if once and failed:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(watch)
