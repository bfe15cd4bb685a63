"""`frbtriage repeaters`: features, predict, train and study."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frbtriage.cli.options import Jobs, Model, OutputFolder, Scheduler, Seed
from frbtriage.plumbing.errors import require_extra
from frbtriage.plumbing.folders import whole_folder
from frbtriage.plumbing.output import refuse_overwrite
from frbtriage.plumbing.tables import check_table_name, list_bad_rows, problems, write_table
from frbtriage.plumbing.tables.write import SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

Catalog = Annotated[str, typer.Argument(metavar="CATALOG", help="A table of bursts, or chime1 or chime2.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help=f"A {SUFFIXES} file.", show_default="stdout"),
]
Redshifts = Annotated[Path | None, typer.Option(metavar="FILE", help="A table of names and measured redshifts, z.")]

app = typer.Typer(no_args_is_help=True, help="Say which bursts of a catalogue are likely to repeat.")


def _tell(text: str) -> None:
    print(text, file=sys.stderr)


def _tell_counts(messages: Iterable[str], what: str) -> None:
    """Bad cells are not counted, since each is told with its line."""
    usual = (message for message in messages if message and not message.startswith(("line ", "row ")))
    for message, count in Counter(usual).most_common():
        _tell(f"  {count:,} {what}: {message}")


def _tell_bad_rows(table: "pd.DataFrame", names: Collection[str]) -> None:
    for line in list_bad_rows(table, names):
        _tell(line)


def _read(catalog: str, output: Path | None = None, *others: Path | None) -> "pd.DataFrame":
    """Read the catalogue, once it is clear that the table `output` can be written and replaces no input."""
    from frbtriage.catalogues.chime import locate, read_catalogue

    check_table_name(output)
    path = locate(catalog)
    refuse_overwrite(output, filter(None, (path, *others)))
    table = read_catalogue(path, needed=())
    for note in table.attrs["notes"]:
        _tell(f"{path}: {note}")
    return table


def _redshifts(path: Path | None, table: "pd.DataFrame") -> dict[str, float] | None:
    from frbtriage.repeaters.features import read_redshifts

    if path is None:
        return None
    redshifts = read_redshifts(path)
    used = redshifts.keys() & {*table["tns_name"], *table["repeater_name"]}
    _tell(f"{path}: {len(used)} of its {len(redshifts)} redshifts are for names in the catalogue")
    return redshifts


@app.command()
def features(catalog: Catalog, output: Output = None, redshifts: Redshifts = None) -> None:
    """Derive redshift, brightness temperature, rest-frame width and bandwidth, and energy for each sub-burst."""
    from frbtriage.repeaters.features import DERIVED, UNITS, USED, derive_features

    table = _read(catalog, output, redshifts)
    derived = derive_features(table, redshifts=_redshifts(redshifts, table))
    write_table(derived, output, digits=7, units=UNITS)
    _tell_bad_rows(table, USED)
    _tell(f"{len(derived):,} sub-bursts, {derived['z_is_measured'].sum():,} with a measured redshift")
    _tell_counts(derived["message"].tolist(), "with empty cells")
    if any(problems(table, USED)) and derived[list(DERIVED)].isna().all(axis=None):
        raise typer.Exit(1)


@app.command()
def predict(catalog: Catalog, output: Output = None, model: Model = None) -> None:
    """Rank the bursts by their chance of being seen to repeat."""
    from frbtriage.repeaters import place, prediction
    from frbtriage.repeaters.model import CARD_FILE, RepeaterModel

    loaded = RepeaterModel.load(model)
    table = _read(catalog, output, model and model / CARD_FILE)
    ranked = prediction.predict(table, loaded)
    write_table(ranked, output, digits=6, units=place.UNITS)
    _tell_bad_rows(table, prediction.USED)
    scored = ranked["p_repeater"].notna()
    exposure = f" at {loaded.reference_exposure_h:g} hours of exposure" if loaded.reference_exposure_h else ""
    _tell(f"Scored {scored.sum():,} of {len(ranked):,} bursts. p_repeater is the chance of a repeat{exposure}.")
    _tell_counts(ranked["message"][~scored].tolist(), "not scored")
    _tell_counts(ranked["message"][scored].tolist(), "of those scored")
    if known := ranked["in_training"].sum():
        _tell(f"  {known:,} are marked in_training: the model has seen their labels, so they are no test of it")
    if not scored.any():
        raise typer.Exit(1)


@app.command()
def train(catalog: Catalog, output: OutputFolder, seed: Seed = 0) -> None:
    """Fit the repeater model to a catalogue with a repeater_name column."""
    from frbtriage.repeaters import training
    from frbtriage.repeaters.bursts import EDGES, NEEDED

    table = _read(catalog)
    path = Path(table.attrs["source"])
    bursts = training.labelled_bursts(table)
    model = training.fit_model(bursts, seed=seed, origin=path.name)
    model.save(output, inputs=[path])
    _tell("Trained on {bursts:,} bursts of {repeaters:,} repeaters and {one_offs:,} one-offs".format(**model.about))
    _tell_bad_rows(table, (*NEEDED, *EDGES))
    _tell_counts(bursts.problem, "left out")


@app.command()
def study(
    catalog: Catalog,
    output: OutputFolder,
    trials: Annotated[int, typer.Option(min=1, max=1_000_000, help="Random 7:3 splits.")] = 1000,
    other_candidates: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Another study's table of names, which the strongest must also be in."),
    ] = None,
    later: Annotated[
        str | None,
        typer.Option(
            metavar="CATALOG", help="Newer labels to check the candidates by.", show_default="chime2, if here"
        ),
    ] = None,
    redshifts: Redshifts = None,
    figures: Annotated[bool, typer.Option(help="Draw the figures.")] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run the study of Luo et al. (2023): eight classifiers, their scores and their repeater candidates."""
    require_extra("study", "imblearn", "lightgbm", "xgboost")
    from frbtriage.catalogues.chime import PUBLISHED, locate
    from frbtriage.plumbing.download import find_local
    from frbtriage.repeaters.features import USED
    from frbtriage.repeaters.study.candidates import read_names
    from frbtriage.repeaters.study.run import run_study

    table = _read(catalog)
    later_path = locate(later) if later else find_local(PUBLISHED["chime2"].name)
    inputs = filter(None, (Path(table.attrs["source"]), other_candidates, later_path, redshifts))
    with whole_folder(output, "study", inputs=inputs) as scratch:
        found = run_study(
            table,
            trials=trials,
            seed=seed,
            other_candidates=read_names(other_candidates) if other_candidates else None,
            later=later_path,
            redshifts=_redshifts(redshifts, table),
            jobs=jobs,
            scheduler=scheduler,
        )
        found.save(scratch, draw=figures)
    print(found.summary())
    _tell_bad_rows(table, USED)
    _tell_counts(found.left_out["message"], "rows left out")


def register(root: typer.Typer) -> None:
    root.add_typer(app, name="repeaters")
