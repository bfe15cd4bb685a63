"""The options that say how bursts are to be read and measured, each declared once for every command that takes it."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Recordings, cut-outs, lists of candidates, or folders of them.")
]


class _Option(NamedTuple):
    name: str  # among the library's Options
    flag: str
    kind: Any
    metavar: str | None
    help: str


class Group(NamedTuple):
    title: str
    options: tuple[_Option, ...]


def _group(title: str, *options: tuple[str, str, Any, str | None, str]) -> Group:
    return Group(title, tuple(_Option(*option) for option in options))


READING = _group(
    "Reading",
    ("dm", "--dm", float, "DM", "Dedisperse raw data at this DM, in pc cm^-3."),
    ("time_s", "--time", float, "SECONDS", "Only the burst that reaches the top of the band at this time."),
    ("band_mhz", "--band", tuple[float, float], "FIRST_MHZ LAST_MHZ", "An array's first and last row's frequency."),
    ("dt_s", "--dt", float, "SECONDS", "An array's sampling time."),
    ("polarisation", "--polarisation", str, "IQUV|AABB", "What the file's products are."),
)
SEARCHING = _group(
    "Reading",
    ("brightest", "--brightest", bool, None, "Only each recording's brightest burst."),
    ("min_snr", "--min-snr", float, "X", "The search's threshold; 7 unless given."),
)
PLACE = _group(
    "Time and place",
    ("ra_deg", "--ra", str, "RA", "Degrees or HH:MM:SS; overrides the header."),
    ("dec_deg", "--dec", str, "DEC", "Degrees or DD:MM:SS; overrides the header."),
    ("radius_deg", "--radius", float, "DEG", "The uncertainty of the position."),
    ("start_mjd", "--start-mjd", float, "MJD", "The UTC of the first sample; overrides the header."),
    ("telescope", "--telescope", str, "NAME|FILE.toml", "Site, beam and SEFD, where the file does not say."),
)
MEASURING = _group(
    "Measuring",
    ("mask", "--mask", str, "MHZ-MHZ,...|FILE", "Leave out these frequencies, or the channels listed in a file."),
    ("fix_dm", "--fix-dm", bool, None, "Hold the DM in the fit."),
    ("components", "--components", int, "N", "Fit this many components."),
    ("window_ms", "--window", float, "MS", "Look only at this long a stretch around the burst."),
    ("sefd_jy", "--sefd", float, "JY", "The system equivalent flux density, for flux and fluence."),
    ("redshift", "--redshift", float, "Z", "A measured redshift, for the energy."),
)
ONE_BURST = (READING, PLACE, MEASURING)
EVERY_BURST = (READING, SEARCHING, PLACE, MEASURING)
FLAGS = {option.name: option.flag for group in EVERY_BURST for option in group.options}
FLAGS |= {name: f"--{name.replace('_', '-')}" for name in ("output", "report", "known", "voevent", "voevent_stream")}

Command = Callable[..., None]


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Give a command the options of `groups`, which it receives as one `options: Options`."""
    added = [_parameter(option, group.title) for group in groups for option in group.options]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            from frbtriage.core.options import Options

            options = Options(**{parameter.name: given.pop(parameter.name) for parameter in added})
            command(**given, options=options)

        own = [one for one in inspect.signature(command).parameters.values() if one.name != "options"]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return run

    return decorate


def _parameter(option: _Option, title: str) -> inspect.Parameter:
    declared = typer.Option(option.flag, metavar=option.metavar, help=option.help, rich_help_panel=title)
    kind, default = (bool, False) if option.kind is bool else (option.kind | None, None)
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared]
    )


def in_option_names(message: str) -> str:
    """A message of the library, with Python's arguments spelt as the command's options."""
    return re.sub(r"`(\w+)`", lambda found: FLAGS.get(found[1], found[0]), message)
