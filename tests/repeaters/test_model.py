import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.plumbing.errors import InputError
from frbtriage.repeaters.model import CARD_FILE, SHIPPED, RepeaterModel
from frbtriage.repeaters.prediction import predict

PARTS = {"width_ms": [2.0, 1.0], "sp_idx": [70.0, 30.0], "sp_run": [-90.0, -80.0]}


@pytest.mark.parametrize("dm", [300.0, None])
def test_one_burst_scores_as_in_a_catalogue(dm):
    shared = {"scattering_ms": 0.7, "snr": 30.0, "dm": dm}
    expected = predict(pd.DataFrame({"name": "a", **PARTS, **shared}))["p_repeater"][0]
    score = RepeaterModel.load().score_burst
    assert score(**PARTS, **shared) == pytest.approx(expected)
    backwards = {name: values[::-1] for name, values in PARTS.items()}
    assert score(**backwards, arrival_ms=[9, 4], **shared) == pytest.approx(expected)
    at_600 = np.add(PARTS["sp_idx"], 2 * np.log(600 / 400.1953125) * np.array(PARTS["sp_run"]))
    assert score(**PARTS | {"sp_idx": at_600}, ref_freq_mhz=600, **shared) == pytest.approx(expected)


def test_one_burst_needs_only_numpy():
    code = (
        "import sys; from frbtriage.repeaters.model import RepeaterModel\n"
        f"RepeaterModel.load().score_burst(**{PARTS})\n"
        "sys.exit(bool({'pandas', 'sklearn', 'scipy'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


SIZE, ANY = st.floats(0, 1e300), st.floats(-1e300, 1e300)


@pytest.mark.filterwarnings("error")
@given(SIZE, ANY, ANY, SIZE, SIZE, SIZE)
def test_any_finite_burst_gets_a_probability(width, sp_idx, sp_run, scattering, snr, dm):
    chance = RepeaterModel.load().score_burst(
        width_ms=[width], sp_idx=[sp_idx], sp_run=[sp_run], scattering_ms=scattering, snr=snr, dm=dm
    )
    assert 0 < chance < 1


@pytest.mark.parametrize("change", [{"width_ms": [1.0]}, {"sp_run": [np.nan, 0]}, {"scattering_ms": -1}])
def test_a_malformed_burst_is_refused(change):
    with pytest.raises(InputError):
        RepeaterModel.load().score_burst(**PARTS | change)


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["format_version"], 2, "upgrade frbtriage"),
        (["format"], "other", "format is 'other'"),
        (["inputs"], ["dm"], "inputs should be"),
        (["with_dm"], {}, "lacks 'scorer'"),
        (["with_dm", "scorer", "centres"], [[1.0]], "centres should be"),
        (["with_dm", "scorer", "spread"], [0] * 11, "spread should be"),
        (["with_dm", "scorer", "intercept"], 10**400, "cannot be used"),
        (["without_dm", "detection", "log_rate"], None, "log_rate should be"),
        (["reference_exposure_h"], 0, "reference_exposure_h should be"),
        (["trained_on"], [[]], "cannot be used"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_card_is_refused(tmp_path, keys, value, message):
    part = card = json.loads((SHIPPED / CARD_FILE).read_text())
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    (tmp_path / CARD_FILE).write_text(json.dumps(card))
    with pytest.raises(InputError, match=message):
        RepeaterModel.load(tmp_path)


@pytest.mark.parametrize("content", [None, b"", b"[]", b"\x80\x04\x95", b"[" * 5000], ids=range(5))
def test_what_is_no_card_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / CARD_FILE).write_bytes(content)
    with pytest.raises(InputError, match="repeaters train"):
        RepeaterModel.load(tmp_path)


def test_a_model_written_by_release_0_1_gives_the_chances_that_it_gave_then(made_up):
    model = RepeaterModel.load(Path(__file__).parents[1] / "released" / "repeater_model")
    ranked = predict(made_up, model).set_index("tns_name")
    assert ranked.loc["B0", ["p_repeater", "p_seen_repeating"]].tolist() == pytest.approx([0.00849391, 0.01085656])
    assert ranked["in_training"].all() and model.about["repeaters"] == 12
