"""`frbtriage demo`."""

from collections import Counter
from pathlib import Path

import typer

from frbtriage.cli.options import OutputFolder, Seed


def demo(output: OutputFolder = Path("frbtriage-demo"), seed: Seed = 0) -> None:
    """Simulate a recording with FRBs, a pulsar and RFI, and rank its candidates. Needs no data."""
    from frbtriage.cli.demo import CANDIDATES, GALLERY, REPORT, RESULTS, highlights, run_demo
    from frbtriage.cli.ranking import print_ranking
    from frbtriage.triage.priority import ALERT_ABOVE

    examples, candidates = run_demo(output, seed=seed)
    shown = [examples[at] for at in highlights(examples)]
    print_ranking((one.row for one in shown), true_types={one.row["name"]: one.truth for one in shown})
    alerts = Counter(one.truth == "FRB" for one in examples if one.row["priority"] > ALERT_ABOVE)
    print(
        f"\n{candidates} simulated candidates are {len(examples)} events. Shown are the FRBs and the next best.\n"
        f"Above the alert threshold of {ALERT_ABOVE}: {alerts[True]} FRBs and {alerts[False]} others.\n\n"
        f"Again:   frbtriage classify {output / CANDIDATES}\n"
        f"Table:   {output / RESULTS}\n"
        f"Picture: {output / GALLERY}\n"
        f"Report:  {output / REPORT} (open it in a browser)"
    )


def register(app: typer.Typer) -> None:
    app.command()(demo)
