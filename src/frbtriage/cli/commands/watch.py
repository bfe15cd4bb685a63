"""`frbtriage watch`."""

import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli import triage
from frbtriage.cli.options import Jobs, Model
from frbtriage.cli.reading import EVERY_BURST, in_option_names, with_options
from frbtriage.cli.recipes import parse_types
from frbtriage.plumbing.errors import UsageError

if TYPE_CHECKING:
    from frbtriage.core.options import Options


@with_options(*EVERY_BURST)
def watch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that a pipeline drops files into.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.jsonl", help="The log to append to.")],
    webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="FRBTRIAGE_WEBHOOK", help="Post alerts here, as JSON.", rich_help_panel=triage.ALERTS
        ),
    ] = None,
    voevent: triage.VOEventFolder = None,
    voevent_stream: triage.VOEventStream = None,
    min_priority: triage.MinPriority = 0.3,
    settle: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Read a file once it has lain unchanged this long.")
    ] = 2.0,
    patience: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="For this long, take an unreadable file for half-written.")
    ] = 20.0,
    once: Annotated[bool, typer.Option("--once", help="Handle what is there now, then stop.")] = False,
    known: triage.KnownTables = None,
    model: Model = None,
    fit: triage.Fit = True,
    types: triage.AmongTypes = None,
    weights: triage.WeightsFile = None,
    jobs: Jobs = None,
    *,
    options: "Options",
) -> None:
    """Classify files as they arrive in a folder, and append one JSON line for each burst."""
    from frbtriage.alerts.outbox import open_outbox
    from frbtriage.alerts.webhook import check_address
    from frbtriage.batch.settings import Settings
    from frbtriage.batch.watch import Watch
    from frbtriage.cli.ranking import summary
    from frbtriage.pipeline import Pipeline
    from frbtriage.plumbing.journal import open_companion, open_journal

    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    if output.suffix.lower() not in (".jsonl", ".ndjson", ".log"):
        raise UsageError(f"{output}: the log has one JSON object a line; give it a name that ends in .jsonl")
    if webhook:
        check_address(webhook)
    settings = Settings.load(
        Pipeline.load(model, fit=fit, types=parse_types(types), weights=weights),
        options,
        known=known,
        voevent=voevent,
        voevent_stream=voevent_stream,
        min_priority=min_priority,
        jobs=jobs,
        reword=in_option_names,
    )

    failed, outbox = False, None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        lines = stack.enter_context(open_journal(output))
        done = stack.enter_context(open_companion(lines, "done"))
        outbox = stack.enter_context(open_outbox(webhook, lines)) if webhook else None
        watching = Watch(
            folder, settings, lines, done, settle_s=settle, patience_s=patience, once=once, posting=bool(webhook)
        )
        print(f"Watching {folder}; {output} holds {len(lines)} lines", file=sys.stderr)
        for record in watching.run():
            if outbox:
                outbox.offer(record)
            failed |= record["status"] != "ok"
            if not record["duplicate_of"]:
                print(summary(record), file=sys.stderr)
        if outbox:
            outbox.drain()
    if outbox and outbox.n_waiting:
        print(f"frbtriage: alerts still waiting for the webhook: {outbox.n_waiting}; run it again", file=sys.stderr)
    if (once and failed) or (outbox and (outbox.n_waiting or outbox.n_refused)):
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(watch)
