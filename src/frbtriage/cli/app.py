"""The `frbtriage` command: gathers the subcommands and turns errors into messages and exit statuses."""

import gc
import io
import logging
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from frbtriage import __version__
from frbtriage.cli import commands
from frbtriage.cli.reading import in_option_names
from frbtriage.plumbing.errors import InputError, UsageError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"frbtriage {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Say what shape a fast radio burst has, whether it is odd, and whether it is likely to repeat."""


for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}").register(app)


class _ToStandardError(logging.Handler):
    """Looks standard error up each time, since a progress bar puts its own in its place."""

    def emit(self, record: logging.LogRecord) -> None:
        print(in_option_names(record.getMessage()), file=sys.stderr)


def run() -> None:
    """The command as a process of its own."""
    # Imports make most of a short run's objects, and none is garbage: looking for it costs a tenth of the run.
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()


def main(args: list[str] | None = None) -> None:
    """Run the command. The exit status is 0 on success, 1 when an input failed and 2 for a wrong call."""
    # The matrices here are small, and work is spread over processes: BLAS threads would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot spell is no failure
    log = logging.getLogger("frbtriage")
    log.handlers = [_ToStandardError()]
    log.setLevel(logging.INFO)
    try:
        app(args, prog_name="frbtriage")
    except (InputError, OSError) as error:
        print(f"frbtriage: {in_option_names(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
