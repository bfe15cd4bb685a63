"""What the shipped model must do on real data, and on twins of real bursts."""

import csv
import io

import numpy as np
import pytest

import frbtriage
from frbtriage.core.telescope import chime
from frbtriage.morphology.boundaries import fit_boundaries, shipped_boundaries
from frbtriage.morphology.labels import name_key, read_labels, split_in_two
from frbtriage.plumbing.tables import write_table
from frbtriage.simulate.twins import published_fits

BROAD, NONE = {"I", "II"}, {"none"}
TELESCOPE_FILES = [
    ("askap_frb20180417a.fil", {"dm": 475.284}, {"I"}),
    ("askap_frb20180417a.fits", {"dm": 475.284}, {"I"}),
    ("askap_frb20180417a_candidate.h5", {}, {"I"}),
    ("arecibo_frb20121102a_b58.fil", {"dm": 565.3}, {"II", "III"}),
    ("arecibo_frb20121102a_b6.npz", {}, {"II", "IV", "V"}),  # band-limited, and published as two blended parts
    ("parkes_drifting.rf.TSb4", {}, {"V"}),
    ("askap_frb20220610a.npy", {"band_mhz": (1437.5, 1105.5), "dt_s": 5e-5}, {"II", "III"}),
    ("chime_b0355.npy", {"band_mhz": (400, 800), "dt_s": 0.98304e-3}, BROAD),
    ("gbt_three_components.h5", {}, {"IV"}),
    ("gbt_pulse_and_rfi.h5", {}, BROAD | {"IV"}),  # a broadband pulse, with its neighbours or without
    ("meerkat_wrong_dm.hdf5", {}, BROAD),
    ("noise_iquv.fits", {"dm": 0}, NONE),
    *(
        (f"parkes_rfi_{name}", {"dm": dm}, NONE)
        for name in ("1bit.fil", "2bit.fil", "4bit.fil", "4bit.sf")
        for dm in (0, 57, 300)
    ),
]


def scores(run):
    assert run.status == 0, run.err
    return {row["metric"]: float(row["value"]) for row in csv.DictReader(io.StringIO(run.out))}


@pytest.fixture
def halves(shared_data):
    return split_in_two(read_labels(shared_data / "labels" / "catalog1_development.csv"))


@pytest.mark.parametrize(("name", "options", "expected"), TELESCOPE_FILES)
def test_each_telescopes_file_gets_its_type(shared_data, name, options, expected):
    assert frbtriage.classify(frbtriage.read(shared_data / "telescopes" / name, **options), fit=False).type in expected


def test_a_faint_candidate_is_none_or_flagged(shared_data):
    result = frbtriage.classify(frbtriage.read(shared_data / "telescopes" / "dwingeloo_faint.h5"), fit=False)
    assert result.type == "none" or "faint" in result.flags


def test_real_chime_waterfalls(cli, shared_data, tmp_path):
    with (shared_data / "labels" / "chime_waterfalls.csv").open() as file:
        write_table((row for row in csv.DictReader(file) if row["set"] != "repeater"), tmp_path / "labels.csv")
    found = scores(cli("evaluate", shared_data / "chime_waterfalls", "--labels", tmp_path / "labels.csv"))
    assert found["single_or_multiple"] >= 0.88
    assert found["accuracy"] >= 0.75


def test_twins_of_bursts_that_played_no_part_in_fitting(cli, shared_data, halves, tmp_path):
    write_table(({"name": name, "type": label} for name, label in halves[1].items()), tmp_path / "labels.csv")
    catalogue = shared_data / "catalogs" / "chimefrbcat1.csv"
    found = scores(cli("evaluate", "--twins", catalogue, "--labels", tmp_path / "labels.csv", "--jobs", 1))
    assert found["accuracy"] >= 0.74
    assert found["balanced_accuracy"] >= 0.68
    assert found["calibration_error"] <= 0.082  # perfect calibration stays below this nine times in ten, on 133 bursts
    if found["calibration_error"] > 0.05:
        pytest.xfail(f"the calibration error is {found['calibration_error']}, and the aim is 0.05")


def test_the_shipped_boundaries_come_from_the_fitting_half(shared_data, halves):
    fits = {name_key(name): fit for name, fit in published_fits(shared_data / "catalogs" / "chimefrbcat1.csv").items()}
    refitted = fit_boundaries([fits[name].burst for name in halves[0]], list(halves[0].values()), chime().band_mhz)
    assert np.allclose(refitted.shape, shipped_boundaries().shape, atol=0.02)
    assert np.allclose(refitted.drift, shipped_boundaries().drift, atol=0.02)
