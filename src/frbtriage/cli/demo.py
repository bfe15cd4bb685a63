"""A tour that needs no data: a simulated recording and its candidates go in, and the FRBs come out on top."""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from frbtriage.batch.classify import classify_all
from frbtriage.core.rows import Row, best_dm, rank
from frbtriage.plumbing.folders import whole_folder
from frbtriage.review.picture import Picture
from frbtriage.simulate.night import Scan

RECORDING, CANDIDATES = "night.fil", "night.cand"
RESULTS, GALLERY, REPORT = "results.csv", "gallery.png", "report.html"
_FIELD = {"start_mjd": 61041.6, "ra_deg": 131.5, "dec_deg": -8.25}  # where the Galaxy's DM is about 70
_DURATION_S, _DT_S, _MAX_DM = 24, 1e-3, 1300


@dataclass(frozen=True)
class Example:
    """A row that is no duplicate, and what was put in there: "FRB", "pulsar" or "RFI"."""

    truth: str
    row: Row


def simulate_night(rng: np.random.Generator) -> Scan:
    """Five bursts from four FRBs, among a pulsar's pulses and RFI that are brighter than most of them."""
    freq_mhz = np.linspace(1201, 1499, 150)
    scan = Scan(rng.standard_normal((len(freq_mhz), round(_DURATION_S / _DT_S)), np.float32), freq_mhz, _DT_S)
    scan.add_pulse("FRB", 3.2, 412, 30, *(scan.part(1.5, 7 * at, 0.8 - 0.28 * at, 0.13) for at in range(3)))
    scan.add_pulse("FRB", 17.4, 412, 18, scan.part(2, centre=0.35, spread=0.15))
    scan.add_pulse("FRB", 7.7, 165, 35, scan.part(0.8))
    scan.add_pulse("FRB", 11.1, 1180, 22, scan.part(1.5), scattering_ms=3)
    scan.add_pulse("FRB", 20.3, 640, 15, scan.part(1.2))
    scan.add_pulsar(1.187, 38, 40, 0.65, rng)
    for kind, time_s in (("impulse", 1.6), ("blip", 5.5), ("impulse", 9.3), ("train", 13.6), ("blip", 15.2)):
        scan.add_rfi(kind, time_s, 90, rng)
    return scan


def run_demo(folder: Path, *, seed: int = 0) -> tuple[list[Example], int]:
    """Write the inputs and the outputs into `folder`. Return the events by rank, and the number of candidates."""
    scan = simulate_night(np.random.default_rng(seed))
    with whole_folder(folder, "demo") as scratch, chdir(scratch):
        scan.write_filterbank(Path(RECORDING), **_FIELD)
        scan.write_list(Path(CANDIDATES), scan.search(_MAX_DM))
        results = classify_all(CANDIDATES, output=RESULTS, report=REPORT, jobs=1)
        events = sorted((one for one in results if not one.duplicate_of), key=lambda one: rank(one.row()))
        examples = [Example(_truth(scan, one.row()), one.row()) for one in events]
        _gallery([(examples[at], Picture.of(events[at])) for at in highlights(examples)]).savefig(GALLERY, dpi=100)
    return examples, len(results)


def highlights(examples: Sequence[Example]) -> list[int]:
    """The places of the FRBs, of the two best pulses of the pulsar and of the best three of the RFI."""
    places = {kind: [at for at, one in enumerate(examples) if one.truth == kind] for kind in ("FRB", "pulsar", "RFI")}
    return sorted(places["FRB"] + places["pulsar"][:2] + places["RFI"][:3])


def _truth(scan: Scan, row: Row) -> str:
    pulse = None if row["time_s"] is None else scan.pulse_at(row["time_s"], best_dm(row) or 0)
    return pulse.kind if pulse else "RFI"


def _gallery(shown: Sequence[tuple[Example, Picture]]) -> Figure:
    figure = Figure(figsize=(13, 6), layout="constrained")
    grid = figure.subplots(2, (len(shown) + 1) // 2, sharey=True, squeeze=False)
    colours = colormaps["viridis"].with_extremes(bad="#cdd1d8")
    for axes, (example, picture) in zip(grid.flat, shown, strict=False):
        row, top = example.row, max(float(np.nanquantile(picture.data, 0.997)), 3.5)
        extent = (*picture.time_ms, *picture.band_mhz)
        axes.imshow(picture.data, colours, aspect="auto", origin="lower", extent=extent, vmin=-1.5, vmax=top)
        axes.set_title(
            f"{example.truth}: priority {row['priority']:.2f}\nDM {best_dm(row):.0f}, S/N {row['snr']:.0f}", size=10
        )
        axes.locator_params(nbins=4)
    figure.supxlabel("Time (ms)", size=11)
    figure.supylabel("Frequency (MHz)", size=11)
    return figure
