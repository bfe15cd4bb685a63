"""`frbtriage demo`."""

from pathlib import Path

import typer

from frbtriage.cli.options import OutputFolder, Seed


def demo(output: OutputFolder = Path("frbtriage-demo"), seed: Seed = 0) -> None:
    """Simulate a few bursts of each type, classify them, and write a picture and a report. Needs no data."""
    from frbtriage.cli.demo import GALLERY, REPORT, RESULTS, run_demo
    from frbtriage.cli.ranking import print_ranking

    examples = run_demo(output, seed=seed)
    print_ranking((one.row for one in examples), true_types={one.row["name"]: one.true_type for one in examples})
    right = sum(one.row["type"] == one.true_type for one in examples)
    print(f"\n{right} of {len(examples)} simulated bursts got their true type. They are bright and clear-cut.")
    print(
        f"Table:   {output / RESULTS}\nPicture: {output / GALLERY}\nReport:  {output / REPORT} (open it in a browser)"
    )


def register(app: typer.Typer) -> None:
    app.command()(demo)
